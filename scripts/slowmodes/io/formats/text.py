"""Text formats with a fixed number of lines per frame: Amber ASCII, GRO, XYZ and LAMMPS.

MDTraj's readers of these cannot seek or count frames. They also ignore LAMMPS's scaled coordinates
and step numbers, and fail on Amber's replica-exchange lines and on fields that touch.
"""

import gzip
import math
import re
from abc import abstractmethod
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

import mdtraj
import numpy as np

from slowmodes.errors import SlowmodesError
from slowmodes.io.formats.base import NM_PER_ANGSTROM, FrameReader, Frames, convert_box_vectors

_AMBER_FIELD_WIDTH, _AMBER_FIELDS_PER_LINE = 8, 10
_OCTAHEDRON_ANGLE = 109.4712


class _Frame(NamedTuple):
    xyz: np.ndarray
    box_vectors: np.ndarray | None = None
    time: float | None = None
    step: int | None = None


class _TextReader(FrameReader):
    @abstractmethod
    def _count_lines(self, stream: IO[bytes]) -> tuple[int, int]:
        """Count the lines before the first frame, and those of a frame."""

    @abstractmethod
    def _parse_frame(self, lines: list[bytes], atoms: np.ndarray) -> _Frame:
        """Parse the `atoms` of one frame, in nm."""

    def _open_file(self) -> IO[bytes]:
        opener = gzip.open if self.path.lower().endswith(".gz") else open
        return opener(self.path, "rb")  # type: ignore[return-value]

    def _read_header(self) -> None:
        with self._open_file() as stream:
            header_count, self._line_count = self._count_lines(stream)
            stream.seek(0)
            self._offsets, lines = [sum(map(len, islice(stream, header_count)))], []
            last_length = 0
            while len(lines := list(islice(stream, self._line_count))) == self._line_count:
                if len(lines[-1].rstrip()) < last_length and not lines[-1].endswith(b"\n"):
                    break
                last_length = len(lines[-1].rstrip())
                self._offsets.append(stream.tell())
        self.frame_count = len(self._offsets) - 1
        if any(line.strip() for line in lines):
            self.note_truncation()

    def iter_frames(self, atoms: np.ndarray, chunk_size: int, start: int) -> Iterator[Frames]:
        """Yield the `atoms` of up to `chunk_size` frames at a time, from the index `start`."""
        with self._open_file() as stream:
            stream.seek(self._offsets[start])
            for span in self._iter_spans(chunk_size, start):
                frames = [
                    self._parse_frame(list(islice(stream, self._line_count)), atoms)
                    for _ in range(span.start, span.stop)
                ]
                boxes, times, steps = (
                    None if any(value is None for value in values) else np.array(values)
                    for values in list(zip(*frames, strict=True))[1:]
                )
                xyz = np.array([frame.xyz for frame in frames], np.float32)
                yield Frames(xyz, *convert_box_vectors(boxes), times, steps)

    def _check_atom_count(self, line: bytes) -> None:
        if int(line) != self.atom_count:
            raise ValueError(f"a frame has {int(line):,} atoms, and the first {self.atom_count:,}")


