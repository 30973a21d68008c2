"""The atoms that a kind of feature applies to."""

import numpy as np
from mdtraj.core.topology import Residue

from slowmodes.errors import SlowmodesError
from slowmodes.features.molecules import MolecularSystem

_MIN_TRACE_ATOMS = 4
_MAX_ION_ATOMS = 5  # heavy atoms of sulfate, or of a common solvent


class _ProteinResidue(Residue):
    """An amino acid whose name MDTraj does not list."""

    is_protein = True


def select_default_atoms(system: MolecularSystem, kind: str) -> np.ndarray:
    """Select the heavy atoms of the solute of `system`, or its trace if `kind` is "distances".

    The solute is the proteins and nucleic acids, or without those all but solvent and free ions.
    """
    is_solute = system.is_biopolymer
    if not is_solute.any():
        is_solute = ~system.is_solvent
        is_large = is_solute & (
            (system.heavy_atom_counts > _MAX_ION_ATOMS) | (system.residue_counts > 1)
        )
        if is_large.any():
            is_solute &= np.isin(system.bodies, system.bodies[is_large])
    if kind == "distances" and system.is_trace.sum() >= _MIN_TRACE_ATOMS:
        return np.flatnonzero(system.is_trace)
    return np.flatnonzero(is_solute & ~system.table.is_hydrogen)


def select_legacy_default_atoms(system: MolecularSystem, kind: str) -> np.ndarray:
    """Select the default atoms of `system` for `kind`, for a model stored without a graph."""
    select = system.table.topology.select
    solute = protein if len(protein := select("protein")) else select("not water")
    alpha_carbons = np.intersect1d(solute, select("name CA"))
    if kind == "distances" and len(alpha_carbons) >= _MIN_TRACE_ATOMS:
        return alpha_carbons
    return np.intersect1d(solute, select("not element H"))


def select_atoms(system: MolecularSystem, selection: str, kind: str) -> np.ndarray:
    """Select atoms of `system` by the MDTraj expression `selection`, given for the feature `kind`.

    The keywords protein, backbone and sidechain cover every residue with a protein backbone.
    """
    topology = system.table.topology
    centers = [atoms[1] for angle, atoms in system.backbone_torsions if angle in ("phi", "psi")]
    indices = np.unique(system.table.residues[centers]).tolist()
    if unknown := [index for index in indices if not topology.residue(index).is_protein]:
        topology = topology.copy()
        for index in unknown:
            topology.residue(index).__class__ = _ProteinResidue
    try:
        return topology.select(selection).astype(int)
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise SlowmodesError(
            f"{kind} has the selection {selection!r}, which MDTraj cannot parse. Write it as in "
            '"name CA and resSeq 2 to 20".'
        ) from None
