"""The slowest quadratic functions of the inputs, which orient units of an SRV's first layer.

A product of inputs, or the distance across a thin shell, can be slow where no linear function is.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from slowmodes.numerics.covariance import CovarianceModel
from slowmodes.training.config import QuadraticConfig
from slowmodes.training.initialization import compute_relative_eigenvalues
from slowmodes.training.network import build_centred_layer, sample_random_layer
from slowmodes.training.time_lagged import TimeLaggedDataset

_CHUNK_PAIRS = 1024
_GAUSSIAN_SQUARED_GRADIENT = 2.0  # the mean |∇f|² of a pure quadratic of Gaussian inputs

# Matrices Q that span a space of functions zᵀQz, and a function that evaluates them at points.
_Basis = tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]


@dataclass(frozen=True)
class QuadraticModes:
    """Slow quadratic functions f of unit variance.

    Attributes
    ----------
    mean, axes : shapes (n_features,) and (n_features, n_axes)
        Give the whitened coordinates z = (x − mean) @ axes.
    gradients : shape (n_functions, n_axes, n_axes + 1)
        ∇f = gradients @ [1, z].
    weights : shape (n_functions,)
        1 for the slowest functions, and less for the extra ones.
    config
        How units are derived from them.
    """

    mean: np.ndarray
    axes: np.ndarray
    gradients: np.ndarray
    weights: np.ndarray
    config: QuadraticConfig

    @property
    def is_steep(self) -> bool:
        """Whether a function changes over a distance far below the inputs' standard deviation."""
        steepest = max(self.weights * np.square(self.gradients).sum(axis=(1, 2)))
        return bool(steepest > self.config.steep_threshold * _GAUSSIAN_SQUARED_GRADIENT)

    def sample_curvature_units(self, max_count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw with `rng` up to `max_count` units along the functions' directions of curvature.

        A function that owes its variance to a rare state curves little, and gets few or none.
        Returns (n_units, n_features + 1), with the bias as the last column.
        """
        config, directions, weights = self.config, [], []
        for gradient, weight in zip(self.gradients, self.weights, strict=True):
            curvatures, eigenvectors = np.linalg.eigh(gradient[:, 1:])
            linear, quadratic = gradient[:, 0] @ gradient[:, 0] + 1e-30, curvatures @ curvatures
            powers = curvatures**config.curvature_exponent
            slope_fraction = min(linear / (linear + quadratic), config.max_slope_fraction)
            fractions = np.append(powers / (sum(powers) + 1e-30), slope_fraction)
            attenuation = min(quadratic / _GAUSSIAN_SQUARED_GRADIENT, 1) ** config.flatness_exponent
            directions += [*eigenvectors.T, gradient[:, 0] / np.sqrt(linear)]
            weights += [*fractions * weight * attenuation]
        cumulative = np.cumsum(weights)
        unit_count = min(int(config.units_per_function * cumulative[-1]), max_count)
        positions = np.arange(unit_count) + rng.random()
        chosen = np.searchsorted(cumulative, positions * cumulative[-1] / max(unit_count, 1))
        # A golden-ratio sequence spreads the biases evenly within each direction's units.
        biases = config.unit_shift * (2 * (positions * (5**0.5 - 1) / 2 % 1) - 1)
        units = config.unit_gain * np.column_stack([np.array(directions)[chosen], biases])
        return self._map_to_inputs(units)

    def sample_gradient_units(self, unit_count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw `unit_count` normal units, with the covariance of the gradients, from `rng`.

        Returns (unit_count, n_features + 1), with the bias as the last column.
        """
        covariance = np.einsum("f,fik,fjk", self.weights, self.gradients, self.gradients)
        values, vectors = np.linalg.eigh(covariance)
        units = sample_random_layer(len(values), unit_count, 1.0, rng)
        units[:, :-1] = units[:, :-1] * np.sqrt(np.maximum(values / values.mean(), 0)) @ vectors.T
        return self._map_to_inputs(units)

    def _map_to_inputs(self, units: np.ndarray) -> np.ndarray:
        layer = build_centred_layer(units[:, :-1] @ self.axes.T, self.mean)
        layer[:, -1] += units[:, -1]
        return layer


def find_quadratic_modes(
    pairs: TimeLaggedDataset, mode_count: int, config: QuadraticConfig
) -> QuadraticModes | None:
    """Find the `mode_count` slowest quadratic functions of `pairs`, and the extra ones of `config`.

    Returns None if the pairs are too few for the number of inputs.
    """
    is_used, inputs = _select_inputs(pairs, config), pairs.input_covariances
    if not is_used.any():
        return None
    blocks = (matrix[np.ix_(is_used, is_used)] for matrix in (inputs.instant, inputs.lagged))
    eigenvalues, vectors = CovarianceModel(inputs.mean[is_used], *blocks).solve_eigenproblem()
    axes = np.eye(len(is_used))[:, is_used] @ vectors
    z = np.insert((pairs.x.cpu().numpy() - inputs.mean) @ axes, 0, 1, axis=1)
    if len(eigenvalues) <= config.max_exact_inputs:
        forms, evaluate_basis = _build_full_basis(z)
    else:
        forms, evaluate_basis = _build_lanczos_basis(z, eigenvalues, pairs, config.lanczos_steps)
    chunks = [slice(start, start + _CHUNK_PAIRS) for start in range(0, len(pairs), _CHUNK_PAIRS)]
    values, vectors = CovarianceModel.from_pairs(
        ((evaluate_basis(pairs.first[c]), evaluate_basis(pairs.second[c])) for c in chunks),
        (pairs.weights[chunk] for chunk in chunks),
    ).solve_eigenproblem()
    values = values[: mode_count + config.extra_functions]
    slowest = np.tensordot(vectors.T[: len(values)], forms, 1)
    weights = compute_relative_eigenvalues(values, mode_count) ** config.rank_exponent
    gradients = (slowest + slowest.transpose(0, 2, 1))[:, 1:]
    return QuadraticModes(inputs.mean, axes, gradients, weights, config)


def _select_inputs(pairs: TimeLaggedDataset, config: QuadraticConfig) -> np.ndarray:
    """A mask of all inputs or, if they have too many products, of the autocorrelated ones."""
    covariances = pairs.input_covariances
    spread = np.sqrt(np.diag(covariances.instant))
    threshold = config.screening_errors * np.outer(spread, spread) / np.sqrt(pairs.effective_size)
    is_autocorrelated = np.max(abs(covariances.lagged) - threshold, axis=1) > 0
    for mask, pairs_per_term in (
        (np.ones_like(is_autocorrelated), config.pairs_per_term),
        (is_autocorrelated, config.screened_pairs_per_term),
    ):
        term_count = mask.sum() * (mask.sum() + 3) / 2
        if len(mask) > 2 and term_count * pairs_per_term <= pairs.effective_size:
            return mask
    return np.zeros_like(is_autocorrelated)


def _build_full_basis(z: np.ndarray) -> _Basis:
    """All monomials of degree 1 and 2, where z₀ = 1."""
    rows, columns = (index[1:] for index in np.triu_indices(z.shape[1]))
    identity = np.eye(z.shape[1])

    def evaluate_basis(points: np.ndarray) -> np.ndarray:
        values = z[points].T.copy()
        return (values[rows] * values[columns]).T

    return identity[rows, :, None] * identity[columns, None], evaluate_basis


def _build_lanczos_basis(
    z: np.ndarray, eigenvalues: np.ndarray, pairs: TimeLaggedDataset, step_count: int
) -> _Basis:
    """The linear functions, and Lanczos vectors of the mean squared change over the lag."""
    z, size = z.astype(np.float32), z.shape[1]
    difference, total = z[pairs.second] - z[pairs.first], z[pairs.second] + z[pairs.first]
    # Gaussian inputs then give the identity, so a hidden mode is an outlier and converges first.
    scale = (1.001 - np.outer(np.r_[1, eigenvalues], np.r_[1, eigenvalues])) ** -0.5
    scale[0, 0] = 0
    basis, product = np.empty((0, size * size)), np.random.default_rng(0).normal(size=(size, size))
    for _ in range(step_count):
        form = (scale * (product + product.T)).ravel()
        for _ in range(2):  # reorthogonalization
            form -= basis @ form @ basis
        basis = np.vstack([basis, form / (np.linalg.norm(form) + 1e-300)])
        form = (scale * basis[-1].reshape(size, size)).astype(z.dtype)
        change = pairs.weights.astype(z.dtype) * np.einsum("ij,ij->i", difference @ form, total)
        product = (difference * change[:, None]).T @ total
    forms, identity = scale * basis.reshape(-1, size, size), np.eye(size)
    values = [np.einsum("ij,ij->i", z @ form, z) for form in forms.astype(z.dtype)]
    table = np.column_stack([*values, z[:, 1:]])
    linear_forms = identity[1:, :, None] * identity[0]
    return np.vstack([forms, linear_forms]), lambda points: table[points].astype(float)
