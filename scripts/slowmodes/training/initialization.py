"""Initial weights for a layer of an SRV, from the slow directions of the layer before."""

import numpy as np
import torch

from slowmodes.numerics.covariance import CovarianceModel
from slowmodes.training.config import SampledUnitConfig
from slowmodes.training.network import sample_random_layer
from slowmodes.training.time_lagged import TimeLaggedDataset


def compute_relative_eigenvalues(eigenvalues: np.ndarray, mode_count: int) -> np.ndarray:
    """Divide descending `eigenvalues` by the last of the first `mode_count`, and clip to (0, 1]."""
    eigenvalues = np.maximum(eigenvalues, 1e-3)
    return np.minimum(eigenvalues / eigenvalues[:mode_count][-1], 1)


def compute_slow_axes(
    covariances: CovarianceModel, ridge: float, mode_count: int, config: SampledUnitConfig
) -> np.ndarray:
    """Return TICA's directions for `covariances` and `ridge`, as (n_inputs, n_axes).

    The first `mode_count` have unit variance, and the faster ones shrink as `config` says.
    """
    values, vectors = covariances.solve_eigenproblem(ridge)
    return vectors * compute_relative_eigenvalues(values, mode_count) ** config.shrinkage_exponent


def sample_separating_units(
    inputs: torch.Tensor,
    pairs: TimeLaggedDataset,
    axes: np.ndarray,
    unit_count: int,
    gain: float,
    rng: np.random.Generator,
    config: SampledUnitConfig,
) -> np.ndarray:
    """Draw units that each separate two frames (as in Bolager et al. 2023).

    Frames are drawn by their squared distance, so a unit is flat within a metastable state, and a
    rare state gets units by lying far from the others.

    Parameters
    ----------
    inputs : shape (n_points, n_inputs)
        The layer's inputs at the points of `pairs`, which gives their weights.
    axes : shape (n_inputs, n_axes)
        The directions along which distances are measured.
    unit_count, gain
        Each unit is about tanh ±`gain` at its two frames.
    rng, config
        The generator, and the number of candidate pairs.

    Returns
    -------
    shape (unit_count, n_inputs + 1)
        Weights, with the bias as the last column.
    """
    if not config.enabled:
        return sample_random_layer(inputs.shape[1], unit_count, gain, rng)
    z, weights = inputs.cpu().numpy() @ axes.astype(np.float32), pairs.point_weights.cpu().numpy()
    mean = weights.astype(z.dtype) @ z
    z -= mean
    norms = np.einsum("ij,ij->i", z, z)
    mean_squares = norms + weights @ norms  # each frame's mean squared distance from the others
    first, second = (
        _draw_indices(probability, config.candidates_per_unit * unit_count, rng)
        for probability in (weights * mean_squares, weights)
    )
    squares = np.square(z[first] - z[second]).sum(axis=1)
    chosen = _draw_indices(squares / mean_squares[first], unit_count, rng)
    a, b = z[first[chosen]], z[second[chosen]]
    slope = (a - b) * (2 * gain / squares[chosen])[:, None]
    return np.column_stack([slope @ axes.T, -(slope * ((a + b) / 2 + mean)).sum(axis=1)])


def _draw_indices(weights: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    return rng.choice(len(weights), size, p=weights / weights.sum())
