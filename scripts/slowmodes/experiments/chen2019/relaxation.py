"""Alanine dipeptide's timescales, each with a standard error from a block jackknife."""

from collections.abc import Callable, Sequence

import numpy as np
from deeptime.markov import TransitionCountModel
from deeptime.markov.msm import MarkovStateModel, MaximumLikelihoodMSM

from slowmodes.experiments.chen2019.measurements import Timescale
from slowmodes.features.torsions import indicate_positive_phi
from slowmodes.io.torsions import Torsions
from slowmodes.numerics.covariance import compute_implied_timescales
from slowmodes.numerics.resampling import compute_jackknife

_BLOCK_COUNT = 20
_CANDIDATE_MODES = 8  # a rarely visited state can outrank the processes of interest
_MIN_OVERLAP = 0.5  # correlation of an eigenvector with the process that it is taken for
_PSI_BINS = 12  # few, so that a run of some nanoseconds does not overfit
_PSI_LAG_PS = 20.0
_ALPHA_PSI, _LEFT_ALPHA_PSI = -0.4, 0.5  # radians; the basins' centres at φ < 0 and at φ > 0
_CORE_COSINE = 0.7  # a core spans 46° on either side of _ALPHA_PSI, or of the opposite angle


def estimate_msm_timescales(
    torsions: Torsions, paths: Sequence[np.ndarray], lag: int
) -> dict[str, Timescale]:
    """Estimate the MSM's timescales of `phi`, of `psi` at φ < 0, and of `psi_at_positive_phi`.

    A process is the eigenvector that correlates most with its template, whatever its rank.

    Parameters
    ----------
    torsions
        φ and ψ of every trajectory.
    paths
        The MSM state of each frame, one array per trajectory.
    lag
        Lag time in frames.
    """
    phi, psi = np.concatenate(torsions.replicas).T
    positive = indicate_positive_phi(phi)
    templates = {"phi": positive}
    for name, basin, centre in (
        ("psi", 1 - positive, _ALPHA_PSI),
        ("psi_at_positive_phi", positive, _LEFT_ALPHA_PSI),
    ):
        cosine = basin * np.cos(psi - centre)
        templates[name] = cosine - basin * cosine.sum() / max(basin.sum(), 1)
    states = np.concatenate(paths)
    histogram = np.maximum(np.bincount(states), 1)
    state_means = np.array([np.bincount(states, t) / histogram for t in templates.values()])

    def compute_timescales(counts: np.ndarray) -> np.ndarray:
        eigenvalues, eigenvectors, model = _solve_msm(counts)
        weights = model.stationary_distribution
        centred = state_means[:, model.count_model.state_symbols]
        centred = centred - (centred @ weights)[:, None]
        norms = np.sqrt(np.outer(centred**2 @ weights, weights @ eigenvectors**2))
        overlaps = abs((centred * weights) @ eigenvectors) / np.maximum(norms, 1e-12)
        if not overlaps.size:
            return np.full(len(templates), np.nan)
        matched = compute_implied_timescales(
            eigenvalues[overlaps.argmax(axis=1)], lag * torsions.frame_spacing
        )
        return np.where((overlaps.max(axis=1) >= _MIN_OVERLAP) & (matched > 0), matched, np.nan)

    estimates = _jackknife_counts(paths, lag, compute_timescales)
    return dict(zip(templates, estimates, strict=True))


def estimate_psi_timescales(torsions: Torsions) -> dict[str, Timescale]:
    """Estimate ψ's `relaxation` time at a lag of 20 ps, and the `alpha` and `beta` lifetimes.

    Frames of `torsions` at φ > 0 are excluded and the states are fixed in advance, so different
    protocols are comparable. A lifetime runs from entering one core to entering the other.
    """
    spacing = torsions.frame_spacing
    lag = max(round(_PSI_LAG_PS / spacing), 1)

    def compute_relaxation(counts: np.ndarray) -> np.ndarray:
        return compute_implied_timescales(
            np.append(_solve_msm(counts)[0], np.nan)[:1], lag * spacing
        )

    def compute_lifetimes(counts: np.ndarray) -> np.ndarray:
        if len(counts) < 2:
            return np.full(2, np.nan)
        exits = np.array([counts[0, 1], counts[1, 0]])
        return spacing * counts.sum(axis=1) / np.where(exits, exits, np.nan)

    bins, cores = [], []
    for phi, psi in (angles.T for angles in torsions.replicas):
        excluded = indicate_positive_phi(phi) > 0
        indices = ((psi + np.pi) * (_PSI_BINS / 2 / np.pi)).astype(int) % _PSI_BINS
        bins.append(np.where(excluded, -1, indices))
        cores.append(np.where(excluded, -1, _assign_cores(psi)))
    (relaxation,) = _jackknife_counts(bins, lag, compute_relaxation)
    beta, alpha = _jackknife_counts(cores, 1, compute_lifetimes)
    return {"relaxation": relaxation, "alpha": alpha, "beta": beta}


def _assign_cores(psi: np.ndarray) -> np.ndarray:
    """1 where the last core visited is α, 0 where it is β, and -1 before the first visit."""
    cosine = np.cos(psi - _ALPHA_PSI)
    in_core = abs(cosine) > _CORE_COSINE
    last_visit = np.maximum.accumulate(np.where(in_core, np.arange(len(psi)), -1))
    return np.where(last_visit >= 0, cosine[last_visit] > 0, -1)


def _solve_msm(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, MarkovStateModel]:
    """The slowest nontrivial eigenpairs on the most visited connected set, and the model."""
    count_model = TransitionCountModel(counts, "sliding")
    connected = max(count_model.connected_sets(), key=lambda states: counts[states].sum())
    model = MaximumLikelihoodMSM(reversible=True).fit_fetch(count_model.submodel(connected))
    eigenvalues = model.eigenvalues().real
    order = np.argsort(-eigenvalues)[1 : _CANDIDATE_MODES + 1]
    return eigenvalues[order], model.eigenvectors_right().real[:, order], model


def _jackknife_counts(
    paths: Sequence[np.ndarray], lag: int, statistic: Callable[[np.ndarray], np.ndarray]
) -> list[Timescale]:
    """Evaluate `statistic` on the count matrix, without state -1, and jackknife it."""
    sources = np.concatenate([path[:-lag] for path in paths]).astype(int)
    targets = np.concatenate([path[lag:] for path in paths])
    state_count = 1 + max(int(path.max(initial=0)) for path in paths)
    pairs = (sources * state_count + targets)[(sources >= 0) & (targets >= 0)]
    blocks = np.array_split(pairs, _BLOCK_COUNT)
    counts = np.array([np.bincount(block, minlength=state_count**2) for block in blocks], float)
    values, errors, _ = compute_jackknife(counts.reshape(-1, state_count, state_count), statistic)
    return [Timescale(float(t), float(e)) for t, e in zip(values, errors, strict=True)]
