"""The figure of the metadynamics example."""

import numpy as np
from matplotlib.figure import Figure

from slowmodes.experiments.study import StudyResult
from slowmodes.reporting.style import BLUE, GREY, RED, annotate_source

_RUNS = {
    "srv": ("biased along the SRV's mode", BLUE),
    "tae": ("biased along the TAE's latent", RED),
    "unbiased": ("unbiased, at the same cost", GREY),
    "long": ("the long unbiased run", "k"),
}


def plot_comparison(study: StudyResult) -> Figure:
    """Plot φ over time and the free energy of each run of the `study`."""
    figure = Figure(figsize=(10, 5))
    layout = [[name, "energy"] for name in study.plot_arrays]
    grid = figure.subplot_mosaic(layout, width_ratios=[3, 1.2])  # type: ignore[arg-type]
    longest_ns = max(times[-1] for times, _ in study.plot_arrays.values()) / 1000
    for i, row in enumerate(study.table.itertuples()):
        name, (label, colour) = row.run, _RUNS[row.run]
        if name in grid:
            times, phi = study.plot_arrays[name]
            grid[name].plot(times / 1000, phi, ".", markersize=1, color=colour, rasterized=True)
            grid[name].set(title=f"{label}: {row.transitions} transitions", ylabel="φ")
            grid[name].set(xlim=(0, longest_ns), ylim=(-np.pi, np.pi))
        if np.isnan(row.free_energy_kj_mol):
            grid["energy"].annotate(
                "no estimate",
                (i, 0.5),
                xycoords=("data", "axes fraction"),
                rotation=90,
                ha="center",
                va="center",
                color=colour,
            )
        else:
            grid["energy"].errorbar(
                i, row.free_energy_kj_mol, row.error_kj_mol, fmt="o", color=colour, capsize=3
            )
    grid["unbiased"].set_xlabel("time (ns)")
    grid["energy"].set_xticks(range(4), ["SRV", "TAE", "unbiased", "long"])
    grid["energy"].set(xlim=(-0.5, 3.5), ylabel="free energy of φ > 0 (kJ/mol), with 95% interval")
    annotate_source(figure, f"Data: {study.source}")
    return figure
