"""XTC, TRR, DCD, NetCDF and HDF5, and the times that their headers hold."""

import math
import os
import struct
from collections.abc import Iterator

import numpy as np
from mdtraj.formats import DCDTrajectoryFile, TRRTrajectoryFile, XTCTrajectoryFile
from scipy.io import netcdf_file

from slowmodes.config.units import format_picoseconds
from slowmodes.io.formats.base import NM_PER_ANGSTROM, FrameReader, Frames, convert_box_vectors

_XTC_MAX_UNCOMPRESSED_ATOMS = 9
_TRR_MAGIC = 1993
_TRR_HEADER = struct.Struct(">i20x11i")  # magic, version string, ten block sizes, atom count
_AKMA_PS = 0.04888821  # CHARMM's time unit
_MAX_TIME_STEP_PS = 0.05  # above that of coarse-grained models


class XtcReader(FrameReader):
    """GROMACS's compressed positions."""

    def _read_header(self) -> None:
        with XTCTrajectoryFile(self.path) as stored:
            self.atom_count = int(np.fromfile(self.path, ">i4", 2)[1])
            if self.atom_count > _XTC_MAX_UNCOMPRESSED_ATOMS:
                self._offsets = stored.offsets
            else:  # MDTraj refuses such a file if it is truncated
                self._offsets = np.arange(0, os.path.getsize(self.path), 56 + 12 * self.atom_count)
        self.frame_count = len(self._offsets)

    def iter_frames(self, atoms: np.ndarray, chunk_size: int, start: int) -> Iterator[Frames]:
        """Yield the `atoms` of up to `chunk_size` frames at a time, from the index `start`."""
        with XTCTrajectoryFile(self.path) as stored:
            stored.offsets = self._offsets
            stored.seek(start)
            for span in self._iter_spans(chunk_size, start):
                xyz, times, steps, box = stored.read(span.stop - span.start, atom_indices=atoms)
                yield Frames(xyz, *convert_box_vectors(box), times, steps)


class TrrReader(FrameReader):
    """GROMACS's full-precision frames. MDTraj gives zeros for those without positions."""

    def _read_header(self) -> None:
        offsets: list[int] = []
        has_positions, offset, size = [], 0, os.path.getsize(self.path)
        with open(self.path, "rb") as stream:
            while len(header := stream.read(_TRR_HEADER.size)) == _TRR_HEADER.size:
                magic, _, _, box, virial, pressure, _, _, x, v, f, atom_count = _TRR_HEADER.unpack(
                    header
                )
                if magic != _TRR_MAGIC or min(box, virial, pressure, x, v, f) < 0:
                    raise ValueError(f"frame {len(offsets)} has no TRR header")
                self.atom_count = atom_count
                real_size = box // 9 or (x or v or f) // (3 * atom_count)
                end = offset + len(header) + 8 + 2 * real_size + box + virial + pressure + x + v + f
                if end > size:
                    break
                offsets.append(offset)
                has_positions.append(x > 0)
                offset = stream.seek(end)
        self._offsets, self._has_positions = np.array(offsets), np.array(has_positions, bool)
        self.frame_count = sum(has_positions)
        if offset < size:
            self.note_truncation()
        if not all(has_positions):
            self.notes.append("Frames with only velocities or forces are left out.")

    def iter_frames(self, atoms: np.ndarray, chunk_size: int, start: int) -> Iterator[Frames]:
        """Yield the `atoms` of up to `chunk_size` frames at a time, from the index `start`."""
        with TRRTrajectoryFile(self.path) as stored:
            stored.offsets = self._offsets
            first = int(np.flatnonzero(self._has_positions)[start])
            stored.seek(first)
            for index in range(first, len(self._offsets), chunk_size):
                is_used = self._has_positions[index : index + chunk_size]
                xyz, times, steps, box, _ = stored.read(len(is_used), atom_indices=atoms)
                frames = Frames(xyz, *convert_box_vectors(box), times, steps)
                if is_used.any():
                    yield frames if is_used.all() else frames.select_rows(is_used)


