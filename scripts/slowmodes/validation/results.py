"""The records that validation produces. Importing them loads neither torch nor deeptime."""

import math
from dataclasses import dataclass
from typing import Literal

from slowmodes.io.records import Record

VerdictKind = Literal["slowest", "faster", "mixture", "undecided"]


class TimescaleEstimate(Record):
    """The `timescale` that an `autocorrelation` implies, in frames.

    Its 95% confidence interval runs from `low` to `high`.
    """

    autocorrelation: float
    timescale: float
    low: float
    high: float


class ModeStatistics(Record):
    """The kinetic statistics of one mode.

    Parameters
    ----------
    autocorrelation
        At the lag time, over all frames.
    estimate
        The timescale from all frames; None once it is masked as unresolved.
    held_out
        The timescale on validation frames, after a new fit to the others; None if that fit fails
        or the mode is masked.
    transition_count
        The number of transitions between the mode's low and high state.
    is_disconnected
        Whether the mode separates trajectories between which no transition is sampled.
    """

    autocorrelation: float
    estimate: TimescaleEstimate | None
    held_out: TimescaleEstimate | None
    transition_count: int
    is_disconnected: bool


class Markovianity(Record):
    """Implied timescales and the Chapman-Kolmogorov test. All times are in frames.

    Parameters
    ----------
    lag
        The lag time of the tested model.
    lags : shape (n_lags,)
        The lag times at which MSMs were estimated.
    implied_timescales : shape (n_lags, n_modes)
        NaN where an MSM has fewer modes.
    suggested_lag
        The shortest of `lags` from which the slowest timescale has converged, if any.
    test_lags : shape (n_times,)
        The times of the Chapman-Kolmogorov test. Empty if it could not be run.
    predicted, estimated : shape (n_times, n_sets, n_sets)
        Transition probabilities between metastable sets: by propagating the model at `lag`, and by
        a model estimated at each time.
    largest_difference
        The largest absolute difference between those; None without a test.
    is_markovian
        Whether all differences are within tolerance; None without a test.
    """

    lag: int
    lags: list[int]
    implied_timescales: list[list[float]]
    suggested_lag: int | None
    test_lags: list[int] = []
    predicted: list[list[list[float]]] = []
    estimated: list[list[list[float]]] = []
    largest_difference: float | None = None
    is_markovian: bool | None = None


class MsmValidation(Markovianity):
    """The tests of an MSM with `state_count` k-means states in `dimension_count` dimensions."""

    state_count: int
    dimension_count: int


class Check(Record):
    """The `verdict` of the check `name`. `detail` gives the evidence, and any remedy."""

    name: str
    verdict: Literal["pass", "fail", "inconclusive"]
    detail: str


@dataclass(frozen=True)
class Verdict:
    """How a latent compares with the slowest known mode, on held-out frames.

    Parameters
    ----------
    kind
        The conclusion. With "undecided", all numbers are NaN.
    sentence
        The conclusion and its evidence, in words.
    autocorrelation
        The latent's, at the lag time.
    variance_share
        The fraction of the whitened features' variance that the latent explains.
    slowest_autocorrelation
        That of the slowest known mode.
    correlation
        The absolute Pearson correlation between the latent and that mode.
    eta
        The correlation ratio of that mode given the latent.
    forecast_share
        The fraction of the variance of E[x(t + τ) | latent] that is linear in that mode.
    """

    kind: VerdictKind
    sentence: str
    autocorrelation: float = math.nan
    variance_share: float = math.nan
    slowest_autocorrelation: float = math.nan
    correlation: float = math.nan
    eta: float = math.nan
    forecast_share: float = math.nan
