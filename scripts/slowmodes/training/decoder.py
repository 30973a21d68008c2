"""The DPA's stochastic decoder, and the energy score of its samples."""

from itertools import pairwise

import numpy as np
import torch
from torch import nn

from slowmodes.training.network import Tanh, build_perceptron, get_linear_layers


class StochasticDecoder(nn.Module):
    """A tanh perceptron from `latent_count` latents through `hidden` to `feature_count` outputs.

    Each layer also takes `noise_count` standard normal inputs. Masked latents are replaced by
    noise, and an indicator input for each latent says whether it is masked.
    """

    def __init__(
        self, latent_count: int, hidden: tuple[int, ...], feature_count: int, noise_count: int
    ) -> None:
        super().__init__()
        self.noise_count, self.activation = noise_count, Tanh()
        widths = pairwise([2 * latent_count, *hidden, feature_count])
        self.layers = nn.ModuleList(build_perceptron(a + noise_count, b) for a, b in widths)

    def scale_noise_weights(self, factor: float) -> None:
        """Multiply the weights of the noise inputs by `factor`."""
        for layer in get_linear_layers(self):
            layer.weight.data[:, -self.noise_count :] *= factor

    def forward(
        self, z: torch.Tensor, kept_counts: list[int], rng: np.random.Generator | None
    ) -> torch.Tensor:
        """Decode each row of `z` from its first k latents, for each k in `kept_counts`.

        Returns (len(kept_counts), n_rows, n_features). Without `rng`, all noise is zero.
        """

        def draw_noise(width: int) -> torch.Tensor:
            shape = len(kept_counts), len(z), width
            noise = rng.standard_normal(shape, np.float32) if rng else np.zeros(shape, np.float32)
            return torch.as_tensor(noise, device=z.device)

        mask = np.arange(z.shape[1]) < np.array(kept_counts)[:, None, None]
        is_kept = torch.as_tensor(mask, device=z.device).expand(-1, len(z), -1)
        latents = torch.where(is_kept, z, draw_noise(z.shape[1]))
        values = torch.cat([latents, 2 * is_kept - 1], dim=2)
        for depth, layer in enumerate(self.layers):
            values = self.activation(values) if depth else values
            values = layer(torch.cat([values, draw_noise(self.noise_count)], dim=2))
        return values


def compute_energy_scores(
    x: torch.Tensor, y: torch.Tensor, y_prime: torch.Tensor, beta: float, smoothing: float = 0.0
) -> torch.Tensor:
    """Compute ½ (‖x − y‖^β + ‖x − y′‖^β − ‖y − y′‖^β) for each row.

    Parameters
    ----------
    x, y, y_prime : shape (..., n_features)
        Observations, and two independent samples of the model for each.
    beta
        The exponent β, in (0, 2].
    smoothing
        Added to each squared distance. It rounds the cusp at zero, and the score stays proper.
    """
    squares = torch.stack([y - x, y_prime - x, y - y_prime]).square().sum(dim=-1)
    first, second, between = (squares + smoothing) ** (beta / 2)
    return (first + second - between) / 2
