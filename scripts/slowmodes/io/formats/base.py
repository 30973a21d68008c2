"""The interface of a coordinate format's reader."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from mdtraj.utils import box_vectors_to_lengths_and_angles

NM_PER_ANGSTROM = 0.1


class Frames(NamedTuple):
    """Consecutive frames of a file.

    Parameters
    ----------
    xyz : shape (n_frames, n_atoms, 3)
        Positions in nm.
    cell_lengths, cell_angles : shape (n_frames, 3)
        Each frame's box in nm and degrees, if the file has one.
    times, steps : shape (n_frames,)
        Times in ps and the integrator's step numbers, if the file has them.
    """

    xyz: np.ndarray
    cell_lengths: np.ndarray | None = None
    cell_angles: np.ndarray | None = None
    times: np.ndarray | None = None
    steps: np.ndarray | None = None

    def select_rows(self, rows: slice | np.ndarray) -> "Frames":
        """Select the frames `rows`: a slice, indices or a mask."""
        return Frames._make(None if array is None else array[rows] for array in self)


class FrameReader(ABC):
    """Reads the file `path`, whose topology `topology_file` has `atom_count` atoms.

    Attributes
    ----------
    frame_count, atom_count
        The file's number of complete frames with positions, and of atoms.
    header_spacing_ps, time_note, exchange_evidence, notes
        As in `FeatureTrajectory`.
    has_engine_times
        Whether an MD engine wrote the times, so that 1, 2, 3 are picoseconds and not a count.
    """

    frame_count: int
    header_spacing_ps: float | None = None
    time_note = "Times are read in ps, the unit of this file format."
    exchange_evidence: str | None = None
    has_engine_times = False

    def __init__(self, path: str, topology_file: str, atom_count: int) -> None:
        self.path, self.topology_file, self.atom_count = path, topology_file, atom_count
        self.notes: list[str] = []
        self._read_header()

    @abstractmethod
    def _read_header(self) -> None:
        """Set the attributes."""

    @abstractmethod
    def iter_frames(self, atoms: np.ndarray, chunk_size: int, start: int) -> Iterator[Frames]:
        """Yield the `atoms` of up to `chunk_size` frames at a time, from the index `start`."""

    def note_truncation(self) -> None:
        """Note that the last frame is incomplete."""
        self.notes.append("A truncated last frame is left out.")

    def _iter_spans(self, chunk_size: int, start: int) -> Iterator[slice]:
        for first in range(start, self.frame_count, chunk_size):
            yield slice(first, min(first + chunk_size, self.frame_count))


def convert_box_vectors(vectors: np.ndarray | None) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Convert `vectors`, of shape (n_frames, 3, 3), to lengths and angles; None without a box."""
    if vectors is None or not vectors.any():
        return None, None
    with np.errstate(invalid="ignore"):
        cell = np.column_stack(box_vectors_to_lengths_and_angles(*vectors.transpose(1, 0, 2)))
    return cell[:, :3], np.nan_to_num(cell[:, 3:], nan=90)
