"""A test of conditional independence between the features and the trailing latents."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.special import stdtr

_NEIGHBOURS = 12
_GROUP_COUNT = 20


class ConditionalIndependence(NamedTuple):
    """The fraction `share` of the features' variance is explained only by the extra latents.

    `p_value` is for the null hypothesis that this fraction is at most the margin. `r2` is the
    smallest R² of an extra latent regressed on the leading ones.
    """

    share: float
    p_value: float
    r2: float


def assess_extra_latents(
    z: np.ndarray, x: np.ndarray, k: int, margin: float
) -> ConditionalIndependence:
    """Test x ⊥ z[k:] | z[:k] on independent samples, without the model's decoder.

    `z` (n, n_latents) is a function of `x` (n, n_features), so any regression error counts against
    exact independence. The null hypothesis therefore allows the latents after the first `k` to
    explain a fraction `margin` of the variance.
    """
    errors_without, errors_with = (
        np.square(_compute_residuals(given, x)).sum(axis=1) for given in (z[:, :k], z)
    )
    gains = (errors_without - errors_with) / x.var(axis=0).sum()
    means = np.array([group.mean() for group in np.array_split(gains, _GROUP_COUNT)])
    error = means.std(ddof=1) / np.sqrt(_GROUP_COUNT) + 1e-300
    unexplained = np.square(_compute_residuals(z[:, :k], z[:, k:])).mean(axis=0) / z[:, k:].var(
        axis=0
    )
    p_value = stdtr(_GROUP_COUNT - 1, (margin - means.mean()) / error)
    return ConditionalIndependence(
        float(means.mean()), float(p_value), float(1 - unexplained.max())
    )


def _compute_residuals(given: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Leave-one-out residuals of the nearest-neighbour regression of `target` on `given`."""
    if not given.shape[1]:
        return target - target.mean(axis=0)
    nearest = KDTree(given).query(given, _NEIGHBOURS + 1)[1][:, 1:]
    return (target - target[nearest].mean(axis=1)) / np.sqrt(1 + 1 / _NEIGHBOURS)
