"""The base class of all estimators: validation, whitening, fit, transform, score and storage."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any, ClassVar, Self, overload

import numpy as np
from threadpoolctl import ThreadpoolController

from slowmodes.config.model_registry import Capabilities, get_model_name
from slowmodes.config.parameters import validate_integer
from slowmodes.data.frames import Frames, Trajectories, as_table
from slowmodes.data.weights import require_effective_size
from slowmodes.errors import SlowmodesError
from slowmodes.io.files import Header, PathLike, write_stored
from slowmodes.models.inputs import align_training_columns, is_trajectory_list, select_columns
from slowmodes.models.sklearn_protocol import SklearnProtocol
from slowmodes.numerics.covariance import compute_implied_timescales
from slowmodes.numerics.whitening import Whitening

MAX_FEATURES = 10_000


@cache
def _get_blas_controller(estimator_class: type) -> ThreadpoolController:
    """Cached per class, whose import can load a BLAS: the search takes longer than a small fit."""
    return ThreadpoolController().select(user_api="blas")


@dataclass(eq=False)
class Estimator(SklearnProtocol, ABC):
    """Learn collective variables, called modes, from trajectories of features.

    A subclass declares `capabilities` and implements the four abstract methods.

    Parameters
    ----------
    lag
        Lag time in frames.
    n_modes
        Number of modes.
    seed
        Seed of all random draws.
    whiten
        Whether to whiten the features, which drops constant and linearly dependent ones.

    Attributes
    ----------
    eigenvalues_ : shape (n_modes,)
        Each mode's autocorrelation at the lag.
    whitening_
        The map from features to the model's input, which `transform` applies itself.
    feature_names_in_ : shape (n_features,)
        The column names. Set only by a fit to DataFrames.
    """

    lag: int
    n_modes: int = 1
    seed: int = 0
    whiten: bool = True

    capabilities: ClassVar[Capabilities]
    shortest_lag: ClassVar[int] = 1

    def __post_init__(self) -> None:
        self.lag = validate_integer("lag", self.lag, self.shortest_lag)
        self.n_modes = validate_integer("n_modes", self.n_modes, 1)
        self.seed = validate_integer("seed", self.seed, 0)
        self.whiten = bool(self.whiten)

    def fit(
        self,
        trajectories: Trajectories,
        y: object = None,
        log_weights: Trajectories | None = None,
        *,
        checkpoint: PathLike | None = None,
    ) -> Self:
        """Learn the modes.

        Parameters
        ----------
        trajectories : shape (n_frames, n_features), or a list of such
            Arrays or DataFrames. No time-lagged pair spans two of them.
        y
            scikit-learn's target, which is ignored. A `str` or path is taken as `checkpoint`.
        log_weights : shape (n_frames,), or a list of such
            For a biased run, each frame's bias over kT, with any offset.
        checkpoint
            A file in which a network saves its training state. A fit with the same data and
            parameters resumes from it.
        """
        checkpoint = _resolve_checkpoint(y, checkpoint)
        trajectories, feature_names = align_training_columns(trajectories)
        frames = self._create_frames(trajectories, log_weights, self.lag)
        feature_count = frames.points.shape[1]
        if feature_count > MAX_FEATURES:
            raise SlowmodesError(
                f"There are {feature_count:,} features, and the limit is {MAX_FEATURES:,}. "
                "Choose fewer, and check that arrays are (frames, features)."
            )
        vars(self).pop("eigenvalues_", None)
        self._set_feature_names(feature_names)
        self.whitening_ = self._fit_whitening(frames)
        # Idle BLAS threads busy-wait, which would take the cores from torch's.
        with _get_blas_controller(type(self)).limit(limits=1):
            self.eigenvalues_ = self._fit_frames(frames, checkpoint)
        return self

    @overload
    def transform(self, x: np.ndarray) -> np.ndarray: ...

    @overload
    def transform(self, x: Sequence[np.ndarray]) -> list[np.ndarray]: ...

    def transform(self, x: Any) -> np.ndarray | list[np.ndarray]:
        """Evaluate the modes on each frame.

        Parameters
        ----------
        x : shape (n_frames, n_features), or a list of such
            Arrays or DataFrames. After a fit to DataFrames, columns are selected by name.

        Returns
        -------
        shape (n_frames, n_modes), or a list of such
        """
        modes = [self._transform_table(table) for table in self._validate_trajectories(x)]
        return modes if is_trajectory_list(x, self.n_features_in_) else modes[0]

    def fit_transform(
        self,
        trajectories: Trajectories,
        y: object = None,
        log_weights: Trajectories | None = None,
        *,
        checkpoint: PathLike | None = None,
    ) -> np.ndarray | list[np.ndarray]:
        """Call `fit` with `y`, `log_weights` and `checkpoint`, and transform `trajectories`."""
        return self.fit(trajectories, y, log_weights, checkpoint=checkpoint).transform(trajectories)

    def score(
        self,
        trajectories: Trajectories,
        y: object = None,
        log_weights: Trajectories | None = None,
        *,
        lag: int | None = None,
    ) -> float:
        """Compute the VAMP-2 score of the fitted modes (Wu and Noé 2020), 1 + Σ λᵢ².

        The λᵢ solve C_τ v = λ C₀ v for the modes' symmetrized covariances on `trajectories`.
        The 1 is the constant function's, as in deeptime, so scores lie from 1 to 1 + `n_modes`.

        Parameters
        ----------
        trajectories : shape (n_frames, n_features), or a list of such
            As for `transform`. No time-lagged pair spans two of them.
        y
            Ignored.
        log_weights : shape (n_frames,), or a list of such
            As for `fit`.
        lag
            Lag time in frames; by default the model's. A model whose lag is 0 needs one.
        """
        tables = self._validate_trajectories(trajectories)
        if lag is None and not self.lag:
            raise SlowmodesError(
                f"This {type(self).__name__} has lag=0, and a VAMP-2 score needs a lag time. "
                "For frames in time order, pass one, as in score(x, lag=10)."
            )
        lag = validate_integer("lag", self.lag if lag is None else lag, 1)
        frames = self._create_frames(tables, log_weights, lag)
        with _get_blas_controller(type(self)).limit(limits=1):
            modes = self._evaluate_modes(frames.points)
        # The shift gives a mode that is constant on these frames a variance of exactly 0.
        return frames.compute_covariances(modes - modes[0], lag).compute_vamp2_score()

    @property
    def timescales_(self) -> np.ndarray:
        """The implied timescales in frames, of shape (n_modes,)."""
        if not self.lag:
            raise SlowmodesError("A model without a lag has no timescales. Give it a lag.")
        return compute_implied_timescales(self.eigenvalues_, self.lag)

    @property
    def n_features_in_(self) -> int:
        """The number of features that the model was fitted to."""
        return len(self.whitening_.mean)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Get "mode1", "mode2" and so on, as in the exports. `input_features` is ignored."""
        self._require_fit()
        return np.array([f"mode{index + 1}" for index in range(self.n_modes)], dtype=object)

    def save(self, path: PathLike, recipe: Header | None = None) -> None:
        """Write the fitted model, with its whitening and feature names, for `slowmodes.load`.

        Parameters
        ----------
        path
            The NPZ file, which is replaced atomically.
        recipe
            The workflow's description, as JSON, of how `slowmodes.apply` computes the features.
        """
        self._require_fit()
        settings = {key: value for key, value in asdict(self).items() if key != "device"}
        arrays = {
            "whitening_mean": self.whitening_.mean,
            "whitening_matrix": self.whitening_.matrix,
            "eigenvalues": self.eigenvalues_,
        }
        header: Header = {
            "model": get_model_name(type(self).__name__),
            "settings": settings,
            "recipe": recipe,
        }
        if hasattr(self, "feature_names_in_"):
            header["feature_names"] = self.feature_names_in_.tolist()
        write_stored(path, "model", header, arrays | self._get_state())

    def restore_fit(
        self, arrays: dict[str, np.ndarray], feature_names: list[str] | None = None
    ) -> Self:
        """Set the fitted state from the `arrays` and `feature_names` that `save` wrote."""
        self.whitening_ = Whitening(arrays["whitening_mean"], arrays["whitening_matrix"])
        self.eigenvalues_ = arrays["eigenvalues"]
        self._set_feature_names(feature_names)
        self._set_state(arrays)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "eigenvalues_")

    def _set_feature_names(self, names: list[str] | None) -> None:
        vars(self).pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)

    @staticmethod
    def _create_frames(
        trajectories: Trajectories, log_weights: Trajectories | None, lag: int
    ) -> Frames:
        """Raise unless there are pairs at `lag`, with a sufficient effective sample size."""
        frames = Frames.from_trajectories(trajectories, log_weights)
        frames.get_pair_spans(lag)
        if frames.weights is not None:
            require_effective_size(frames.weights)
        return frames

    def _transform_table(self, table: np.ndarray) -> np.ndarray:
        if not len(table):
            return np.empty((0, self.n_modes))
        frames = Frames.from_trajectories(table)
        with _get_blas_controller(type(self)).limit(limits=1):
            return frames.expand_to_frames(self._evaluate_modes(frames.points))

    def _fit_whitening(self, frames: Frames) -> Whitening:
        """Fitted even if `whiten` is false, since it rejects all-constant features."""
        whitening = Whitening.fit(frames.points, frames.count_frames_per_point())
        return whitening if self.whiten else Whitening.create_identity(frames.points.shape[1])

    def _iter_whitened_pairs(self, frames: Frames) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield whitened x(t) and x(t + τ) in chunks, to avoid a full copy."""
        for instantaneous, lagged in frames.iter_lagged(frames.points, self.lag):
            yield self.whitening_(instantaneous), self.whitening_(lagged)

    def _validate_trajectories(self, x: Any) -> list[np.ndarray]:
        self._require_fit()
        if not is_trajectory_list(x, self.n_features_in_):
            return [self._validate_table(x)]
        return [self._validate_table(item, f"Trajectory {index}") for index, item in enumerate(x)]

    def _validate_table(self, x: np.ndarray, label: str = "The trajectory") -> np.ndarray:
        """Validate one trajectory, and return it with its columns in the fitted order."""
        self._require_fit()
        if hasattr(self, "feature_names_in_"):
            x = select_columns(x, self.feature_names_in_.tolist(), label)
        table = as_table(x, label)
        if table.shape[1] != self.n_features_in_:
            raise SlowmodesError(
                f"The model was fitted to {self.n_features_in_} features, and {label.lower()} "
                f"has {table.shape[1]}. Give the same features in the same order."
            )
        return table

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise SlowmodesError(f"This {type(self).__name__} is not fitted. Call fit first.")

    def _require_modes(self, available: int) -> None:
        if available < self.n_modes:
            raise SlowmodesError(
                f"n_modes is {self.n_modes}, but this model finds only {available} independent "
                "modes in the data. Lower n_modes."
            )

    @abstractmethod
    def _fit_frames(self, frames: Frames, checkpoint: PathLike | None) -> np.ndarray:
        """Learn from unwhitened frames, and return the modes' autocorrelations."""

    @abstractmethod
    def _evaluate_modes(self, x: np.ndarray) -> np.ndarray:
        """Evaluate the modes on unwhitened rows."""

    @abstractmethod
    def _get_state(self) -> dict[str, np.ndarray]:
        """Get the fitted arrays to store."""

    @abstractmethod
    def _set_state(self, arrays: dict[str, np.ndarray]) -> None:
        """Set the fitted state from the arrays of `_get_state`."""


def _resolve_checkpoint(y: object, checkpoint: PathLike | None) -> PathLike | None:
    """`fit(x, "fit.npz")` and scikit-learn's `fit(x, y)` share the second position."""
    if checkpoint is None:
        return y if isinstance(y, str | os.PathLike) else None
    if isinstance(y, str | os.PathLike):
        raise SlowmodesError(f"fit got two checkpoint paths, {y} and {checkpoint}. Give one.")
    if not isinstance(checkpoint, str | os.PathLike):
        raise SlowmodesError(f"checkpoint must be a path, not a {type(checkpoint).__name__}.")
    return checkpoint
