"""Validated trajectories as one table, in which repeated rows are stored once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from slowmodes.data.weights import exponentiate_log_weights
from slowmodes.errors import SlowmodesError
from slowmodes.numerics.covariance import CovarianceModel

Trajectories = np.ndarray | Sequence[np.ndarray]

_CHUNK_FRAMES = 1 << 18
_PROBE_FRAMES = 1 << 14
_MAX_STATES = 1 << 16


def as_table(x: Any, name: str = "The trajectory") -> np.ndarray:
    """Validate `x` as a finite (n_frames, n_features) float array, called `name` in errors.

    A one-dimensional array is a single feature.
    """
    try:
        table = np.asarray(x)
        if table.dtype not in (np.float32, np.float64):
            table = table.astype(float, casting="same_kind")
    except (TypeError, ValueError):
        raise SlowmodesError(f"{name} is not an array of real numbers.") from None
    if table.ndim not in (1, 2) or 0 in table.shape[1:]:
        raise SlowmodesError(
            f"{name} has shape {table.shape}. Give a (frames, features) array, or a list of them."
        )
    table = table[:, None] if table.ndim == 1 else table
    if table.size and not np.isfinite([table.min(), table.max()]).all():
        frame, feature = np.argwhere(~np.isfinite(table))[0]
        raise SlowmodesError(
            f"{name} holds {table[frame, feature]} at frame {frame}, feature {feature}. "
            "Drop that feature, or split the trajectory at that frame."
        )
    return table


def as_tables(data: Trajectories) -> list[np.ndarray]:
    """Validate `data` as a list of (n_frames, n_features) arrays with the same features."""
    items = list(data) if isinstance(data, list | tuple) or np.ndim(data) == 3 else [data]
    tables = [as_table(x, f"Trajectory {i}") for i, x in enumerate(items)]
    if not any(map(len, tables)):
        raise SlowmodesError("There are no frames. Give a list of (frames, features) arrays.")
    for i, table in enumerate(tables):
        if table.shape[1] != tables[0].shape[1]:
            raise SlowmodesError(
                f"Trajectory {i} has {table.shape[1]} features and trajectory 0 has "
                f"{tables[0].shape[1]}. Give (frames, features) arrays with the same features."
            )
    return tables


def require_same_lengths(name: str, lengths: Iterable[int], feature_lengths: Iterable[int]) -> None:
    """Raise unless the trajectory `lengths` of the argument `name` equal `feature_lengths`."""
    lengths, feature_lengths = list(map(int, lengths)), list(map(int, feature_lengths))
    if lengths != feature_lengths:
        raise SlowmodesError(
            f"There are {lengths} frames of {name} and {feature_lengths} of the features. Give "
            "one value for each frame of each trajectory."
        )


def compute_frame_weights(
    log_weights: Trajectories | None, lengths: Iterable[int]
) -> np.ndarray | None:
    """Convert `log_weights`, for trajectories of `lengths` frames, to one array with mean 1."""
    if log_weights is None:
        return None
    try:
        tables = as_tables(log_weights)
    except SlowmodesError as error:
        raise SlowmodesError(f"log_weights must be a finite number per frame. {error}") from None
    require_same_lengths("log_weights", (table.size for table in tables), lengths)
    return exponentiate_log_weights(np.concatenate(tables).ravel())


def compute_pair_spans(edges: np.ndarray, lag: int) -> np.ndarray:
    """Get the (start, stop) frames that begin a time-lagged pair, of shape (n_spans, 2).

    Trajectory i is frames `edges[i]` up to `edges[i + 1]`. One no longer than `lag` has no span.
    """
    spans = np.column_stack([edges[:-1], edges[1:] - lag])
    spans = spans[spans[:, 1] > spans[:, 0]]
    if not len(spans):
        raise SlowmodesError(
            f"The lag is {lag:,} frames, but the longest trajectory has "
            f"{np.diff(edges).max():,}. Choose a shorter lag."
        )
    return spans


@dataclass(frozen=True)
class Frames:
    """Concatenated trajectories.

    Parameters
    ----------
    points : shape (n_points, n_features)
        The distinct rows, or all frames if few rows repeat.
    codes : shape (n_frames,)
        Each frame's index into `points`; None if `points` holds all frames.
    edges : shape (n_trajectories + 1,)
        Trajectory i is frames `edges[i]` up to `edges[i + 1]`.
    weights : shape (n_frames,)
        The frame weights, with mean 1; None without a bias.
    """

    points: np.ndarray
    codes: np.ndarray | None
    edges: np.ndarray
    weights: np.ndarray | None = None

    @classmethod
    def from_trajectories(cls, data: Trajectories, log_weights: Trajectories | None = None) -> Self:
        """Validate and concatenate `data`, with optional `log_weights` of the same lengths."""
        tables = as_tables(data)
        edges = np.cumsum([0, *map(len, tables)])
        concatenated = tables[0] if len(tables) == 1 else np.concatenate(tables)
        points, codes = _deduplicate_rows(concatenated)
        return cls(points, codes, edges, compute_frame_weights(log_weights, map(len, tables)))

    def __len__(self) -> int:
        return int(self.edges[-1])

    def get_point_indices(self, frames: np.ndarray) -> np.ndarray:
        """Convert the frame indices `frames` to indices into `points`."""
        return frames if self.codes is None else self.codes[frames]

    def count_frames_per_point(self) -> np.ndarray | None:
        """Sum the frame weights of each row of `points`; None if each has the weight 1."""
        if self.codes is None:
            return self.weights
        if self.weights is not None:
            return np.bincount(self.codes, self.weights, len(self.points))
        # In chunks, since bincount copies its input.
        chunks = np.array_split(self.codes, len(self) // _CHUNK_FRAMES + 1)
        return np.sum([np.bincount(c, minlength=len(self.points)) for c in chunks], axis=0)

    def expand_to_frames(self, values: np.ndarray) -> np.ndarray:
        """Expand `values` from one per row of `points` to one per frame."""
        return values if self.codes is None else np.take(values, self.codes, axis=0)

    def get_pair_spans(self, lag: int) -> np.ndarray:
        """Get the ranges of frames that begin a pair at `lag`, as `compute_pair_spans` does."""
        return compute_pair_spans(self.edges, lag)

    def iter_lagged(
        self, values: np.ndarray, lag: int, spans: np.ndarray | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield chunks of `values`, one per row of `points`, at t and at t + `lag`.

        t covers `spans`, of shape (n_spans, 2); by default all pairs.
        """
        for start, stop in self._iter_chunks(lag, spans):
            yield (
                self.slice_frames(values, start, stop),
                self.slice_frames(values, start + lag, stop + lag),
            )

    def iter_lagged_weights(
        self, lag: int, spans: np.ndarray | None = None
    ) -> Iterator[np.ndarray | None]:
        """Yield the pair weights for `iter_lagged` at `lag` and `spans`; None without a bias."""
        for chunk in self._iter_chunks(lag, spans):
            yield (
                None if self.weights is None else self.compute_pair_weights(np.arange(*chunk), lag)
            )

    def compute_pair_weights(self, starts: np.ndarray, lag: int) -> np.ndarray:
        """Compute the geometric mean of the weights of frames `starts` and `starts` + `lag`."""
        if self.weights is None:
            return np.ones(len(starts))
        return np.sqrt(self.weights[starts] * self.weights[starts + lag])

    def compute_covariances(self, values: np.ndarray, lag: int) -> CovarianceModel:
        """Estimate the covariances at `lag` of float64 `values`, one per row of `points`."""
        return CovarianceModel.from_pairs(
            self.iter_lagged(values, lag), self.iter_lagged_weights(lag)
        )

    def _iter_chunks(self, lag: int, spans: np.ndarray | None) -> Iterator[tuple[int, int]]:
        for first, last in self.get_pair_spans(lag) if spans is None else spans:
            yield from (
                (i, min(i + _CHUNK_FRAMES, last)) for i in range(first, last, _CHUNK_FRAMES)
            )

    def slice_frames(self, values: np.ndarray, start: int, stop: int) -> np.ndarray:
        """Get `values`, one per row of `points`, for the frames from `start` up to `stop`."""
        if self.codes is None:
            return values[start:stop]
        return np.take(values, self.codes[start:stop], axis=0)


