"""Bodies made whole across periodic boundaries, along a spanning tree of the molecule graph."""

from collections.abc import Iterator

import mdtraj
import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from slowmodes.errors import SlowmodesError
from slowmodes.features.atoms import build_adjacency
from slowmodes.features.bonds import SPLIT_BOND_LENGTH
from slowmodes.features.molecules import MolecularSystem
from slowmodes.features.periodic import (
    compute_box_widths,
    find_image_shifts,
    get_simulation_boxes,
    is_bounded,
)
from slowmodes.io.coordinates import Coordinates
from slowmodes.io.topology import label_atoms

_MAX_HOP_LENGTH = 1.3  # nm, in bonds of `max_bond_length`, which is twice their usual length


class Imager:
    """Makes whole the bodies of some atoms. Its `atoms` add those on the paths between them.

    Parameters
    ----------
    system
        The molecules and bodies.
    required_atoms : shape (n_required,)
        Ascending atom indices.
    checks_bonds
        Whether to raise for a bond of `atoms`, outside solvent, that no image repairs.
    """

    def __init__(
        self, system: MolecularSystem, required_atoms: np.ndarray, checks_bonds: bool = True
    ) -> None:
        self.system, self._required = system, required_atoms
        order, parents, sizes = _build_spanning_forest(system, required_atoms)
        self.atoms = np.sort(order)
        self._order, self._parents = order, parents
        # Arrays over the nodes in depth-first order, in which each subtree is a slice.
        self._columns = np.searchsorted(self.atoms, order)
        self._parent_columns = np.searchsorted(self.atoms, parents)
        self._subtree_ends = np.arange(len(order)) + sizes
        self._roots = np.flatnonzero(order == parents)
        is_bond = system.molecules[order] == system.molecules[parents]
        self._is_checked = is_bond & ~system.is_solvent[order] & (order != parents) & checks_bonds

    def iter_chunks(
        self, file: Coordinates, chunk_size: int, start: int = 0, gathers_bodies: bool = False
    ) -> Iterator[mdtraj.Trajectory]:
        """Yield frames of `atoms` with whole bodies. A cell that is no simulation box is dropped.

        Parameters
        ----------
        file
            The coordinates.
        chunk_size
            Frames per chunk.
        start
            Index of the first frame.
        gathers_bodies
            If true, the largest body stays where it is, and every other takes the image nearest
            to it. If false, the frames are fit only for internal coordinates: one that was split
            is translated to the origin, where float32 is most precise.
        """
        for chunk in file.iter_chunks(self.atoms, chunk_size, start):
            boxes = get_simulation_boxes(chunk, self.system.graph.ignored_cells)
            if not (has_box := is_bounded(boxes)).any():
                chunk.unitcell_vectors = None
            elif not has_box.all():
                chunk.unitcell_vectors = boxes
            shifts = self._find_shifts(chunk.xyz, boxes, file.path, start)
            if gathers_bodies and has_box.any() and len(self._roots) > 1:
                shifts = self._add_body_shifts(chunk.xyz, boxes, shifts)
            if shifts is not None:
                xyz = chunk.xyz - shifts
                if not gathers_bodies:
                    xyz -= shifts.any(axis=(1, 2), keepdims=True) * xyz[:, :1]
                chunk.xyz = xyz
            start += len(chunk)
            yield chunk

    def list_walks(self) -> list[list[int]]:
        """List, for each body, a walk through its required atoms in steps far below half a box.

        Placing each atom at the image nearest to the preceding one makes the body whole. A walk
        can return to an atom.
        """
        parent_of = dict(zip(self._order.tolist(), self._parents.tolist(), strict=True))
        unvisited = set(self._required.tolist())
        anchors = set(self.system.graph.anchor_pairs.ravel().tolist())
        max_hops = max(int(_MAX_HOP_LENGTH / self.system.graph.max_bond_length), 1)
        walks: list[list[int]] = []
        current = hop_count = 0
        for atom, parent in parent_of.items():
            steps = []
            while atom != parent and current != parent:
                current = parent_of[current]
                steps.append(current)
            if atom == parent:
                walks.append([])
            for current in [*steps, atom]:
                hop_count += 1
                if current in unvisited or current in anchors or hop_count >= max_hops:
                    walks[-1] += [current] * (walks[-1][-1:] != [current])
                    unvisited.discard(current)
                    hop_count = 0
        return walks

    def _find_shifts(
        self, xyz: np.ndarray, boxes: np.ndarray, path: str, start: int
    ) -> np.ndarray | None:
        """Find the lattice vector to subtract from each atom; None if all bodies are whole."""
        vectors = xyz.take(self._columns, axis=1) - xyz.take(self._parent_columns, axis=1)
        stored = lengths = np.sqrt(np.einsum("fij,fij->fi", vectors, vectors))
        frames, nodes = np.nonzero(stored > compute_box_widths(boxes)[:, None] / 2)
        if len(frames):
            jumps = find_image_shifts(vectors[frames, nodes, None], boxes[frames])[:, 0]
            lengths = stored.copy()
            lengths[frames, nodes] = np.linalg.norm(vectors[frames, nodes] - jumps, axis=1)
        self._check_bond_lengths(lengths, stored, path, start)
        if not len(frames):
            return None
        steps = np.zeros((len(xyz), len(self.atoms) + 1, 3))
        steps[frames, nodes] = jumps
        np.subtract.at(steps, (frames, self._subtree_ends[nodes]), jumps)
        return np.cumsum(steps, axis=1, out=steps).take(np.argsort(self._columns), axis=1)

    def _check_bond_lengths(
        self, lengths: np.ndarray, stored: np.ndarray, path: str, start: int
    ) -> None:
        """Raise for a bond that no image repairs. One that a reaction stretches is accepted."""
        is_long = (lengths > self.system.graph.max_bond_length) & self._is_checked
        if not is_long.any():
            return
        is_scrambled = is_long.sum(axis=1) > max(0.1 * self._is_checked.sum(), 2)
        is_broken = is_long & ((stored > SPLIT_BOND_LENGTH) | is_scrambled[:, None])
        if is_broken.any():
            frame, node = np.argwhere(is_broken)[0]
            labels = label_atoms(self.system.table.topology)
            raise SlowmodesError(
                f"{path}, frame {start + frame + 1:,}: the bond {labels[self._parents[node]]} – "
                f"{labels[self._order[node]]} is {lengths[frame, node]:.2f} nm long, and no "
                "periodic image repairs it. The molecule was aligned, or lost its box, while split "
                "across the boundary; or the atoms are in another order than the topology's. Use "
                "the original trajectory, or make molecules whole before aligning them."
            )

    def _add_body_shifts(
        self, xyz: np.ndarray, boxes: np.ndarray, shifts: np.ndarray | None
    ) -> np.ndarray:
        """Add what moves each body's centroid to the image nearest to the largest body's."""
        shifts = np.zeros(xyz.shape) if shifts is None else shifts
        sizes = self._subtree_ends[self._roots] - self._roots
        whole = (xyz - shifts).take(self._columns, axis=1)
        centroids = np.add.reduceat(whole, self._roots, axis=1) / sizes[:, None]
        body_shifts = find_image_shifts(centroids - centroids[:, [sizes.argmax()]], boxes)
        bodies = np.repeat(np.arange(len(sizes)), sizes)[np.argsort(self._columns)]
        shifts += body_shifts.take(bodies, axis=1)
        return shifts


def _build_spanning_forest(system: MolecularSystem, required: np.ndarray) -> np.ndarray:
    """Span `required`: rows of atoms in depth-first order, their parents, and subtree sizes."""
    top = system.table.count  # a virtual node above the root of each body
    roots = required[np.unique(system.bodies[required], return_index=True)[1]]
    edges = [system.bonds, system.graph.anchor_pairs, np.column_stack([roots, 0 * roots + top])]
    reached, parents = breadth_first_order(build_adjacency(np.concatenate(edges), top + 1), top)
    parents, needed = parents.tolist(), set(required.tolist())
    sizes: dict[int, int] = {}
    children: dict[int, list[int]] = {}
    for atom in reached[:0:-1].tolist():
        if atom in needed or atom in children:
            sizes[atom] = 1 + sum(sizes[child] for child in children.get(atom, ()))
            children.setdefault(parents[atom], []).append(atom)
    rows, stack = [], sorted(children[top], reverse=True)
    while stack:
        atom = stack.pop()
        rows.append((atom, atom if parents[atom] == top else parents[atom], sizes[atom]))
        # The largest subtree comes last, so that a walk need not return from it.
        stack += sorted(children.get(atom, ()), key=sizes.__getitem__, reverse=True)
    return np.array(rows).T
