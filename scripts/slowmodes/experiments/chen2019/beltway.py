"""Measure the paper's beltway quantities on one walk, and their scatter between walks."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from slowmodes.analysis.decomposition import decompose_variance
from slowmodes.experiments.chen2019.measurements import (
    BeltwayMeasurements,
    ModeAgreement,
    WalkScatter,
    WalkStatistics,
)
from slowmodes.numerics.correlation import compute_correlation, compute_correlation_ratio
from slowmodes.numerics.whitening import Whitening
from slowmodes.systems import beltway

if TYPE_CHECKING:
    from slowmodes.models.srv import SRV
    from slowmodes.models.tae import TAE

_SCATTER_WALKS = 32
_SCATTER_FIRST_SEED = 2**40  # far from any seed that a user sets


def measure_walk(
    states: np.ndarray, lag: int, whitening: Whitening | None = None
) -> WalkStatistics:
    """Measure the walk `states`, shape (n_steps,), at `lag` steps.

    `whitening` is applied to the features; by default it is fitted to this walk.
    """
    counts = np.bincount(states, minlength=len(beltway.coordinates()))
    whitening = whitening or Whitening.fit(beltway.coordinates(), counts)
    points = whitening(beltway.coordinates())
    x = np.take(points.T, states, axis=1).T
    states = states.astype(np.intp)
    theta = decompose_variance(states % beltway.ANGLES, x, lag)
    return WalkStatistics(
        total_variance=theta.total_variance,
        mean_radius=float(np.average(np.hypot(*points.T), weights=counts)),
        g_theta=theta.generalized_autocorrelation,
        loss_theta=theta.loss_bound,
        loss_r=decompose_variance(states // beltway.ANGLES, x, lag).loss_bound,
        loss_bijective=decompose_variance(states, x, lag).loss_bound,
    )


def estimate_walk_scatter(steps: int, lag: int) -> WalkScatter:
    """Estimate the scatter of `measure_walk` over independent walks of `steps`, at `lag` steps."""
    seeds = range(_SCATTER_FIRST_SEED, _SCATTER_FIRST_SEED + _SCATTER_WALKS)
    rows = [measure_walk(beltway.walk(steps, seed), lag).model_dump() for seed in seeds]
    deviations = {name: float(np.std([row[name] for row in rows], ddof=1)) for name in rows[0]}
    return WalkScatter(walk_count=len(rows), standard_deviation=WalkStatistics(**deviations))


def count_barrier_crossings(states: np.ndarray) -> int:
    """Count the passages of the walk `states` from one valley to the other."""
    r = beltway.get_polar_coordinates()[0]
    side = (np.sign(r - 0.8) * (beltway.compute_potential(r) == 0)).astype(np.int8)[states]
    return int(np.count_nonzero(np.diff(side[side != 0])))


def measure_beltway_models(
    states: np.ndarray, lag: int, spectrum: Mapping[str, np.ndarray], tae: "TAE", srv: "SRV"
) -> tuple[BeltwayMeasurements, dict[str, np.ndarray]]:
    """Measure both networks, and evaluate each one's mode on every state for Fig. 4.

    Parameters
    ----------
    states : shape (n_steps,)
        The walk.
    lag
        Lag time in steps.
    spectrum
        The exact `timescales`, shape (n_modes,), and `modes`, shape (n_states, n_modes >= 3).
    tae, srv
        The fitted networks.
    """
    slowest, theta_modes = spectrum["modes"][states, 0], spectrum["modes"][:, 1:3][states]
    agreements, maps = {}, {}
    for name, model in (("tae", tae), ("srv", srv)):
        mode = model.transform(beltway.coordinates())[:, 0]
        z = mode[states]
        correlation = compute_correlation(z, slowest)
        maps[name] = -mode if correlation < 0 else mode
        agreements[name] = ModeAgreement(
            autocorrelation=float(model.eigenvalues_[0]),
            r_slowest=abs(correlation),
            eta_slowest=compute_correlation_ratio(slowest, z),
            eta_faster=compute_correlation_ratio(theta_modes, z),
        )
    measurements = BeltwayMeasurements(
        steps=len(states),
        lag=lag,
        crossings=count_barrier_crossings(states),
        timescales=spectrum["timescales"].tolist(),
        loss_trained=tae.loss_,
        walk=measure_walk(states, lag, tae.whitening_),
        tae=agreements["tae"],
        srv=agreements["srv"],
    )
    return measurements, maps
