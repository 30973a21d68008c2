"""Single frames as PDB files."""

import numpy as np

from slowmodes.features.graph import MoleculeGraph
from slowmodes.features.graph_inference import load_system
from slowmodes.features.imaging import Imager
from slowmodes.io.coordinates import Coordinates
from slowmodes.io.files import PathLike, write_atomically


def write_structure(
    path: PathLike,
    trajectory: str,
    topology: str | None,
    frame: int,
    graph: MoleculeGraph | None = None,
) -> None:
    """Write one frame, with whole bodies, centred and without water.

    Parameters
    ----------
    path
        The PDB file to write.
    trajectory
        The coordinate file to read.
    topology
        Its topology file; None if it holds its own.
    frame
        The frame's index, from 0.
    graph
        The dataset's molecule graph; by default it is inferred from `trajectory`.
    """
    file = Coordinates(trajectory, topology)
    solute = file.topology.select("not water")
    atoms = solute if len(solute) else np.arange(file.topology.n_atoms)
    imager = Imager(load_system(file, graph), atoms, checks_bonds=False)
    structure = next(imager.iter_chunks(file, 1, frame, gathers_bodies=True))
    with write_atomically(path) as temporary_path:
        structure.center_coordinates().save_pdb(str(temporary_path))
