"""Time-lagged autoencoders (Wehmeyer and Noé 2018; Chen, Sidky and Ferguson 2019, section B)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from slowmodes.config.model_registry import Capabilities
from slowmodes.data.frames import Frames
from slowmodes.models.batch import BatchEstimator
from slowmodes.training.config import InitializationConfig, StoppingConfig
from slowmodes.training.importance import compute_reconstruction_importance
from slowmodes.training.network import build_perceptron, evaluate_network, get_linear_layers
from slowmodes.training.state import TrainingState
from slowmodes.training.time_lagged import TimeLaggedDataset


@dataclass(eq=False)
class TAE(BatchEstimator):
    """The latent z = E(x(t)) from which a decoder best predicts x(t + τ).

    The loss is E‖D(E(x(t))) − x(t + τ)‖² (Eq. 2), and `loss_` is its value over all pairs. It
    rewards variance as well as slowness, so the latent need not be the slowest mode. `transform`
    gives each latent zero mean and unit variance.

    Parameters
    ----------
    decoder
        The widths of the decoder's hidden layers; by default `hidden` reversed.
    """

    decoder: tuple[int, ...] | None = None

    capabilities = Capabilities(
        description="a time-lagged autoencoder (Wehmeyer and Noé, J. Chem. Phys. 148, 241703, "
        "2018)",
        is_neural=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.decoder is not None:
            self.decoder = self._validate_widths("decoder", self.decoder)

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Predict `whitening_(x)` one lag later, for each frame of `x` (n_frames, n_features)."""
        frames = Frames.from_trajectories(self._validate_table(x))
        return frames.expand_to_frames(self._apply_network(self.network_, frames.points))

    def _build_dataset(self, frames: Frames, starts: np.ndarray) -> TimeLaggedDataset:
        return super()._build_dataset(frames, starts).average_successors()

    def _build_network(self, feature_count: int) -> nn.Sequential:
        decoder = self.hidden[::-1] if self.decoder is None else self.decoder
        return nn.Sequential(
            build_perceptron(feature_count, *self.hidden, self.n_modes),
            build_perceptron(self.n_modes, *decoder, feature_count),
        )

    def _get_stopping_config(self) -> StoppingConfig:
        return self._config.tae.stopping

    def _get_weight_decay(self) -> float:
        return 2 * self._config.tae.weight_decay  # SOAP's penalty has a factor of ½

    def _get_row_weights(self, pairs: TimeLaggedDataset) -> torch.Tensor:
        return pairs.pair_tensors[2]

    def _list_initializations(self, pairs: TimeLaggedDataset) -> list[InitializationConfig]:
        config = self._config.tae
        if pairs.residual_variance > 0:  # states repeat, so their mean successors are free of noise
            return [config.lbfgs_initialization]
        # Minibatches do not undo a latent that folds back on itself.
        return [config.minibatch_initialization] * config.candidate_count

    def _compute_loss(self, pairs: TimeLaggedDataset, damping: float = 0.0) -> torch.Tensor:
        """The logarithm of Eq. 2, so that the tolerance is independent of the features' scale."""
        now, later, weights = pairs.pair_tensors
        errors = (evaluate_network(self.network_, now) - later).square().sum(dim=1)
        loss = torch.log(weights @ errors.double() + max(pairs.residual_variance, 1e-12))
        if not damping:
            return loss
        parameters = torch.cat([layer.weight.ravel() for layer in get_linear_layers(self.network_)])
        return loss + self._config.tae.weight_decay * parameters.square().sum()

    def _compute_batch_loss(self, now: torch.Tensor, later: torch.Tensor) -> torch.Tensor:
        return (self.network_(now) - later).square().sum(dim=1).mean().log()

    def _compute_importance(self, pairs: TimeLaggedDataset) -> np.ndarray:
        return compute_reconstruction_importance(pairs, self._config.importance)

    @torch.no_grad()
    def _decode_latents(self, latents: np.ndarray) -> np.ndarray:
        tensor = torch.as_tensor(latents, dtype=torch.float32, device=self._device)
        return evaluate_network(self.network_[1], tensor).cpu().numpy()

    def _finalize_modes(
        self,
        frames: Frames,
        training: TimeLaggedDataset,
        validation: TimeLaggedDataset,
        state: TrainingState,
    ) -> np.ndarray:
        latents = self._apply_network(self._get_encoder(), frames.points)
        squared_error = total_weight = 0.0
        if frames.codes is not None:
            predicted = frames.iter_lagged(self._decode_latents(latents), self.lag)
            observed = frames.iter_lagged(self.whitening_(frames.points), self.lag)
        else:  # a chunk at a time, which saves two copies of the data
            predicted = (
                (self._decode_latents(z), z) for z, _ in frames.iter_lagged(latents, self.lag)
            )
            observed = (
                (x, self.whitening_(x)) for _, x in frames.iter_lagged(frames.points, self.lag)
            )
        for (prediction, _), (_, later), weights in zip(
            predicted, observed, frames.iter_lagged_weights(self.lag), strict=True
        ):
            error, weight = prediction - later, 1.0 * len(later)
            if weights is not None:
                error, weight = error * np.sqrt(weights)[:, None], weights.sum()
            squared_error += np.vdot(error, error)
            total_weight += weight
        self.loss_ = float(squared_error / total_weight)
        return self._standardize_latents(frames, latents)
