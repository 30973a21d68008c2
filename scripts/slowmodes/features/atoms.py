"""A topology's atoms as arrays, and operations on graphs of atoms."""

import hashlib
import re
from functools import cached_property

import mdtraj
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from slowmodes.features.periodic import encode_pairs


class AtomTable:
    """The `names`, `residues` (indices) and flags of the atoms of `topology`, each (n_atoms,)."""

    def __init__(self, topology: mdtraj.Topology) -> None:
        self.topology = topology
        atoms = sorted(topology.atoms, key=lambda atom: atom.index)
        self.count = len(atoms)
        self.names = np.char.replace([atom.name.upper() for atom in atoms], "*", "'")
        self.residues = np.array([atom.residue.index for atom in atoms])
        self.residue_sizes = np.bincount(self.residues)
        self.is_water = np.array([r.is_water for r in topology.residues])[self.residues]
        # Elements are often guessed: from a name such as 1HB, or from a repartitioned mass.
        self.is_hydrogen = np.array([getattr(a.element, "number", 0) == 1 for a in atoms])
        self.is_hydrogen |= self.match_names(r"\d*H.*") & (self.residue_sizes[self.residues] > 1)

    @cached_property
    def digest(self) -> str:
        """A hash of the atoms' names and of their division into residues."""
        text = " ".join(self.names.tolist()).encode()
        return hashlib.sha256(text + self.residues.astype("<i8").tobytes()).hexdigest()[:16]

    def match_names(self, pattern: str) -> np.ndarray:
        """Flag the atoms whose whole name matches the regular expression `pattern`."""
        names, inverse = self._unique_names
        return np.array([bool(re.fullmatch(pattern, name)) for name in names])[inverse]

    def flag_residues(self, atoms: np.ndarray) -> np.ndarray:
        """Flag all atoms of the residues that hold any of `atoms`, which are indices or flags."""
        return np.isin(self.residues, self.residues[atoms])

    @cached_property
    def _unique_names(self) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(self.names, return_inverse=True)


def build_adjacency(pairs: np.ndarray, node_count: int) -> csr_array:
    """Build the symmetric adjacency matrix of `node_count` nodes and the edges `pairs`, (n, 2)."""
    rows, columns = np.concatenate([pairs, pairs[:, ::-1]]).astype(np.int32).T
    return csr_array((np.ones(len(rows)), (rows, columns)), shape=(node_count, node_count))


def label_components(pairs: np.ndarray, node_count: int) -> np.ndarray:
    """Number each of `node_count` nodes by its connected component under the edges `pairs`."""
    return connected_components(build_adjacency(pairs, node_count), directed=False)[1]


def select_spanning_pairs(
    pairs: np.ndarray, weights: np.ndarray, components: np.ndarray
) -> np.ndarray:
    """Select the minimum spanning forest that joins components.

    Parameters
    ----------
    pairs : shape (n, 2)
        The candidate atom pairs.
    weights : shape (n,)
        The cost of each.
    components : shape (n_atoms,)
        The component that each atom is already in.

    Returns
    -------
    shape (n_selected,)
        Indices into `pairs`.
    """
    order = np.argsort(weights, kind="stable")
    edges = np.sort(components[pairs[order]], axis=1).astype(np.int32)
    ranks = np.unique(encode_pairs(edges), return_index=True)[1]
    size = components.max() + 1
    graph = csr_array((ranks + 1.0, tuple(edges[ranks].T)), shape=(size, size))
    return order[np.sort(minimum_spanning_tree(graph).data.astype(int)) - 1]
