"""Does a time-lagged DPA, which predicts a distribution, avoid the TAE's failure?"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from slowmodes.experiments.claims import Claim, require_at_least
from slowmodes.experiments.reference_system import ReferenceSystem, describe_sources
from slowmodes.experiments.setup import StudySetup
from slowmodes.experiments.study import StudyResult
from slowmodes.numerics.correlation import HIGH_CORRELATION
from slowmodes.systems import beltway

_BETAS = (0.5, 1.0, 2.0)
_BELTWAY_LAGS = (300, 1000, 3000, 10_000, 30_000)
_RING_LAG_FACTORS = (1, 3, 5, 10)
_MIN_GAIN_RATIO = 2  # between the two coordinates
_MIN_GAIN = 0.005
_NEIGHBOURS = 8


class _Case(NamedTuple):
    system: str
    lag: int
    beta: float
    gain_slow: float
    gain_fast: float
    gain_trained: float
    predicted: str  # "slow", "fast", or empty if neither coordinate dominates
    found: str
    r_slowest: float
    eta_slowest: float
    eta_fast: float


def run_study(setup: StudySetup) -> StudyResult:
    """Train a time-lagged DPA at each lag and β on the beltway and the ring of `setup`."""
    walk, ring = setup.read_beltway(), setup.read_ring(18)
    rows, claims = [], []
    for system, lags in ((walk, _BELTWAY_LAGS), (ring, [n * ring.lag for n in _RING_LAG_FACTORS])):
        supported = list(filter(system.supports_lag, lags))
        cases = [_measure_case(setup, system, lag, beta) for beta in _BETAS for lag in supported]
        rows += cases
        claims += _judge_cases(system, cases)
    return StudyResult(pd.DataFrame(rows), claims, describe_sources(walk, ring))


def compute_ideal_gains(lag: int, beta: float) -> tuple[float, float]:
    """Compute the fractions of the beltway's energy score that r and θ remove at `lag` steps.

    An ideal decoder's score is ½ E‖y − y′‖^`beta`. The chain and the distance are both invariant
    under rotation, so each angular wave number is a separate problem over the radii.
    """
    chain, radius_count, angle_count = beltway.build_chain(), len(beltway.RADII), beltway.ANGLES
    starts = np.arange(radius_count) * angle_count
    transition = np.zeros((radius_count, radius_count * angle_count))
    indices = np.arange(radius_count)[:, None], chain.targets[starts]
    np.add.at(transition, indices, chain.probabilities[starts])
    points = beltway.coordinates()
    distance = np.linalg.norm(points[starts, None] - points, axis=2) ** beta
    transition, distance = (
        np.fft.fft(a.reshape(radius_count, radius_count, angle_count)).real.transpose(2, 0, 1)
        for a in (transition, distance)
    )
    propagator = np.linalg.matrix_power(transition, lag)
    weights = chain.stationary[starts] * angle_count
    unconditional = weights @ distance[0] @ weights
    given_r = np.einsum("r,ra,ab,rb", weights, propagator[0], distance[0], propagator[0])
    given_theta = np.einsum("ma,mab,mb", weights @ propagator, distance, weights @ propagator)
    return 1 - given_r / unconditional, 1 - given_theta / unconditional


def estimate_gain(coordinate: np.ndarray, x_lagged: np.ndarray, beta: float) -> float:
    """Estimate the fraction of the energy score with exponent `beta` that a coordinate removes.

    Neighbours in `coordinate` (n,) supply y and y′ from `x_lagged` (n, n_features). Both are in time
    order, and neighbours that are close in time are excluded, since their futures are correlated.
    """
    shuffled = np.random.default_rng(0).permutation(len(x_lagged))
    ordered = shuffled[np.argsort(coordinate[shuffled], kind="stable")]

    def compute_score(rows: np.ndarray) -> float:
        count = len(rows) - _NEIGHBOURS
        first = np.tile(rows[:count], _NEIGHBOURS)
        second = np.concatenate([rows[k : k + count] for k in range(1, _NEIGHBOURS + 1)])
        distant = abs(first - second) > len(rows) / 10
        differences = x_lagged[first[distant]] - x_lagged[second[distant]]
        return np.mean(np.linalg.norm(differences, axis=1) ** beta)

    return float(1 - compute_score(ordered) / compute_score(shuffled))


def _measure_case(setup: StudySetup, system: ReferenceSystem, lag: int, beta: float) -> _Case:
    model = setup.fit_network("dpa", system.trajectories, lag, n_modes=1, beta=beta)
    starts, x, x_lagged = system.sample_pairs(lag)
    if system.name == "beltway":
        gain_slow, gain_fast = compute_ideal_gains(lag, beta)
    else:
        gain_slow = estimate_gain(system.slow_coordinate[starts], x_lagged, beta)
        gain_fast = estimate_gain(system.fast_coordinate[starts], x_lagged, beta)
    smaller, larger = sorted([gain_slow, gain_fast])
    predicted = "slow" if gain_slow > gain_fast else "fast"
    metrics = system.measure_latent(model)
    ratios = {"slow": metrics.eta_slowest, "fast": metrics.eta_fast}
    return _Case(
        system.name,
        lag,
        beta,
        gain_slow,
        gain_fast,
        gain_trained=estimate_gain(model.transform(x)[:, 0], x_lagged, beta),
        predicted=predicted if larger >= max(_MIN_GAIN_RATIO * smaller, _MIN_GAIN) else "",
        found=next((name for name, eta in ratios.items() if eta >= HIGH_CORRELATION), "neither"),
        r_slowest=metrics.r_slowest,
        eta_slowest=metrics.eta_slowest,
        eta_fast=metrics.eta_fast,
    )


def _judge_cases(system: ReferenceSystem, cases: list[_Case]) -> list[Claim]:
    source, claims = f"Not published; {system.name}; {system.label}", []
    for kind in ("fast", "slow"):
        if correct := [case.found == kind for case in cases if case.predicted == kind]:
            claims.append(
                require_at_least(
                    f"Where an ideal decoder gains more from the {kind} coordinate, a time-lagged DPA learns it: fraction of {len(correct)} cases",
                    source,
                    np.mean(correct),
                    0.9,
                    f"A case counts if one coordinate lowers the loss {_MIN_GAIN_RATIO} times as much as the other, and by {_MIN_GAIN:.1%}.",
                    system.caveat,
                    published="",
                )
            )
    best = require_at_least(
        "At some lag and β, a time-lagged DPA escapes the TAE's failure: best |r| with the slowest mode",
        source,
        max((case.r_slowest for case in cases), default=0),
        HIGH_CORRELATION,
        "The same threshold as for the SRV.",
        system.caveat or ("" if cases else "The data is too short for any lag."),
        published="",
    )
    return [*claims, best]
