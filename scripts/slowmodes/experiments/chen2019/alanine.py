"""Measure the networks trained on alanine dipeptide's ring features against the reference MSM."""

from collections.abc import Mapping

import numpy as np

from slowmodes.experiments.chen2019.measurements import (
    AlanineMeasurements,
    ReferenceMSM,
    RingAgreement,
)
from slowmodes.features.torsions import count_phi_transitions, indicate_positive_phi
from slowmodes.io.torsions import Torsions
from slowmodes.numerics.correlation import (
    align_sign,
    compute_conditional_mean,
    compute_correlation,
    compute_correlation_ratio,
)
from slowmodes.numerics.covariance import CovarianceModel
from slowmodes.numerics.whitening import Whitening

_MAP_BINS = 90


def measure_alanine_models(
    torsions: Torsions,
    lag: int,
    msm_modes: np.ndarray,
    msm_timescales: np.ndarray,
    latents: Mapping[str, np.ndarray],
    rings: Mapping[str, np.ndarray],
) -> tuple[AlanineMeasurements, dict[str, np.ndarray]]:
    """Measure each network, and average each mode over a grid of φ and ψ.

    The MSM's ψ mode is identified by its dependence on ψ, since a rare state can outrank it.

    Parameters
    ----------
    torsions
        φ and ψ. The other arrays have one row per frame of its concatenated trajectories.
    lag
        Lag time in frames.
    msm_modes : shape (n_frames, n_modes)
    msm_timescales : shape (n_modes,)
        In frames.
    latents : each of shape (n_frames,)
        By equation and model: "eq18_tae" was trained on `rings["eq18"]`.
    rings : each of shape (n_frames, 2)
        The features.
    """
    phi, psi = np.concatenate(torsions.replicas).astype(float).T
    positive = indicate_positive_phi(phi)
    slowest = align_sign(msm_modes[:, 0], positive)
    psi_index = 1 + np.argmax([compute_correlation_ratio(mode, psi) for mode in msm_modes.T[1:]])
    psi_mode = align_sign(msm_modes[:, psi_index], np.sin(psi) - np.cos(psi))
    boundaries = np.cumsum([len(angles) for angles in torsions.replicas])[:-1]
    starts = np.concatenate([t[:-lag] for t in np.split(np.arange(len(phi)), boundaries)])

    networks, maps = {}, {"msm": _average_on_grid(phi, psi, slowest)}
    for name, z in latents.items():
        trajectories = np.split(z[:, None].astype(float), boundaries)
        covariances = CovarianceModel.from_pairs((t[:-lag], t[lag:]) for t in trajectories)
        x = rings[name.split("_")[0]]
        forecast = compute_conditional_mean(Whitening.fit(x)(x)[starts + lag], z[starts])
        networks[name] = RingAgreement(
            autocorrelation=float(covariances.compute_autocorrelations()[0]),
            r_slowest=abs(compute_correlation(z, slowest)),
            eta_slowest=compute_correlation_ratio(slowest, z),
            eta_faster=compute_correlation_ratio(psi_mode, z),
            eta_from_phi=compute_correlation_ratio(z, phi),
            eta_from_psi=compute_correlation_ratio(z, psi),
            forecast_from_phi=compute_correlation_ratio(forecast, phi[starts]),
            forecast_from_psi=compute_correlation_ratio(forecast, psi[starts]),
        )
        nearest = max((slowest, psi_mode), key=lambda mode: abs(compute_correlation(z, mode)))
        maps[name] = _average_on_grid(phi, psi, align_sign(z, nearest))
    measurements = AlanineMeasurements(
        label=torsions.label,
        frames=len(phi),
        lag_ps=lag * torsions.frame_spacing,
        transitions=sum(count_phi_transitions(angles[:, 0]) for angles in torsions.replicas),
        positive_fraction=float(positive.mean()),
        msm=ReferenceMSM(
            r_basin=abs(compute_correlation(slowest, positive)),
            slowest_ps=float(msm_timescales[0] * torsions.frame_spacing),
            psi_ps=float(msm_timescales[psi_index] * torsions.frame_spacing),
        ),
        networks=networks,
    )
    return measurements, maps


def _average_on_grid(phi: np.ndarray, psi: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Indexed [φ, ψ] from −π to π; NaN in empty bins."""
    i, j = (((a + np.pi) * (_MAP_BINS / 2 / np.pi)).astype(int) % _MAP_BINS for a in (phi, psi))
    sums, counts = (np.bincount(i * _MAP_BINS + j, w, _MAP_BINS**2) for w in (values, None))
    return (sums / np.where(counts, counts, np.nan)).reshape(_MAP_BINS, _MAP_BINS)
