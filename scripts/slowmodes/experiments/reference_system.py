"""Feature trajectories with a known slowest mode, against which a fitted model is measured."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from slowmodes.data.folds import sample_pair_starts
from slowmodes.data.frames import Frames
from slowmodes.models.base import Estimator
from slowmodes.numerics.correlation import (
    compute_conditional_mean,
    compute_correlation,
    compute_correlation_ratio,
)
from slowmodes.numerics.whitening import Whitening

_SAMPLED_PAIRS = 1 << 18
_MIN_LAGS_IN_DATA = 50
_MIN_LAGS_IN_TRAJECTORY = 5


class LatentMetrics(NamedTuple):
    """A model's first latent z against the known coordinates.

    Attributes
    ----------
    autocorrelation
        Of z, at the model's lag.
    r_slowest
        Absolute linear correlation with the slowest mode.
    eta_slowest, eta_fast
        Correlation ratio, given z, of the slowest mode and of the fast angle's sine and cosine.
    forecast_from_slow, forecast_from_fast
        Correlation ratio of the forecast E[x(t + lag) | z], given the slow or the fast coordinate.
    """

    autocorrelation: float
    r_slowest: float
    eta_slowest: float
    eta_fast: float
    forecast_from_slow: float
    forecast_from_fast: float


@dataclass(frozen=True)
class ReferenceSystem:
    """Two-dimensional features that are a function of one slow and one fast coordinate.

    Attributes
    ----------
    name, label
        Name of the system, and description of its data.
    trajectories : each of shape (n_frames_i, 2)
        The features.
    lag
        The dataset's lag time in frames.
    slowest_mode, slow_coordinate, fast_coordinate : shape (n_frames,)
        Values on the concatenated trajectories. The fast coordinate is an angle in radians.
    caveat
        Why the data cannot determine the slowest mode; empty if it can.
    """

    name: str
    label: str
    trajectories: list[np.ndarray]
    lag: int
    slowest_mode: np.ndarray
    slow_coordinate: np.ndarray
    fast_coordinate: np.ndarray
    caveat: str

    @cached_property
    def frames(self) -> Frames:
        """The concatenated trajectories."""
        return Frames.from_trajectories(self.trajectories)

    @cached_property
    def whitening(self) -> Whitening:
        """The whitening transform of the features."""
        return Whitening.fit(self.frames.points, self.frames.count_frames_per_point())

    def supports_lag(self, lag: int) -> bool:
        """Check that the data is long enough to train at `lag` frames."""
        lengths = list(map(len, self.trajectories))
        return lag <= min(sum(lengths) / _MIN_LAGS_IN_DATA, max(lengths) / _MIN_LAGS_IN_TRAJECTORY)

    def split_by_trajectory(self, values: np.ndarray) -> list[np.ndarray]:
        """Split `values`, of shape (n_frames, ...), into one array per trajectory."""
        return np.split(values, self.frames.edges[1:-1])

    def compute_modes(self, model: Estimator) -> np.ndarray:
        """Compute the modes of a fitted `model` on every frame, shape (n_frames, n_modes)."""
        return self.frames.expand_to_frames(model.transform(self.frames.points))

    def sample_pairs(self, lag: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Draw a fixed sample of pairs at `lag` frames: their indices t, x(t) and x(t + lag)."""
        spans = self.frames.get_pair_spans(lag)
        starts = sample_pair_starts(spans, _SAMPLED_PAIRS, np.random.default_rng(0))
        x, x_lagged = (
            self.frames.points[self.frames.get_point_indices(starts + k)] for k in (0, lag)
        )
        return starts, x, x_lagged

    def measure_latent(self, model: Estimator) -> LatentMetrics:
        """Measure the first latent of a fitted `model` against the known coordinates."""
        starts, x, x_lagged = self.sample_pairs(model.lag)
        z, fast = model.transform(x)[:, 0], self.fast_coordinate[starts]
        forecast = compute_conditional_mean(self.whitening(x_lagged), z)
        return LatentMetrics(
            autocorrelation=float(model.eigenvalues_[0]),
            r_slowest=abs(compute_correlation(z, self.slowest_mode[starts])),
            eta_slowest=compute_correlation_ratio(self.slowest_mode[starts], z),
            eta_fast=compute_correlation_ratio(np.column_stack([np.sin(fast), np.cos(fast)]), z),
            forecast_from_slow=compute_correlation_ratio(forecast, self.slow_coordinate[starts]),
            forecast_from_fast=compute_correlation_ratio(forecast, fast),
        )


def describe_sources(*systems: ReferenceSystem) -> str:
    """Join the distinct labels of `systems`."""
    return "; ".join(dict.fromkeys(system.label for system in systems))
