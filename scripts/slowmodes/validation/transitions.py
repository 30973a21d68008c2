"""Transitions between the low and the high state of a mode."""

from collections.abc import Sequence

import numpy as np

MIN_TRANSITIONS = 10  # with fewer, a rate's relative standard error exceeds a third

_CORE_FRACTION = 0.15  # a core reaches this far from its state's mean towards the other's


def count_transitions(mode: Sequence[np.ndarray], lag: int) -> int:
    """Count core-to-core transitions between two states, split so as to minimize the variance.

    Parameters
    ----------
    mode
        One array of shape (n_frames,) per trajectory.
    lag
        The mode is averaged over windows of this many frames, so an outlier is no transition.
    """
    window_means, low, high = _split_two_states(mode, lag)
    if low == high:
        return 0
    count = 0
    for means in window_means:
        progress = (means - low) / (high - low)
        in_core = abs(progress - 0.5) > 0.5 - _CORE_FRACTION
        count += int(np.count_nonzero(np.diff(progress[in_core] > 0.5)))
    return count


def find_state_boundary(mode: Sequence[np.ndarray], lag: int) -> float:
    """Find the midpoint of the two states that `count_transitions` uses for `mode` and `lag`."""
    _, low, high = _split_two_states(mode, lag)
    return (low + high) / 2


def are_states_disconnected(mode: Sequence[np.ndarray], lag: int) -> bool:
    """Test whether `mode` varies mostly between trajectories, and none makes a transition.

    Averaging over a fiftieth of a trajectory, from 1 to 10 times `lag`, suppresses noise.
    """
    lengths, means = [len(z) for z in mode], np.array([z.mean(dtype=float) for z in mode])
    deviations = means - np.average(means, weights=lengths)
    if np.average(deviations**2, weights=lengths) <= np.concatenate(mode).var() / 2:
        return False
    return count_transitions(mode, max(lag, min(int(np.median(lengths)) // 50, 10 * lag))) == 0


def _split_two_states(
    mode: Sequence[np.ndarray], lag: int
) -> tuple[list[np.ndarray], float, float]:
    """Return the window means, and the means of the two states by Otsu's threshold."""
    window = max(min(lag, int(np.median([len(z) for z in mode])) // 5), 1)
    means = [
        z[: len(z) // window * window].reshape(-1, window).mean(axis=1, dtype=float) for z in mode
    ]
    values = np.sort(np.concatenate(means))
    if len(values) < 2 or values[0] == values[-1]:
        return means, 0.0, 0.0
    counts_below, sums = np.arange(1, len(values)), np.cumsum(values - values.mean())[:-1]
    split_index = 1 + np.argmax(sums**2 / (counts_below * counts_below[::-1]))
    return means, values[:split_index].mean(), values[split_index:].mean()
