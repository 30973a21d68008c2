"""The base class of the neural estimators: from frames to a trained network to its modes."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import nn

from slowmodes.config.parameters import validate_integer
from slowmodes.data.folds import sample_pair_starts, split_train_validation
from slowmodes.data.frames import Frames
from slowmodes.errors import SlowmodesError
from slowmodes.io.files import PathLike
from slowmodes.models.projection import ProjectingEstimator
from slowmodes.training.config import DEFAULT_CONFIG, InitializationConfig, StoppingConfig
from slowmodes.training.network import (
    choose_device,
    get_chunk_size,
    get_layer_matrices,
    get_weights,
    randomize_weights,
    set_weights,
)
from slowmodes.training.state import TrainingState, compute_fingerprint
from slowmodes.training.time_lagged import TimeLaggedDataset
from slowmodes.training.trainer import RoundResult, Trainer

_MIN_LATENT_VARIANCE = 1e-10  # a latent with less is unused, and is not scaled up


@dataclass(eq=False)
class NeuralEstimator(ProjectingEstimator):
    """An estimator whose modes are linear combinations of a tanh network's outputs.

    Parameters
    ----------
    hidden
        The widths of the hidden layers.
    device
        "auto", "gpu" or "cpu".

    Attributes
    ----------
    network_
        The torch module, which takes whitened features.
    rounds_, held_out_loss_
        The number of training rounds, and the least validation loss.
    """

    hidden: tuple[int, ...] = (50, 50)
    device: str = field(default="auto", repr=False)

    _config = DEFAULT_CONFIG  # not annotated, so that it is no field

    def __post_init__(self) -> None:
        super().__post_init__()
        self.hidden = self._validate_widths("hidden", self.hidden)
        self._device = choose_device(self.device)

    def _validate_widths(self, name: str, widths: object) -> tuple[int, ...]:
        if not isinstance(widths, tuple | list):
            raise SlowmodesError(f"{name} must list widths, such as (50, 50), not {widths!r}.")
        return tuple(validate_integer(f"A {name} width", n, self.n_modes) for n in widths)

    def _fit_frames(self, frames: Frames, checkpoint: PathLike | None) -> np.ndarray:
        rng, loop = np.random.default_rng(self.seed), self._config.loop
        spans = split_train_validation(frames.edges, self.lag)
        training, validation = (
            self._build_dataset(frames, sample_pair_starts(part, size, rng))
            for part, size in zip(spans, (loop.training_size, loop.validation_size), strict=True)
        )
        self.network_ = self._build_network(training.x.shape[1]).to(self._device)
        trainer = Trainer(
            self.network_,
            training,
            validation,
            self.seed,
            loop,
            self._get_stopping_config(),
            self._list_initializations,
            self._initialize_weights,
            self._compute_loss,
            self._optimize_round,
        )
        fingerprint = ""
        if checkpoint is not None:
            is_weighted = frames.weights is not None
            fingerprint = compute_fingerprint(repr(self), (training, validation), is_weighted)
        with torch.enable_grad():
            state = trainer.fit(checkpoint, fingerprint)
        self.rounds_, self.held_out_loss_ = state.round_count, state.best_loss
        return self._finalize_modes(frames, training, validation, state)

    def _build_dataset(self, frames: Frames, starts: np.ndarray) -> TimeLaggedDataset:
        """The whitened pairs that begin at the frame indices `starts`."""

        def fetch_points(rows: np.ndarray) -> torch.Tensor:
            whitened = self.whitening_(np.take(frames.points, rows, axis=0), np.float32)
            return torch.as_tensor(whitened, device=self._device)

        return TimeLaggedDataset(
            fetch_points,
            frames.get_point_indices(starts),
            frames.get_point_indices(starts + self.lag),
            frames.compute_pair_weights(starts, self.lag),
        )

    @torch.no_grad()
    def _apply_network(self, network: nn.Module, x: np.ndarray, exact: bool = False) -> np.ndarray:
        """`network` on rows that are not yet whitened; in float64 if `exact`."""
        network = copy.deepcopy(network).double() if exact else network
        dtype = np.float64 if exact else np.float32
        step, result = get_chunk_size(self._device), None
        for start in range(0, len(x), step):
            rows = self.whitening_(x[start : start + step], dtype)
            values = network(torch.as_tensor(rows, device=self._device)).cpu().numpy()
            result = np.empty((len(x), values.shape[1])) if result is None else result
            result[start : start + step] = values
        assert result is not None
        return result

    def _standardize_latents(
        self, frames: Frames, latents: np.ndarray, sort: bool = True
    ) -> np.ndarray:
        """Make each latent a mode of unit variance, slowest first; return the autocorrelations."""
        covariances = frames.compute_covariances(latents, self.lag)
        variances = np.maximum(np.diag(covariances.instant), _MIN_LATENT_VARIANCE)
        values = np.diag(covariances.lagged) / variances
        order = np.argsort(-values) if sort else np.arange(self.n_modes)
        self._set_modes(latents, covariances.mean, np.diag(variances**-0.5)[:, order])
        return values[order]

    def _evaluate_outputs(self, x: np.ndarray) -> np.ndarray:
        return self._apply_network(self._get_encoder(), x, exact=True)

    def _get_layers(self) -> tuple[np.ndarray, ...]:
        return get_layer_matrices(self._get_encoder())

    def _get_state(self) -> dict[str, np.ndarray]:
        summary = {"rounds": self.rounds_, "held_out_loss": self.held_out_loss_}
        arrays = super()._get_state() | get_weights(self.network_)
        return arrays | {name: np.array(value) for name, value in summary.items()}

    def _set_state(self, arrays: dict[str, np.ndarray]) -> None:
        self.network_ = self._build_network(self.whitening_.matrix.shape[1]).to(self._device)
        set_weights(self.network_, arrays)
        super()._set_state(arrays)
        self.rounds_, self.held_out_loss_ = int(arrays["rounds"]), float(arrays["held_out_loss"])

    def _get_encoder(self) -> nn.Module:
        """The part of `network_` whose outputs the modes combine."""
        return self.network_[0]

    def _initialize_weights(
        self, pairs: TimeLaggedDataset, candidate: InitializationConfig, rng: np.random.Generator
    ) -> None:
        """Set every weight of `network_` for one candidate."""
        randomize_weights(self.network_, candidate.gain, rng)

    @abstractmethod
    def _build_network(self, feature_count: int) -> nn.Sequential: ...

    @abstractmethod
    def _get_stopping_config(self) -> StoppingConfig: ...

    @abstractmethod
    def _list_initializations(self, pairs: TimeLaggedDataset) -> Sequence[InitializationConfig]:
        """The candidates, of which the best after its trial rounds is trained."""

    @abstractmethod
    def _compute_loss(self, pairs: TimeLaggedDataset) -> torch.Tensor:
        """The deterministic loss by which rounds are validated."""

    @abstractmethod
    def _optimize_round(
        self, training: TimeLaggedDataset, state: TrainingState, rng: np.random.Generator
    ) -> RoundResult: ...

    @abstractmethod
    def _finalize_modes(
        self,
        frames: Frames,
        training: TimeLaggedDataset,
        validation: TimeLaggedDataset,
        state: TrainingState,
    ) -> np.ndarray:
        """Call `_set_modes` from all the frames, and return the modes' autocorrelations."""
