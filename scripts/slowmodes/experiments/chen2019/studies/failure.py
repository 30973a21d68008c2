"""Where a TAE fails: what Eq. 14 predicts and what training finds, over lag and Δr."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from slowmodes.analysis.explain import explain
from slowmodes.experiments.claims import Claim, require_at_least
from slowmodes.experiments.reference_system import ReferenceSystem, describe_sources
from slowmodes.experiments.setup import StudySetup
from slowmodes.experiments.study import StudyResult
from slowmodes.features.rings import compute_ring_features

_BELTWAY_LAGS = (30, 100, 300, 1000, 3000, 10_000, 30_000)
_RING_LAGS_PS = (6, 20, 60, 200, 600)
_DELTA_R_VALUES = (0.02, 0.05, 0.1, 0.2, 0.5, 1)
_MIN_VARIANCE_RATIO = 2  # of the variances that the two coordinates predict
_MIN_PREDICTED_VARIANCE = 0.02  # 1% of the total


class _Case(NamedTuple):
    system: str
    lag: int
    delta_r: float | None
    lag_ps: float | None
    bound_slow: float
    bound_fast: float
    loss: float
    predicted: str  # "slow", "fast", or empty if neither coordinate dominates
    found: str
    follows_slow: float


def run_study(setup: StudySetup) -> StudyResult:
    """Train a TAE at each lag on the beltway of `setup`, and at each lag and Δr on its ring."""
    walk, ring, spacing = setup.read_beltway(), setup.read_ring(18), setup.torsions.frame_spacing
    walk_cases, ring_cases = _measure_lags(setup, walk, _BELTWAY_LAGS), []
    lags = sorted({max(round(ps / spacing), 1) for ps in _RING_LAGS_PS})
    for delta_r in _DELTA_R_VALUES:
        features = [
            compute_ring_features(a, 18, setup.r0, delta_r) for a in setup.torsions.replicas
        ]
        cases = _measure_lags(setup, replace(ring, trajectories=features), lags)
        ring_cases += [case._replace(delta_r=delta_r, lag_ps=case.lag * spacing) for case in cases]
    claims = [_judge_predictions(walk, walk_cases), _judge_predictions(ring, ring_cases)]
    return StudyResult(pd.DataFrame(walk_cases + ring_cases), claims, describe_sources(walk, ring))


def _measure_lags(setup: StudySetup, system: ReferenceSystem, lags: Iterable[int]) -> list[_Case]:
    x, cases = [system.whitening(features, np.float32) for features in system.trajectories], []
    for lag in filter(system.supports_lag, lags):
        slow, fast = (
            explain(system.split_by_trajectory(z), x, lag)
            for z in (system.slow_coordinate, system.fast_coordinate)
        )
        model = setup.fit_network("tae", system.trajectories, lag)
        metrics = system.measure_latent(model)
        smaller, larger = sorted([slow.variance_predicted, fast.variance_predicted])
        is_clear = larger >= max(_MIN_VARIANCE_RATIO * smaller, _MIN_PREDICTED_VARIANCE)
        predicted = "slow" if slow.loss_bound < fast.loss_bound else "fast"
        follows_slow = metrics.forecast_from_slow**2 - metrics.forecast_from_fast**2
        cases.append(
            _Case(
                system.name,
                lag,
                delta_r=None,
                lag_ps=None,
                bound_slow=slow.loss_bound,
                bound_fast=fast.loss_bound,
                loss=model.loss_,
                predicted=predicted if is_clear else "",
                found="slow" if follows_slow > 0 else "fast",
                follows_slow=follows_slow,
            )
        )
    return cases


def _judge_predictions(system: ReferenceSystem, cases: list[_Case]) -> Claim:
    correct = [case.found == case.predicted for case in cases if case.predicted]
    return require_at_least(
        f"Eq. 14 predicts which coordinate a TAE follows: fraction of {len(correct)} clear cases",
        f"Section B; {system.name}; {system.label}",
        np.mean(correct or [False]),
        0.9,
        f"A case is clear if one coordinate predicts {_MIN_VARIANCE_RATIO} times the variance of "
        "the other, and 1% of the total. One fit in ten may end in a local minimum.",
        system.caveat or ("" if correct else "No case is clear."),
    )
