"""The slowest mode known: the best of several candidates on frames that training holds out."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from slowmodes.data.folds import sample_pair_starts, split_train_validation
from slowmodes.data.frames import Frames, gather_rows
from slowmodes.data.weights import compute_effective_size, resample_by_weight
from slowmodes.errors import SlowmodesError, TooFewFrames
from slowmodes.models.base import Estimator
from slowmodes.models.msm import MSM
from slowmodes.models.srv import LOSS_FLOOR, SRV
from slowmodes.numerics.covariance import CovarianceModel, compute_implied_timescales
from slowmodes.validation.transitions import MIN_TRANSITIONS, count_transitions

COMPARABLE_RATIO = 0.8  # a mode with this fraction of another's timescale counts as equally slow

_MAX_PAIRS = 1 << 17
_MAX_VALUES = 1 << 24
_MIN_PAIRS = 500
_MIN_EFFECTIVE_PAIRS = 200
_LATENT_MARGIN = 1.5  # a given latent must be this much slower: it may have seen held-out frames
_MIN_HELD_OUT_VARIANCE = 0.1  # as a fraction of the mode's variance on the training frames


class CandidateMode(NamedTuple):
    """A candidate for the slowest mode.

    Parameters
    ----------
    source
        Where it comes from, as a noun phrase.
    held_out, training : shape (2, n_pairs)
        Its values at t and t + τ, on pairs of either split.
    origin
        The model that evaluates it, or its values as one array per trajectory.
    """

    source: str
    held_out: np.ndarray
    training: np.ndarray
    origin: Estimator | list[np.ndarray]

    @property
    def timescale(self) -> float:
        """The held-out implied timescale, in units of the lag time."""
        return compute_pair_timescale(self.held_out)


def compute_pair_autocorrelation(pairs: np.ndarray) -> float:
    """Compute the autocorrelation of `pairs`, of shape (2, n_pairs); 0 if they are constant."""
    if not np.ptp(pairs):
        return 0.0
    first, second = (pairs - pairs.mean(dtype=float)).astype(float)[:, :, None]
    return float(CovarianceModel.from_pairs([(first, second)]).compute_autocorrelations()[0])


def compute_pair_timescale(pairs: np.ndarray) -> float:
    """Compute the implied timescale of `pairs`, of shape (2, n_pairs), in units of the lag time.

    It saturates near 1,000, so rounding errors cannot rank modes that make no transition.
    """
    eigenvalue = compute_pair_autocorrelation(pairs) - LOSS_FLOOR
    return float(compute_implied_timescales(np.array(eigenvalue), 1))


def gather_pairs(tables: list[np.ndarray], pair_frames: np.ndarray) -> np.ndarray:
    """Index the concatenated `tables` by `pair_frames`, of shape (2, n_pairs), as float64."""
    return np.stack([gather_rows(tables, indices) for indices in pair_frames]).astype(float)


def find_slowest_mode(
    frames: Frames, latents: Mapping[str, list[np.ndarray]], lag: int, seed: int, device: str
) -> tuple[CandidateMode, np.ndarray]:
    """Find the slowest of `latents` and of reference models fitted to the features `frames`.

    `lag`, `seed` and `device` are as for `judge`. Raises `TooFewFrames` if the data cannot decide.

    Returns
    -------
    The mode, and the frame indices of its held-out pairs, of shape (2, n_pairs).
    """
    training, validation = split_train_validation(frames.edges, lag)
    if (pairs := np.diff(validation).sum()) < _MIN_PAIRS:
        raise TooFewFrames(f"A fifth of the frames holds {pairs} pairs; {_MIN_PAIRS} are needed.")
    rng = np.random.default_rng(seed)
    limit = min(_MAX_PAIRS, _MAX_VALUES // frames.points.shape[1])
    held_out_pairs, training_pairs = (
        _resample_pairs(frames, sample_pair_starts(s, limit, rng), lag) + [[0], [lag]]
        for s in (validation, training)
    )

    def evaluate_model(model: Estimator, pair_frames: np.ndarray) -> np.ndarray:
        return model.transform(
            frames.points[frames.get_point_indices(pair_frames.ravel())]
        ).reshape(2, -1)

    fitted = [
        CandidateMode(
            name,
            evaluate_model(model, held_out_pairs),
            evaluate_model(model, training_pairs),
            model,
        )
        for name, model in _fit_reference_models(frames, training, lag, seed + 1, device).items()
    ]
    given = [
        CandidateMode(
            f"the {name} latent",
            gather_pairs(z, held_out_pairs),
            gather_pairs(z, training_pairs),
            z,
        )
        for name, tables in latents.items()
        for z in map(list, zip(*(table.T for table in tables), strict=True))
    ]
    reference = max(fitted, key=lambda mode: mode.timescale)
    autocorrelation = compute_pair_autocorrelation(reference.held_out)
    if autocorrelation < 0.05 + 3 / math.sqrt(held_out_pairs.shape[1]):
        raise TooFewFrames(
            f"No mode is slower than the lag time: the best held-out autocorrelation is "
            f"{autocorrelation:.2f}. Choose a shorter lag, or other features."
        )
    slower = [mode for mode in given if mode.timescale > _LATENT_MARGIN * reference.timescale]
    slowest = max([reference, *slower], key=lambda mode: mode.timescale)
    _require_evidence(slowest, fitted + given, frames, lag)
    return slowest, held_out_pairs


def _resample_pairs(frames: Frames, starts: np.ndarray, lag: int) -> np.ndarray:
    """Under a bias, resample the pairs by weight down to their effective number."""
    if frames.weights is None:
        return starts
    weights = frames.compute_pair_weights(starts, lag)
    if (size := int(compute_effective_size(weights))) < _MIN_EFFECTIVE_PAIRS:
        raise TooFewFrames(
            f"With their weights, a fifth of the frames has {size} effective pairs; "
            f"{_MIN_EFFECTIVE_PAIRS} are needed."
        )
    return starts[resample_by_weight(weights, size)]


def _fit_reference_models(
    frames: Frames, spans: np.ndarray, lag: int, seed: int, device: str
) -> dict[str, Estimator]:
    blocks = [frames.slice_frames(frames.points, start, last + lag) for start, last in spans]
    log_weights = (
        None if frames.weights is None else [np.log(frames.weights[a : b + lag]) for a, b in spans]
    )
    models: dict[str, Estimator] = {
        "an independent SRV": SRV(lag, seed=seed, device=device).fit(
            blocks, log_weights=log_weights
        )
    }
    try:
        return models | {
            "an independent MSM": MSM(lag, seed=seed).fit(blocks, log_weights=log_weights)
        }
    except SlowmodesError:  # no two of its states are connected
        return models


def _require_evidence(
    slowest: CandidateMode, modes: list[CandidateMode], frames: Frames, lag: int
) -> None:
    values = slowest.origin
    if isinstance(values, Estimator):
        values = np.split(
            frames.expand_to_frames(values.transform(frames.points)[:, 0]), frames.edges[1:-1]
        )
    if (count := count_transitions(values, lag)) < MIN_TRANSITIONS:
        raise TooFewFrames(
            f"The slowest mode known, from {slowest.source}, makes {count} of the "
            f"{MIN_TRANSITIONS} transitions that are needed."
        )
    for mode in modes:
        is_comparable = compute_pair_timescale(
            mode.training
        ) >= COMPARABLE_RATIO * compute_pair_timescale(slowest.training)
        if is_comparable and mode.held_out.var() < _MIN_HELD_OUT_VARIANCE * mode.training.var():
            raise TooFewFrames(
                f"The held-out frames hardly visit one end of a slow mode from {mode.source}."
            )
