"""Time-lagged pairs for training, and weighted samples of them."""

import warnings
from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import coo_array, csr_array

from slowmodes.data.weights import compute_effective_size
from slowmodes.numerics.covariance import CovarianceModel

_ROUNDING_TOLERANCE = 1e-10


class TimeLaggedDataset:
    """Weighted pairs (x[first], x[second]). Each point is held once, however many pairs use it.

    Parameters
    ----------
    fetch_points
        Returns the given rows of a larger table, with shape (n_rows, n_features).
    first, second : shape (n_pairs,)
        Rows of that table at t and at t + τ.
    weights : shape (n_pairs,)
        Statistical weights, in any normalization.
    residual_variance
        The total variance of x(t + τ) about `x[second]`, if those are conditional means.
    """

    def __init__(
        self,
        fetch_points: Callable[[np.ndarray], torch.Tensor],
        first: np.ndarray,
        second: np.ndarray,
        weights: np.ndarray,
        residual_variance: float = 0.0,
    ) -> None:
        is_used = np.zeros(max(first.max(), second.max()) + 1, dtype=bool)
        is_used[first] = is_used[second] = True
        rows = np.flatnonzero(is_used)
        index = np.empty(len(is_used), dtype=np.int32)
        index[rows] = np.arange(len(rows))
        self.x = fetch_points(rows)
        self.first, self.second = index[first], index[second]
        self.weights = weights / weights.sum()
        self.residual_variance = residual_variance

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def effective_size(self) -> float:
        """The number of equally weighted pairs that would give the same variance."""
        return compute_effective_size(self.weights)

    def to_tensor(self, values: np.ndarray) -> torch.Tensor:
        """Put `values` on the device of the points."""
        return torch.as_tensor(values, device=self.x.device)

    def draw_sample(
        self,
        size: int,
        rng: np.random.Generator,
        compute_importance: Callable[["TimeLaggedDataset"], np.ndarray] | None = None,
    ) -> "TimeLaggedDataset":
        """Draw a systematic sample, weighted by the inverse of each inclusion probability.

        Parameters
        ----------
        size
            The expected number of pairs. With at most 2 × `size` points, all pairs are returned.
        rng
            Draws the sample's offset.
        compute_importance
            Returns each pair's relative probability; by default, its weight.
        """
        if len(self.x) <= 2 * size:
            return self
        probability = self.weights if compute_importance is None else compute_importance(self)
        probability = probability * (size / probability.sum())
        for _ in range(3):  # redistribute the excess of probabilities above 1
            is_certain = probability >= 1
            rescaled = probability * (size - is_certain.sum()) / probability[~is_certain].sum()
            probability = np.where(is_certain, 1, rescaled)
        probability = np.minimum(probability, 1)
        drawn = np.flatnonzero(np.diff(np.floor(np.cumsum(probability) + rng.random()), prepend=0))
        return TimeLaggedDataset(
            lambda rows: self.x[self.to_tensor(rows)],
            self.first[drawn],
            self.second[drawn],
            self.weights[drawn] / probability[drawn],
            self.residual_variance,
        )

    def draw_batch(self, size: int, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
        """Return x(t) and x(t + τ) of `size` pairs that `rng` draws by weight, with replacement."""
        drawn = np.searchsorted(self._cumulative_weights, rng.random(size))
        return self.x[self.to_tensor(self.first[drawn])], self.x[self.to_tensor(self.second[drawn])]

    @cached_property
    def _cumulative_weights(self) -> np.ndarray:
        return np.cumsum(self.weights)[:-1]

    @cached_property
    def pair_tensors(self) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """x(t), x(t + τ) and the weight of each pair."""
        now, later = (self.x[self.to_tensor(rows)] for rows in (self.first, self.second))
        return now, later, self.to_tensor(self.weights)

    @cached_property
    def point_weights(self) -> torch.Tensor:
        """The weight of each point, counting both ends of its pairs."""
        ends = (np.bincount(end, self.weights, len(self.x)) for end in (self.first, self.second))
        return self.to_tensor(sum(ends, np.zeros(len(self.x))) / 2)

    @cached_property
    def count_matrix(self) -> torch.Tensor:
        """The sparse symmetric S for which fᵀSf is the time-lagged second moment of f."""
        ends = np.append(self.first, self.second), np.append(self.second, self.first)
        matrix = csr_array((np.tile(self.weights / 2, 2), ends), (len(self.x),) * 2)
        rows, columns, values = map(self.to_tensor, (matrix.indptr, matrix.indices, matrix.data))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "in beta"
            return torch.sparse_csr_tensor(
                rows, columns, values, matrix.shape, check_invariants=False
            )

    def compute_covariance_tensors(
        self, values: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Return the differentiable mean, C₀ and C_τ of `values` (n_points, n), in float64."""
        centred, weights = values.to(torch.float64, copy=True), self.point_weights
        mean = weights @ centred
        centred -= mean
        half = centred.T @ (self.count_matrix @ centred.detach())
        # The count matrix is symmetric, so the gradients through its two sides are equal.
        return mean, (centred.T * weights) @ centred, half + half.T - half.T.detach()

    def compute_covariances(self, values: torch.Tensor) -> CovarianceModel:
        """Return the covariances of `values` (n_points, n) as arrays."""
        tensors = self.compute_covariance_tensors(values)
        return CovarianceModel(*(tensor.cpu().numpy() for tensor in tensors))

    @cached_property
    def input_covariances(self) -> CovarianceModel:
        """The covariances of the points themselves."""
        return self.compute_covariances(self.x)

    @cached_property
    def reversible_targets(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Each point's conditional mean of x(t ± τ), and the total variance about those means."""
        x = self.x.double()
        mean = self.count_matrix @ x / self.point_weights[:, None]
        return mean.to(self.x), self.point_weights @ (x.square() - mean.square()).sum(dim=1)

    def average_successors(self) -> "TimeLaggedDataset":
        """Return one pair for each starting point, which ends at its conditional mean of x(t + τ).

        A squared error against x(t + τ) is that against the mean, plus `residual_variance`.
        """
        x = self.x.cpu().numpy().astype(float)
        weight = np.bincount(self.first, self.weights, len(x))
        starts = np.flatnonzero(weight)
        if len(starts) == len(self):
            return self
        counts = coo_array((self.weights, (self.first, self.second)), (len(x),) * 2)
        mean = (counts @ x).reshape(x.shape)[starts] / weight[starts, None]
        end_weight = np.bincount(self.second, self.weights, len(x))
        second_moment = end_weight @ (x**2).sum(axis=1)
        variance = second_moment - weight[starts] @ (mean**2).sum(axis=1)
        if variance < _ROUNDING_TOLERANCE * second_moment:  # only whole pairs repeat
            return self
        points = self.to_tensor(np.vstack([x[starts], mean])).to(self.x)
        rows = np.arange(len(starts))
        return TimeLaggedDataset(
            lambda _: points, rows, rows + len(rows), weight[starts], float(variance)
        )