class AmberAsciiReader(_TextReader):
    """Amber's mdcrd, which states neither its atom count nor its box angles."""

    def _count_lines(self, stream: IO[bytes]) -> tuple[int, int]:
        value_count = 3 * self.atom_count
        self._row_count = math.ceil(value_count / _AMBER_FIELDS_PER_LINE)
        lines = [line.rstrip() for line in islice(stream, 1, self._row_count + 3)]
        self._first_row = int(bool(lines) and bool(re.match(rb"[A-Z]*(REMD|RXSGLD)", lines[0])))
        if self._first_row:
            self.exchange_evidence = f"{self.path} has a replica-exchange line in each frame"
        rows = lines[self._first_row : self._first_row + self._row_count]
        widths = [len(row) // _AMBER_FIELD_WIDTH for row in rows]
        is_complete = len(rows) == self._row_count
        if (
            set(widths[:-1]) - {_AMBER_FIELDS_PER_LINE}
            or is_complete
            and sum(widths) != value_count
        ):
            raise SlowmodesError(
                f"{self.path} is not an Amber ASCII trajectory of the {self.atom_count:,} atoms of "
                f"{self.topology_file}. Set topology to a file of the same atoms, and check that "
                "the suffix names the format."
            )
        next_line = b"".join(lines[self._first_row + self._row_count :][:1])
        self._has_box = len(next_line) // _AMBER_FIELD_WIDTH in (3, 6) and self.atom_count > 2
        self._box_angles = self._read_box_angles() if self._has_box else []
        return 1, self._first_row + self._row_count + self._has_box

    def _read_box_angles(self) -> list[float]:
        if self.topology_file.lower().endswith((".pdb", ".gro")):
            angles = mdtraj.load(self.topology_file).unitcell_angles
            return [90.0] * 3 if angles is None else angles[0].tolist()
        flag = rb"%FLAG BOX_DIMENSIONS.*\n(?:%.*\n)*\s*(\S+)"
        match = re.search(flag, Path(self.topology_file).read_bytes())
        beta = float(match[1]) if match else 90.0
        if abs(beta - 60) < 0.01:  # a rhombic dodecahedron
            return [60.0, 90.0, 60.0]
        return [beta] * 3 if abs(beta - _OCTAHEDRON_ANGLE) < 0.01 else [90.0, beta, 90.0]

    def _parse_frame(self, lines: list[bytes], atoms: np.ndarray) -> _Frame:
        rows = lines[self._first_row : self._first_row + self._row_count]
        fields = np.frombuffer(b"".join(map(bytes.rstrip, rows)), f"S{_AMBER_FIELD_WIDTH}")
        xyz = fields.reshape(self.atom_count, 3)[atoms].astype(float) * NM_PER_ANGSTROM
        if not self._has_box:
            return _Frame(xyz)
        cell = [*map(float, lines[-1].split()), *self._box_angles][:6]
        vectors = mdtraj.utils.lengths_and_angles_to_box_vectors(*cell)
        return _Frame(xyz, np.array(vectors) * NM_PER_ANGSTROM)


class GroReader(_TextReader):
    """GROMACS's text frames, whose titles may hold the time and the step."""

    def _count_lines(self, stream: IO[bytes]) -> tuple[int, int]:
        stream.readline()
        self.atom_count = int(stream.readline())
        return 0, self.atom_count + 3

    def _parse_frame(self, lines: list[bytes], atoms: np.ndarray) -> _Frame:
        self._check_atom_count(lines[1])
        first_point = lines[2].index(b".", 20)
        width = lines[2].index(b".", first_point + 1) - first_point
        fields = b"".join(lines[2 + atom][20 : 20 + 3 * width] for atom in atoms.tolist())
        box = np.zeros(9)
        values = lines[-1].split()
        box[[0, 4, 8, 1, 2, 3, 5, 6, 7][: len(values)]] = values
        time = re.search(rb"\bt= *(-?\d+\.?\d*(e[-+]\d+)?)", lines[0])
        step = re.search(rb"\bstep= *(\d+)", lines[0])
        return _Frame(
            np.frombuffer(fields, f"S{width}").astype(float).reshape(len(atoms), 3),
            box.reshape(3, 3),
            float(time[1]) if time else None,
            int(step[1]) if step else None,
        )


class XyzReader(_TextReader):
    """XYZ in Å, with the box of extended XYZ."""

    def _count_lines(self, stream: IO[bytes]) -> tuple[int, int]:
        self.atom_count = int(stream.readline())
        return 0, self.atom_count + 2

    def _parse_frame(self, lines: list[bytes], atoms: np.ndarray) -> _Frame:
        self._check_atom_count(lines[0])
        rows = [lines[2 + atom].split()[1:4] for atom in atoms.tolist()]
        xyz = np.array(rows, float).reshape(len(atoms), 3) * NM_PER_ANGSTROM
        if not (lattice := re.search(rb'Lattice="([^"]*)"', lines[1])):
            return _Frame(xyz)
        vectors = np.array(lattice[1].split(), float).reshape(3, 3) * NM_PER_ANGSTROM
        rotation, triangle = np.linalg.qr(vectors.T)  # MDTraj's boxes are lower triangular
        rotation *= np.where(np.diag(triangle) < 0, -1, 1)
        if np.linalg.det(rotation) < 0:  # a reflection would invert torsions
            rotation[:, 2] *= -1
            vectors[2] *= -1
        return _Frame(xyz @ rotation, vectors @ rotation)


class LammpsReader(_TextReader):
    """A LAMMPS dump in Å, as under the real and metal units."""

    def _count_lines(self, stream: IO[bytes]) -> tuple[int, int]:
        lines = [line.strip() for line in islice(stream, 14)]
        header_count = 2 * (lines[0] == b"ITEM: UNITS")
        if header_count and lines[1] not in (b"real", b"metal"):
            raise ValueError(f"the LAMMPS units {lines[1].decode()} are unsupported")
        self.notes.append("Lengths are assumed to be in Å, as under LAMMPS's real and metal units.")
        self.atom_count = int(lines[lines.index(b"ITEM: NUMBER OF ATOMS") + 1])
        self._atoms_line = lines.index(b"ITEM: TIMESTEP") - header_count + 8
        return header_count, self._atoms_line + 1 + self.atom_count

    def _parse_frame(self, lines: list[bytes], atoms: np.ndarray) -> _Frame:
        _, step, _, atom_count, _, *bounds, header = lines[
            self._atoms_line - 8 : self._atoms_line + 1
        ]
        self._check_atom_count(atom_count)
        names = header.decode().split()[2:]
        style = next((s for s in ("u", "", "su", "s") if f"x{s}" in names), "")
        columns = [names.index(f"{axis}{style}") for axis in "xyz"]
        id_columns = [names.index("id")] if "id" in names else []
        rows = np.loadtxt(lines[self._atoms_line + 1 :], usecols=columns + id_columns, ndmin=2)
        xyz = rows[np.argsort(rows[:, 3])[atoms] if id_columns else atoms, :3]
        low, high, *tilts = np.array([line.split() for line in bounds], float).T
        xy, xz, yz = tilts[0] if tilts else (0, 0, 0)
        low = low - [min(0, xy, xz, xy + xz), min(0, yz), 0]  # the bounds enclose the tilted box
        x, y, z = high - [max(0, xy, xz, xy + xz), max(0, yz), 0] - low
        vectors = np.array([[x, 0, 0], [xy, y, 0], [xz, yz, z]])
        if style.startswith("s"):
            xyz = low + xyz @ vectors
        return _Frame(xyz * NM_PER_ANGSTROM, vectors * NM_PER_ANGSTROM, step=int(step))
