"""Backbone torsions, and their encoding as sines and cosines."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import mdtraj


def compute_phi_psi(xyz: np.ndarray, topology: "mdtraj.Topology") -> np.ndarray:
    """Compute every φ and then every ψ of `topology`, in radians, with a row per frame.

    `xyz` holds unwrapped coordinates in nm, of shape (n_frames, n_atoms, 3).
    """
    import mdtraj

    frames = mdtraj.Trajectory(xyz, topology)
    return np.hstack([mdtraj.compute_phi(frames)[1], mdtraj.compute_psi(frames)[1]])


def encode_angles(angles: np.ndarray) -> np.ndarray:
    """Encode `angles`, (n_frames, n) in radians, as (n_frames, 2n) sines and then cosines."""
    return np.hstack([np.sin(angles), np.cos(angles)])


def indicate_positive_phi(phi: np.ndarray) -> np.ndarray:
    """Return 1 where `phi`, in radians, is in alanine dipeptide's rare basin, and 0 elsewhere."""
    return ((phi > 0) & (phi < 2.2)).astype(float)


def count_phi_transitions(phi: np.ndarray) -> int:
    """Count the transitions between φ < 0 and φ > 0 in one trajectory `phi`, in radians.

    A transition runs from one basin's core set to the other's, so barrier recrossings do not count.
    """
    positive, negative = (phi > 0.6) & (phi < 1.6), (phi < -0.7) | (phi > 2.8)
    return int(np.count_nonzero(np.diff(positive[positive | negative])))
