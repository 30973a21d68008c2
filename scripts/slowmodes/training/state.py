"""The state of a fit between rounds, and its checkpoint file."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from torch import nn

from slowmodes.io.files import PathLike, read_stored, write_stored
from slowmodes.training.config import SoapConfig
from slowmodes.training.network import get_weights, set_weights
from slowmodes.training.time_lagged import TimeLaggedDataset

# The key of each field in a checkpoint's header, as fixed by format version 1.
_HEADER_KEYS = {
    "best_loss": "best",
    "damping": "damping",
    "iteration_count": "iterations",
    "sample_size": "size",
    "use_minibatches": "stochastic",
    "is_probing": "probing",
    "round_count": "round",
    "stall_count": "stalls",
    "rollback_count": "harms",
}


@dataclass
class TrainingState:
    """All that the next round depends on, apart from the network's current weights.

    Attributes
    ----------
    best_weights, best_loss
        The weights with the least validation loss so far, and that loss.
    damping, iteration_count, use_minibatches
        Those of the selected `InitializationConfig`.
    sample_size
        Pairs in the next L-BFGS round.
    is_probing
        Whether the next round is the single step that decides if training is needed.
    round_count
        Rounds begun.
    stall_count, rollback_count
        Consecutive rounds without progress, and consecutive rounds that were undone.
    """

    best_weights: dict[str, np.ndarray]
    best_loss: float
    damping: float
    iteration_count: int
    sample_size: int
    use_minibatches: bool = False
    is_probing: bool = False
    round_count: int = 0
    stall_count: int = 0
    rollback_count: int = 0

    def compute_learning_rate_factor(self, config: SoapConfig) -> float:
        """Return this round's learning rate over the first round's, by the decay in `config`."""
        rounds = self.round_count - 1 + config.rollback_decay_rounds * self.rollback_count
        return config.round_decay**rounds


def compute_fingerprint(
    model_repr: str, datasets: Iterable[TimeLaggedDataset], is_weighted: bool
) -> str:
    """Hash the settings in `model_repr` and the `datasets`, with their weights if `is_weighted`.

    Stored checkpoints hold this digest, so its inputs and their dtypes must not change.
    """
    digest = hashlib.sha256(model_repr.encode())
    for pairs in datasets:
        for array in pairs.x.cpu().numpy(), pairs.first, pairs.second:
            digest.update(array.data)
        if is_weighted:
            digest.update(pairs.weights.data)
    return digest.hexdigest()


def write_checkpoint(
    path: PathLike, fingerprint: str, state: TrainingState, network: nn.Module
) -> None:
    """Write `state` and the current weights of `network` to `path`, under `fingerprint`."""
    progress = {key: getattr(state, name) for name, key in _HEADER_KEYS.items()}
    weights = state.best_weights | get_weights(network, "current")
    write_stored(path, "training", {"job": fingerprint, "progress": progress}, weights)


def read_checkpoint(path: PathLike, fingerprint: str, network: nn.Module) -> TrainingState | None:
    """Load the weights at `path` into `network` and return the state.

    Returns None if there is no such file, or if it has another `fingerprint`.
    """
    if not Path(path).exists():
        return None
    header, arrays = read_stored(path, "training")
    if header["job"] != fingerprint:
        return None
    set_weights(network, arrays, "current")
    best_weights = {name: array for name, array in arrays.items() if name.startswith("layer")}
    fields = {name: header["progress"][key] for name, key in _HEADER_KEYS.items()}
    return TrainingState(best_weights, **fields)
