"""Independent processes of zero mean and unit variance whose autocorrelations are known."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import lfilter


def sample_autoregressive(
    autocorrelations: Sequence[float] | np.ndarray, frame_count: int, seed: int = 0
) -> np.ndarray:
    """Sample independent Gaussian AR(1) processes.

    Parameters
    ----------
    autocorrelations : shape (n_processes,)
        At a lag of one frame.
    frame_count, seed
        The trajectory's length and its random seed.

    Returns
    -------
    shape (frame_count, n_processes)
    """
    noise = np.random.default_rng(seed).normal(size=(len(autocorrelations), frame_count))
    return np.column_stack(
        [
            lfilter([np.sqrt(1 - a * a)], [1, -a], row, zi=[a * row[-1]])[0]
            for a, row in zip(autocorrelations, noise, strict=True)
        ]
    )


def sample_telegraph(
    autocorrelations: Sequence[float], frame_count: int, seed: int = 0
) -> np.ndarray:
    """Sample independent two-state Markov processes, which jump between −1 and 1.

    `autocorrelations`, `frame_count`, `seed` and the result are as for `sample_autoregressive`.
    """
    uniforms = np.random.default_rng(seed).random((frame_count, len(autocorrelations)))
    flips = uniforms < (1 - np.array(autocorrelations)) / 2
    flips[0] = uniforms[0] < 0.5
    return 1.0 - 2 * (np.cumsum(flips, axis=0) % 2)
