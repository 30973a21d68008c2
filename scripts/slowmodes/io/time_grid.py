"""The evenly spaced times behind time stamps that a file format has rounded."""

from typing import NamedTuple

import numpy as np

_JITTER = 0.25  # of the step: an interval this close to it is regular, whatever the rounding
_TEXT_DIGITS = 6  # significant digits of printf's %g, which GROMACS uses
_MIN_DECIMALS = 3  # of a fixed-point time that may repeat; with fewer, walkers share the time
_EXACT_FRACTION = 0.92
_DOUBLE_ROUNDING = 2.5 * np.finfo(np.float32).eps
_SAMPLE_SIZE = 2000


class TimeGrid(NamedTuple):
    """The time `step` between frames, and whether each of the intervals `is_regular`.

    `step` is NaN if the rounding hides it, and not positive if the times do not advance.
    """

    step: float
    is_regular: np.ndarray


def fit_time_grid(times: np.ndarray) -> TimeGrid:
    """Fit a constant step to `times`, of shape (n_frames,), which has at least two finite values.

    An irregular interval is a gap, a restart or a reset: one that rounding cannot explain.
    """
    intervals = np.diff(times.astype(float))
    if np.isnan(intervals).all():
        return TimeGrid(np.nan, np.zeros(len(intervals), dtype=bool))
    median = float(np.quantile(intervals[~np.isnan(intervals)], 0.5, method="lower"))
    if (is_regular := abs(intervals - median) <= _JITTER * median).all():
        return TimeGrid(_estimate_step(intervals, is_regular), is_regular)
    resolution = estimate_resolution(times, median)
    resolution = np.fmax(resolution[1:], resolution[:-1])
    grid = _fit_at_resolution(intervals, median, resolution)
    if times.dtype == np.float32 or _is_exact(intervals, median):
        return grid
    last = times[-_SAMPLE_SIZE:]
    if (last.astype(np.float32).astype(str).astype(float) == last).all():  # as pandas prints them
        grid = max(grid, fit_time_grid(times.astype(np.float32)), key=lambda g: g.is_regular.sum())
    # A float32 time is rounded again if it is converted to ns.
    resolution = np.fmax(resolution, _DOUBLE_ROUNDING * abs(times[1:]))
    excess = (intervals - np.nan_to_num(grid.step))[~grid.is_regular]
    if ((excess > 0) & (excess < resolution[~grid.is_regular])).sum() > 1:
        return _fit_at_resolution(intervals, median, resolution)
    return grid


def _fit_at_resolution(intervals: np.ndarray, median: float, resolution: np.ndarray) -> TimeGrid:
    deviations = abs(intervals - median)
    is_regular = deviations <= _JITTER * median
    is_regular |= (deviations <= 1.001 * resolution) & (intervals >= 0)
    if _is_exact(intervals[is_regular], median):
        is_regular &= deviations < 0.99 * median
    step = _estimate_step(intervals, is_regular)
    # Times that all end in a half are rounded to even, which gives 0 and 2 steps in turn.
    pair_sums = intervals[1:] + intervals[:-1]
    is_tie = np.isclose(pair_sums, 2 * resolution[1:]) & (intervals[1:] * intervals[:-1] == 0)
    if is_tie.sum() > max(len(is_tie) / 2, 4):
        step = float(np.median(pair_sums[is_tie])) / 2
    for _ in range(2):
        if not step > 0:
            break
        is_regular = _find_regular_intervals(intervals, step, resolution)
        step = _estimate_step(intervals, is_regular)
    return TimeGrid(step, is_regular)


