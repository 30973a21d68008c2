"""Figs. 2 to 4: the beltway, its exact modes and its learned ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure

from slowmodes.experiments.chen2019.measurements import BeltwayMeasurements
from slowmodes.reporting.style import DIVERGING, SEQUENTIAL, annotate_source, create_panels
from slowmodes.systems import beltway

_SUBSCRIPTS = "₁₂₃₄₅₆"


def plot_potential() -> Figure:
    """Plot Fig. 2: the potential of Eq. 15."""
    figure, (axes,) = create_panels(1, 1, 4.6, 3.8)
    r = np.linspace(beltway.RADII[0], beltway.RADII[-1], 400)
    values = np.repeat(beltway.compute_potential(r), beltway.ANGLES)
    mesh = _draw_annulus(axes, values, r, cmap=SEQUENTIAL)
    figure.colorbar(mesh, label="V / kT")
    axes.set_title("Washington beltway potential")
    return figure


def plot_exact_modes(spectrum: Mapping[str, np.ndarray]) -> Figure:
    """Plot Fig. 3: the six `modes` and `timescales` of `spectrum`."""
    figure, grid = create_panels(2, 3, 9, 5.7)
    limit = abs(spectrum["modes"]).max()
    for axes, index, mode, time in zip(
        grid, _SUBSCRIPTS, spectrum["modes"].T, spectrum["timescales"], strict=True
    ):
        mesh = _draw_annulus(axes, mode, cmap=DIVERGING, vmin=-limit, vmax=limit)
        axes.set_title(f"t{index} = {time:,.1f} steps")
    figure.colorbar(mesh, ax=grid, shrink=0.7, label="eigenfunction (unit variance)")
    annotate_source(figure, "Exact eigenfunctions of the 20 × 200 beltway chain")
    return figure


def plot_learned_modes(
    beltway_measurements: BeltwayMeasurements, maps: Mapping[str, np.ndarray]
) -> Figure:
    """Plot Fig. 4: each network's mode on every state (`maps`), with its `beltway_measurements`."""
    measured = beltway_measurements
    figure, grid = create_panels(1, 2, 8, 3.9)
    for axes, letter, name in zip(grid, "ab", ("tae", "srv"), strict=True):
        mesh = _draw_annulus(axes, maps[name], cmap=DIVERGING, vmin=-2, vmax=2)
        agreement = getattr(measured, name).r_slowest
        axes.set_title(f"({letter}) {name.upper()}: |r| = {agreement:.2f} with the slowest mode")
    figure.colorbar(mesh, ax=grid, extend="both", label="learned mode (unit variance)")
    annotate_source(figure, f"Beltway walk, {measured.steps:,} steps, lag {measured.lag:,}")
    return figure


def _draw_annulus(
    axes: Axes, values: np.ndarray, radii: np.ndarray = beltway.RADII, **style: Any
) -> QuadMesh:
    step = radii[1] - radii[0]
    r = np.append(radii - step / 2, radii[-1] + step / 2)[:, None]
    theta = 2 * np.pi * (np.arange(beltway.ANGLES + 1) - 0.5) / beltway.ANGLES
    axes.set(xlabel="x", ylabel="y", aspect="equal", xticks=[-1, 0, 1], yticks=[-1, 0, 1])
    axes.set(xlim=(-1.05, 1.05), ylim=(-1.05, 1.05))
    cells = values.reshape(len(radii), beltway.ANGLES)
    return axes.pcolormesh(r * np.cos(theta), r * np.sin(theta), cells, rasterized=True, **style)
