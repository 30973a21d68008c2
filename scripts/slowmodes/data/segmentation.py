"""From the trajectories of a dataset to contiguous segments of one frame spacing."""

from typing import NamedTuple

from slowmodes.config.dataset_settings import ReadingSettings
from slowmodes.config.units import format_picoseconds
from slowmodes.data.metadata import Segment
from slowmodes.data.spacing import describe_spacing_origin, find_common_spacing
from slowmodes.data.time_axis import TimeAxis, infer_time_axis
from slowmodes.errors import format_names
from slowmodes.io.feature_trajectory import FeatureTrajectory


class Segmentation(NamedTuple):
    """The contiguous `segments` of a dataset, with `notes` for the report.

    `frame_spacing_ps` is None if it is unknown. `strides` has each trajectory's subsampling.
    """

    segments: list[Segment]
    frame_spacing_ps: float | None
    strides: list[int]
    notes: list[str]


def split_into_segments(
    trajectories: list[FeatureTrajectory], settings: ReadingSettings
) -> Segmentation:
    """Split `trajectories` by their time axes, and subsample them, according to `settings`."""
    axes = [infer_time_axis(trajectory, settings.clock == "auto") for trajectory in trajectories]
    spacing_ps, strides = find_common_spacing(settings, trajectories, axes)
    segments = [
        Segment(index, start, stop, stride)
        for index, (axis, stride) in enumerate(zip(axes, strides, strict=True))
        for start, stop in axis.row_ranges
    ]
    notes = _collect_file_notes(settings, trajectories, axes)
    if max(strides) > 1:
        notes.append(
            f"The files differ in spacing, so frames {format_picoseconds(spacing_ps or 0)} apart "
            "are used."
        )
    return Segmentation(segments, spacing_ps, strides, notes)


def _collect_file_notes(
    settings: ReadingSettings, trajectories: list[FeatureTrajectory], axes: list[TimeAxis]
) -> list[str]:
    """List each distinct note once, prefixed with its files unless it applies to all."""
    sources_by_note: dict[str, list[str]] = {}
    for trajectory, axis in zip(trajectories, axes, strict=True):
        origin = describe_spacing_origin(settings, trajectory, axis)
        for note in dict.fromkeys(trajectory.notes + origin + axis.notes):
            sources_by_note.setdefault(note, []).append(trajectory.source)
    return [
        note if len(sources) == len(trajectories) else f"{format_names(sources)}: {note}"
        for note, sources in sources_by_note.items()
    ]
