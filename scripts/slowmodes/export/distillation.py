"""Distillation into a small network for PLUMED, whose cost grows with the number of weights."""

from typing import NamedTuple

import numpy as np
import torch

from slowmodes.data.weights import resample_by_weight
from slowmodes.models.formula import Formula
from slowmodes.numerics.whitening import Whitening
from slowmodes.training.config import DEFAULT_CONFIG, TrainingConfig
from slowmodes.training.network import build_perceptron, get_layer_matrices, randomize_weights
from slowmodes.training.soap import minimize_with_soap

HIDDEN = DEFAULT_CONFIG.distillation.hidden


class DistilledNetwork(NamedTuple):
    """The small `formula`, and each mode's `rms_error` and `max_error` on held-out frames."""

    formula: Formula
    rms_error: np.ndarray
    max_error: np.ndarray


def distill_network(
    formula: Formula, x: np.ndarray, config: TrainingConfig = DEFAULT_CONFIG
) -> DistilledNetwork:
    """Fit a small network to the outputs of a large one.

    Parameters
    ----------
    formula
        The large network.
    x : shape (n_frames, n_features)
        Its inputs. Every fifth block of 20 frames is held out to measure the error.
    config
        The small network's widths and optimizer settings.
    """
    settings, rng = config.distillation, np.random.default_rng(0)
    is_held_out, z, whitening = np.arange(len(x)) // 20 % 5 == 0, formula(x), Whitening.fit(x)
    inputs = torch.from_numpy(whitening(x[~is_held_out], np.float32))
    targets = torch.tensor(z[~is_held_out]).float()
    importance = np.zeros(len(inputs))
    for mode in z[~is_held_out].T:
        bins = np.digitize(mode, np.linspace(mode.min(), mode.max(), settings.bin_count))
        importance += np.bincount(bins)[bins] ** settings.density_exponent
    drawn = resample_by_weight(importance, settings.step_count * settings.batch_size)
    batches = iter(torch.from_numpy(rng.permutation(drawn)).split(settings.batch_size))
    widths = (max(width, z.shape[1]) for width in settings.hidden)
    network = build_perceptron(inputs.shape[1], *widths, z.shape[1])
    randomize_weights(network, settings.gain, rng)

    def compute_batch_loss() -> torch.Tensor:
        rows = next(batches)
        return (network(inputs[rows]) - targets[rows]).square().mean()

    with torch.enable_grad():
        minimize_with_soap(
            network,
            compute_batch_loss,
            settings.step_count,
            settings.learning_rate,
            settings.weight_decay,
            config.soap,
        )
    small = Formula(get_layer_matrices(network)).prepend_affine(whitening.mean, whitening.matrix)
    errors = abs(small(x[is_held_out]) - z[is_held_out])
    return DistilledNetwork(small, np.sqrt(np.square(errors).mean(axis=0)), errors.max(axis=0))
