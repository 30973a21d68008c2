"""Eqs. 20 to 22: the modified TAE is an SRV, with a loss of 2(1 − A)."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from slowmodes.experiments.claims import require_at_least, require_at_most
from slowmodes.experiments.reference_system import ReferenceSystem, describe_sources
from slowmodes.experiments.setup import StudySetup
from slowmodes.experiments.study import StudyResult
from slowmodes.numerics.correlation import compute_correlation

_LAG_FACTORS = (0.3, 1, 3)


class _Case(NamedTuple):
    system: str
    lag: int
    equation_20: float
    from_srv: float
    r_srv: float


def run_study(setup: StudySetup) -> StudyResult:
    """Compare a modified TAE with an SRV of another seed, on each system of `setup`."""
    systems = setup.read_beltway(), setup.read_ring(18), setup.read_ring(19)
    rows, claims = [], []
    for system in systems:
        lags = sorted({max(round(factor * system.lag), 1) for factor in _LAG_FACTORS})
        cases = [_compare_with_srv(setup, system, lag) for lag in lags]
        rows += cases
        source = f"Section E; {system.name}; {system.label}"
        difference = max(abs(case.equation_20 - case.from_srv) for case in cases)
        claims += [
            require_at_least("Modified TAE equals an SRV of another seed: least |r|", source, min(case.r_srv for case in cases), 0.98, "Each is trained to about 0.01 of the best autocorrelation.", system.caveat),
            require_at_most("Its loss is that SRV's 2(1 − A): largest difference", source, difference, 0.02, "Twice that 0.01.", system.caveat),
        ]  # fmt: skip
    return StudyResult(pd.DataFrame(rows), claims, describe_sources(*systems))


def _compare_with_srv(setup: StudySetup, system: ReferenceSystem, lag: int) -> _Case:
    modified = setup.fit_network("modified_tae", system.trajectories, lag)
    srv = setup.fit_network("srv", system.trajectories, lag, seed=setup.seed + 1)
    z = system.compute_modes(modified)[:, 0]
    increments = np.concatenate([t[lag:] - t[:-lag] for t in system.split_by_trajectory(z)])
    return _Case(
        system.name,
        lag,
        equation_20=np.mean(increments**2) / z.var(),
        from_srv=2 * (1 - srv.eigenvalues_[0]),
        r_srv=abs(compute_correlation(z, system.compute_modes(srv)[:, 0])),
    )
