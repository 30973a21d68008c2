"""The TAE's loss bound (Chen et al. 2019, Eqs. 13, 14 and 33) for a discrete latent."""

import math
from dataclasses import dataclass

import numpy as np

from slowmodes.numerics.correlation import compute_between_group_variance


@dataclass(frozen=True)
class Decomposition:
    """Variances of the features x, summed over features, given a latent z.

    Parameters
    ----------
    total_variance
        σ²(x).
    variance_explained
        The variance of E[x(t) | z(t)] (Eq. 13).
    variance_predicted
        The variance of E[x(t + τ) | z(t)] (Eq. 26).
    """

    total_variance: float
    variance_explained: float
    variance_predicted: float

    @property
    def generalized_autocorrelation(self) -> float:
        """G(z) of Eq. 33 for the best decoder; NaN if the latent explains nothing."""
        if self.variance_explained <= 0:
            return math.nan
        return math.sqrt(self.variance_predicted / self.variance_explained)

    @property
    def capacity_loss(self) -> float:
        """The variance that the latent does not explain."""
        return self.total_variance - self.variance_explained

    @property
    def propagation_loss(self) -> float:
        """The explained variance that is lost over the lag time: σ²(x̄(z)) (1 − G²)."""
        return self.variance_explained - self.variance_predicted

    @property
    def loss_bound(self) -> float:
        """The minimum loss of any TAE with this latent (Eq. 14)."""
        return self.capacity_loss + self.propagation_loss


def decompose_variance(labels: np.ndarray, x: np.ndarray, lag: int) -> Decomposition:
    """Compute the paper's plug-in sums over one trajectory, without correcting sampling bias.

    Parameters
    ----------
    labels : shape (n_frames,)
        The discrete latent, as non-negative integers.
    x : shape (n_frames, n_features)
        The features.
    lag
        Lag time in frames.
    """
    total = float(sum(column.var() for column in x[lag:].T))
    explained = compute_between_group_variance(labels[:-lag], x[:-lag])
    predicted = compute_between_group_variance(labels[:-lag], x[lag:])
    return Decomposition(total, explained, predicted)
