"""A simulation's health page: temperature, density, energy, distance between copies, and φ."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from slowmodes.reporting.pages import embed_figure, render_page
from slowmodes.reporting.style import annotate_source, create_panels
from slowmodes.simulation.diagnostics import ReplicaStatistics, RunHealth

_LABELS = {
    "temperature": "temperature (K)",
    "density": "density (g/mL)",
    "potential_energy": "potential energy\n(kJ/mol)",
    "closest_approach": "closest approach\n(nm)",
}
_MAX_PLOTTED_REPLICAS = 6  # one per colour


def write_health_page(health: RunHealth) -> Path:
    """Write `health` to `health.html` in the run's directory, and return that path."""
    statistics = {i: r.statistics for i, r in enumerate(health.replicas) if r.statistics}
    image = embed_figure(_plot_time_series(health.origin, statistics)) if statistics else None
    path = health.directory / "health.html"
    render_page(path, "health.html", {**vars(health), "image": image})
    return path


def _plot_time_series(origin: str, statistics: Mapping[int, ReplicaStatistics]) -> Figure:
    replicas = list(statistics.items())[:_MAX_PLOTTED_REPLICAS]
    means = replicas[0][1].block_means
    names = [name for name in _LABELS if name in means and np.isfinite(means[name]).all()]
    figure, grid = create_panels(len(names) + 1, 1, 8, 1.7 * (len(names) + 1) + 0.5)
    for i, replica in replicas:
        means = replica.block_means
        for axes, name in zip(grid, names, strict=False):
            axes.plot(means["ns"], means[name], ".-", lw=0.8, markersize=2, label=f"replica {i}")
            axes.set_ylabel(_LABELS[name])
        grid[-1].plot(*replica.phi_samples, ".", markersize=2)
    grid[-1].set(xlabel="time (ns)", ylabel="φ (rad)", ylim=(-3.2, 3.2))
    figure.legend(handles=grid[0].lines, loc="outside upper center", ncols=_MAX_PLOTTED_REPLICAS)
    annotate_source(figure, origin)
    return figure
