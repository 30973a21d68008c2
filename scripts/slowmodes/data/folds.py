"""The train/validation split: the same contiguous blocks for every model."""

import numpy as np

from slowmodes.data.frames import compute_pair_spans
from slowmodes.errors import TooFewFrames

MIN_PAIRS = 20

_FOLD_COUNT = 5
VALIDATION_FRACTION = 1 / _FOLD_COUNT
_MAX_BLOCKS = 500
_LAGS_PER_BLOCK = 10


def split_train_validation(edges: np.ndarray, lag: int) -> tuple[np.ndarray, np.ndarray]:
    """Cut the frames into contiguous blocks, and hold out every fifth for validation.

    Parameters
    ----------
    edges : shape (n_trajectories + 1,)
        The first frame of each trajectory, then the total frame count.
    lag
        Lag time in frames.

    Returns
    -------
    training, validation : shape (n_spans, 2)
        Ranges of frames that begin a pair. The pairs of the two share no frame.
    """
    spans = compute_pair_spans(edges, lag)
    frame_count = int((spans[:, 1] + lag - spans[:, 0]).sum())
    block_length = max(
        min(_LAGS_PER_BLOCK * lag, frame_count // _FOLD_COUNT), frame_count // _MAX_BLOCKS, 1
    )
    splits: tuple[list[tuple[int, int]], list[tuple[int, int]]] = [], []
    position = 2 * block_length  # in the cycle of four blocks for training and one held out
    for start, last in spans:
        while start < last + lag:
            held_out = position >= (_FOLD_COUNT - 1) * block_length
            stop = min(start + (_FOLD_COUNT - 1 + held_out) * block_length - position, last + lag)
            if stop - start > lag:
                splits[int(held_out)].append((start, stop - lag))
            position, start = (position + stop - start) % (_FOLD_COUNT * block_length), stop
    if min(sum(b - a for a, b in split) for split in splits) < MIN_PAIRS:
        if not lag:
            raise TooFewFrames(
                f"{frame_count:,} frames are too few to hold a fifth out. Give "
                f"{_FOLD_COUNT * MIN_PAIRS} or more."
            )
        raise TooFewFrames(
            f"{frame_count:,} frames are too few for a lag of {lag:,}: holding out a fifth leaves "
            f"under {MIN_PAIRS} pairs. Choose a shorter lag, or give more frames."
        )
    return np.array(splits[0]), np.array(splits[1])


def sample_pair_starts(spans: np.ndarray, limit: int, rng: np.random.Generator) -> np.ndarray:
    """Get all frames in `spans`, or a stratified sample of `limit` of them drawn with `rng`."""
    ends = np.cumsum(spans[:, 1] - spans[:, 0])
    if ends[-1] <= limit:
        offsets = np.arange(ends[-1])
    else:
        offsets = ((np.arange(limit) + rng.random(limit)) * (ends[-1] / limit)).astype(np.int64)
    return offsets + (spans[:, 1] - ends)[np.searchsorted(ends, offsets, side="right")]
