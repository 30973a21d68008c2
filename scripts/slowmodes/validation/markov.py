"""Tests of Markovianity: implied timescales and the Chapman-Kolmogorov test."""

import numpy as np
from deeptime.markov.msm import MarkovStateModel

from slowmodes.data.frames import compute_frame_weights
from slowmodes.models.msm import MSM, estimate_msm
from slowmodes.numerics.covariance import compute_implied_timescales
from slowmodes.validation.results import Markovianity, MsmValidation

_LAG_FACTORS = (0.1, 0.2, 0.5, 1, 2, 3, 5, 7, 10)
_TEST_MULTIPLES = (1, 2, 3, 5, 7, 10)
_MAX_METASTABLE_SETS = 3
_PROBABILITY_TOLERANCE = 0.1
_CONVERGENCE_RATIO = 1.2  # a timescale that grows by less as the lag triples has converged


def validate_msm(
    msm: MSM, runs: list[np.ndarray], log_weights: list[np.ndarray] | None = None
) -> MsmValidation:
    """Test the states of the fitted `msm` on `runs` of features, with optional `log_weights`."""
    paths = [msm.assign_states(run) for run in runs]
    test = check_markovianity(paths, msm.lag, msm.n_modes, log_weights)
    state_count, dimension_count = msm.centres_.shape
    return MsmValidation(**dict(test), state_count=state_count, dimension_count=dimension_count)


def check_markovianity(
    paths: list[np.ndarray], lag: int, mode_count: int, log_weights: list[np.ndarray] | None = None
) -> Markovianity:
    """Estimate MSMs from 0.1 to 10 times the lag, up to a fifth of the longest trajectory.

    Parameters
    ----------
    paths
        Discrete trajectories, each an integer array of shape (n_frames,).
    lag
        The lag time to test, in frames.
    mode_count
        The number of implied timescales per lag time.
    log_weights
        For a biased run, each frame's bias over kT, in the shape of `paths`.
    """
    max_lag = max(max(map(len, paths)) // 5, lag)
    lags = sorted({n for f in _LAG_FACTORS if (n := max(round(f * lag), 1)) <= max_lag})
    weights = compute_frame_weights(log_weights, map(len, paths))
    models = {n: estimate_msm(paths, n, weights) for n in lags}
    timescales = np.full((len(lags), mode_count), np.nan)
    for row, (n, model) in zip(timescales, models.items(), strict=True):
        eigenvalues = np.sort(model.eigenvalues().real)[::-1][1 : mode_count + 1]
        row[: len(eigenvalues)] = compute_implied_timescales(eigenvalues, n)
    result = Markovianity(
        lag=lag,
        lags=lags,
        implied_timescales=timescales.tolist(),
        suggested_lag=_find_converged_lag(np.array(lags), timescales[:, 0]),
    )

    base, multiples = models[lag], [k for k in _TEST_MULTIPLES if k * lag in models]
    # Each metastable set after the first needs a process that is slower than the lag time.
    set_count = min(_MAX_METASTABLE_SETS, 1 + int((timescales[lags.index(lag)] > lag).sum()))
    if len(multiples) < 2 or (sets := _find_metastable_sets(base, set_count)) is None:
        return result
    predicted = np.array([_propagate_sets(base, sets, base, k) for k in (0, *multiples)])
    estimated = np.array(
        [predicted[0], *(_propagate_sets(base, sets, models[k * lag], 1) for k in multiples)]
    )
    differences = abs(predicted - estimated)
    exit_counts = np.diag(sets.T @ base.count_model.count_matrix @ (1 - sets)) / lag
    two_standard_errors = 1 / np.sqrt(np.maximum(exit_counts, 1))
    tolerances = np.maximum(_PROBABILITY_TOLERANCE, two_standard_errors)
    return result.model_copy(
        update={
            "test_lags": [k * lag for k in (0, *multiples)],
            "predicted": predicted.tolist(),
            "estimated": estimated.tolist(),
            "largest_difference": float(differences.max()),
            "is_markovian": bool((differences <= tolerances[:, None]).all()),
        }
    )


def _propagate_sets(
    base: MarkovStateModel, sets: np.ndarray, model: MarkovStateModel, step_count: int
) -> np.ndarray:
    """[i, j]: the probability of set j under `model`, from `base`'s equilibrium within set i."""
    _, in_base, in_model = np.intersect1d(
        base.count_model.state_symbols, model.count_model.state_symbols, return_indices=True
    )
    initial = sets.T * base.stationary_distribution
    initial /= initial.sum(axis=1, keepdims=True)
    propagator = np.linalg.matrix_power(model.transition_matrix, step_count)
    return initial[:, in_base] @ propagator[np.ix_(in_model, in_model)] @ sets[in_base]


def _find_metastable_sets(model: MarkovStateModel, set_count: int) -> np.ndarray | None:
    """Crisp PCCA+ memberships of two or more sets; fuzzy ones hide errors in rare states."""
    if set_count < 2:
        return None
    try:
        memberships = np.eye(set_count)[model.pcca(set_count).assignments]
    except (ValueError, IndexError, AssertionError, RuntimeError):  # PCCA+ finds no such sets
        return None
    memberships = memberships[:, memberships.any(axis=0)]
    return memberships if memberships.shape[1] > 1 else None


def _find_converged_lag(lags: np.ndarray, timescales: np.ndarray) -> int | None:
    for lag, timescale in zip(lags, timescales, strict=True):
        later = timescales[(lags > lag) & (lags <= 3 * lag)]
        if (
            lags[-1] >= 2 * lag
            and len(later)
            and lag < timescale
            and later.max() <= _CONVERGENCE_RATIO * timescale
        ):
            return int(lag)
    return None
