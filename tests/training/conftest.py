import numpy as np
import pytest
import torch

from slowmodes.training.time_lagged import TimeLaggedDataset


@pytest.fixture
def build_pairs():
    """A function from one trajectory to its equally weighted pairs at a lag of one frame."""

    def build_dataset(x, dtype=torch.float32):
        first = np.arange(len(x) - 1)
        return TimeLaggedDataset(
            lambda rows: torch.tensor(x[rows], dtype=dtype), first, first + 1, np.ones(len(first))
        )

    return build_dataset
