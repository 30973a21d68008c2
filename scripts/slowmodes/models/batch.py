"""The base class of networks with a deterministic loss, trained by L-BFGS or by SOAP."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import torch

from slowmodes.models.neural import NeuralEstimator
from slowmodes.training.lbfgs import minimize_with_lbfgs
from slowmodes.training.soap import minimize_with_soap
from slowmodes.training.state import TrainingState
from slowmodes.training.time_lagged import TimeLaggedDataset
from slowmodes.training.trainer import RoundResult


@dataclass(eq=False)
class BatchEstimator(NeuralEstimator):
    """L-BFGS on one weighted sample resolves fine structure, but overfits many or noisy inputs.

    SOAP on minibatches does neither. The selected initialization decides which is used.
    """

    def _optimize_round(
        self, training: TimeLaggedDataset, state: TrainingState, rng: np.random.Generator
    ) -> RoundResult:
        if state.is_probing:
            sample, iteration_count = training.draw_sample(state.sample_size, rng), 1
        elif state.use_minibatches:
            self._optimize_minibatches(training, state, rng)
            return RoundResult()
        else:
            sample = training.draw_sample(state.sample_size, rng, self._compute_importance)
            iteration_count = state.iteration_count
        training_gain = minimize_with_lbfgs(
            self.network_,
            lambda: self._compute_loss(sample, state.damping),
            self._get_row_weights(sample),
            state.damping,
            iteration_count,
            self._config.lbfgs,
        )
        return RoundResult(training_gain, len(sample) / len(training))

    def _optimize_minibatches(
        self, training: TimeLaggedDataset, state: TrainingState, rng: np.random.Generator
    ) -> None:
        config, soap = self._config.minibatch, self._config.soap
        first_step_count = max(
            int(config.first_round_epochs * len(training) / config.batch_size),
            int(config.min_first_round_fraction * state.iteration_count),
        )
        minimize_with_soap(
            self.network_,
            lambda: self._compute_batch_loss(*training.draw_batch(config.batch_size, rng)),
            min(first_step_count * 2 ** (state.round_count - 1), state.iteration_count),
            config.learning_rate * state.compute_learning_rate_factor(soap),
            self._get_weight_decay(),
            soap,
        )

    def _get_row_weights(self, pairs: TimeLaggedDataset) -> torch.Tensor:
        """The weight of each row that `_compute_loss` passes through the network."""
        return pairs.point_weights

    @abstractmethod
    def _compute_loss(self, pairs: TimeLaggedDataset, damping: float = 0.0) -> torch.Tensor:
        """The loss, with the penalty that goes with `damping`."""

    @abstractmethod
    def _compute_batch_loss(self, now: torch.Tensor, later: torch.Tensor) -> torch.Tensor:
        """The loss on pairs of equal weight."""

    @abstractmethod
    def _compute_importance(self, pairs: TimeLaggedDataset) -> np.ndarray:
        """Each pair's relative probability in the sample of an L-BFGS round."""

    @abstractmethod
    def _get_weight_decay(self) -> float:
        """That of minibatch rounds."""
