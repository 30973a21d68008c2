"""A mode's autocorrelation and implied timescale, with a block-jackknife confidence interval."""

from collections.abc import Sequence

import numpy as np

from slowmodes.data.frames import Frames, compute_frame_weights, split_equal_blocks
from slowmodes.numerics.covariance import compute_implied_timescales
from slowmodes.numerics.resampling import compute_jackknife
from slowmodes.validation.results import TimescaleEstimate

_MIN_BLOCKS, _MAX_BLOCKS = 5, 20
_TIMESCALES_PER_BLOCK = 5


def estimate_timescale(
    mode: Sequence[np.ndarray],
    lag: int,
    autocorrelation: float | None = None,
    log_weights: list[np.ndarray] | None = None,
) -> TimescaleEstimate:
    """Estimate a mode's implied timescale and its 95% confidence interval.

    The interval covers sampling error, not the bias from an imperfect mode or too short a lag.

    Parameters
    ----------
    mode
        One array of shape (n_frames,) per trajectory.
    lag
        Lag time in frames.
    autocorrelation
        The model's own eigenvalue, on which to centre the interval. By default it is measured.
    log_weights
        For a biased run, each frame's bias over kT, in the shape of `mode`.
    """
    values, lengths = np.concatenate(mode), list(map(len, mode))
    weights = compute_frame_weights(log_weights, lengths)
    frames = Frames(values[:, None], None, np.cumsum([0, *lengths]), weights)
    spans = frames.get_pair_spans(lag)
    if autocorrelation is None:
        autocorrelation = _compute_autocorrelation(_sum_moments(frames, lag, spans))
    autocorrelation = min(float(autocorrelation), 1.0)

    correlation_time = max(float(compute_implied_timescales(np.array(autocorrelation), lag)), lag)
    block_count = np.diff(spans).sum() / (_TIMESCALES_PER_BLOCK * correlation_time)
    blocks = split_equal_blocks(spans, int(np.clip(block_count, _MIN_BLOCKS, _MAX_BLOCKS)))
    block_sums = np.array([_sum_moments(frames, lag, block) for block in blocks])
    half_width = float(compute_jackknife(block_sums, _compute_autocorrelation).half_width)
    # 1 − autocorrelation is a rate, so the interval is symmetric in its logarithm.
    factor = np.exp(min(half_width / max(1 - autocorrelation, 1e-12), 50))
    eigenvalues = 1 - (1 - autocorrelation) * np.array([1, factor, 1 / factor])
    timescale, low, high = compute_implied_timescales(eigenvalues, lag).tolist()
    return TimescaleEstimate(
        autocorrelation=autocorrelation, timescale=timescale, low=low, high=high
    )


def _sum_moments(frames: Frames, lag: int, spans: np.ndarray) -> np.ndarray:
    """Weighted sums of 1, z, z² and z(t) z(t + τ) over both ends of the pairs in `spans`."""
    sums = np.zeros(4)
    chunks = zip(
        frames.iter_lagged(frames.points[:, 0], lag, spans),
        frames.iter_lagged_weights(lag, spans),
        strict=True,
    )
    for pair, weights in chunks:
        root = np.ones(len(pair[0])) if weights is None else np.sqrt(weights)
        first, second = (root * values for values in pair)
        squares = first @ first + second @ second
        sums += [2 * root @ root, root @ (first + second), squares, 2 * first @ second]
    return sums


def _compute_autocorrelation(sums: np.ndarray) -> float:
    mean, square, product = sums[1:] / sums[0]
    return float((product - mean**2) / np.maximum(square - mean**2, 1e-300))
