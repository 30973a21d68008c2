"""Importance sampling: the pairs that dominate a loss are drawn more often."""

import numpy as np
import torch
from torch import nn

from slowmodes.training.config import ImportanceConfig
from slowmodes.training.network import evaluate_network
from slowmodes.training.time_lagged import TimeLaggedDataset


@torch.no_grad()
def compute_autocorrelation_importance(
    encoder: nn.Module, pairs: TimeLaggedDataset, config: ImportanceConfig
) -> np.ndarray:
    """Return the relative probability of each of `pairs` for the autocorrelation of `encoder`.

    Transitions dominate 1 − λ and rare states the variance; `config` weights the two.
    """
    z = evaluate_network(encoder, pairs.x).cpu().numpy()
    now, later = np.take(z, pairs.first, axis=0), np.take(z, pairs.second, axis=0)
    importance = np.ones(len(pairs))
    for squares, weight in (
        ((now - later) ** 2, config.transition_weight),
        (now**2 + later**2, config.amplitude_weight),
    ):
        importance += squares @ (weight / z.shape[1] / (pairs.weights @ squares + 1e-12))
    return importance * pairs.weights


def compute_reconstruction_importance(
    pairs: TimeLaggedDataset, config: ImportanceConfig
) -> np.ndarray:
    """Return the relative probability of each of `pairs` for a squared error.

    Frames far from the mean dominate it, however rare they are; `config` weights them.
    """
    norms = pairs.x.square().sum(dim=1).cpu().numpy()
    squares = norms[pairs.first] + norms[pairs.second]
    return pairs.weights * (1 + config.norm_weight * squares / (pairs.weights @ squares))
