"""Features of coordinates: torsions, distances, contacts and a user's own."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any

import mdtraj
import numpy as np

from slowmodes.config.dataset_settings import parse_feature_kind
from slowmodes.errors import SlowmodesError, format_names
from slowmodes.features.atoms import build_adjacency
from slowmodes.features.backbone import Torsion
from slowmodes.features.custom import load_feature_function
from slowmodes.features.graph import MoleculeGraph
from slowmodes.features.graph_inference import load_system
from slowmodes.features.imaging import Imager
from slowmodes.features.molecules import MolecularSystem
from slowmodes.features.periodic import encode_pairs
from slowmodes.features.selection import (
    select_atoms,
    select_default_atoms,
    select_legacy_default_atoms,
)
from slowmodes.io.coordinates import Coordinates
from slowmodes.io.feature_trajectory import FeatureTrajectory, check_size
from slowmodes.io.files import Header
from slowmodes.io.topology import (
    label_atoms,
    label_residues,
    map_atom_indices,
    restore_legacy_numbers,
)

MAX_ATOM_PAIRS = 2_000_000

_KINDS = ("backbone_torsions", "sidechain_torsions", "distances", "contacts", "function")
_CONTACT_DISTANCE = 0.5  # nm, at which the switching function is ½
_CHUNK_VALUES = 1 << 21


@dataclass
class _FeatureGroup:
    """Features of one kind: each row of `atoms` is measured, and `reduce` combines the results."""

    names: list[str]
    atoms: np.ndarray
    reduce: Callable[[np.ndarray], np.ndarray] | None = None

    def compute_values(
        self, chunk: mdtraj.Trajectory, atoms: np.ndarray, bodies: np.ndarray
    ) -> np.ndarray:
        rows = np.searchsorted(atoms, self.atoms)
        if rows.shape[1] == 4:
            return mdtraj.compute_dihedrals(chunk, rows, periodic=False)
        # The minimum image convention would shorten long distances within a body.
        values = mdtraj.compute_distances(chunk, rows, periodic=False)
        if (is_between := bodies[self.atoms[:, 0]] != bodies[self.atoms[:, 1]]).any():
            values[:, is_between] = mdtraj.compute_distances(chunk, rows[is_between])
        return self.reduce(values) if self.reduce else values


class Featurizer:
    """Computes the features of one file. The constructor checks the size limits.

    Parameters
    ----------
    file
        The coordinates.
    features
        The dataset's feature kinds; by default backbone torsions.
    graph
        The dataset's molecule graph; by default it is inferred from `file`.
    is_legacy
        Whether the features are for a model that was stored without a graph. They then have its
        residue numbers and default atoms, and the minimum image between any two molecules.
    """

    def __init__(
        self,
        file: Coordinates,
        features: tuple[Any, ...],
        graph: MoleculeGraph | None = None,
        is_legacy: bool = False,
    ) -> None:
        if is_legacy:
            file.topology = restore_legacy_numbers(file.topology, file.topology_file)
        self.file, self.groups, self.functions = file, [], []
        self.system = system = load_system(file, graph)
        self._bodies = system.molecules if is_legacy else system.bodies
        for item in features or ["backbone_torsions"]:
            kind, value = parse_feature_kind(item)
            if kind not in _KINDS:
                raise SlowmodesError(
                    f"{file.path} holds coordinates, and features has {kind!r}. Choose from "
                    f"{', '.join(_KINDS)}."
                )
            if kind == "function":
                self.functions.append(load_feature_function(str(value)))
                continue
            group = _build_feature_group(kind, value, file, system, is_legacy)
            if not group.names:
                raise SlowmodesError(
                    f"{file.topology_file} has no {kind} in {value or 'its solute'}. Choose other "
                    "features, or a wider selection."
                )
            self.groups.append(group)
        is_required = np.full(system.table.count, bool(self.functions))
        for group in self.groups:
            is_required[group.atoms] = True
        # The other heavy atoms of those molecules are read for the check of their bond lengths.
        is_measured = np.isin(system.molecules, system.molecules[is_required])
        is_required |= is_measured & ~system.table.is_hydrogen
        self._imager = Imager(system, np.flatnonzero(is_required))
        self.names = [name for group in self.groups for name in group.names]
        if self.functions:
            first = self._read_first_frame()
            self.names += [name for function in self.functions for name in function(first)]
        check_size(file.path, file.frames, len(self.names))

    def describe_geometry(self, system: str | None) -> Header:
        """List, as JSON, the atoms of each torsion and distance, and the walks that image them.

        Indices refer to the topology file `system`, if one is given.
        """
        measured = {
            name: row
            for group in self.groups
            if not group.reduce
            for name, row in zip(group.names, group.atoms.tolist(), strict=True)
        }
        required = np.unique([*chain(*measured.values())])
        walks = Imager(self.system, required).list_walks() if measured else []
        if system:
            used = [*chain(*walks)]
            system_index = dict(
                zip(used, map_atom_indices(system, self.file.topology, used), strict=True)
            )
            walks = [[system_index[i] for i in row] for row in walks]
            measured = {name: [system_index[i] for i in row] for name, row in measured.items()}
        is_periodic = self._read_first_frame().unitcell_lengths is not None
        return {"measured": measured, "molecules": walks, "periodic": is_periodic}

    def _list_notes(self) -> list[str]:
        graph, notes = self.system.graph, []
        is_used = [np.isin(pair, self._imager.atoms).all() for pair in graph.anchors]
        if pairs := [" – ".join(pair) for pair in compress(graph.anchor_labels, is_used)]:
            notes.append(f"Imaged as one body, since they stay together: {format_names(pairs)}.")
        if graph.ignored_cells:
            notes.append("The unit cell is a crystal's, and is not used as a periodic box.")
        return notes

    def _read_first_frame(self) -> mdtraj.Trajectory:
        return next(self._imager.iter_chunks(self.file, 1, gathers_bodies=True))

    def compute_features(self) -> FeatureTrajectory:
        """Compute the features of every frame: angles in radians, and distances in nm."""
        atoms = self._imager.atoms
        values_per_frame = max([12 * len(atoms), *(len(group.atoms) for group in self.groups)])
        parts = []
        for chunk in self._imager.iter_chunks(
            self.file, max(_CHUNK_VALUES // values_per_frame, 1), 0, bool(self.functions)
        ):
            values = [group.compute_values(chunk, atoms, self._bodies) for group in self.groups]
            values += [function(chunk).to_numpy() for function in self.functions]
            parts.append(np.hstack(values))
        angles = [name for g in self.groups if g.atoms.shape[1] == 4 for name in g.names]
        periods = dict.fromkeys(angles, math.tau)
        trajectory = FeatureTrajectory(
            self.file.path, np.concatenate(parts), self.names, periods, notes=self._list_notes()
        )
        return self.file.attach_time_axis(trajectory)


def _build_feature_group(
    kind: str, selection: Any, file: Coordinates, system: MolecularSystem, is_legacy: bool
) -> _FeatureGroup:
    if selection is None:
        selected = (select_legacy_default_atoms if is_legacy else select_default_atoms)(
            system, kind
        )
    else:
        selected = select_atoms(system, str(selection), kind)
    if kind == "backbone_torsions":
        return _build_torsions(system.backbone_torsions, selected, system)
    if kind == "sidechain_torsions":
        return _build_torsions(system.torsion_finder.find_sidechain_torsions(), selected, system)
    if kind == "contacts":
        return _build_contacts(
            selected[~system.table.is_hydrogen[selected]], file, system, is_legacy
        )
    check_size(f"distances in {file.topology_file}", file.frames, math.comb(len(selected), 2))
    pairs, labels = _list_pairs(selected), label_atoms(file.topology)
    return _FeatureGroup([f"distance {labels[i]} – {labels[j]}" for i, j in pairs.tolist()], pairs)


def _list_pairs(atoms: np.ndarray) -> np.ndarray:
    return atoms[np.column_stack(np.triu_indices(len(atoms), 1))]


def _build_torsions(
    torsions: list[Torsion], selected: np.ndarray, system: MolecularSystem
) -> _FeatureGroup:
    table = system.table
    labels, is_selected = label_residues(table.topology), table.flag_residues(selected)
    rows = {}
    for angle, atoms in torsions:
        if is_selected[atoms[1]]:
            name = f"{angle} {labels[table.residues[atoms[1]]]}"
            while name in rows:  # a peptide that is stored as one residue
                name += f" {table.names[atoms[1]]}"
            rows[name] = atoms
    return _FeatureGroup(list(rows), np.array(list(rows.values())))


def _build_contacts(
    selected: np.ndarray, file: Coordinates, system: MolecularSystem, is_legacy: bool
) -> _FeatureGroup:
    """Pair the residues that are three or more apart along their chain, or in different chains."""
    table = system.table
    residue_count = len(np.unique(table.residues[selected]))
    check_size(
        f"contacts in {file.topology_file}", file.frames, math.comb(max(residue_count - 2, 0), 2)
    )
    if math.comb(len(selected), 2) > MAX_ATOM_PAIRS:
        raise SlowmodesError(
            f"contacts in {file.topology_file} compare {len(selected):,} atoms, and the limit is "
            f"{MAX_ATOM_PAIRS:,} pairs. Choose fewer."
        )
    bonds = system.graph.bond_pairs
    links = table.residues[bonds[~table.match_names("SG?")[bonds].all(axis=1)]]  # no disulfides
    if is_legacy:
        links = links[abs(links[:, 0] - links[:, 1]) == 1]
    adjacency = build_adjacency(links, len(table.residue_sizes))
    neighbors = np.column_stack((adjacency @ adjacency + adjacency).nonzero())
    pairs = _list_pairs(selected)
    keys = encode_pairs(table.residues[pairs])
    is_distant = ~np.isin(keys, encode_pairs(neighbors), kind="sort")
    is_distant &= table.residues[pairs[:, 0]] != table.residues[pairs[:, 1]]
    pairs, keys = pairs[is_distant], keys[is_distant]
    order = np.argsort(keys, kind="stable")
    pairs, starts = pairs[order], np.flatnonzero(np.diff(keys[order], prepend=-1))
    labels = label_residues(table.topology)
    return _FeatureGroup(
        [f"contact {labels[i]} – {labels[j]}" for i, j in table.residues[pairs[starts]].tolist()],
        pairs,
        lambda values: (
            1 / (1 + (np.minimum.reduceat(values, starts, axis=1) / _CONTACT_DISTANCE) ** 6)
        ),
    )
