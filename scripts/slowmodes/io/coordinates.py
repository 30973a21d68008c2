"""Coordinate files of any format, as MDTraj trajectories in chunks."""

from collections.abc import Iterator
from dataclasses import replace

import mdtraj
import numpy as np

from slowmodes.config.dataset_settings import COORDINATE_FORMATS, find_coordinate_format
from slowmodes.errors import EmptyFileError, SlowmodesError
from slowmodes.io.feature_trajectory import FeatureTrajectory, is_frame_counter
from slowmodes.io.formats import binary, text, whole
from slowmodes.io.formats.base import FrameReader
from slowmodes.io.time_grid import refine_times
from slowmodes.io.topology import has_topology, read_topology, translate_read_errors

_READERS: dict[str, type[FrameReader]] = {
    "XTC": binary.XtcReader,
    "TRR": binary.TrrReader,
    "DCD": binary.DcdReader,
    "NetCDF": binary.NetcdfReader,
    "HDF5": binary.Hdf5Reader,
    "Amber ASCII": text.AmberAsciiReader,
    "GRO": text.GroReader,
    "XYZ": text.XyzReader,
    "LAMMPS dump": text.LammpsReader,
}


class Coordinates:
    """A coordinate file. Opening it checks that its atom count is the topology's.

    Parameters
    ----------
    path
        The trajectory file.
    topology
        The topology file, or None for a format that holds its own, such as PDB.
    """

    def __init__(self, path: str, topology: str | None) -> None:
        with translate_read_errors(path):
            reader_class = _READERS.get(_detect_format(path), whole.WholeFileReader)
        if topology is None and not has_topology(path):
            raise SlowmodesError(
                f"{path} holds no topology. Set topology to a PDB or GRO file of its atoms."
            )
        self.path, self.topology_file = path, topology or path
        self.topology = read_topology(self.topology_file)
        with translate_read_errors(path):
            self._reader = reader_class(path, self.topology_file, self.topology.n_atoms)
        self.frames = self._reader.frame_count
        if self._reader.atom_count != self.topology.n_atoms:
            raise SlowmodesError(
                f"{path} has {self._reader.atom_count:,} atoms and {self.topology_file} has "
                f"{self.topology.n_atoms:,}. Set topology to a file of the same atoms, in the "
                "same order."
            )
        if not self.frames:
            raise EmptyFileError(path)
        self._stamps: dict[str, np.ndarray] = {}
        self._subset = np.arange(0), self.topology

    def iter_chunks(
        self, atoms: np.ndarray, chunk_size: int, start: int = 0
    ) -> Iterator[mdtraj.Trajectory]:
        """Yield the frames as stored, each with its own box, if the file has one.

        Parameters
        ----------
        atoms : shape (n_atoms,)
            Ascending atom indices.
        chunk_size
            The maximum number of frames per chunk.
        start
            Index of the first frame.
        """
        if not np.array_equal(atoms, self._subset[0]):
            self._subset = np.array(atoms), self.topology.subset(atoms)
        topology, index = self._subset[1], start
        chunks = self._reader.iter_frames(atoms, chunk_size, start)
        while index < self.frames:
            try:
                with translate_read_errors(self.path):
                    frames = next(chunks, None)
                    if frames is None or not len(frames.xyz):
                        raise EOFError(f"it ends at frame {index:,} of {self.frames:,}")
                    span = slice(index, index + len(frames.xyz))
                    times = (
                        np.arange(span.start, span.stop) if frames.times is None else frames.times
                    )
                    chunk = mdtraj.Trajectory(
                        frames.xyz, topology, times, frames.cell_lengths, frames.cell_angles
                    )
            except SlowmodesError:
                if chunk_size > 1:  # find the corrupt frame
                    chunk_size = max(chunk_size // 16, 1)
                    chunks = self._reader.iter_frames(atoms, chunk_size, index)
                    continue
                if index < self.frames - 1:
                    raise
                if not index:
                    raise EmptyFileError(self.path) from None
                self._reader.note_truncation()
                return
            for name, values in (("times", frames.times), ("steps", frames.steps)):
                if values is not None:
                    if name not in self._stamps:
                        self._stamps[name] = np.zeros(self.frames, values.dtype)
                    self._stamps[name][span] = values
            index = span.stop
            yield chunk

    def attach_time_axis(self, trajectory: FeatureTrajectory) -> FeatureTrajectory:
        """Copy `trajectory`, the features of all frames, with the times and notes of this file.

        Times 0, 1, 2, … only count frames, unless step numbers or the writing program confirm them.
        """
        reader = self._reader
        times, steps = (
            self._stamps[name][: len(trajectory.values)] if name in self._stamps else None
            for name in ("times", "steps")
        )
        has_steps = steps is not None and len(steps) > 1 and np.median(np.diff(steps)) > 1
        if times is not None and steps is not None:
            times = refine_times(times, steps)
        if times is not None and is_frame_counter(times):
            times = times if has_steps or reader.has_engine_times else None
        return replace(
            trajectory,
            clock=steps if times is None and has_steps else times,
            tick_ps=None if times is None else 1.0,
            header_spacing_ps=reader.header_spacing_ps,
            time_note=reader.time_note,
            exchange_evidence=reader.exchange_evidence,
            notes=[*trajectory.notes, *reader.notes],
        )


def _detect_format(path: str) -> str:
    """A signature overrules the suffix: Amber writes NetCDF under any name."""
    with open(path, "rb") as stream:
        signature = stream.read(8)
    name = find_coordinate_format(path)
    if signature.startswith((b"CDF\x01", b"CDF\x02")) and name != "Amber restart":
        return "NetCDF"
    if signature.startswith(b"ITEM: "):
        return "LAMMPS dump"
    if not name:
        raise SlowmodesError(
            f"{path} is in an unsupported coordinate format. Decompress it, or convert it to one "
            f"of {', '.join(COORDINATE_FORMATS)}. If it is a table, leave topology out."
        )
    return name
