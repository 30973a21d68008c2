"""The base class of networks whose loss draws noise, which L-BFGS would fit."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from slowmodes.models.neural import NeuralEstimator
from slowmodes.training.config import StoppingConfig
from slowmodes.training.network import CHUNK_ROWS
from slowmodes.training.soap import minimize_with_soap
from slowmodes.training.state import TrainingState
from slowmodes.training.time_lagged import TimeLaggedDataset
from slowmodes.training.trainer import RoundResult


@dataclass(eq=False)
class StochasticEstimator(NeuralEstimator):
    """Every round is SOAP on minibatches. `network_` begins with the encoder."""

    def _get_stopping_config(self) -> StoppingConfig:
        return self._config.stochastic.stopping

    def _optimize_round(
        self, training: TimeLaggedDataset, state: TrainingState, rng: np.random.Generator
    ) -> RoundResult:
        factor = state.compute_learning_rate_factor(self._config.soap)
        self._optimize_module(self.network_, training, state.iteration_count, rng, factor)
        return RoundResult()

    def _optimize_module(
        self,
        module: nn.Module,
        pairs: TimeLaggedDataset,
        step_count: int,
        rng: np.random.Generator,
        learning_rate_factor: float = 1.0,
    ) -> None:
        config = self._config.stochastic

        def compute_batch_loss() -> torch.Tensor:
            now, later = pairs.draw_batch(config.batch_size, rng)
            return self._compute_loss_terms(now, later, rng).mean(dim=1).sum()

        minimize_with_soap(
            module,
            compute_batch_loss,
            step_count,
            config.learning_rate * learning_rate_factor,
            config.lagged_weight_decay if self.lag else config.weight_decay,
            self._config.soap,
        )

    def _compute_loss(self, pairs: TimeLaggedDataset) -> torch.Tensor:
        """The logarithm, so that the tolerance is independent of the features' scale."""
        return self._average_loss_terms(pairs).sum().log()

    def _average_loss_terms(self, pairs: TimeLaggedDataset, **options: float) -> torch.Tensor:
        """The weighted mean of each term, with the same noise at every call."""
        rng, size = np.random.default_rng(self.seed), CHUNK_ROWS // (self.n_modes + 1)
        chunks = zip(*(tensor.split(size) for tensor in pairs.pair_tensors), strict=True)
        sums = [
            self._compute_loss_terms(now, later, rng, **options).double() @ weights
            for now, later, weights in chunks
        ]
        return torch.stack(sums).sum(dim=0)

    @abstractmethod
    def _compute_loss_terms(
        self, now: torch.Tensor, later: torch.Tensor, rng: np.random.Generator
    ) -> torch.Tensor:
        """The terms of the loss as (n_terms, n_pairs), with a sum of order 1."""
