"""Agreement of a learned mode with a reference: linear, and up to any bijection."""

import numpy as np

HIGH_CORRELATION, LOW_CORRELATION = 0.9, 0.5  # thresholds of agreement and of disagreement

_MAX_BINS = 200
_FRAMES_PER_BIN = 100


def compute_correlation(z: np.ndarray, reference: np.ndarray) -> float:
    """Compute Pearson's r of `z` and `reference`, of shape (n_frames,); 0 if one is constant."""
    a, b = z - z.mean(dtype=float), reference - reference.mean(dtype=float)
    scale = np.sqrt((a @ a) * (b @ b))
    return float(a @ b / scale) if scale > 0 else 0.0


def compute_bin_edges(values: np.ndarray, count: int) -> np.ndarray:
    """Compute `count` quantiles of `values`, and as many uniform edges to resolve rare states."""
    grid = np.linspace(0, 1, count + 2)[1:-1]
    spaced = values.min() + grid * np.ptp(values)
    return np.union1d(np.quantile(values[:: max(len(values) >> 18, 1)], grid), spaced)


def _assign_bins(given: np.ndarray) -> np.ndarray:
    """Use few enough bins that sampling noise adds at most about 0.02 to η²."""
    return np.searchsorted(
        compute_bin_edges(given, min(_MAX_BINS, len(given) // _FRAMES_PER_BIN)), given
    )


def compute_conditional_mean(target: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Estimate E[target | given] for each frame, by binning.

    Parameters
    ----------
    target : shape (n_frames, n_features)
    given : shape (n_frames,)

    Returns
    -------
    shape (n_frames, n_features)
    """
    bins = _assign_bins(given)
    sums = np.column_stack([np.bincount(bins, column) for column in target.T])
    return (sums / np.maximum(np.bincount(bins), 1)[:, None])[bins]


def compute_correlation_ratio(target: np.ndarray, given: np.ndarray) -> float:
    """Compute η, the correlation of `target` with its best prediction by any function of `given`.

    `target` has shape (n_frames,) or (n_frames, n_features), and `given` has shape (n_frames,).
    """
    variance = target.var(axis=0, dtype=float).sum()
    explained = compute_between_group_variance(_assign_bins(given), target)
    return float(np.sqrt(np.clip(explained / variance, 0, 1))) if variance > 0 else 0.0


def align_sign(z: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Return ±`z`, whichever correlates positively with `reference`."""
    return -z if compute_correlation(z, reference) < 0 else z


def compute_between_group_variance(labels: np.ndarray, values: np.ndarray) -> float:
    """Compute the variance of E[values | label], summed over features.

    Parameters
    ----------
    labels : shape (n_frames,)
        Group indices, from 0.
    values : shape (n_frames,) or (n_frames, n_features)
    """
    counts = np.bincount(labels)
    occupied = counts > 0
    total = 0.0
    for column in values.reshape(len(values), -1).T:
        sums = np.bincount(labels, column)[occupied]
        total += (sums**2 / counts[occupied]).sum() / len(labels) - (sums.sum() / len(labels)) ** 2
    return total