def gather_rows(tables: Sequence[np.ndarray], frames: np.ndarray) -> np.ndarray:
    """Index the concatenation of `tables` by the ascending `frames`, without building it."""
    edges = np.cumsum([0, *map(len, tables)])
    parts = np.split(frames, np.searchsorted(frames, edges[1:-1]))
    return np.concatenate(
        [x[rows - edge] for x, rows, edge in zip(tables, parts, edges, strict=False)]
    )


def split_equal_blocks(spans: np.ndarray, block_count: int) -> list[np.ndarray]:
    """Split `spans` into `block_count` consecutive groups of spans with equal pair counts."""
    cumulative_counts = np.cumsum(np.diff(spans).ravel())
    boundaries = np.arange(block_count + 1) * cumulative_counts[-1] // block_count
    shift = (spans[:, 1] - cumulative_counts)[:, None]
    ranges = (np.clip(spans - shift, *boundaries[i : i + 2]) + shift for i in range(block_count))
    return [block[block[:, 1] > block[:, 0]] for block in ranges]


def _deduplicate_rows(x: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the distinct rows and each frame's index into them, or (x, None) if few repeat."""
    probe = x[:: max(len(x) // _PROBE_FRAMES, 1)]
    for columns in probe[:, :1], probe:  # one column is enough to show that rows differ
        if np.count_nonzero(np.diff(np.sort(_hash_rows(columns)))) >= 0.6 * len(probe):
            return x, None
    import pandas as pd

    codes = np.empty(len(x), dtype=np.int32)
    hashes, points = np.empty(0, dtype=np.uint64), x[:0]
    for start in range(0, len(x), _CHUNK_FRAMES):
        chunk = x[start : start + _CHUNK_FRAMES]
        chunk_codes, hashes = pd.factorize(
            np.concatenate([hashes, _hash_rows(chunk)]), size_hint=1 << 15
        )
        chunk_codes = chunk_codes[-len(chunk) :]
        if len(hashes) > _MAX_STATES:
            return x, None
        if len(hashes) > len(points):
            representatives = np.empty(len(hashes), dtype=int)
            representatives[chunk_codes] = np.arange(len(chunk))
            points = np.concatenate([points, chunk[representatives[len(points) :]]])
        if not np.array_equal(np.take(points, chunk_codes, axis=0), chunk):  # a hash collision
            return x, None
        codes[start : start + _CHUNK_FRAMES] = chunk_codes
    return points, codes


def _hash_rows(x: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(x), dtype=np.uint64)
    for column in x.T:
        hashes += column.view(f"u{x.itemsize}")
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes
