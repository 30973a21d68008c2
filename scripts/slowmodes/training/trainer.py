"""The training loop: select an initialization, then run rounds until the validation loss stalls."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from slowmodes.io.files import PathLike
from slowmodes.training.config import InitializationConfig, LoopConfig, StoppingConfig
from slowmodes.training.network import get_weights, set_weights
from slowmodes.training.state import TrainingState, read_checkpoint, write_checkpoint
from slowmodes.training.time_lagged import TimeLaggedDataset

log = logging.getLogger(__name__)


class RoundResult(NamedTuple):
    """The `training_gain` of a round on a fixed sample, which held `sample_fraction` of the pairs.

    Both are zero for a round of minibatches.
    """

    training_gain: float = 0.0
    sample_fraction: float = 0.0


@dataclass(frozen=True)
class Trainer:
    """Trains one network through the callbacks of its model.

    Attributes
    ----------
    network
        The module that the callbacks act on.
    training, validation
        Pairs from disjoint blocks of frames.
    seed
        With the round's number, it seeds each round, so that a resumed fit is reproducible.
    config, stopping
        The loop's settings, and the model's early stopping.
    list_initializations
        Returns the candidates, given a sample of the training pairs.
    initialize_weights
        Sets every weight for one candidate.
    compute_loss
        Returns the loss without penalties.
    optimize_round
        Lowers the loss on the training pairs for one round.
    """

    network: nn.Module
    training: TimeLaggedDataset
    validation: TimeLaggedDataset
    seed: int
    config: LoopConfig
    stopping: StoppingConfig
    list_initializations: Callable[[TimeLaggedDataset], Sequence[InitializationConfig]]
    initialize_weights: Callable[
        [TimeLaggedDataset, InitializationConfig, np.random.Generator], None
    ]
    compute_loss: Callable[[TimeLaggedDataset], torch.Tensor]
    optimize_round: Callable[[TimeLaggedDataset, TrainingState, np.random.Generator], RoundResult]

    def fit(self, checkpoint: PathLike | None = None, fingerprint: str = "") -> TrainingState:
        """Train, and leave the network at the weights with the least validation loss.

        Parameters
        ----------
        checkpoint
            A file that holds the state while training lasts, and is then removed.
        fingerprint
            Identifies the data and settings. A checkpoint is resumed only if it has the same.
        """
        state = None
        if checkpoint is not None:
            state = read_checkpoint(checkpoint, fingerprint, self.network)
        if state is None:
            state = self._select_initialization()
        else:
            log.info("resuming after round %d", state.round_count)
        saved_at, delay = time.monotonic(), self.config.progress_bar_seconds
        for _ in tqdm(count(), "Training", unit=" rounds", delay=delay, leave=False):
            has_stalled = state.stall_count >= self.stopping.max_stalled_rounds
            if has_stalled or state.round_count >= self.config.max_rounds:
                break
            is_due = time.monotonic() - saved_at >= self.config.checkpoint_seconds
            if checkpoint is not None and is_due:
                write_checkpoint(checkpoint, fingerprint, state, self.network)
                saved_at = time.monotonic()
            self._run_round(state)
        set_weights(self.network, state.best_weights)
        if checkpoint is not None:
            Path(checkpoint).unlink(missing_ok=True)
        return state

    def _select_initialization(self) -> TrainingState:
        """Run each candidate's trial rounds, and load the one with the best validation loss."""
        rng = np.random.default_rng([self.seed, 0])
        sample = self.training.draw_sample(self.config.initialization_size, rng)
        candidates = self.list_initializations(sample)
        best, best_training_loss = None, 0.0
        for candidate in candidates:
            self.initialize_weights(sample, candidate, rng)
            state = TrainingState(
                get_weights(self.network),
                self._evaluate_loss(self.validation),
                candidate.damping,
                candidate.iteration_count,
                candidate.trial_sample_size,
                candidate.use_minibatches,
                # Minibatches of a small training set refine a gain, but seldom find the first.
                is_probing=candidate.use_probe and len(self.training) <= self.config.max_probe_size,
            )
            for _ in range(candidate.trial_round_count):
                self._run_round(state)
            training_loss = self._evaluate_loss(sample) if len(candidates) > 1 else 0.0
            training_gain = best_training_loss - training_loss
            if (
                best is None
                or self._penalize_gain(best.best_loss - state.best_loss, training_gain) > 0
            ):
                best, best_training_loss = state, training_loss
        assert best is not None
        if not best.use_minibatches:  # the trial's sample was too small to decide on stopping
            best.sample_size = self.config.first_sample_size
            best.stall_count = best.rollback_count = 0
        set_weights(self.network, best.best_weights)
        return best

    def _run_round(self, state: TrainingState) -> None:
        config, tolerance = self.config, self.stopping.tolerance
        state.round_count += 1
        rng = np.random.default_rng([self.seed, state.round_count])
        training_gain, sample_fraction = self.optimize_round(self.training, state, rng)
        loss = self._evaluate_loss(self.validation)
        gain = self._penalize_gain(state.best_loss - loss, training_gain * sample_fraction)
        log.info("round %d: held-out loss %.5f", state.round_count, loss)

        if gain > 0:
            state.best_loss, state.best_weights = loss, get_weights(self.network)
        if gain < -tolerance and config.rollback:
            state.rollback_count += 1
            set_weights(self.network, state.best_weights)
        else:
            state.rollback_count = 0
        if gain < config.growth_threshold * training_gain:
            grown_size = int(config.sample_growth * state.sample_size)
            state.sample_size = min(grown_size, config.max_sample_size)

        if state.is_probing:
            has_improved = gain > tolerance * config.probe_tolerance_fraction
            state.stall_count = 0 if has_improved else self.stopping.max_stalled_rounds
            state.is_probing, state.rollback_count = False, 0
        elif gain > tolerance:
            state.stall_count = 0
        else:
            has_converged = sample_fraction == 1 and training_gain < tolerance
            state.stall_count += 2 if has_converged and config.stop_at_convergence else 1

    def _penalize_gain(self, validation_gain: float, training_gain: float) -> float:
        return validation_gain - self.stopping.overfitting_penalty * max(training_gain, 0)

    @torch.no_grad()
    def _evaluate_loss(self, pairs: TimeLaggedDataset) -> float:
        loss = self.compute_loss(pairs).item()
        return loss if math.isfinite(loss) else math.inf
