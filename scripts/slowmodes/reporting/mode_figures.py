"""The figures of a dataset's report."""

from collections.abc import Iterable, Mapping

import numpy as np
from matplotlib.figure import Figure

from slowmodes.analysis.results import DimensionAnalysis, ModelAssessment, ModeTrace
from slowmodes.data.metadata import DatasetMetadata
from slowmodes.reporting.style import GREY, SEQUENTIAL, create_panels, set_log_scale
from slowmodes.validation.formatting import TimeFormatter, format_model_name

_MAX_FREE_ENERGY_KT = 12  # reweighted frames can lie far higher, which would compress the colours
_MARKERS = "osD^vP<>"
_MAX_TRACE_MODES = 5
_MAX_MARKED_SEGMENTS = 50


def plot_timescales(
    assessments: Mapping[str, ModelAssessment], metadata: DatasetMetadata
) -> Figure:
    """Plot the timescales in `assessments`, by model name, in the time unit of `metadata`."""
    formatter = TimeFormatter(metadata)
    figure, (axes,) = create_panels(1, 1, 8, 3.6)
    for index, (name, assessment) in enumerate(assessments.items()):
        label: str | None = format_model_name(name)
        colour, marker = f"C{index}", _MARKERS[index % len(_MARKERS)]
        for mode in assessment.modes:
            for shift, estimate, fill in (-0.17, mode.estimate, colour), (0.17, mode.held_out, "w"):
                if not estimate or not estimate.timescale:
                    continue
                x = mode.number + 0.8 * ((index + shift + 0.5) / len(assessments) - 0.5)
                y, *bounds = formatter.scale * np.array(
                    [estimate.timescale, estimate.low, estimate.high]
                )
                axes.plot([x, x], np.clip(bounds, y / 30, y * 30), color=colour)
                axes.plot(x, y, marker, color=colour, markerfacecolor=fill, label=label)
                label = None
    axes.axhline(metadata.lag * formatter.scale, color=GREY, linestyle=":", label="lag")
    mode_count = max(len(assessment.modes) for assessment in assessments.values())
    axes.set(xticks=range(1, mode_count + 1), xlabel="mode", ylabel=f"timescale ({formatter.unit})")
    set_log_scale(axes, "y")
    title = "filled: all data\nopen: held out"
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), title=title, alignment="left")
    return figure


def plot_surfaces(assessments: Mapping[str, ModelAssessment]) -> Figure:
    """Plot the free-energy surface of each of `assessments`, by model name, on one colour scale."""
    column_count = min(len(assessments), 4)
    row_count = -(-len(assessments) // column_count)
    figure, panels = create_panels(
        row_count, column_count, 2.7 * column_count + 0.6, 2.7 * row_count
    )
    energies = [np.array(assessment.surface.free_energy) for assessment in assessments.values()]
    mesh, limit = None, min(max(np.nanmax(energy) for energy in energies), _MAX_FREE_ENERGY_KT)
    for axes, (name, assessment), energy in zip(
        panels, assessments.items(), energies, strict=False
    ):
        edges = assessment.surface.bin_edges
        if energy.ndim == 1:
            axes.plot(np.convolve(edges[0], [0.5, 0.5], "valid"), energy, ".-")
        else:
            mesh = axes.pcolormesh(*edges, energy.T, cmap=SEQUENTIAL, vmin=0, vmax=limit)
        axes.set(title=format_model_name(name), xlabel="mode 1")
        axes.set_ylabel("free energy (kT)" if energy.ndim == 1 else "mode 2")
    for axes in panels[len(assessments) :]:
        axes.set_axis_off()
    if mesh is not None:
        figure.colorbar(mesh, ax=panels, label="free energy (kT)")
    return figure


def plot_traces(trace: ModeTrace, metadata: DatasetMetadata) -> Figure:
    """Plot the leading modes of `trace` over time, with the segment boundaries of `metadata`."""
    formatter, values = TimeFormatter(metadata), np.array(trace.values)[:, :_MAX_TRACE_MODES]
    figure, panels = create_panels(values.shape[1], 1, 9, 0.6 + 1.2 * values.shape[1])
    times = np.arange(len(values)) * trace.stride * formatter.scale
    ends = formatter.scale * np.cumsum([segment.frame_count for segment in metadata.segments])
    for index, axes in enumerate(panels):
        axes.plot(times, values[:, index], ".", markersize=2)
        for end in ends[:-1] if len(ends) <= _MAX_MARKED_SEGMENTS else []:
            axes.axvline(end, color=GREY, linewidth=0.6)
        axes.set(ylabel=f"mode {index + 1}", xlim=(0, ends[-1]))
        axes.xaxis.set_major_formatter("{x:,.10g}")
        axes.label_outer()
    panels[-1].set_xlabel(f"time over all trajectories ({formatter.unit})")
    return figure


def plot_dimension_analysis(analysis: DimensionAnalysis, feature_names: Iterable[str]) -> Figure:
    """Plot the losses of `analysis`, and the free energy and `feature_names` along its path."""
    figure, (left, middle, right) = create_panels(1, 3, 11, 3.4)
    losses = np.array(analysis.losses)
    left.plot(losses / losses[0], "o-")
    left.axhline(0.1, color=GREY, linestyle=":", label="1% of the variance")
    left.set(xticks=range(len(losses)), xlabel="latents kept, k", ylim=(0, None))
    left.set_ylabel("held-out loss over that of k = 0")
    left.legend()
    if path := analysis.path:
        middle.plot(path.free_energy)
        middle.set(xlabel="point on the path", ylabel="free energy (kT)")
        for name in feature_names:
            right.plot(path.features[name], ".", markersize=3, label=name[:40])
        right.set(xlabel="point on the path", ylabel="feature (angles in radians)")
        right.legend(fontsize=7)
    return figure
