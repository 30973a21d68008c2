"""Geometry in periodic boxes of any shape. Lengths are in nm, and box vectors are rows."""

from dataclasses import dataclass
from itertools import product

import mdtraj
import numpy as np
from scipy.spatial import KDTree

_MIN_BOX_LENGTH = 1.2  # files without a box often carry one of 0.1 or 1 nm
_UNBOUNDED_BOX = 1e3 * np.eye(3)  # stands for no box: it leaves every displacement unchanged
_IMAGE_OFFSETS = np.array(list(product([0, -1, 1], repeat=3)))


def get_simulation_boxes(chunk: mdtraj.Trajectory, ignored_cells: list[list[float]]) -> np.ndarray:
    """Get the box of each frame of `chunk`, of shape (n_frames, 3, 3).

    A frame is unbounded if it has no box, a placeholder, or the edge lengths of `ignored_cells`.
    """
    boxes = np.tile(_UNBOUNDED_BOX, (len(chunk), 1, 1))
    if (lengths := chunk.unitcell_lengths) is not None:
        cosines = np.ones_like(boxes)
        angles = np.radians(chunk.unitcell_angles.astype(float))
        cosines[:, [1, 0, 0], [2, 2, 1]] = cosines[:, [2, 2, 1], [1, 0, 0]] = np.cos(angles)
        is_box = (lengths >= _MIN_BOX_LENGTH).all(axis=1)
        is_box &= np.linalg.det(np.nan_to_num(cosines, nan=1)) > 1e-6
        for cell in ignored_cells:
            is_box &= ~np.isclose(lengths, cell, atol=1e-3).all(axis=1)
        # The Cholesky factor has a along x and b in the xy plane. MDTraj's own conversion loops
        # over the frames.
        boxes[is_box] = lengths[is_box, :, None] * np.linalg.cholesky(cosines[is_box])
    return boxes


def is_bounded(boxes: np.ndarray) -> np.ndarray:
    """Flag each of `boxes`, (n_frames, 3, 3), that is a real box."""
    return boxes[:, 0, 0] != _UNBOUNDED_BOX[0, 0]


def compute_box_widths(boxes: np.ndarray) -> np.ndarray:
    """Compute the least distance between opposite faces of each of `boxes`, (n_frames, 3, 3)."""
    return 1 / np.linalg.norm(np.linalg.inv(boxes), axis=1).max(axis=1)


def find_image_shifts(displacements: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Find the lattice vectors whose subtraction gives the minimum images.

    Parameters
    ----------
    displacements : shape (n_frames, n, 3)
    boxes : shape (n_frames, 3, 3)

    Returns
    -------
    shape (n_frames, n, 3)
        Zero for a displacement that is not finite.
    """
    shifts = (
        np.nan_to_num(np.rint(displacements @ np.linalg.inv(boxes)), posinf=0, neginf=0) @ boxes
    )
    if abs(boxes[:, [1, 2, 2], [0, 0, 1]]).max(initial=0) > 1e-4:  # rounding is not exact
        offsets = _IMAGE_OFFSETS @ boxes
        gains = (displacements - shifts) @ (2 * offsets.swapaxes(1, 2))
        gains -= np.square(offsets).sum(axis=2)[:, None]
        shifts += np.take_along_axis(offsets, gains.argmax(axis=2)[..., None], axis=1)
    return shifts


@dataclass(frozen=True)
class FrameSample:
    """Frames from all over a dataset.

    Parameters
    ----------
    xyz : shape (n_frames, n_sampled_atoms, 3)
        Positions as stored.
    boxes : shape (n_frames, 3, 3)
    atoms : shape (n_sampled_atoms,)
        Their ascending indices in the topology, which all methods take and return.
    """

    xyz: np.ndarray
    boxes: np.ndarray
    atoms: np.ndarray

    def measure_pairs(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Measure `pairs`, (n, 2): the minimum-image and stored distances, each (n_frames, n)."""
        first, second = np.searchsorted(self.atoms, pairs).T
        nearest, stored = np.empty((2, len(self.xyz), len(pairs)), dtype=np.float32)
        widths = compute_box_widths(self.boxes)
        for frame, (xyz, box) in enumerate(zip(self.xyz, self.boxes, strict=True)):
            vectors = xyz[second] - xyz[first]
            nearest[frame] = stored[frame] = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
            if (is_long := stored[frame] > widths[frame] / 2).any():
                images = vectors[is_long] - find_image_shifts(vectors[None, is_long], box[None])[0]
                nearest[frame, is_long] = np.linalg.norm(images, axis=1)
        return nearest, stored

    def find_neighbors(
        self, atoms: np.ndarray, others: np.ndarray, cutoff: float, max_count: int
    ) -> np.ndarray:
        """Find close pairs in the first, the middle or the last frame.

        Parameters
        ----------
        atoms, others : shape (n,)
            Each of `atoms` is paired with the nearest of `others`.
        cutoff
            The largest minimum-image distance.
        max_count
            The most neighbours of one atom in one frame.

        Returns
        -------
        shape (n_pairs, 2)
            As `sort_pairs` returns them.
        """
        found = [np.empty((0, 2), dtype=int)]
        columns = [np.searchsorted(self.atoms, indices) for indices in (atoms, others)]
        for frame in {0, len(self.xyz) // 2, len(self.xyz) - 1} if len(others) else ():
            box, inverse = self.boxes[frame], np.linalg.inv(self.boxes[frame])
            centers, fractions = ((self.xyz[frame, c] @ inverse + 0.5) % 1 for c in columns)
            margins = cutoff * np.linalg.norm(inverse, axis=0)
            is_near = np.stack([fractions >= 0, fractions < margins, fractions > 1 - margins])
            x, y, z = (is_near[_IMAGE_OFFSETS[:, axis], :, axis] for axis in range(3))
            offset, source = np.nonzero(x & y & z)
            tree = KDTree((fractions[source] + _IMAGE_OFFSETS[offset]) @ box, balanced_tree=False)
            neighbors = tree.query(centers @ box, max_count + 1, distance_upper_bound=cutoff)[1]
            row, rank = np.nonzero(neighbors < tree.n)
            found.append(np.column_stack([atoms[row], others[source[neighbors[row, rank]]]]))
        return sort_pairs(np.concatenate(found))


def sort_pairs(pairs: np.ndarray) -> np.ndarray:
    """Sort `pairs` of indices, (n, 2), within and by rows, without duplicates or self-pairs."""
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    return np.column_stack(np.divmod(np.unique(encode_pairs(pairs)), 1 << 32))


def encode_pairs(pairs: np.ndarray) -> np.ndarray:
    """Encode each row of `pairs`, (n, 2), as one integer that does not depend on its order."""
    first, second = pairs.astype(np.int64).T
    return (np.minimum(first, second) << 32) + np.maximum(first, second)
