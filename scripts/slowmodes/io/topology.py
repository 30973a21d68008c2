"""Topologies through MDTraj, with its exceptions translated to `SlowmodesError`."""

import json
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import takewhile

import mdtraj
from mdtraj.utils import open_maybe_zipped

from slowmodes.config.dataset_settings import COORDINATE_FORMATS
from slowmodes.errors import SlowmodesError

HDF5 = (".h5", ".hdf5")
_PRMTOP = (".prmtop", ".parm7", ".prm7")
_TOPOLOGY_SUFFIXES = (
    ".pdb",
    ".pdb.gz",
    ".gro",
    ".psf",
    *_PRMTOP,
    ".mol2",
    *COORDINATE_FORMATS["mmCIF"],
    *COORDINATE_FORMATS["HOOMD"],
    ".arc",
    *HDF5,
)


@contextmanager
def translate_read_errors(path: str) -> Iterator[None]:
    """Silence MDTraj's warnings, and turn its exceptions into one that names the file `path`."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of optional packages and dummy boxes
            yield
    except SlowmodesError:
        raise
    except Exception as error:  # MDTraj's parsers raise errors of every kind
        raise SlowmodesError(
            f"{path} cannot be read ({error}). Check that it is complete, and that its suffix "
            "names its format."
        ) from None


def has_topology(path: str) -> bool:
    """Whether the suffix of `path` is that of a format that holds a topology."""
    return path.lower().endswith(_TOPOLOGY_SUFFIXES)


def read_topology(path: str) -> mdtraj.Topology:
    """Read the topology file `path`. The last result is cached until that file is modified."""
    return _read_cached_topology(path, os.stat(path).st_mtime_ns)


@lru_cache(maxsize=1)
def _read_cached_topology(path: str, mtime_ns: int) -> mdtraj.Topology:
    if not has_topology(path):
        raise SlowmodesError(
            f"{path} is not a topology that can be read. Set topology to a PDB, GRO, PSF, PRMTOP, "
            "MOL2, CIF or HDF5 file of the trajectory's atoms."
        )
    with translate_read_errors(path):
        if path.lower().endswith(_PRMTOP):
            return _shift_residue_numbers(mdtraj.load_prmtop(path), 1)  # MDTraj counts from 0
        if not path.lower().endswith(HDF5):
            return mdtraj.load_topology(path)
        import h5py  # not MDTraj's PyTables, which unpickles a file's attributes

        with h5py.File(path) as stored:
            description = json.loads(stored["topology"][0])
        topology, atoms = mdtraj.Topology(), {}
        for chain in description["chains"]:
            parent = topology.add_chain()
            for entry in chain["residues"]:
                residue = topology.add_residue(entry["name"], parent, entry.get("resSeq"))
                for atom in entry["atoms"]:
                    element = mdtraj.element.get_by_symbol(atom["element"] or "VS")
                    atoms[atom["index"]] = topology.add_atom(atom["name"], element, residue)
        for first, second in description["bonds"]:
            topology.add_bond(atoms[first], atoms[second])
        return topology


def restore_legacy_numbers(topology: mdtraj.Topology, path: str) -> mdtraj.Topology:
    """Number `topology`, read from `path`, as version 0.4 did: a PRMTOP's residues from 0."""
    is_prmtop = path.lower().endswith(_PRMTOP)
    return _shift_residue_numbers(topology.copy(), -1) if is_prmtop else topology


def _shift_residue_numbers(topology: mdtraj.Topology, offset: int) -> mdtraj.Topology:
    for residue in topology.residues:
        residue.resSeq += offset
    return topology


def read_crystal_cell(path: str) -> list[float] | None:
    """Read the cell lengths, in nm, of a PDB file `path` whose space group is not P 1."""
    if not path.lower().endswith((".pdb", ".pdb.gz")):
        return None
    with translate_read_errors(path), open_maybe_zipped(path, "r") as lines:
        for line in takewhile(lambda line: not line.startswith(("ATOM", "HETATM")), lines):
            if line.startswith("CRYST1") and line[55:66].replace(" ", "").strip() not in ("", "P1"):
                return [float(line[start : start + 9]) / 10 for start in (6, 15, 24)]
    return None


def label_residues(topology: mdtraj.Topology) -> list[str]:
    """Label each residue of `topology`, as in ALA2; or ALA2#2 where a later chain repeats that."""
    return _number_repeats(map(str, topology.residues))


def label_atoms(topology: mdtraj.Topology) -> list[str]:
    """Label each atom of `topology`, as in ALA2 CA; or LIG1 C#2 where a residue repeats a name."""
    residues = label_residues(topology)
    return _number_repeats(f"{residues[a.residue.index]} {a.name}" for a in topology.atoms)


def _number_repeats(names: Iterable[str]) -> list[str]:
    seen: Counter[str] = Counter()
    labels = []
    for name in names:
        seen[name] += 1
        labels.append(name + f"#{seen[name]}" * (seen[name] > 1))
    return labels


def map_atom_indices(system: str, subset: mdtraj.Topology, atoms: list[int]) -> list[int]:
    """Map the indices `atoms` of `subset` into the topology file `system`, by residue and name."""
    labels = label_atoms(subset)
    index_by_label = {label: i for i, label in enumerate(label_atoms(read_topology(system)))}
    for label in (labels[atom] for atom in atoms):
        if label not in index_by_label:
            raise SlowmodesError(
                f"{system} has 0 atoms named {label}, and the features need one. Set system to a "
                "file with the topology's residue names and numbers."
            )
    return [index_by_label[labels[atom]] for atom in atoms]
