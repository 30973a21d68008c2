"""Distributional principal autoencoders (Shen and Meinshausen 2024; Leban 2025)."""

import numbers
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import torch
from torch import nn

from slowmodes.config.model_registry import Capabilities
from slowmodes.config.parameters import validate_integer
from slowmodes.data.frames import Frames
from slowmodes.errors import SlowmodesError
from slowmodes.models.stochastic import StochasticEstimator
from slowmodes.numerics.isomap import compute_isomap_embedding
from slowmodes.numerics.whitening import Whitening
from slowmodes.training.config import InitializationConfig
from slowmodes.training.decoder import StochasticDecoder, compute_energy_scores
from slowmodes.training.network import CHUNK_ROWS, build_perceptron
from slowmodes.training.soap import minimize_with_soap
from slowmodes.training.state import TrainingState
from slowmodes.training.time_lagged import TimeLaggedDataset

UNEXPLAINED_VARIANCE_FRACTION = (
    0.01  # the unexplained fraction of the variance that defines the intrinsic dimension
)


@dataclass(eq=False)
class DPA(StochasticEstimator):
    """Ordered latents, from whose first k a stochastic decoder draws the frames that share them.

    The loss is the sum over k = 0 … `n_modes` of the energy score E‖x − y‖^β − ½ E‖y − y′‖^β, where
    y and y′ are decoded from the first k latents, with fresh noise for the others. At β = 2 the
    score sees only the decoder's mean, so no noise is drawn. Frames need no order, unless a `lag`
    makes x(t + τ) the target.

    Parameters
    ----------
    lag, n_modes
        The lag time in frames, and the number of latents.
    whiten
        As for PCA, the order comes from distances between frames, so by default the features are
        only centred and scaled by one number.
    beta
        The exponent β, in (0, 2].

    Attributes
    ----------
    losses_ : shape (n_modes + 1,)
        The held-out score of each k, in the features' unit to the power β, or whitened.
    """

    lag: int = 0
    n_modes: int = 2
    whiten: bool = False
    beta: float = 1.0

    capabilities = Capabilities(
        description="a distributional principal autoencoder (Shen and Meinshausen 2024) with "
        "β = 1, on features that were not whitened",
        is_neural=True,
        uses_lag=False,
    )
    shortest_lag = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.beta, numbers.Real) or not 0 < float(self.beta) <= 2:
            raise SlowmodesError(f"beta must be above 0 and at most 2, not {self.beta!r}.")
        self.beta = float(self.beta)

    @property
    def dimension_(self) -> int | None:
        """The fewest latents that leave under 1% of the variance, or None if all leave more."""
        self._require_fit()
        is_sufficient = (
            self.losses_ <= UNEXPLAINED_VARIANCE_FRACTION ** (self.beta / 2) * self.losses_[0]
        )
        return int(np.argmax(is_sufficient)) if is_sufficient.any() else None

    @torch.no_grad()
    def reconstruct(self, x: np.ndarray, k: int | None = None, seed: int = 0) -> np.ndarray:
        """Draw one sample of the decoder for each frame.

        Parameters
        ----------
        x : shape (n_frames, n_features)
            The frames to encode.
        k
            The number of latents that the decoder is given; all by default.
        seed
            Seeds the decoder's noise.

        Returns
        -------
        shape (n_frames, n_features)
            Samples, in the features' units.
        """
        table, k = (
            self._validate_table(x),
            self.n_modes if k is None else validate_integer("k", k, 0),
        )
        if k > self.n_modes:
            raise SlowmodesError(f"k is {k}, but the model has {self.n_modes} latents.")
        rng = self._get_noise_source(np.random.default_rng(validate_integer("seed", seed, 0)))
        encoder, decoder = self.network_
        samples = np.empty(table.shape)
        for start in range(0, len(table), CHUNK_ROWS):
            rows = self.whitening_(table[start : start + CHUNK_ROWS], np.float32)
            decoded = decoder(encoder(torch.as_tensor(rows, device=self._device)), [k], rng)
            samples[start : start + CHUNK_ROWS] = decoded[0].cpu().numpy() @ self._unwhitening
        samples += self.whitening_.mean
        return samples

    def _fit_whitening(self, frames: Frames) -> Whitening:
        return Whitening.fit(
            frames.points, frames.count_frames_per_point(), keep_shape=not self.whiten
        )

    def _build_network(self, feature_count: int) -> nn.Sequential:
        noise_count = min(feature_count, self._config.dpa.max_noise_inputs)
        return nn.Sequential(
            build_perceptron(feature_count, *self.hidden, self.n_modes),
            StochasticDecoder(self.n_modes, self.hidden[::-1], feature_count, noise_count),
        )

    def _list_initializations(self, pairs: TimeLaggedDataset) -> list[InitializationConfig]:
        """A random encoder often folds a curved manifold, but Isomap ignores the lag."""
        config = self._config.dpa
        random_candidate = replace(config.initialization, pretrain_encoder=False)
        random_count = config.lagged_random_candidates if self.lag else 0
        return [config.initialization, *[random_candidate] * random_count]

    def _initialize_weights(
        self, pairs: TimeLaggedDataset, candidate: InitializationConfig, rng: np.random.Generator
    ) -> None:
        config, (encoder, decoder) = self._config.dpa, self.network_
        super()._initialize_weights(pairs, candidate, rng)
        cast(StochasticDecoder, decoder).scale_noise_weights(config.initial_noise_scale)
        if candidate.pretrain_encoder:
            self._fit_isomap_embedding(encoder, pairs, candidate.iteration_count, rng)
            self._optimize_module(decoder, pairs, config.decoder_pretraining_steps, rng)

    def _fit_isomap_embedding(
        self,
        encoder: nn.Module,
        pairs: TimeLaggedDataset,
        step_count: int,
        rng: np.random.Generator,
    ) -> None:
        """Regress `encoder` on the Isomap coordinates of a sample of frames."""
        config = self._config
        x = pairs.draw_batch(config.dpa.isomap_size, rng)[0].unique(dim=0)
        embedding = compute_isomap_embedding(
            x.cpu().numpy(), self.n_modes, config.dpa.isomap_neighbors
        )
        z = pairs.to_tensor(embedding).float()

        def compute_batch_loss() -> torch.Tensor:
            rows = pairs.to_tensor(rng.integers(len(x), size=config.stochastic.batch_size))
            return (encoder(x[rows]) - z[rows]).square().mean()

        learning_rate = config.stochastic.learning_rate
        minimize_with_soap(encoder, compute_batch_loss, step_count, learning_rate, 0.0, config.soap)

    def _get_noise_source(self, rng: np.random.Generator) -> np.random.Generator | None:
        return rng if self.beta < 2 else None

    def _compute_loss_terms(
        self,
        now: torch.Tensor,
        later: torch.Tensor,
        rng: np.random.Generator,
        smoothing: float | None = None,
    ) -> torch.Tensor:
        """The energy score of each k, with distances relative to the root of the total variance."""
        encoder, decoder = self.network_
        smoothing = self._config.dpa.smoothing if smoothing is None else smoothing
        noise, term_count = self._get_noise_source(rng), self.n_modes + 1
        scale = later.shape[1] ** -0.5
        samples = scale * decoder(encoder(now), [*range(term_count)] * (2 if noise else 1), noise)
        return compute_energy_scores(
            scale * later, samples[:term_count], samples[-term_count:], self.beta, smoothing
        )

    @torch.no_grad()
    def _finalize_modes(
        self,
        frames: Frames,
        training: TimeLaggedDataset,
        validation: TimeLaggedDataset,
        state: TrainingState,
    ) -> np.ndarray:
        scores = self._average_loss_terms(validation, smoothing=0.0).cpu().numpy()
        self.losses_ = scores * validation.x.shape[1] ** (self.beta / 2)
        if self.whiten:
            x = frames.points[:: 1 + (len(frames.points) >> 16)]
            self._unwhitening = np.linalg.lstsq(self.whitening_(x), x - self.whitening_.mean)[0]
        else:
            self._unwhitening = np.diag(1 / np.diag(self.whitening_.matrix))
            self.losses_ *= self._unwhitening[0, 0] ** self.beta
        latents = self._apply_network(self._get_encoder(), frames.points)
        return self._standardize_latents(frames, latents, sort=False)

    def _get_state(self) -> dict[str, np.ndarray]:
        return super()._get_state() | {"losses": self.losses_, "colouring": self._unwhitening}

    def _set_state(self, arrays: dict[str, np.ndarray]) -> None:
        super()._set_state(arrays)
        self.losses_, self._unwhitening = arrays["losses"], arrays["colouring"]
