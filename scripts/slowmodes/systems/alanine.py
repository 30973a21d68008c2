"""Alanine dipeptide (ACE-ALA-NME), built from textbook internal coordinates."""

import numpy as np
from openmm import app

# Each atom is placed from three earlier ones, (a, b, c): its distance to a in nm, the angle
# atom-a-b and the dihedral atom-a-b-c in degrees. The result is L-alanine at φ = -80°, ψ = 150°.
_Z_MATRIX: dict[str, tuple[str, str, str, float, float, float]] = {
    "ACE:O": ("ACE:C", "ALA:N", "ACE:CH3", 0.1229, 122.9, 180),
    "ALA:CA": ("ALA:N", "ACE:C", "ACE:CH3", 0.1449, 121.9, 180),
    "ACE:H1": ("ACE:CH3", "ACE:C", "ALA:N", 0.109, 109.5, 180),
    "ACE:H2": ("ACE:CH3", "ACE:C", "ALA:N", 0.109, 109.5, 60),
    "ACE:H3": ("ACE:CH3", "ACE:C", "ALA:N", 0.109, 109.5, -60),
    "ALA:H": ("ALA:N", "ACE:C", "ACE:CH3", 0.101, 119.8, 0),
    "ALA:C": ("ALA:CA", "ALA:N", "ACE:C", 0.1522, 110.1, -80),
    "ALA:CB": ("ALA:CA", "ALA:N", "ACE:C", 0.1526, 109.7, 158),
    "ALA:HA": ("ALA:CA", "ALA:N", "ACE:C", 0.109, 109.5, 39),
    "ALA:HB1": ("ALA:CB", "ALA:CA", "ALA:N", 0.109, 109.5, 180),
    "ALA:HB2": ("ALA:CB", "ALA:CA", "ALA:N", 0.109, 109.5, 60),
    "ALA:HB3": ("ALA:CB", "ALA:CA", "ALA:N", 0.109, 109.5, -60),
    "NME:N": ("ALA:C", "ALA:CA", "ALA:N", 0.1335, 116.6, 150),
    "ALA:O": ("ALA:C", "ALA:CA", "ALA:N", 0.1229, 120.4, -30),
    "NME:C": ("NME:N", "ALA:C", "ALA:CA", 0.1449, 121.9, 180),
    "NME:H": ("NME:N", "ALA:C", "ALA:CA", 0.101, 119.8, 0),
    "NME:H1": ("NME:C", "NME:N", "ALA:C", 0.109, 109.5, 180),
    "NME:H2": ("NME:C", "NME:N", "ALA:C", 0.109, 109.5, 60),
    "NME:H3": ("NME:C", "NME:N", "ALA:C", 0.109, 109.5, -60),
}
N_ATOMS = 22
HEAVY_ATOMS = [1, 4, 5, 6, 8, 10, 14, 15, 16, 18]

_FIRST_ATOMS = {"ACE:CH3": (0.1522, 0, 0), "ACE:C": (0, 0, 0), "ALA:N": (-0.0598, 0.1194, 0)}
_RESIDUES = {
    "ACE": "H1 CH3 H2 H3 C O",
    "ALA": "N H CA HA CB HB1 HB2 HB3 C O",
    "NME": "N H C H1 H2 H3",
}


def build_topology(copies: int = 1) -> app.Topology:
    """Build `copies` chains, each of 22 atoms in the order of every stored frame, with bonds."""
    topology = app.Topology()
    for _ in range(copies):
        chain = topology.addChain()
        for residue_name, names in _RESIDUES.items():
            residue = topology.addResidue(residue_name, chain)
            for name in names.split():
                topology.addAtom(name, app.Element.getBySymbol(name[0]), residue)
    topology.createStandardBonds()
    return topology


def build_positions() -> np.ndarray:
    """Build initial coordinates in nm, of shape (22, 3), centred on the origin."""
    positions = {name: np.array(xyz, dtype=float) for name, xyz in _FIRST_ATOMS.items()}
    for name, (a, b, c, length, angle, dihedral) in _Z_MATRIX.items():
        axis = _normalize_vector(positions[a] - positions[b])
        normal = _normalize_vector(np.cross(positions[b] - positions[c], axis))
        angle_rad, dihedral_rad = np.radians([angle, dihedral])
        perpendicular = (
            np.cos(dihedral_rad) * np.cross(normal, axis) + np.sin(dihedral_rad) * normal
        )
        positions[name] = positions[a] + length * (
            np.sin(angle_rad) * perpendicular - np.cos(angle_rad) * axis
        )
    xyz = np.array(
        [positions[f"{res}:{name}"] for res, names in _RESIDUES.items() for name in names.split()]
    )
    return xyz - xyz.mean(axis=0)


def _normalize_vector(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)
