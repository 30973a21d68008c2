"""A dataset's feature arrays with their metadata, in memory and on disk."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from slowmodes.data.metadata import DatasetMetadata, Segment
from slowmodes.io.files import PathLike, read_arrays, write_arrays
from slowmodes.numerics.whitening import Whitening

LOG_WEIGHTS_PREFIX = "log_weights"

_RANK_SAMPLE_VALUES = 1 << 24


class SourceRequest(NamedTuple):
    """The argument of `build_dataset`, which every source module defines.

    Parameters
    ----------
    settings
        The source's own settings, as the rule passes them.
    inputs
        The paths of upstream results, by name.
    cache_directory
        Where the source may keep intermediate results between runs.
    worker_count
        The number of processes that it may use.
    code_digest
        Changes with the source's code, and so invalidates the cache.
    """

    settings: Mapping[str, object]
    inputs: Mapping[str, str]
    cache_directory: Path
    worker_count: int
    code_digest: str


@dataclass
class Dataset:
    """Model inputs for a set of trajectories.

    Parameters
    ----------
    tables
        One array of shape (n_frames, n_inputs) per trajectory, with a row for every frame read.
    metadata
        Among other things, which rows are used.
    log_weight_tables
        One array of shape (n_frames,) per trajectory: the bias over kT. Empty without reweighting.
    """

    tables: dict[str, np.ndarray]
    metadata: DatasetMetadata
    log_weight_tables: dict[str, np.ndarray] = field(default_factory=dict)

    @cached_property
    def runs(self) -> list[np.ndarray]:
        """The model input of each segment."""
        return self.slice_segments(self.tables)

    @cached_property
    def log_weights(self) -> list[np.ndarray] | None:
        """The log-weights of each segment; None without reweighting."""
        return self.slice_segments(self.log_weight_tables) if self.log_weight_tables else None

    def slice_segments(self, arrays: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        """Cut `arrays`, which have the order and the row counts of `tables`, into segments."""
        return extract_segments(list(arrays.values()), self.metadata.segments)

    def locate_frame(self, frame: int) -> tuple[int, int]:
        """Convert `frame`, an index into the concatenated `runs`, to (trajectory, row)."""
        ends = np.cumsum([len(run) for run in self.runs])
        index = int(np.searchsorted(ends, frame, side="right"))
        segment = self.metadata.segments[index]
        offset = frame - ends[index] + segment.frame_count
        return segment.trajectory, int(segment.start + segment.stride * offset)

    def write(self, features: PathLike, metadata: PathLike) -> None:
        """Write the arrays to the NPZ file `features`, and the rest to the JSON file `metadata`."""
        write_arrays(features, self.tables | self.log_weight_tables)
        self.metadata.write(metadata)

    @classmethod
    def read(cls, features: PathLike, metadata: PathLike) -> Self:
        """Read the files `features` and `metadata` that `write` wrote."""
        tables = read_arrays(features)
        names = [name for name in tables if name.startswith(LOG_WEIGHTS_PREFIX)]
        log_weight_tables = {name: tables.pop(name) for name in names}
        return cls(tables, DatasetMetadata.read(metadata), log_weight_tables)


def extract_segments(arrays: Sequence[np.ndarray], segments: Iterable[Segment]) -> list[np.ndarray]:
    """Get a view for each of `segments` into `arrays`, which has one array per trajectory."""
    return [arrays[index][start:stop:stride] for index, start, stop, stride in segments]


def estimate_rank(runs: Sequence[np.ndarray]) -> int:
    """Count the linearly independent columns of `runs`, each (n_frames, n_inputs), on a sample."""
    stride = max(sum(run.size for run in runs) // _RANK_SAMPLE_VALUES, 1)
    return Whitening.fit(np.concatenate([run[::stride] for run in runs])).matrix.shape[1]


def number_arrays(arrays: list[np.ndarray], prefix: str = "trajectory") -> dict[str, np.ndarray]:
    """Name `arrays` for an NPZ file, as `prefix`_0, `prefix`_1 and so on."""
    return {f"{prefix}_{index}": array for index, array in enumerate(arrays)}
