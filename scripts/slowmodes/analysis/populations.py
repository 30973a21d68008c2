"""The population and free energy of a state, reweighted for any bias."""

from typing import NamedTuple

import numpy as np

from slowmodes.data.frames import Frames, Trajectories
from slowmodes.data.weights import require_effective_size
from slowmodes.errors import SlowmodesError
from slowmodes.numerics.resampling import compute_jackknife

_BLOCK_COUNT = 10


class FreeEnergy(NamedTuple):
    """A state's `population`, and its free energy `difference` from all other frames in kT.

    `error` and `population_error` are the half-widths of their 95% confidence intervals.
    """

    difference: float
    error: float
    population: float
    population_error: float


def free_energy(inside: Trajectories, log_weights: Trajectories | None = None) -> FreeEnergy:
    """Estimate a state's population and free energy.

    The errors come from a jackknife over ten contiguous blocks, and need about ten visits to the
    state.

    Parameters
    ----------
    inside : shape (n_frames,), or a list of such
        Whether each frame belongs to the state.
    log_weights : shape (n_frames,), or a list of such
        For a biased run, each frame's bias over kT, with any offset.
    """
    frames = Frames.from_trajectories(inside, log_weights)
    if (
        frames.points.shape[1] > 1
        or set(np.unique(frames.points)) != {0, 1}
        or len(frames) < _BLOCK_COUNT
    ):
        raise SlowmodesError(
            f"A free energy needs true or false for each of at least {_BLOCK_COUNT} frames, and "
            "some of both. If the state is never entered or never left, simulate for longer."
        )
    weights = np.ones(len(frames)) if frames.weights is None else frames.weights
    if frames.weights is not None:
        require_effective_size(weights)
    block_starts = np.arange(_BLOCK_COUNT) * len(frames) // _BLOCK_COUNT
    in_state = frames.expand_to_frames(frames.points[:, 0]) > 0
    block_sums = np.column_stack(
        [np.add.reduceat(weights * mask, block_starts) for mask in (in_state, ~in_state)]
    )
    block_sums /= weights.sum()
    p, q = block_sums.sum(axis=0)
    error = compute_jackknife(block_sums, lambda sums: sums[0] / max(sums.sum(), 1e-12)).half_width
    return FreeEnergy(*map(float, (np.log(q / p), error / (p * q), p, error)))
