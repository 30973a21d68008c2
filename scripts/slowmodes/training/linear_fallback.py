"""Statistics by which an SRV falls back to TICA, and the weights that make its network linear."""

import numpy as np
import torch
from torch import nn

from slowmodes.numerics.covariance import CovarianceModel
from slowmodes.training.config import FallbackConfig
from slowmodes.training.network import build_centred_layer, get_linear_layers, write_layer
from slowmodes.training.time_lagged import TimeLaggedDataset

_LINEAR_GAIN = 0.01  # tanh is the identity to 3e-5 of such a signal


def has_excess_kurtosis(
    modes: torch.Tensor, pairs: TimeLaggedDataset, duration: float, config: FallbackConfig
) -> bool:
    """Test whether a mode's innovations are heavier-tailed than those of a Gaussian process.

    TICA is exact for a Gaussian process. Every step counts in this test, whereas a comparison of
    timescales rests on the few relaxations in a short run.

    Parameters
    ----------
    modes : shape (n_points, n_modes)
        Values at the points of `pairs`.
    duration
        The time that the pairs cover, in lag times.
    config
        Gives the threshold in standard errors.
    """
    covariances = pairs.compute_covariances(modes)
    z = modes.cpu().numpy() - covariances.mean
    squares = np.square(z[pairs.second] - covariances.compute_autocorrelations() * z[pairs.first])
    threshold = 3 + config.kurtosis_errors * np.sqrt(24 / min(pairs.effective_size, duration))
    return any(pairs.weights @ squares**2 > threshold * (pairs.weights @ squares) ** 2)


def estimate_standard_error(
    linear_modes: torch.Tensor, other_modes: torch.Tensor, pairs: TimeLaggedDataset, duration: float
) -> float:
    """Estimate the standard error of a difference in Σ log(1 − λ), for a Gaussian process.

    Over R relaxation times, log(1 − λ) has variance 2 / R, and a correlation of cos²θ between two
    modes at an angle θ.

    Parameters
    ----------
    linear_modes, other_modes : shape (n_points, n_modes)
        The two sets of modes at the points of `pairs`.
    duration
        The time that the pairs cover, in lag times.
    """
    count = linear_modes.shape[1]
    joint = pairs.compute_covariances(
        torch.cat([linear_modes, other_modes.to(linear_modes)], dim=1)
    )
    (values, linear_vectors), (_, other_vectors) = (
        CovarianceModel(
            joint.mean[block], joint.instant[block, block], joint.lagged[block, block]
        ).solve_eigenproblem()
        for block in (slice(count), slice(count, None))
    )
    cosines = linear_vectors.T @ joint.instant[:count, count:] @ other_vectors
    squared_sines = max(count - np.square(cosines).sum(), 0)
    relaxation_count = min(pairs.effective_size, duration) / np.mean(1 / (1.001 - values))
    return float(np.sqrt(4 * squared_sines / relaxation_count))


def set_tica_weights(network: nn.Module, covariances: CovarianceModel, mode_count: int) -> None:
    """Make `network` compute TICA's first `mode_count` modes for inputs with these `covariances`.

    The signals stay in the linear range of tanh.
    """
    first, *others = get_linear_layers(network)
    vectors = _LINEAR_GAIN * covariances.solve_eigenproblem()[1][:, :mode_count].T
    units = build_centred_layer(vectors, covariances.mean)
    write_layer(first, np.eye(first.out_features, mode_count) @ units)
    for layer in others:
        write_layer(layer, np.pad(np.eye(*layer.weight.shape), ((0, 0), (0, 1))))
