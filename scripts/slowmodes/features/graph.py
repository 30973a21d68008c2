"""The molecule graph of a dataset, as its files and its stored models share it."""

import numpy as np

from slowmodes.io.records import Record


class MoleculeGraph(Record):
    """Which atoms form a molecule, and which molecules form a body that is imaged as one.

    The field names are keys of stored models, and must not change.

    Parameters
    ----------
    atoms_digest
        Identifies the atoms of the topology that the indices, from 0, refer to.
    bonds
        The two atoms of each bond outside water, flattened.
    max_bond_length
        The length in nm above which a bond is broken.
    anchors
        Atom pairs that stay close. Each joins two molecules of a body.
    anchor_labels
        The labels of those atoms, which find them in another topology.
    ignored_cells
        The three edge lengths, in nm, of each unit cell that is not a simulation box.
    """

    atoms_digest: str
    bonds: list[int]
    max_bond_length: float
    anchors: list[tuple[int, int]] = []
    anchor_labels: list[tuple[str, str]] = []
    ignored_cells: list[list[float]] = []

    @property
    def bond_pairs(self) -> np.ndarray:
        """The bonds, of shape (n_bonds, 2)."""
        return np.array(self.bonds, dtype=int).reshape(-1, 2)

    @property
    def anchor_pairs(self) -> np.ndarray:
        """The anchors, of shape (n_anchors, 2)."""
        return np.array(self.anchors, dtype=int).reshape(-1, 2)
