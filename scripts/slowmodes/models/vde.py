"""Variational dynamics encoders (Hernández et al. 2018; Chen et al. 2019, section F)."""

import numbers
from dataclasses import dataclass, replace

import numpy as np
import torch

from slowmodes.config.model_registry import Capabilities
from slowmodes.data.folds import sample_pair_starts
from slowmodes.data.frames import Frames
from slowmodes.errors import SlowmodesError
from slowmodes.io.files import PathLike
from slowmodes.models.neural import NeuralEstimator
from slowmodes.models.srv import SRV
from slowmodes.models.tae import TAE
from slowmodes.training.config import InitializationConfig, StoppingConfig
from slowmodes.training.importance import (
    compute_autocorrelation_importance,
    compute_reconstruction_importance,
)
from slowmodes.training.network import evaluate_network, get_weights, set_weights
from slowmodes.training.state import TrainingState
from slowmodes.training.time_lagged import TimeLaggedDataset


@dataclass(eq=False)
class VDE(TAE):
    """A time-lagged variational autoencoder that is also rewarded for its autocorrelation.

    The loss is λ (E‖D(z) − x(t + τ)‖² + β KL) − (1 − λ) A(z) (Eq. 23), with each pair
    counted both ways. For several latents, A is tr(C₀⁻¹ C_τ).
    Eq. 23 as printed has β = 1, at which the decoder ignores a latent that predicts a variance
    under ½ along every direction. `transform` gives the encoder's mean, standardised, and never
    samples.

    The latent's noise is the same for all frames, so rescaling the latent trades it against the
    prior's width. At the best width, KL = ½ log det(1 + C₀ / noise²).

    Parameters
    ----------
    lam, kl_weight
        λ and β, each from 0 to 1.
    """

    lam: float = 0.5
    kl_weight: float = 0.01

    capabilities = Capabilities(
        description="a variational dynamics encoder (Hernández et al., Phys. Rev. E 97, 062412, "
        "2018) with λ = 0.5 and a KL weight of 0.01",
        is_neural=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("lam", "kl_weight"):
            value = getattr(self, name)
            if not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
                raise SlowmodesError(f"{name} must be a number from 0 to 1, not {value!r}.")
            setattr(self, name, float(value))

    def _fit_frames(self, frames: Frames, checkpoint: PathLike | None) -> np.ndarray:
        self._frames = frames
        try:
            return super()._fit_frames(frames, checkpoint)
        finally:
            del self._frames

    def _build_dataset(self, frames: Frames, starts: np.ndarray) -> TimeLaggedDataset:
        """Successors are not averaged as a TAE's are, since A(z) needs both ends of each pair."""
        return NeuralEstimator._build_dataset(self, frames, starts)

    def _get_stopping_config(self) -> StoppingConfig:
        stopping = self._config.vde.stopping
        if self.lam:
            return stopping
        return replace(stopping, tolerance=self._config.srv.stopping.tolerance * self.n_modes)

    def _get_row_weights(self, pairs: TimeLaggedDataset) -> torch.Tensor:
        return pairs.point_weights

    def _list_initializations(self, pairs: TimeLaggedDataset) -> list[InitializationConfig]:
        """Each term of the loss has its own basin, and descent does not cross between them."""
        config = self._config.vde
        candidates = [config.srv_initialization] if self.lam < 1 else []
        if self.lam > 0:
            candidates += [config.random_initialization] * config.random_candidate_count
        return candidates

    def _initialize_weights(
        self, pairs: TimeLaggedDataset, candidate: InitializationConfig, rng: np.random.Generator
    ) -> None:
        super()._initialize_weights(pairs, candidate, rng)
        if candidate.pretrain_encoder:
            set_weights(self._get_encoder(), self._fit_srv_weights())

    def _fit_srv_weights(self) -> dict[str, np.ndarray]:
        """The weights of an encoder that outputs an SRV's modes."""
        srv = SRV(self.lag, self.n_modes, self.seed, self.whiten, self.hidden, self.device)
        srv.whitening_, srv._config = self.whitening_, self._config
        srv._fit_frames(self._frames, None)
        *hidden_layers, (name, output_layer) = get_weights(srv.network_).items()
        output_layer = output_layer - np.outer(srv._mean, np.eye(output_layer.shape[1])[-1])
        return dict(hidden_layers) | {name: srv._projection.T @ output_layer}

    def _compute_loss(self, pairs: TimeLaggedDataset, damping: float = 0.0) -> torch.Tensor:
        """The logarithm of Eq. 23 less its lower bound: for one mode at λ = 0, the SRV's loss."""
        excess = self._compute_published_loss(pairs) + (1 - self.lam) * self.n_modes
        return torch.log(excess + self._config.srv.loss_floor)

    def _compute_published_loss(self, pairs: TimeLaggedDataset) -> torch.Tensor:
        """Eq. 23."""
        mean, scale = evaluate_network(self._get_encoder(), pairs.x), self._config.vde.latent_noise
        # L-BFGS needs the same noise at every step. Antithetic noise cannot be learned and offset.
        noise = np.random.default_rng([self.seed, len(pairs)]).standard_normal(mean.shape, "f4")
        shift = scale * pairs.to_tensor(noise)
        predicted = evaluate_network(self.network_[1], torch.cat([mean + shift, mean - shift]))
        targets, residual_variance = pairs.reversible_targets
        errors = (predicted.view(2, *targets.shape) - targets).square().sum(dim=2).mean(dim=0)
        _, instant, lagged = pairs.compute_covariance_tensors(mean)
        divergence = torch.logdet(pairs.to_tensor(np.eye(self.n_modes)) + instant / scale**2) / 2
        reconstruction = pairs.point_weights @ errors.double() + residual_variance
        variational = reconstruction + self.kl_weight * divergence
        correlation = torch.linalg.solve_ex(instant, lagged).result.trace() if self.lam < 1 else 0
        return self.lam * variational - (1 - self.lam) * correlation

    def _compute_importance(self, pairs: TimeLaggedDataset) -> np.ndarray:
        config = self._config.importance
        reconstruction = compute_reconstruction_importance(pairs, config)
        autocorrelation = compute_autocorrelation_importance(self._get_encoder(), pairs, config)
        return reconstruction / reconstruction.sum() + autocorrelation / autocorrelation.sum()

    def _finalize_modes(
        self,
        frames: Frames,
        training: TimeLaggedDataset,
        validation: TimeLaggedDataset,
        state: TrainingState,
    ) -> np.ndarray:
        size = max(self._config.vde.max_loss_values // frames.points.shape[1], len(validation))
        starts = sample_pair_starts(frames.get_pair_spans(self.lag), size, np.random.default_rng(0))
        with torch.no_grad():
            self.loss_ = self._compute_published_loss(self._build_dataset(frames, starts)).item()
        latents = self._apply_network(self._get_encoder(), frames.points)
        return self._standardize_latents(frames, latents)
