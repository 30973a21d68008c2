"""What a molecule graph says about a topology: molecules, bodies, backbones and solvent."""

import hashlib
from collections import Counter
from functools import cached_property

import numpy as np

from slowmodes.features.atoms import AtomTable, label_components
from slowmodes.features.backbone import Torsion, TorsionFinder
from slowmodes.features.graph import MoleculeGraph

_MIN_SOLVENT_COPIES = 10
_MAX_SOLVENT_RESIDUES = 3  # Amber divides a lipid into three


class MolecularSystem:
    """The atoms of `table`, divided by their `graph`. All flags and labels are (n_atoms,)."""

    def __init__(self, table: AtomTable, graph: MoleculeGraph) -> None:
        self.table, self.graph = table, graph
        water = np.flatnonzero(table.is_water)
        _, starts, inverse = np.unique(table.residues[water], True, True)
        self.bonds = np.concatenate(
            [graph.bond_pairs, np.column_stack([water[starts][inverse], water])]
        )
        self.molecules = label_components(self.bonds, table.count)
        self.bodies = label_components(
            np.concatenate([self.bonds, graph.anchor_pairs]), table.count
        )

    @cached_property
    def torsion_finder(self) -> TorsionFinder:
        """The finder of this system's torsions."""
        return TorsionFinder(self.table, self.graph.bond_pairs)

    @cached_property
    def backbone_torsions(self) -> list[Torsion]:
        """The backbone torsions of every molecule."""
        return self.torsion_finder.find_backbone_torsions()

    @cached_property
    def heavy_atom_counts(self) -> np.ndarray:
        """The number of heavy atoms in each atom's molecule."""
        return np.bincount(self.molecules, ~self.table.is_hydrogen)[self.molecules]

    @cached_property
    def residue_counts(self) -> np.ndarray:
        """The number of residues in each atom's molecule."""
        starts = np.unique(self.table.residues, return_index=True)[1]
        return np.bincount(self.molecules[starts], minlength=self.table.count)[self.molecules]

    @cached_property
    def is_trace(self) -> np.ndarray:
        """Flag the α carbons or backbone beads of proteins, and the C4' atoms of nucleic acids."""
        table = self.table
        is_trace = table.match_names("CA|BB|C4'") & (self.residue_counts > 1)
        for angle, atoms in self.backbone_torsions:
            if angle in ("phi", "psi"):
                is_trace[atoms[2 if angle == "phi" else 1]] = True
        # One residue between two gaps; a calcium ion has the name CA too.
        lone = np.flatnonzero((table.names == "CA") & np.isin(self.bodies, self.bodies[is_trace]))
        for atom in lone[~is_trace[lone]]:
            is_trace[atom] = table.topology.atom(atom).residue.is_protein
        return is_trace

    @cached_property
    def is_biopolymer(self) -> np.ndarray:
        """Flag the molecules that have a backbone."""
        return np.isin(self.molecules, self.molecules[self.is_trace])

    @cached_property
    def is_solvent(self) -> np.ndarray:
        """Flag water, monatomic ions, and small molecules of which there are many copies."""
        is_small = ~self.is_biopolymer & (self.residue_counts <= _MAX_SOLVENT_RESIDUES)
        names: dict[int, list[str]] = {}
        for atom in np.flatnonzero(is_small & ~self.table.is_water).tolist():
            names.setdefault(self.molecules[atom], []).append(self.table.names[atom])
        species = {molecule: tuple(sorted(atoms)) for molecule, atoms in names.items()}
        counts = Counter(species.values())
        abundant = [m for m, key in species.items() if counts[key] >= _MIN_SOLVENT_COPIES]
        is_abundant = self.table.is_water | np.isin(self.molecules, abundant)
        return is_abundant | is_small & (self.heavy_atom_counts <= 1)

    def compute_digest(self) -> str:
        """Hash what decides the features, but not the choice among equivalent anchors."""
        labels = self.molecules.tobytes() + self.bodies.tobytes()
        return hashlib.sha256(labels + repr(self.graph.ignored_cells).encode()).hexdigest()[:8]
