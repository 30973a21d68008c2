"""Figs. 7 to 9, and the validation of alanine dipeptide's reference MSM."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from slowmodes.data.metadata import DatasetMetadata
from slowmodes.experiments.chen2019.measurements import AlanineMeasurements
from slowmodes.reporting import markov
from slowmodes.reporting.style import CYCLIC, SEQUENTIAL, annotate_source, create_panels
from slowmodes.validation.results import Markovianity

_MAX_POINTS = 100_000
_TICKS = (-np.pi, -np.pi / 2, 0, np.pi / 2, np.pi)
_TICK_LABELS = ("−π", "−π/2", "0", "π/2", "π")


def plot_ring_features(
    angles: Mapping[str, np.ndarray], features: Mapping[str, np.ndarray], metadata: DatasetMetadata
) -> Figure:
    """Plot Fig. 7: the ring's `features` coloured by the torsions `angles`, labelled by `metadata`."""
    figure, grid = create_panels(1, 2, 9, 4.1)
    torsions, x = (np.concatenate(list(arrays.values())) for arrays in (angles, features))
    shown = slice(None, None, max(len(x) // _MAX_POINTS, 1))
    titles = ("(a) φ sets the radius", "(b) ψ sets the polar angle")
    for axes, title, name, values in zip(grid, titles, "φψ", torsions[shown].T, strict=True):
        dots = axes.scatter(
            x[shown, 0],
            x[shown, 1],
            c=values,
            cmap=CYCLIC,
            s=1,
            linewidths=0,
            vmin=-np.pi,
            vmax=np.pi,
            rasterized=True,
        )
        axes.set(title=title, xlabel="x₁", ylabel="x₂", aspect="equal")
        figure.colorbar(dots, label=f"{name} (rad)").set_ticks(_TICKS, labels=_TICK_LABELS)
    annotate_source(figure, f"Eq. 18. {metadata.label}")
    return figure


def plot_learned_modes(
    equation: int, alanine_measurements: AlanineMeasurements, maps: Mapping[str, np.ndarray]
) -> Figure:
    """Plot Fig. 8 or 9: the `maps` of the modes over φ and ψ for the ring of `equation`.

    `alanine_measurements` supplies the correlations in the titles.
    """
    measured = alanine_measurements
    figure, grid = create_panels(1, 3, 11, 3.7)
    names = (f"eq{equation}_tae", f"eq{equation}_srv", "msm")
    for axes, title, name in zip(grid, ("(a) TAE", "(b) SRV", "(c) MSM"), names, strict=True):
        low, high = np.nanpercentile(maps[name], [1, 99])
        extent = (-np.pi, np.pi, -np.pi, np.pi)
        image = axes.imshow(
            maps[name].T, SEQUENTIAL, vmin=low, vmax=high, origin="lower", extent=extent,
            interpolation="none",
        )  # fmt: skip
        if network := measured.networks.get(name):
            detail = f"|r| = {network.r_slowest:.2f}, η = {network.eta_slowest:.2f} with (c)"
        else:
            detail = f"slowest mode, {measured.msm.slowest_ps:,.0f} ps"
        axes.set(title=f"{title}: {detail}", xlabel="φ (rad)", ylabel="ψ (rad)")
        axes.set_xticks(_TICKS, _TICK_LABELS)
        axes.set_yticks(_TICKS, _TICK_LABELS)
        figure.colorbar(image, extend="both", shrink=0.85, label="mode (unit variance)")
    annotate_source(
        figure,
        f"Eq. {equation}, lag {measured.lag_ps:g} ps. Alanine dipeptide: {measured.label}; "
        f"{measured.transitions} φ transitions",
    )
    return figure


plot_equation_18_modes = partial(plot_learned_modes, 18)
plot_equation_19_modes = partial(plot_learned_modes, 19)


def plot_reference_msm(validation: Markovianity, metadata: DatasetMetadata) -> Figure:
    """Plot the `validation` of the MSM of the dataset that `metadata` describes."""
    figure = markov.plot_msm_validation(validation, "ps", metadata.frame_spacing_ps or 1)
    annotate_source(figure, metadata.label)
    return figure
