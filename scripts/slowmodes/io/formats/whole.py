"""The formats that MDTraj loads only as a whole: PDB, mmCIF, restart files and others."""

from collections.abc import Iterator

import mdtraj
import numpy as np
from mdtraj.utils import open_maybe_zipped

from slowmodes.errors import SlowmodesError
from slowmodes.io.formats.base import NM_PER_ANGSTROM, FrameReader, Frames
from slowmodes.io.topology import read_topology

_NEEDS_TOPOLOGY = (".inpcrd", ".restrt", ".rst7", ".ncrst", ".xml", ".dtr", ".stk")
_CRYST1_FIELDS = ((6, 15), (15, 24), (24, 33), (33, 40), (40, 47), (47, 54))


class WholeFileReader(FrameReader):
    """Holds all frames in memory."""

    def _read_header(self) -> None:
        path = self.path.removesuffix("/timekeys")
        suffix = next(s for s in mdtraj.FormatRegistry.loaders if path.lower().endswith(s))
        options = {"top": read_topology(self.topology_file)} if suffix in _NEEDS_TOPOLOGY else {}
        try:
            loaded = mdtraj.FormatRegistry.loaders[suffix](path, **options)
        except ModuleNotFoundError as error:
            raise SlowmodesError(
                f"{path} is in a format that needs the package {error.name}. Install it, or "
                "convert the file."
            ) from None
        self.frame_count, self.atom_count, _ = loaded.xyz.shape
        lengths, angles = loaded.unitcell_lengths, loaded.unitcell_angles
        if suffix in (".pdb", ".pdb.gz") and lengths is not None:
            cells = self._read_pdb_cells()
            if len(cells) == self.frame_count:  # MDTraj gives every model the same box
                lengths, angles = cells[:, :3] * NM_PER_ANGSTROM, cells[:, 3:]
        times = loaded.time if suffix in (".dtr", ".stk") else None
        self._frames = Frames(loaded.xyz, lengths, angles, times)

    def _read_pdb_cells(self) -> np.ndarray:
        with open_maybe_zipped(self.path, "r") as lines:
            records = (line for line in lines if line.startswith("CRYST1"))
            return np.array([[float(line[a:b]) for a, b in _CRYST1_FIELDS] for line in records])

    def iter_frames(self, atoms: np.ndarray, chunk_size: int, start: int) -> Iterator[Frames]:
        """Yield the `atoms` of up to `chunk_size` frames at a time, from the index `start`."""
        for span in self._iter_spans(chunk_size, start):
            frames = self._frames.select_rows(np.arange(span.start, span.stop))
            yield frames._replace(xyz=frames.xyz[:, atoms])
