"""Synthetic molecules with known geometry, in nm, and their files."""

from dataclasses import dataclass, replace

import mdtraj
import numpy as np
from scipy.spatial.transform import Rotation

FRAME_COUNT = 80
ORTHORHOMBIC = np.diag([4.0, 4.3, 4.6])
TRICLINIC = np.array([[4.6, 0, 0], [1.4, 4.4, 0], [-1.5, 1.9, 4.1]])


@dataclass(frozen=True)
class Molecules:
    """`atoms` has a (residue number, residue name, atom name) for each column of `xyz`."""

    atoms: list
    xyz: np.ndarray

    def __add__(self, other):
        return Molecules(self.atoms + other.atoms, np.hstack([self.xyz, other.xyz]))

    def select_atoms(self, indices):
        return Molecules([self.atoms[i] for i in indices], self.xyz[:, indices])

    def find_atom(self, number, name):
        return [(n, a) for n, _, a in self.atoms].index((number, name))

    def translate_atoms(self, offset):
        return replace(self, xyz=self.xyz + offset)

    def rotate_frames(self, rng):
        """Rotate each frame at random about its centroid."""
        matrices = Rotation.random(len(self.xyz), rng).as_matrix()
        return replace(self, xyz=(self.xyz - self.xyz.mean(axis=1, keepdims=True)) @ matrices)

    def scatter_frames(self, rng):
        """Translate each frame at random, over many boxes."""
        return self.translate_atoms(rng.uniform(-10, 10, (len(self.xyz), 1, 3)))

    def wrap_atoms(self, box):
        """Wrap each atom into `box` on its own."""
        return replace(self, xyz=(self.xyz @ np.linalg.inv(box) % 1) @ box)

    def rename_residues(self, names):
        return replace(self, atoms=[(n, names.get(n, r), a) for n, r, a in self.atoms])

    def to_trajectory(self, box=None):
        topology, previous = mdtraj.Topology(), None
        chain = topology.add_chain()
        for number, residue_name, name in self.atoms:
            if (number, residue_name) != previous:
                residue = topology.add_residue(residue_name, chain, number)
            previous = number, residue_name
            symbol = name[0] if name[0] in "HCNOPS" else "C"
            topology.add_atom(name, mdtraj.element.get_by_symbol(symbol), residue)
        frames = mdtraj.Trajectory(self.xyz, topology, 2.0 * np.arange(len(self.xyz)))
        if box is not None:
            frames.unitcell_vectors = np.broadcast_to(box, (len(frames), 3, 3)).copy()
        return frames

    def write_files(self, directory, box=None, name="run"):
        """Write a TRR file and a GRO topology, which has neither chains nor bonds."""
        paths = directory / f"{name}.trr", directory / f"{name}.gro"
        self.to_trajectory(box).save_trr(str(paths[0]))
        self.to_trajectory(ORTHORHOMBIC)[0].save_gro(str(paths[1]))
        return paths

    def measure_distances(self, columns, box=None):
        """Compute the distances that `columns` names: as stored, or by minimum image in `box`."""
        index_of = {f"{r}{n} {a}": i for i, (n, r, a) in enumerate(self.atoms)}
        pairs = [[index_of[a] for a in c.removeprefix("distance ").split(" – ")] for c in columns]
        return mdtraj.compute_distances(self.to_trajectory(box), pairs)

    def measure_torsion(self, *atoms):
        """Compute the torsion of four (residue number, atom name)."""
        row = [self.find_atom(*atom) for atom in atoms]
        return mdtraj.compute_dihedrals(self.to_trajectory(), [row])[:, 0]


def build_path(torsions, length, angle=115):
    """Place a chain of atoms, with one for each column of `torsions`, in degrees."""
    bend = Rotation.from_euler("z", 180 - angle, degrees=True)
    frame, positions = Rotation.identity(len(torsions)), [np.zeros((len(torsions), 3))]
    for torsion in torsions.T[1:]:
        frame = frame * Rotation.from_euler("x", torsion[:, None], degrees=True)
        positions.append(positions[-1] + frame.apply([length, 0, 0]))
        frame = frame * bend
    return np.stack(positions, axis=1)


def decorate_backbone(path, first_number):
    """Add O and CB to `path`, which has N, CA and C of each residue and one atom at either end."""
    outward = 2 * path[:, 1:-1] - path[:, :-2] - path[:, 2:]
    branches = path[:, 1:-1] + 0.14 * outward / np.linalg.norm(outward, axis=2, keepdims=True)
    count = outward.shape[1] // 3
    parts = [path[:, 1:-1:3], path[:, 2::3], branches[:, 1::3], path[:, 3::3], branches[:, 2::3]]
    xyz = np.stack([part[:, :count] for part in parts], axis=2).reshape(len(path), -1, 3)
    names = ("N", "CA", "CB", "C", "O")
    return Molecules([(first_number + i, "ALA", n) for i in range(count) for n in names], xyz)


def build_peptide(residue_count, rng, first_number=1, frame_count=FRAME_COUNT, noise=2):
    """An extended peptide along x from the origin, of 0.37 nm per residue."""
    torsions = rng.normal(180, noise, (frame_count, 3 * residue_count + 2))
    path = build_path(torsions, 0.146)
    axis = path[:, -1].mean(axis=0)
    path = path @ Rotation.align_vectors([1, 0, 0], axis)[0].as_matrix().T
    return decorate_backbone(path, first_number)


def build_cyclic_peptide(residue_count, rng):
    angles = 2 * np.pi * np.arange(3 * residue_count) / (3 * residue_count)
    radius = 0.135 / angles[1]
    ring = np.column_stack([radius * np.cos(angles), radius * np.sin(angles), 0 * angles])
    ring[::2, 2] = 0.055
    ring = ring + rng.normal(0, 0.002, (FRAME_COUNT, *ring.shape))
    return decorate_backbone(np.hstack([ring[:, -1:], ring, ring[:, :1]]), 1)


def build_complex(chain_count, rng, frame_count=FRAME_COUNT):
    """Staggered peptides in contact, 1.9 nm longer for each. Residues are numbered throughout."""
    chains = [
        build_peptide(8, rng, 1 + 8 * i, frame_count).translate_atoms([1.9 * i, 0, 0.5 * i])
        for i in range(chain_count)
    ]
    return sum(chains[1:], chains[0])


def build_beads(count, length, rng, residue="BEA", name="B1", first_number=1):
    path = build_path(rng.normal(180, 15, (FRAME_COUNT, count)), length, angle=130)
    path += rng.normal(0, 0.02 * length, path.shape)
    return Molecules([(first_number + i, residue, name) for i in range(count)], path)


def build_nucleic_acid(residue_count, rng):
    names = ("P", "O5'", "C5'", "C4'", "C3'", "O3'")
    path = build_path(rng.normal(170, 15, (FRAME_COUNT, 6 * residue_count)), 0.152)
    return Molecules([(i + 1, "XN5", n) for i in range(residue_count) for n in names], path)


def build_small_molecule(number, residue, names, frame_count=FRAME_COUNT):
    path = build_path(np.full((frame_count, len(names)), 180.0), 0.145)
    return Molecules([(number, residue, name) for name in names], path)
