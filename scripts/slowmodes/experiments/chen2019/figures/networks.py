"""Figs. 1 and 5: the two networks, as schematics."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from slowmodes.reporting.style import BLUE, GREEN, GREY, ORANGE, SKY, create_panels

_LAYER_SPACING = 1.7
_ARROW = {"arrowstyle": "-|>", "color": GREY, "shrinkA": 2, "shrinkB": 12}


def plot_tae_schematic() -> Figure:
    """Plot Fig. 1: the time-lagged autoencoder."""
    figure, axes = _create_canvas((-1.9, 12.4), (-3.7, 3.3), 4.0)
    layers = _draw_network(
        axes, (3, 5, 5, 1, 5, 5, 3), (GREEN, SKY, SKY, ORANGE, SKY, SKY, BLUE), 0
    )
    for i, ((x0, y), (x1, _)) in enumerate(zip(layers[0], layers[-1], strict=True), start=1):
        _draw_input(axes, f"$x_{{t,{i}}}$", x0, y)
        axes.annotate("", (x1 + 1.2, y), (x1 + 0.3, y), arrowprops=_ARROW)
        _draw_text(axes, x1 + 1.45, y, rf"$\tilde{{x}}_{{t+\tau,{i}}}$")
    _draw_text(axes, 3 * _LAYER_SPACING, 1.9, "latent\n$z_t$")
    for first, last, name in ((0, 3, "encoder $E$"), (3, 6, "decoder $D$")):
        axes.plot(
            [first * _LAYER_SPACING + 0.15, last * _LAYER_SPACING - 0.15], [2.6, 2.6], color=GREY
        )
        _draw_text(axes, (first + last) * _LAYER_SPACING / 2, 2.95, name)
    loss = r"minimise $d_\tau = \mathbb{E}\left[\Vert\tilde{x}_{t+\tau} - x_{t+\tau}\Vert^2\right]$"
    _draw_text(axes, 3 * _LAYER_SPACING, -3.1, loss)
    return figure


def plot_srv_schematic() -> Figure:
    """Plot Fig. 5: the state-free reversible VAMPnet."""
    figure, axes = _create_canvas((-2.3, 11.2), (-5.3, 5.3), 5.4)
    for centre, time in ((2.8, "t"), (-2.8, r"t+\tau")):
        layers = _draw_network(axes, (3, 5, 5, 1), (GREEN, SKY, SKY, ORANGE), centre)
        for i, (x, y) in enumerate(layers[0], start=1):
            _draw_input(axes, f"$x_{{{time},{i}}}$", x, y)
        _draw_text(
            axes, 3 * _LAYER_SPACING + 0.3, centre + np.sign(centre) * 0.75, f"$z_{{{time}}}$"
        )
        axes.annotate(
            "", (8, np.sign(centre) * 0.5), (3 * _LAYER_SPACING + 0.3, centre), arrowprops=_ARROW
        )
    _draw_text(axes, 1.5 * _LAYER_SPACING, 0, "shared architecture and weights")
    box = {"boxstyle": "round,pad=0.6", "facecolor": "white", "edgecolor": GREY}
    _draw_text(axes, 9, 0, "minimise\n$L = -A(z)$", bbox=box)
    return figure


def _create_canvas(
    x: tuple[float, float], y: tuple[float, float], height: float
) -> tuple[Figure, Axes]:
    figure, (axes,) = create_panels(1, 1, height * (x[1] - x[0]) / (y[1] - y[0]), height)
    axes.set(xlim=x, ylim=y, aspect="equal")
    axes.set_axis_off()
    return figure, axes


def _draw_network(
    axes: Axes, widths: Sequence[int], colours: Sequence[str], centre: float
) -> list[list[tuple[float, float]]]:
    layers = [
        [(depth * _LAYER_SPACING, centre + (width - 1) / 2 - i) for i in range(width)]
        for depth, width in enumerate(widths)
    ]
    for before, after in pairwise(layers):
        for (x0, y0), (x1, y1) in product(before, after):
            axes.plot([x0, x1], [y0, y1], color="#aaaaaa", linewidth=0.6, zorder=1)
    for layer, colour in zip(layers, colours, strict=True):
        for unit in layer:
            axes.add_patch(Circle(unit, 0.3, facecolor=colour, edgecolor="white", zorder=2))
    return layers


def _draw_input(axes: Axes, name: str, x: float, y: float) -> None:
    axes.annotate("", (x, y), (x - 0.95, y), arrowprops=_ARROW)
    _draw_text(axes, x - 1, y, name, ha="right")


def _draw_text(
    axes: Axes, x: float, y: float, text: str, ha: str = "center", **style: object
) -> None:
    axes.text(x, y, text, ha=ha, va="center", fontsize=12, parse_math=True).set(**style)