def estimate_resolution(times: np.ndarray, typical_step: float = 0) -> np.ndarray:
    """Estimate the spacing of the values that each of `times` could have been rounded to.

    It is the coarsest of float32, six significant digits and fixed decimals that represents them
    all. One or two decimals count only if they resolve `typical_step`.
    """
    if times.dtype == np.float32:
        return np.spacing(abs(times)).astype(float)
    magnitudes = np.maximum(np.nan_to_num(abs(times.astype(float)), posinf=0), 1e-30)
    sample_rows = np.r_[: len(times) : len(times) // _SAMPLE_SIZE + 1, -min(len(times), 200) : 0]
    sample = magnitudes[sample_rows]

    def is_multiple(quantum: float | np.ndarray) -> bool:
        return bool(
            (abs(sample - np.rint(sample / quantum) * quantum) <= 1e-13 * sample + 1e-29).all()
        )

    decimals = next((n for n in range(12) if is_multiple(10.0**-n)), 12)
    fine_quantum = 10.0 ** -max(decimals, _MIN_DECIMALS)
    resolves_step = 10.0**-decimals < 0.99 * typical_step
    resolution = np.full(len(times), 10.0**-decimals if resolves_step else fine_quantum)
    last_digit = 10 ** (np.floor(np.log10(magnitudes)) + 1 - _TEXT_DIGITS)
    if is_multiple(last_digit[sample_rows]):
        resolution = np.maximum(resolution, last_digit)
    for scale in (1, 1e3, 1e6):  # float32 picoseconds, printed in ps, ns or µs
        if (
            abs((sample * scale).astype(np.float32).astype(float) / scale - sample)
            <= 0.501 * fine_quantum
        ).all():
            spacing = np.spacing((magnitudes * scale).astype(np.float32)).astype(float)
            return np.maximum(resolution, spacing / scale)
    return resolution


def refine_times(times: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Recompute rounded `times` from the integrator's `steps`, if they agree up to that rounding.

    Both have shape (n_frames,). 32-bit `steps` may overflow. Otherwise `times` is returned.
    """
    increments = np.diff(steps).astype(float)  # the subtraction undoes an overflow
    if len(times) < 3 or not np.median(increments) > 1 or not np.isfinite(times).all():
        return times
    steps, exact = steps[0] + np.r_[0, np.cumsum(increments)], times.astype(float)
    slope = (exact[steps.argmax()] - exact[steps.argmin()]) / np.ptp(steps)
    if not slope > 0 or np.allclose(np.diff(exact), slope * increments, rtol=1e-9, atol=0):
        return times
    resolution = estimate_resolution(times).max()
    uncertainty = resolution / np.ptp(steps)
    time_step = _round_within(slope, uncertainty)
    residuals = exact - time_step * steps
    if uncertainty > 0.15 * slope or np.ptp(residuals) > 2 * resolution:
        return times
    origin = (residuals.min() + residuals.max()) / 2
    return time_step * steps + (origin if abs(origin) > resolution / 2 else 0)


def _is_exact(intervals: np.ndarray, median: float) -> bool:
    """Whether nearly all `intervals` are one short decimal, so that the others are no rounding."""
    return bool(
        median > 0
        and np.isclose(float(f"{median:.3g}"), median, 1e-4, 0)
        and np.isclose(intervals, median, 1e-3, 0).mean() > _EXACT_FRACTION
    )


def _find_regular_intervals(
    intervals: np.ndarray, step: float, resolution: np.ndarray
) -> np.ndarray:
    """Rounding changes an interval by less than `resolution`, except for ties."""
    errors = intervals - step
    is_tie = (abs(abs(errors) - resolution) < 1e-3 * resolution) & (step > 0.9 * resolution)
    is_regular = (abs(errors) <= _JITTER * step) | (abs(errors) < resolution) & ~is_tie
    signs = np.sign(errors[is_tie])
    if len(signs) >= 4 and np.mean(signs[1:] != signs[:-1]) > 0.75:  # ties cancel; restarts do not
        is_regular |= is_tie
    return is_regular & (intervals >= 0)


def _estimate_step(intervals: np.ndarray, is_regular: np.ndarray) -> float:
    """Average between the frames at which the time changes, where it is known to within a step."""
    regular = intervals[is_regular]
    if not regular.any():
        return 0.0
    spans, counts, run_count = regular, np.ones(len(regular)), 1 + (~is_regular).sum()
    if not regular.all():
        changes = np.flatnonzero((intervals != 0) | ~is_regular)
        is_measured = is_regular[changes[1:]] & is_regular[changes[:-1]]
        midpoint_distances = (intervals[changes[1:]] + intervals[changes[:-1]]) / 2
        spans, counts = midpoint_distances[is_measured], np.diff(changes)[is_measured]
        if not len(spans):
            return np.nan
    step = spans.sum() / counts.sum()
    error_per_run = 1.01 * min(np.ptp(regular), 2 * step)
    return _round_within(step, error_per_run * min(run_count / counts.sum(), 0.1))


def _round_within(value: float, uncertainty: float) -> float:
    """Round to the fewest significant digits that stay within `uncertainty`."""
    candidates = (float(f"{value:.{digits}g}") for digits in range(1, 8))
    return next(c for c in candidates if abs(c - value) <= max(uncertainty, 2e-6 * abs(value)))
