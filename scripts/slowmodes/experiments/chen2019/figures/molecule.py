"""Fig. 6: alanine dipeptide as balls and sticks, from the coordinates that the project builds."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.path import Path
from scipy.spatial.transform import Rotation

from slowmodes.reporting.style import BLUE, GREEN, PINK, RED, annotate_source, create_panels

_ELEMENTS = {"C": ("#666666", 0.034), "N": (BLUE, 0.034), "O": (RED, 0.034), "H": ("#f2f2f2", 0.02)}


def plot_alanine_dipeptide() -> Figure:
    """Plot Fig. 6: the starting structure, with φ and ψ marked."""
    from slowmodes.systems import alanine

    topology = alanine.build_topology()
    radii = np.array([_ELEMENTS[atom.element.symbol][1] for atom in topology.atoms()])
    xyz = _find_clearest_view(alanine.build_positions(), radii)
    figure, (axes,) = create_panels(1, 1, 6.4, 4.6)
    for a, b in topology.bonds():
        ends = xyz[[a.index, b.index]]
        axes.plot(*ends.T[:2], color="#999999", linewidth=5, zorder=9.9 + ends[:, 2].min())
    for atom, (x, y, depth) in zip(topology.atoms(), xyz, strict=True):
        colour, radius = _ELEMENTS[atom.element.symbol]
        axes.add_patch(Circle((x, y), radius, facecolor=colour, edgecolor="k", zorder=10 + depth))
    backbone = {a.name: xyz[a.index, :2] for a in topology.atoms() if a.residue.name == "ALA"}
    _mark_rotation(axes, backbone["N"], backbone["CA"], "φ", GREEN, xyz)
    _mark_rotation(axes, backbone["CA"], backbone["C"], "ψ", PINK, xyz)
    handles = [
        Line2D([], [], marker="o", linestyle="", markersize=9, color=colour, mec="k", label=symbol)
        for symbol, (colour, _) in _ELEMENTS.items()
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=4)
    axes.set(aspect="equal")
    axes.margins(0.08)
    axes.set_axis_off()
    annotate_source(figure, "The starting structure of every simulation: φ = −80°, ψ = 150°")
    return figure


def _find_clearest_view(xyz: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """The rotation that maximizes the smallest projected gap between atoms; the chain runs along x."""
    i, j = np.triu_indices(len(xyz), 1)
    views = xyz @ Rotation.random(2000, rng=0).as_matrix()
    gaps = np.linalg.norm(views[:, i, :2] - views[:, j, :2], axis=2) - radii[i] - radii[j]
    view = views[np.argmax(gaps.min(axis=1))]
    x, y, _ = view[-3:].mean(axis=0) - view[:3].mean(axis=0)
    return Rotation.from_euler("z", -np.arctan2(y, x)).apply(view)


def _mark_rotation(
    axes: Axes, start: np.ndarray, end: np.ndarray, name: str, colour: str, atoms: np.ndarray
) -> None:
    midpoint, tangent = (start + end) / 2, (end - start) / np.linalg.norm(end - start)
    normal = np.array([-tangent[1], tangent[0]])
    angles = np.linspace(-2.4, 2.4, 40)[:, None]
    arc = midpoint + 0.05 * np.sin(angles) * normal + 0.016 * np.cos(angles) * tangent
    style = "-|>,head_length=5,head_width=3"
    axes.add_patch(FancyArrowPatch(path=Path(arc), arrowstyle=style, color=colour, lw=2, zorder=20))
    candidates = (midpoint + 0.09 * normal, midpoint - 0.09 * normal)
    x, y = max(candidates, key=lambda point: np.hypot(*(atoms[:, :2] - point).T).min())
    axes.text(x, y, name, color=colour, fontsize=22, ha="center", va="center", zorder=20)
