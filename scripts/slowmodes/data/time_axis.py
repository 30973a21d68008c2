"""A trajectory's time step and contiguous frame ranges, inferred from its recorded times."""

from typing import NamedTuple

import numpy as np

from slowmodes.errors import SlowmodesError
from slowmodes.io.feature_trajectory import FeatureTrajectory
from slowmodes.io.time_grid import TimeGrid, fit_time_grid


class TimeAxis(NamedTuple):
    """A trajectory's time `step`, its contiguous `row_ranges`, and `notes` on any irregularity.

    `step` is in the file's own time unit, and None if the file has no usable times.
    """

    step: float | None
    row_ranges: list[tuple[int, int]]
    notes: list[str]


def infer_time_axis(trajectory: FeatureTrajectory, use_clock: bool) -> TimeAxis:
    """Split `trajectory` at restarts, gaps and non-finite frames; by its times if `use_clock`."""
    is_used = np.isfinite(trajectory.values).all(axis=1)
    notes = []
    if not is_used.all():
        _require_mostly_finite(trajectory, is_used)
        notes.append("Frames with a missing or infinite value are left out.")
    starts_range = np.zeros(len(is_used) + 1, dtype=bool)
    clock, step = trajectory.clock if use_clock else None, None
    if clock is None or not (grid := _fit_even_grid(clock, trajectory.source)):
        starts_range[trajectory.restarts] = True
    else:
        step, is_regular = grid
        clock = clock.astype(float)
        steps = np.diff(clock)
        starts_range[1:-1] |= ~is_regular
        start = 0
        for row in (np.flatnonzero(~is_regular & (steps < step / 2)) + 1).tolist():
            if clock[row] <= clock[start] + step and row - start > 2:
                notes.append("The time resets; each run counts as a trajectory.")
                start = row
            else:  # a restart from a checkpoint replaces the frames that it repeats
                is_used[start:row] &= clock[start:row] < clock[row] - step / 2
                notes.append("Frames that a restart repeats are counted once.")
        if (~is_regular & ~(steps < step / 2)).any():
            notes.append("The time axis has gaps, which no time-lagged pair spans.")
    edges = np.flatnonzero(starts_range | np.diff(is_used, prepend=False, append=False))
    row_ranges = [(int(a), int(b)) for a, b in zip(edges, edges[1:], strict=False) if is_used[a]]
    return TimeAxis(step, row_ranges, list(dict.fromkeys(notes)))


def _fit_even_grid(clock: np.ndarray, source: str) -> TimeGrid | None:
    """Fit the step of `clock`; None if it is constant, or rounded beyond recovery."""
    finite = clock[np.isfinite(clock)]
    if len(finite) < 2 or finite.min() == finite.max():
        return None
    step, is_regular = grid = fit_time_grid(clock)
    if np.isnan(step):
        return None
    if step <= 0 or is_regular.mean() < 0.75 and (~is_regular).sum() > 5:
        row = int(np.argmax(~is_regular))
        readings = ", ".join(f"{t:.10g}" for t in clock[max(row - 1, 0) : row + 3])
        raise SlowmodesError(
            f"The frames of {source} are not evenly spaced: its times are {readings}. Split the "
            "file where the spacing changes, or add a replica column; if the times are wrong, set "
            "clock: ignore."
        )
    return grid


def _require_mostly_finite(trajectory: FeatureTrajectory, is_used: np.ndarray) -> None:
    if is_used.mean() < 0.95 and (~is_used).sum() > 2:
        missing = (~np.isfinite(trajectory.values)).sum(axis=0)
        name = trajectory.columns[np.argmax(missing)]
        raise SlowmodesError(
            f"{name} is missing or infinite in {missing.max():,} of the {len(is_used):,} frames of "
            f'{trajectory.source}. Correct it, or leave it out: for a table, features: "!{name}".'
        )
