"""The autoencoders that Leban (2025) compares a DPA with."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from slowmodes.data.frames import Frames
from slowmodes.models.stochastic import StochasticEstimator
from slowmodes.numerics.whitening import Whitening
from slowmodes.training.config import InitializationConfig
from slowmodes.training.network import build_perceptron
from slowmodes.training.state import TrainingState
from slowmodes.training.time_lagged import TimeLaggedDataset

_LOSS_FLOOR = 1e-3  # keeps the logarithm of the loss finite


@dataclass(eq=False)
class Autoencoder(StochasticEstimator):
    """E‖D(z) − x‖² + `kl_weight` KL: an autoencoder at 0, a VAE at 1, and a β-VAE above.

    With a `lag` in frames, the target is x(t + lag).
    """

    lag: int = 0
    kl_weight: float = 0.0

    shortest_lag = 0

    def _fit_whitening(self, frames: Frames) -> Whitening:
        return Whitening.fit(frames.points, frames.count_frames_per_point(), keep_shape=True)

    def _build_network(self, feature_count: int) -> nn.Sequential:
        """The encoder, the decoder, and the logarithm of the latents' standard deviation."""
        widths = feature_count, *self.hidden, self.n_modes
        return nn.Sequential(
            build_perceptron(*widths), build_perceptron(*widths[::-1]), build_perceptron(*widths)
        )

    def _list_initializations(self, pairs: TimeLaggedDataset) -> list[InitializationConfig]:
        return [self._config.stochastic.initialization]

    def _compute_loss_terms(
        self, now: torch.Tensor, later: torch.Tensor, rng: np.random.Generator
    ) -> torch.Tensor:
        encoder, decoder, scale_network = self.network_
        z, divergence = encoder(now), torch.zeros_like(now[:, 0])
        if self.kl_weight:
            log_scale = scale_network(now)
            divergence = ((z**2 + (2 * log_scale).exp() - 1) / 2 - log_scale).sum(dim=1)
            noise = torch.as_tensor(rng.standard_normal(z.shape, np.float32), device=z.device)
            z = z + log_scale.exp() * noise
        errors = (decoder(z) - later).square().sum(dim=1)
        return torch.stack([errors + _LOSS_FLOOR, self.kl_weight * divergence])

    def _finalize_modes(
        self,
        frames: Frames,
        training: TimeLaggedDataset,
        validation: TimeLaggedDataset,
        state: TrainingState,
    ) -> np.ndarray:
        latents = self._apply_network(self._get_encoder(), frames.points)
        return self._standardize_latents(frames, latents, sort=False)
