"""A dataset's molecule graph, inferred once from frames all over its files."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import mdtraj
import numpy as np

from slowmodes.errors import SlowmodesError
from slowmodes.features.atoms import AtomTable
from slowmodes.features.bonds import infer_bonds, list_declared_bonds
from slowmodes.features.complexes import find_anchors
from slowmodes.features.graph import MoleculeGraph
from slowmodes.features.molecules import MolecularSystem
from slowmodes.features.periodic import FrameSample, get_simulation_boxes
from slowmodes.io.coordinates import Coordinates
from slowmodes.io.topology import label_atoms, read_crystal_cell

_SAMPLED_FILES = 8
_SAMPLED_FRAMES = 32
_CLASH_DISTANCE = 0.1  # nm, below any bond between heavy atoms


class _FileSample(NamedTuple):
    label: str
    frames: mdtraj.Trajectory
    crystal_cell: list[float] | None


def infer_system(paths: Sequence[str], topology: str | None) -> MolecularSystem | None:
    """Infer the molecules and bodies of a dataset; None if none of its files can be read.

    Parameters
    ----------
    paths
        Its coordinate files. One that cannot be read is skipped, and fails when it is featurized.
    topology
        Their topology file, or None if they hold their own.
    """
    samples: list[_FileSample] = []
    spaced = [paths[i] for i in _space_evenly(len(paths), _SAMPLED_FILES)]
    table = None
    for path in dict.fromkeys([*spaced, *paths]):
        with suppress(SlowmodesError):
            file = Coordinates(path, topology)
            table = table or AtomTable(file.topology)
            if topology or AtomTable(file.topology).digest == table.digest:
                samples.append(_read_sample(file, table, _SAMPLED_FRAMES // len(spaced)))
        if len(samples) == len(spaced):
            break
    return _infer_from_samples(samples, table) if table and samples else None


def load_system(file: Coordinates, graph: MoleculeGraph | None) -> MolecularSystem:
    """Divide the atoms of `file` by a dataset's `graph`, or by the file's own if that is None.

    If the file has other atoms than the graph, its bonds are inferred again, and the graph's
    anchors are found by their labels.
    """
    table = AtomTable(file.topology)
    if graph and graph.atoms_digest == table.digest:
        return MolecularSystem(table, graph)
    system = _infer_from_samples([_read_sample(file, table, _SAMPLED_FRAMES)], table)
    if graph is None:
        return system
    labels = label_atoms(file.topology)
    by_label = {label: atom for atom, label in enumerate(labels)}
    by_residue = {label.split()[0]: atom for atom, label in enumerate(labels)}
    found = [
        tuple(by_label.get(label, by_residue.get(label.split()[0])) for label in pair)
        for pair in graph.anchor_labels
    ]
    return _replace_anchors(system, [(a, b) for a, b in found if a is not None and b is not None])


def _replace_anchors(system: MolecularSystem, anchors: list[tuple[int, int]]) -> MolecularSystem:
    labels = label_atoms(system.table.topology) if anchors else []
    update = {"anchors": anchors, "anchor_labels": [(labels[a], labels[b]) for a, b in anchors]}
    return MolecularSystem(system.table, system.graph.model_copy(update=update))


def _space_evenly(size: int, count: int) -> list[int]:
    """Choose at most `count` indices below `size`, the first and the last among them."""
    return np.linspace(0, size - 1, min(size, count)).round().astype(int).tolist()


def _infer_from_samples(samples: list[_FileSample], table: AtomTable) -> MolecularSystem:
    cells = np.unique([s.crystal_cell for s in samples if s.crystal_cell], axis=0).tolist()
    sample = _build_sample([s.frames for s in samples], table, cells)
    try:
        bonds, max_bond_length = infer_bonds(table, sample)
    except SlowmodesError as error:
        raise SlowmodesError(f"{samples[0].label}: {error}") from None
    graph = MoleculeGraph(
        atoms_digest=table.digest,
        bonds=bonds.ravel().tolist(),
        max_bond_length=max_bond_length,
        ignored_cells=cells,
    )
    system = MolecularSystem(table, graph)
    return _replace_anchors(system, [(a, b) for a, b in find_anchors(system, sample).tolist()])


def _read_sample(file: Coordinates, table: AtomTable, frame_count: int) -> _FileSample:
    """Read evenly spaced frames with finite positions, but not the last: it may be truncated."""
    atoms, indices = _list_sampled_atoms(table), _space_evenly(max(file.frames - 1, 1), frame_count)
    chunks = [next(file.iter_chunks(atoms, 1, index)) for index in indices]
    chunks = [chunk for chunk in chunks if np.isfinite(chunk.xyz).all()]
    if not chunks:
        raise SlowmodesError(f"{file.path} has no finite positions. Remove it from trajectories.")
    frames = mdtraj.Trajectory(np.concatenate([chunk.xyz for chunk in chunks]), None)
    cell = None
    if all(chunk.unitcell_lengths is not None for chunk in chunks):
        frames.unitcell_lengths = np.concatenate([chunk.unitcell_lengths for chunk in chunks])
        frames.unitcell_angles = np.concatenate([chunk.unitcell_angles for chunk in chunks])
        if _has_crystal_cell(file, table, frames):
            cell = frames.unitcell_lengths[0].astype(float).round(4).tolist()
    return _FileSample(f"{file.path}, with {file.topology_file}", frames, cell)


def _list_sampled_atoms(table: AtomTable) -> np.ndarray:
    return np.flatnonzero(~table.is_water | table.is_water.all())


def _build_sample(
    chunks: list[mdtraj.Trajectory], table: AtomTable, ignored_cells: list[list[float]]
) -> FrameSample:
    xyz = np.concatenate([chunk.xyz for chunk in chunks])
    boxes = np.concatenate([get_simulation_boxes(chunk, ignored_cells) for chunk in chunks])
    return FrameSample(xyz, boxes, _list_sampled_atoms(table))


def _has_crystal_cell(file: Coordinates, table: AtomTable, chunk: mdtraj.Trajectory) -> bool:
    """Whether a constant cell splits no bond, and has a space group or makes images overlap."""
    lengths = chunk.unitcell_lengths
    if np.ptp(lengths, axis=0).any():
        return False
    sample = _build_sample([chunk], table, [])
    cells = filter(None, map(read_crystal_cell, {file.path, file.topology_file}))
    if not any(np.allclose(cell, lengths[0], atol=1e-3) for cell in cells):
        is_chain = table.flag_residues(table.match_names("CA|C4'")) & ~table.is_hydrogen
        chain = np.flatnonzero(is_chain & (table.residue_sizes[table.residues] > 1))
        extents = np.ptp(chunk.xyz @ np.linalg.inv(sample.boxes), axis=1)
        if extents.max() < 1:  # no atom reaches an image
            return False
        nearest, stored = sample.measure_pairs(
            sample.find_neighbors(chain, chain, _CLASH_DISTANCE, 1)
        )
        if ((nearest < _CLASH_DISTANCE) & (stored > nearest)).any(axis=1).mean() <= 0.5:
            return False
    bonds = list_declared_bonds(table)
    nearest, stored = sample.measure_pairs(bonds[np.ptp(table.residues[bonds], axis=1) == 0])
    return not (stored > nearest).any()
