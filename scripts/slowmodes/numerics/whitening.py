"""Whitening: a linear map to zero mean and unit covariance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from slowmodes.errors import SlowmodesError

_CHUNK_FRAMES = 1 << 16
_RANK_TOLERANCE = 1e-10  # of the correlation matrix; below it a direction is rounding error


@dataclass(frozen=True)
class Whitening:
    """The map x ↦ (x − mean) @ matrix. It drops constant and linearly dependent features.

    Parameters
    ----------
    mean : shape (n_features,)
    matrix : shape (n_features, rank)
    """

    mean: np.ndarray
    matrix: np.ndarray

    @classmethod
    def fit(cls, x: np.ndarray, counts: np.ndarray | None = None, keep_shape: bool = False) -> Self:
        """Estimate the whitening of a sample.

        Parameters
        ----------
        x : shape (n_rows, n_features)
        counts : shape (n_rows,)
            Each row's multiplicity or weight; by default 1.
        keep_shape
            Whether to scale isotropically instead, to a mean variance of 1.
        """
        sums, products, total = np.zeros(x.shape[1]), np.zeros((x.shape[1],) * 2), 0.0
        origin = x[0].astype(float)  # keeps a large offset from cancelling the variance
        for start in range(0, len(x), _CHUNK_FRAMES):
            chunk = x[start : start + _CHUNK_FRAMES] - origin
            weights = (
                np.ones(len(chunk)) if counts is None else counts[start : start + _CHUNK_FRAMES]
            )
            sums += weights @ chunk
            products += (chunk.T if counts is None else chunk.T * weights) @ chunk
            total += weights.sum()
        shift = sums / total
        covariance = products / total - np.outer(shift, shift)
        standard_deviations = np.sqrt(np.maximum(np.diag(covariance), 0))
        varies = standard_deviations > 1e-14 * abs(origin)
        if not varies.any():
            raise SlowmodesError("Every feature is constant. Choose features that change in time.")
        if keep_shape:
            return cls(
                origin + shift,
                np.eye(len(standard_deviations)) / np.sqrt(np.mean(standard_deviations**2)),
            )
        scale = np.divide(
            1, standard_deviations, out=np.zeros_like(standard_deviations), where=varies
        )
        eigenvalues, eigenvectors = np.linalg.eigh(covariance * np.outer(scale, scale))
        kept = eigenvalues > _RANK_TOLERANCE * eigenvalues[-1]
        matrix = scale[:, None] * eigenvectors[:, kept] / np.sqrt(eigenvalues[kept])
        # At full rank, rotate back (ZCA), so that each output stays nearest to its own input.
        return cls(origin + shift, matrix @ eigenvectors.T if kept.all() else matrix)

    @classmethod
    def create_identity(cls, feature_count: int) -> Self:
        """Create the identity map of `feature_count` features."""
        return cls(np.zeros(feature_count), np.eye(feature_count))

    def __call__(self, x: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """Map `x`, of shape (n_frames, n_features), to shape (n_frames, rank) and type `dtype`."""
        result: np.ndarray = np.empty((len(x), self.matrix.shape[1]), dtype=dtype)
        for start in range(0, len(x), _CHUNK_FRAMES):
            result[start : start + _CHUNK_FRAMES] = (
                x[start : start + _CHUNK_FRAMES] - self.mean
            ) @ self.matrix
        return result
