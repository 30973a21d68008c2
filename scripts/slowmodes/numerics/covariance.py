"""Time-lagged covariances and their generalized eigenproblem, in float64."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import repeat
from typing import Self

import numpy as np


@dataclass(frozen=True)
class CovarianceModel:
    """Symmetrized covariances: each pair counts in both directions, so eigenvalues are at most 1.

    Parameters
    ----------
    mean : shape (n_features,)
    instant : shape (n_features, n_features)
        The instantaneous covariance C₀.
    lagged : shape (n_features, n_features)
        The time-lagged covariance C_τ.
    """

    mean: np.ndarray
    instant: np.ndarray
    lagged: np.ndarray

    @classmethod
    def from_pairs(
        cls,
        pairs: Iterable[tuple[np.ndarray, np.ndarray]],
        weights: Iterable[np.ndarray | None] = repeat(None),
    ) -> Self:
        """Estimate the covariances from chunks of time-lagged pairs.

        Parameters
        ----------
        pairs
            Chunks of x(t) and x(t + τ), each float64 of shape (n_pairs, n_features). A mean much
            larger than the standard deviation loses precision.
        weights
            For each chunk, its pairs' weights, of shape (n_pairs,), or None for weights of 1.
        """
        total_weight, parts = 0.0, []
        for (x_start, x_end), weight in zip(pairs, weights, strict=False):
            sqrt_weight = np.ones(len(x_start)) if weight is None else np.sqrt(weight)
            if weight is not None:
                x_start, x_end = x_start * sqrt_weight[:, None], x_end * sqrt_weight[:, None]
            total_weight, cross = (
                total_weight + 2 * float(sqrt_weight @ sqrt_weight),
                x_start.T @ x_end,
            )
            parts.append(
                (
                    sqrt_weight @ x_start + sqrt_weight @ x_end,
                    x_start.T @ x_start + x_end.T @ x_end,
                    cross + cross.T,
                )
            )
        mean, instant, lagged = (
            np.sum(part, axis=0) / total_weight for part in zip(*parts, strict=True)
        )
        return cls(mean, instant - np.outer(mean, mean), lagged - np.outer(mean, mean))

    def compute_autocorrelations(self) -> np.ndarray:
        """Compute each feature's autocorrelation (Eq. 1 of Chen et al. 2019)."""
        return np.diag(self.lagged) / np.diag(self.instant)

    def solve_eigenproblem(self, ridge: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """Solve C_τ v = λ (C₀ + `ridge`) v, without the directions of zero variance.

        Returns
        -------
        eigenvalues : shape (rank,)
            In descending order.
        eigenvectors : shape (n_features, rank)
        """
        variances, axes = np.linalg.eigh(self.instant)
        kept = variances > 1e-11 * max(variances[-1], 1e-12)
        whitening = axes[:, kept] / np.sqrt(variances[kept] + ridge)
        values, vectors = np.linalg.eigh(whitening.T @ self.lagged @ whitening)
        return np.minimum(values[::-1], 1), whitening @ vectors[:, ::-1]

    def compute_vamp2_score(self) -> float:
        """Compute 1 + Σ λᵢ² over the eigenvalues. The 1 is the constant function's."""
        return 1 + float(np.square(self.solve_eigenproblem()[0]).sum())


def compute_implied_timescales(autocorrelations: np.ndarray, lag: float) -> np.ndarray:
    """Compute implied timescales, t = −lag / ln λ.

    Parameters
    ----------
    autocorrelations : shape (n_modes,)
        The eigenvalues λ at `lag`.
    lag
        Lag time, in any unit.

    Returns
    -------
    shape (n_modes,)
        In the unit of `lag`; `inf` where λ ≥ 1, and 0 where λ ≤ 0.
    """
    with np.errstate(divide="ignore"):
        return lag / abs(np.log(np.clip(autocorrelations, 0, 1)))
