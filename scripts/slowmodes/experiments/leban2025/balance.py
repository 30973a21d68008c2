"""The balance equation of Leban (2025), for one latent of a known density on a grid.

It states 2 (y − c)·n = (V/Z − ‖y − c‖²) s·n, where n is the normal of the latent's level set
through y, c and V/Z are that set's mean and variance, and s is the score ∇log p.
"""

from typing import NamedTuple

import numpy as np

from slowmodes.numerics.correlation import compute_correlation

_LEVEL_COUNT = 100


class LevelSets(NamedTuple):
    """The mean `latent` (n_levels,), `centre` c (n_levels, 2) and `variance` V/Z of each set."""

    latent: np.ndarray
    centre: np.ndarray
    variance: np.ndarray


class BalanceMetrics(NamedTuple):
    """How well the equation holds.

    Attributes
    ----------
    alignment
        The published measure: mean |cos| between the two sides as vectors along n.
    residual
        Norm of the two sides' difference, over their norms before the product with n; 0 if it holds.
    correlation
        Rank correlation of s·n with its prediction, which has poles.
    """

    alignment: float
    residual: float
    correlation: float


def compute_level_sets(z: np.ndarray, points: np.ndarray, density: np.ndarray) -> LevelSets:
    """Bin `points` (n, 2) by their latent `z` (n,) into sets of equal mass under `density` (n,)."""
    order = np.argsort(z)
    bins = (np.cumsum(density[order]) * (_LEVEL_COUNT / density.sum() / (1 + 1e-9))).astype(int)
    values = np.column_stack([np.ones(len(z)), z, points, np.square(points).sum(axis=1)])
    sums = np.array(
        [np.bincount(bins, column) for column in (values * density[:, None])[order].T]
    ).T
    means = (sums[:, 1:] / np.maximum(sums[:, [0]], 1e-300))[sums[:, 0] > 0]
    centre = means[:, 1:-1]
    return LevelSets(means[:, 0], centre, means[:, -1] - np.square(centre).sum(axis=1))


def evaluate_balance(
    z: np.ndarray, gradient: np.ndarray, points: np.ndarray, score: np.ndarray, sets: LevelSets
) -> BalanceMetrics:
    """Evaluate the equation at `points`, shape (n, 2).

    `z` (n,) and `gradient` (n, 2) are the latent and its gradient there, `score` (n, 2) is ∇log p,
    and `sets` are the latent's level sets.
    """
    offset = points - np.column_stack([np.interp(z, sets.latent, c) for c in sets.centre.T])
    factor = np.interp(z, sets.latent, sets.variance) - np.square(offset).sum(axis=1)
    normal = gradient / (np.linalg.norm(gradient, axis=1, keepdims=True) + 1e-300)
    left, right = (2 * offset * normal).sum(axis=1), (score * normal).sum(axis=1)

    sides = [side[:, None] * normal for side in (left / factor, right)]  # as published
    lengths = np.prod(np.linalg.norm(sides, axis=2), axis=0)
    cosines = abs(np.prod(sides, axis=0).sum(axis=1))[lengths > 0] / lengths[lengths > 0]
    scale = np.linalg.norm(2 * offset) + np.linalg.norm(factor[:, None] * score)
    ranks = (np.argsort(np.argsort(side)) for side in (left / factor, right))
    return BalanceMetrics(
        alignment=float(cosines.mean()) if len(cosines) else np.nan,
        residual=float(np.linalg.norm(left - factor * right) / scale),
        correlation=compute_correlation(*ranks),
    )
