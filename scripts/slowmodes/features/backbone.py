"""Torsions of proteins and nucleic acids, found along bonds whatever the residues are called."""

from typing import NamedTuple

import numpy as np

from slowmodes.features.atoms import AtomTable

# Each torsion is a bonded path of atom names, which are regular expressions.
_NUCLEIC_BACKBONE = {
    "alpha": "O3' P O5' C5'",
    "beta": "P O5' C5' C4'",
    "gamma": "O5' C5' C4' C3'",
    "delta": "C5' C4' C3' O3'",
    "epsilon": "C4' C3' O3' P",
    "zeta": "C3' O3' P O5'",
}
_SIDE_CHAIN = {
    "chi1": "N CA CB [CSO]G1?",
    "chi2": "CA CB CG1? CD1?|OD1|ND1|SD|SE",
    "chi3": "CB CG CD|SD|SE NE|CE|OE1",
    "chi4": "CG CD NE|CE CZ|NZ",
    "chi": "O4' C1' N9|N1 C4|C2",
}


class Torsion(NamedTuple):
    """The torsion called `angle` of four `atoms`. It belongs to the residue of the second."""

    angle: str
    atoms: tuple[int, ...]


class TorsionFinder:
    """Finds torsions among the atoms of `table`, along `bonds` of shape (n_bonds, 2)."""

    def __init__(self, table: AtomTable, bonds: np.ndarray) -> None:
        self._table, self._residues = table, table.residues.tolist()
        self._neighbors: dict[int, list[int]] = {}
        for first, second in bonds[~table.is_hydrogen[bonds].any(axis=1)].tolist():
            self._neighbors.setdefault(first, []).append(second)
            self._neighbors.setdefault(second, []).append(first)

    def find_backbone_torsions(self) -> list[Torsion]:
        """Find every φ, then every ψ, then a nucleic acid's α to ζ, each in residue order."""
        is_carbon, is_nitrogen, is_oxygen = map(self._table.match_names, ("C.*", "N.*", "O.*"))
        carbonyls = {
            others[0]
            for atom, others in self._neighbors.items()
            if len(others) == 1 and is_oxygen[atom] and is_carbon[others[0]]
        }
        units = self._find_paths("N CA C")
        # Other atom names, as in CHARMM's one-residue dipeptide: any N–C–C=O. Beside a protein
        # with the usual names, only in its own chain, since a ligand can have that motif too.
        is_named = self._table.flag_residues(np.array(units, dtype=int).ravel())
        for n, alpha, c in self._find_paths("N.* C.* C.*") if carbonyls else ():
            is_linked = any(self._residues[a] != self._residues[n] for a in self._neighbors[n])
            is_amide = any(is_nitrogen[a] for a in self._neighbors[c])
            is_peptide = is_amide and not carbonyls.isdisjoint(self._neighbors[n])
            if c in carbonyls and alpha not in carbonyls and not is_named[alpha]:
                units += [(n, alpha, c)] * (is_linked or is_peptide and not is_named.any())

        phi, psi = [], []
        for n, alpha, c in sorted(units, key=lambda unit: self._residues[unit[1]]):
            residue = self._residues[alpha]
            before = [a for a in self._neighbors[n] if a != alpha]
            before = [a for a in before if self._residues[a] != residue] + [
                a for a in before if a in carbonyls
            ]
            after = [
                a for a in self._neighbors[c] if is_nitrogen[a] or self._residues[a] != residue
            ]
            phi += [Torsion("phi", (a, n, alpha, c)) for a in before[:1]]
            psi += [Torsion("psi", (n, alpha, c, a)) for a in after[:1] if a != alpha]
        return phi + psi + self._find_named_torsions(_NUCLEIC_BACKBONE)

    def find_sidechain_torsions(self) -> list[Torsion]:
        """Find every χ₁, and so on to χ₄, then each nucleotide's glycosidic χ."""
        return self._find_named_torsions(_SIDE_CHAIN)

    def _find_named_torsions(self, paths: dict[str, str]) -> list[Torsion]:
        """Find at most one torsion of each angle per residue."""
        torsions = []
        for angle, names in paths.items():
            by_residue = {self._residues[path[1]]: path for path in self._find_paths(names)[::-1]}
            torsions += [Torsion(angle, path) for _, path in sorted(by_residue.items())]
        return torsions

    def _find_paths(self, names: str) -> list[tuple[int, ...]]:
        """Find the bonded paths whose atoms match the space-separated `names`."""
        first, *others = map(self._table.match_names, names.split())
        paths: list[tuple[int, ...]] = [(atom,) for atom in np.flatnonzero(first).tolist()]
        for matches in others:
            paths = [
                (*path, atom)
                for path in paths
                for atom in self._neighbors.get(path[-1], ())
                if matches[atom] and atom not in path
            ]
        return paths