class DcdReader(FrameReader):
    """The format of CHARMM, NAMD and OpenMM, which has a spacing but no time stamps."""

    def _read_header(self) -> None:
        with open(self.path, "rb") as stream:
            header = stream.read(180)
            stream.seek(0, os.SEEK_END)
            is_header_only = stream.tell() <= 276 and header[4:8] == b"CORD"
        if is_header_only and not any(header[8:12]):
            self.frame_count = 0
            return
        self._file = DCDTrajectoryFile(self.path)  # kept open, since each opening prints a banner
        self.frame_count = len(self._file)
        if self.frame_count:
            self.atom_count = self._file.read(1)[0].shape[1]
        if header[4:8] == b"CORD":  # else the record markers have 64 bits
            self._parse_spacing(header)

    def _parse_spacing(self, header: bytes) -> None:
        """Converters and LAMMPS write placeholders or other units, which are not round in fs."""
        byte_order = "<" if header[0] else ">"
        (interval,) = struct.unpack_from(f"{byte_order}i", header, 16)
        is_charmm = any(header[84:88])  # X-PLOR's time step is a double
        (delta,) = struct.unpack_from(byte_order + ("f" if is_charmm else "d"), header, 44)
        time_step = float(f"{delta * _AKMA_PS:.3g}")
        if (
            interval < 1
            or not 0 < time_step < math.inf
            or abs(delta * _AKMA_PS / time_step - 1) > 1e-5
        ):
            return
        is_placeholder = time_step == 1 and b"OpenMM" not in header  # MDAnalysis's default
        is_time_step = time_step <= _MAX_TIME_STEP_PS
        if is_time_step if interval > 1 else not (is_time_step or is_placeholder):
            self.header_spacing_ps = float(f"{interval * time_step:.9g}")
            self.time_note = (
                f"The frame spacing is read from the DCD header: {interval:,} × "
                f"{format_picoseconds(time_step)}. If the file was subsampled, set frame_spacing."
            )

    def iter_frames(self, atoms: np.ndarray, chunk_size: int, start: int) -> Iterator[Frames]:
        """Yield the `atoms` of up to `chunk_size` frames at a time, from the index `start`."""
        for span in self._iter_spans(chunk_size, start):
            if self._file.tell() != span.start:
                self._file.seek(span.start)
            xyz, lengths, angles = self._file.read(span.stop - span.start, atom_indices=atoms)
            xyz *= NM_PER_ANGSTROM
            yield Frames(xyz, None if lengths is None else lengths * NM_PER_ANGSTROM, angles)


class NetcdfReader(FrameReader):
    """Amber's NetCDF trajectories."""

    def _read_header(self) -> None:
        with netcdf_file(self.path) as stored:
            self.frame_count, self.atom_count, _ = stored.variables["coordinates"].shape
            program = getattr(stored, "program", b"").lower()
            self.has_engine_times = program.startswith((b"sander", b"pmemd"))
            if {"temp0", "remd_indices", "remd_values"} & set(stored.variables):
                self.exchange_evidence = f"{self.path} records each frame's replica or temperature"

    def iter_frames(self, atoms: np.ndarray, chunk_size: int, start: int) -> Iterator[Frames]:
        """Yield the `atoms` of up to `chunk_size` frames at a time, from the index `start`."""
        for span in self._iter_spans(chunk_size, start):
            with netcdf_file(self.path) as stored:  # closing it releases the mapped pages
                xyz = stored.variables["coordinates"][span][:, atoms].astype(np.float32, order="C")
                lengths, angles, times = (
                    _copy_native(stored.variables[name][span]) if name in stored.variables else None
                    for name in ("cell_lengths", "cell_angles", "time")
                )
            xyz *= NM_PER_ANGSTROM
            yield Frames(xyz, None if lengths is None else lengths * NM_PER_ANGSTROM, angles, times)


class Hdf5Reader(FrameReader):
    """MDTraj's HDF5, through h5py: PyTables would unpickle the file's attributes."""

    def _read_header(self) -> None:
        import h5py

        with h5py.File(self.path) as stored:
            if "coordinates" not in stored:
                raise ValueError("this HDF5 layout is unsupported: it is not MDTraj's")
            self.frame_count, self.atom_count, _ = stored["coordinates"].shape

    def iter_frames(self, atoms: np.ndarray, chunk_size: int, start: int) -> Iterator[Frames]:
        """Yield the `atoms` of up to `chunk_size` frames at a time, from the index `start`."""
        import h5py

        with h5py.File(self.path) as stored:
            for span in self._iter_spans(chunk_size, start):
                names = ("cell_lengths", "cell_angles", "time")
                others = (stored[name][span] if name in stored else None for name in names)
                yield Frames(stored["coordinates"][span][:, atoms], *others)


def _copy_native(array: np.ndarray) -> np.ndarray:
    return array.astype(array.dtype.newbyteorder("="))
