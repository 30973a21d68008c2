"""Verdicts: how a latent compares with the slowest known mode, on held-out frames."""

from collections.abc import Mapping

import numpy as np

from slowmodes.config.parameters import validate_integer
from slowmodes.data.frames import Frames, Trajectories, as_tables, require_same_lengths
from slowmodes.errors import SlowmodesError, TooFewFrames
from slowmodes.numerics.correlation import (
    HIGH_CORRELATION,
    LOW_CORRELATION,
    compute_between_group_variance,
    compute_conditional_mean,
    compute_correlation,
    compute_correlation_ratio,
)
from slowmodes.numerics.whitening import Whitening
from slowmodes.validation.reference_mode import (
    COMPARABLE_RATIO,
    CandidateMode,
    compute_pair_autocorrelation,
    compute_pair_timescale,
    find_slowest_mode,
    gather_pairs,
)
from slowmodes.validation.results import Verdict, VerdictKind

_COARSE_BIN_COUNT = 10  # finer bins would decode the features from a mode's small errors


def judge(
    latents: Mapping[str, Trajectories],
    features: Trajectories,
    lag: int,
    seed: int = 0,
    device: str = "auto",
    log_weights: Trajectories | None = None,
) -> dict[str, Verdict]:
    """Classify each latent as the slowest mode, a faster one or a mixture, on held-out frames.

    The slowest known mode is the slowest on those frames among the given latents, and an SRV and
    an MSM that are fitted to the other frames.

    Parameters
    ----------
    latents
        By name: an array of shape (n_frames,) or (n_frames, n_dimensions), or a list of such.
    features : shape (n_frames, n_features), or a list of such
        The trajectories that the latents describe.
    lag
        Lag time in frames.
    seed
        Seed of the sampled pairs and of the reference models.
    device
        Where the reference SRV trains: "auto", "gpu" or "cpu".
    log_weights : shape (n_frames,), or a list of such
        For a biased run, each frame's bias over kT.
    """
    if not isinstance(latents, Mapping):
        raise SlowmodesError('Name each latent, as in judge({"tae": [z]}, [x], lag=10).')
    lag, seed = validate_integer("lag", lag, 1), validate_integer("seed", seed, 0)
    frames = Frames.from_trajectories(features, log_weights)
    tables = {name: _validate_latent(name, latent, frames) for name, latent in latents.items()}
    try:
        slowest, pair_frames = find_slowest_mode(frames, tables, lag, seed, device)
    except TooFewFrames as error:
        return dict.fromkeys(tables, Verdict("undecided", f"Too little data to say. {error}"))
    whitening = Whitening.fit(frames.points, frames.count_frames_per_point())
    x, x_lagged = (whitening(frames.points[frames.get_point_indices(i)]) for i in pair_frames)
    return {
        name: _classify_latent(gather_pairs(latent, pair_frames), slowest, x, x_lagged)
        for name, latent in tables.items()
    }


def _validate_latent(name: str, latent: Trajectories, frames: Frames) -> list[np.ndarray]:
    tables = as_tables(latent)
    require_same_lengths(f"the latent {name}", map(len, tables), np.diff(frames.edges))
    return tables


def _classify_latent(
    pairs: np.ndarray, slowest: CandidateMode, x: np.ndarray, x_lagged: np.ndarray
) -> Verdict:
    """`pairs` is the latent on the held-out pairs, of shape (2, n_pairs, n_dimensions)."""
    target = slowest.held_out[0].astype(float)
    best_fit = pairs @ np.linalg.lstsq(pairs[0] - pairs[0].mean(axis=0), target - target.mean())[0]
    projections = [*np.moveaxis(pairs, 2, 0), *[best_fit] * (pairs.shape[2] > 1)]
    eta, best_index = max(
        (compute_correlation_ratio(target, projection[0]), index)
        for index, projection in enumerate(projections)
    )
    z, correlation = projections[best_index][0], abs(compute_correlation(best_fit[0], target))
    forecast = compute_conditional_mean(x_lagged, z)
    r_squared = [compute_correlation(column, target) ** 2 for column in forecast.T]
    forecast_share = (
        float(np.average(r_squared, weights=forecast.var(axis=0))) if np.ptp(z) else 0.0
    )
    variance_share = compute_correlation_ratio(x, z) ** 2

    kind: VerdictKind = "slowest"
    detail = ""
    if correlation >= HIGH_CORRELATION:
        finding = "Found the slowest mode known"
    elif eta >= HIGH_CORRELATION and forecast_share >= 0.5:
        finding = "Found the slowest mode known, through a nonlinear function"
    elif max(map(compute_pair_timescale, projections)) >= COMPARABLE_RATIO * slowest.timescale:
        finding = "Found another mode as slow as the slowest known"
    elif correlation > LOW_CORRELATION or forecast_share > LOW_CORRELATION**2:
        kind, finding = "mixture", "Learned a mixture of the slowest mode known and faster ones"
    else:
        edges = np.linspace(target.min(), target.max(), _COARSE_BIN_COUNT + 1)[1:-1]
        bins = np.digitize(target, edges)
        slowest_share = compute_between_group_variance(bins, x) / x.var(axis=0).sum()
        kind, finding = "faster", "Learned a faster mode"
        finding += " of higher variance" if variance_share > slowest_share else ""
        detail = (
            f" It explains {variance_share:.0%} of the variance, and the slowest "
            f"{slowest_share:.0%}."
        )
        if eta >= HIGH_CORRELATION:
            detail += " The slowest can still be decoded from its fine structure."
    autocorrelation = max(map(compute_pair_autocorrelation, projections))
    reference = compute_pair_autocorrelation(slowest.held_out)
    sentence = (
        f"{finding}: its held-out autocorrelation is {autocorrelation:.3f}, against "
        f"{reference:.3f} from {slowest.source}, and they agree with |r| = {correlation:.2f} and "
        f"η = {eta:.2f}.{detail}"
    )
    return Verdict(
        kind, sentence, autocorrelation, variance_share, reference, correlation, eta, forecast_share
    )
