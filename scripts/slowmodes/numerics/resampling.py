"""The delete-one-block jackknife, behind every standard error and confidence interval."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit


class JackknifeEstimate(NamedTuple):
    """A statistic's `value` over `block_count` blocks, and its `standard_error`, in one shape."""

    value: np.ndarray
    standard_error: np.ndarray
    block_count: int

    @property
    def half_width(self) -> np.ndarray:
        """Half of the 95% confidence interval, by Student's t distribution."""
        return stdtrit(self.block_count - 1, 0.975) * self.standard_error


def compute_jackknife(
    block_sums: np.ndarray, statistic: Callable[[np.ndarray], np.ndarray | float]
) -> JackknifeEstimate:
    """Evaluate a statistic on the sum over all blocks, and again without each block.

    Parameters
    ----------
    block_sums : shape (n_blocks, ...)
        Additive sufficient statistics of contiguous blocks, each much longer than the correlation
        time.
    statistic
        Maps a sum over blocks, of shape `block_sums.shape[1:]`, to a number or an array.
    """
    total, block_count = block_sums.sum(axis=0), len(block_sums)
    replicates = np.array([statistic(total - block) for block in block_sums])
    standard_error = np.sqrt(block_count - 1) * replicates.std(axis=0)
    return JackknifeEstimate(np.asarray(statistic(total)), standard_error, block_count)
