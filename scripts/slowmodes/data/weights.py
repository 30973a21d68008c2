"""Weights that remove a bias V: exp(V / kT) per frame, and their geometric mean per pair.

That mean is symmetric in time, and exact for a static bias in the limit of a short lag time.
"""

import numpy as np

from slowmodes.errors import TooFewFrames

MIN_EFFECTIVE_SIZE = 100

_MIN_LOG_WEIGHT = -30  # relative to the largest; prevents division by a zero weight


def exponentiate_log_weights(log_weights: np.ndarray) -> np.ndarray:
    """Convert `log_weights`, of shape (n_frames,) and any offset, to weights with mean 1."""
    weights = np.exp(np.maximum(log_weights.astype(float) - log_weights.max(), _MIN_LOG_WEIGHT))
    return weights / weights.mean()


def compute_effective_size(weights: np.ndarray) -> float:
    """Compute Kish's (Σw)² / Σw² of `weights`, which ignores the correlation between frames."""
    return float(weights.sum() ** 2 / (weights @ weights))


def require_effective_size(weights: np.ndarray) -> float:
    """Return the effective sample size of `weights`, or raise if it is too small."""
    if (size := compute_effective_size(weights)) < MIN_EFFECTIVE_SIZE:
        raise TooFewFrames(
            f"The weights leave an effective sample size of {size:.0f} in {len(weights):,} frames, "
            f"and {MIN_EFFECTIVE_SIZE} are needed. Check the bias's unit and temperature; for "
            "metadynamics, use its rbias. Otherwise simulate for longer, or under a milder bias."
        )
    return size


def resample_by_weight(weights: np.ndarray, sample_count: int) -> np.ndarray:
    """Draw `sample_count` ascending indices in proportion to `weights`, systematically."""
    cumulative = np.cumsum(weights)
    return np.searchsorted(
        cumulative, (np.arange(sample_count) + 0.5) * (cumulative[-1] / sample_count)
    )
