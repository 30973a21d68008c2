"""The common frame spacing of a dataset's files, and its lag time in those frames."""

import numpy as np

from slowmodes.config.dataset_settings import DatasetSettings, ReadingSettings
from slowmodes.config.units import format_picoseconds
from slowmodes.data.time_axis import TimeAxis
from slowmodes.errors import SlowmodesError
from slowmodes.io.feature_trajectory import FeatureTrajectory

_RELATIVE_TOLERANCE = 1e-3  # files round their times


def find_common_spacing(
    settings: ReadingSettings, trajectories: list[FeatureTrajectory], axes: list[TimeAxis]
) -> tuple[float | None, list[int]]:
    """Reconcile `settings.frame_spacing` with the time `axes` of `trajectories`.

    Returns
    -------
    The spacing in ps, or None if it is unknown, and the stride that gives it per trajectory.
    """
    file_spacings = [
        _get_file_spacing(settings, trajectory, axis)
        for trajectory, axis in zip(trajectories, axes, strict=True)
    ]
    if any(file_spacings):  # a single frame fits any spacing
        largest = max(filter(None, file_spacings))
        file_spacings = [
            largest if len(trajectory.values) < 2 else ps
            for trajectory, ps in zip(trajectories, file_spacings, strict=True)
        ]
    unknown = [i for i, ps in enumerate(file_spacings) if not ps]
    unitless_steps = {step: trajectories[i].source for i in unknown if (step := axes[i].step)}
    if unitless_steps and max(unitless_steps) > (1 + _RELATIVE_TOLERANCE) * min(unitless_steps):
        (a, first), *_, (b, last) = sorted(unitless_steps.items())
        raise SlowmodesError(
            f"The time of {first} advances by {a:g} per frame and that of {last} by {b:g}, in no "
            "known unit. Make them two datasets; or, if their spacing is the same, set clock: "
            "ignore."
        )
    configured = settings.frame_spacing
    if (
        configured
        and not unknown
        and not any(abs(ps / configured - 1) < _RELATIVE_TOLERANCE for ps in file_spacings if ps)
    ):
        raise SlowmodesError(
            f"frame_spacing is {format_picoseconds(configured)}, but {trajectories[0].source} says "
            f"{format_picoseconds(file_spacings[0] or 0)}. Leave it out; or, if the file is "
            "wrong, add clock: ignore."
        )
    if unknown and not configured:
        if len(unknown) < len(file_spacings):
            raise SlowmodesError(
                f"{trajectories[unknown[0]].source} does not say how far apart its frames are, as "
                "other files of the dataset do. Set frame_spacing to its spacing."
            )
        return None, [1] * len(file_spacings)
    spacings = np.array([ps or configured for ps in file_spacings], dtype=float)
    ratios = spacings.max() / spacings
    if (incommensurate := abs(ratios / np.rint(ratios) - 1) > _RELATIVE_TOLERANCE).any():
        i, j = int(np.argmax(incommensurate)), int(np.argmax(spacings))
        raise SlowmodesError(
            f"{trajectories[i].source} has a frame every {format_picoseconds(spacings[i])} and "
            f"{trajectories[j].source} every {format_picoseconds(spacings[j])}, which is "
            "no multiple of it. Make them two datasets, or subsample them to one spacing."
        )
    return float(spacings.max()), np.rint(ratios).astype(int).tolist()


def describe_spacing_origin(
    settings: ReadingSettings, trajectory: FeatureTrajectory, axis: TimeAxis
) -> list[str]:
    """Say, for the report, what `settings` and its time `axis` make the unit of `trajectory`."""
    if _get_file_spacing(settings, trajectory, axis):
        return [trajectory.time_note] if trajectory.time_note else []
    if not settings.frame_spacing:
        return []
    note = f"Frames are taken to be {format_picoseconds(settings.frame_spacing)} apart, as set"
    header_ps = trajectory.header_spacing_ps
    if header_ps and abs(header_ps / settings.frame_spacing - 1) > _RELATIVE_TOLERANCE:
        note += f", although the header gives {format_picoseconds(header_ps)}"
    return [f"{note}."]


def _get_file_spacing(
    settings: ReadingSettings, trajectory: FeatureTrajectory, axis: TimeAxis
) -> float | None:
    """A header can outlive subsampling, so `frame_spacing` overrules it."""
    if axis.step and trajectory.tick_ps:
        return float(f"{axis.step * trajectory.tick_ps:.6g}")
    is_overruled = settings.frame_spacing or settings.clock == "ignore"
    return None if is_overruled else trajectory.header_spacing_ps


def convert_lag_to_frames(
    settings: DatasetSettings, spacing_ps: float | None, strides: list[int], source: str
) -> int:
    """Convert `settings.lag` to frames, given the common `spacing_ps` and the files' `strides`.

    `source` names a trajectory in error messages.
    """
    assert settings.lag is not None
    size, unit = settings.lag
    if unit == "frames":
        if max(strides) > 1:
            raise SlowmodesError(
                f"The files differ in spacing, so a lag of {size:g} frames is ambiguous. Give it "
                f'as a time, such as "{size * (spacing_ps or 0):g} ps".'
            )
        return int(size)
    if spacing_ps is None:
        raise SlowmodesError(
            f"lag is {format_picoseconds(size)}, but {source} does not say how far apart its "
            "frames are: its times are absent, constant, without a unit, or only count frames. "
            'Set frame_spacing, as in "1 ps", or give the lag as in "5 frames".'
        )
    frames = max(round(size / spacing_ps), 1)
    if abs(frames * spacing_ps / size - 1) > min(_RELATIVE_TOLERANCE, 0.1 / frames):
        raise SlowmodesError(
            f"lag is {format_picoseconds(size)}, which is no multiple of the "
            f"{format_picoseconds(spacing_ps)} "
            f'between the frames of {source}. The nearest is "{frames * spacing_ps:g} ps".'
        )
    return frames
