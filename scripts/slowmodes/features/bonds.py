"""Bonds from a topology and a sample of frames. Topologies lack some bonds and invent others."""

import numpy as np

from slowmodes.errors import SlowmodesError
from slowmodes.features.atoms import AtomTable, label_components, select_spanning_pairs
from slowmodes.features.periodic import FrameSample, encode_pairs, sort_pairs

SPLIT_BOND_LENGTH = 1.0  # nm; a bond that is stored as longer spans the periodic boundary

_BATCH_PAIRS = 1 << 15

# The longest bonds, in nm.
_HYDROGEN_CUTOFF = 0.15
_SINGLE_ATOM_CUTOFF = 0.17  # below the coordination distance of any ion
_COVALENT_CUTOFF = 0.19
_LARGE_ATOM_CUTOFF = 0.22  # sulfur, phosphorus, selenium, bromine and iodine
_DECLARED_CUTOFF = 0.25
_BEAD_CUTOFF = 1.5
_BROKEN_COVALENT_LENGTH = 0.3


def list_declared_bonds(table: AtomTable) -> np.ndarray:
    """List the bonds, (n, 2), that the topology of `table` has outside water."""
    pairs = np.array([(a.index, b.index) for a, b in table.topology.bonds], int).reshape(-1, 2)
    return sort_pairs(pairs[~table.is_water[pairs].any(axis=1)])


def infer_bonds(table: AtomTable, sample: FrameSample) -> tuple[np.ndarray, float]:
    """Infer the bonds outside water.

    Parameters
    ----------
    table
        The topology's atoms.
    sample
        Frames of all atoms but water.

    Returns
    -------
    bonds : shape (n_bonds, 2)
    max_bond_length
        The length in nm above which a bond is broken.
    """
    declared = list_declared_bonds(table)
    covalent = _find_covalent_bonds(table, sample, declared)
    is_bead = _flag_beads(table, declared, covalent)
    torn = _find_torn_bonds(table, sample, declared[~is_bead[declared].any(axis=1)])
    covalent = sort_pairs(np.concatenate([covalent, torn]))
    soft, max_length = _find_bead_bonds(table, sample, declared, covalent, is_bead)
    return sort_pairs(np.concatenate([covalent, soft])), max(max_length, _BROKEN_COVALENT_LENGTH)


def _is_within_residue(table: AtomTable, pairs: np.ndarray) -> np.ndarray:
    return table.residues[pairs[:, 0]] == table.residues[pairs[:, 1]]


def _find_covalent_bonds(table: AtomTable, sample: FrameSample, declared: np.ndarray) -> np.ndarray:
    """Find the pairs that stay at a covalent distance. A hydrogen keeps only its shortest bond."""
    heavy = sample.atoms[~table.is_hydrogen[sample.atoms]]
    neighbors = sample.find_neighbors(sample.atoms, heavy, _LARGE_ATOM_CUTOFF, 5)
    pairs = sort_pairs(np.concatenate([declared, neighbors]))
    is_declared = np.isin(encode_pairs(pairs), encode_pairs(declared))
    has_hydrogen = table.is_hydrogen[pairs].any(axis=1)
    cutoffs = np.select(
        [
            is_declared,
            has_hydrogen,
            (table.residue_sizes[table.residues[pairs]] == 1).any(axis=1),
            table.match_names("(S|P|BR|I).*")[pairs].any(axis=1),
        ],
        [_DECLARED_CUTOFF, _HYDROGEN_CUTOFF, _SINGLE_ATOM_CUTOFF, _LARGE_ATOM_CUTOFF],
        _COVALENT_CUTOFF,
    )
    lengths, stored = sample.measure_pairs(pairs)
    is_short, is_internal = lengths < cutoffs, _is_within_residue(table, pairs)
    # A bond that is torn in most frames is still a bond, so that those frames are refused.
    is_short_or_split = is_short | (stored > SPLIT_BOND_LENGTH)
    is_bond = (is_short.mean(axis=0) > 0.5) | (
        (is_declared | is_internal) & (is_short.mean(axis=0) > 0.1) & is_short_or_split.all(axis=0)
    )
    to_hydrogen = np.flatnonzero(is_bond & has_hydrogen)
    costs = np.median(lengths[:, to_hydrogen], axis=0) + ~is_internal[to_hydrogen]
    # With all heavy atoms as one component, a spanning tree gives each hydrogen one bond.
    components = np.where(table.is_hydrogen, np.arange(table.count) + 1, 0)
    shortest = to_hydrogen[select_spanning_pairs(pairs[to_hydrogen], costs, components)]
    return np.concatenate([pairs[is_bond & ~has_hydrogen], pairs[shortest]])


def _flag_fragmented_residues(table: AtomTable, bonds: np.ndarray) -> np.ndarray:
    """Flag the atoms of the residues that their own `bonds` do not connect."""
    fragments = label_components(bonds[_is_within_residue(table, bonds)], table.count)
    is_fragment = np.bincount(fragments)[fragments] < table.residue_sizes[table.residues]
    return is_fragment & ~table.is_water


def _flag_beads(table: AtomTable, declared: np.ndarray, covalent: np.ndarray) -> np.ndarray:
    """Flag the particles of residues without atomic detail, which include monatomic ions."""
    bonded = np.concatenate([declared, covalent]).ravel()
    is_atomistic = (
        table.flag_residues(bonded[table.is_hydrogen[bonded]])
        | np.all([table.flag_residues(table.names == name) for name in ("N", "CA", "C")], axis=0)
        | (table.residue_sizes[table.residues] > 2) & ~_flag_fragmented_residues(table, covalent)
    )
    return ~is_atomistic & ~table.is_water


def _find_torn_bonds(table: AtomTable, sample: FrameSample, declared: np.ndarray) -> np.ndarray:
    """Find a residue's own bonds that are split in most frames; raise if many others are wrong."""
    pairs = declared[_is_within_residue(table, declared)]
    lengths, stored = (np.median(values, axis=0) for values in sample.measure_pairs(pairs))
    is_torn = (lengths > _DECLARED_CUTOFF) & (stored > SPLIT_BOND_LENGTH)
    is_wrong = ((lengths > _DECLARED_CUTOFF) | (lengths < 0.05)) & ~is_torn
    is_wrong &= table.residue_sizes[table.residues[pairs[:, 0]]] > 4  # not a side-chain bead
    if is_wrong.sum() > max(0.1 * len(pairs), 1):
        raise SlowmodesError(
            f"{is_wrong.sum():,} of the topology's {len(pairs):,} bonds within residues have an "
            "impossible length, so its atoms differ or are in another order. Set topology to the "
            "trajectory's own."
        )
    return pairs[is_torn & ~table.is_hydrogen[pairs].any(axis=1)]


def _find_stiff_pairs(sample: FrameSample, atoms: np.ndarray) -> np.ndarray:
    """Find the neighbours among `atoms` whose distance stays within 30%, unless it is split."""
    neighbors, found = sample.find_neighbors(atoms, atoms, _BEAD_CUTOFF, 6), []
    for pairs in np.array_split(neighbors, len(neighbors) // _BATCH_PAIRS + 1):
        lengths, stored = sample.measure_pairs(pairs)
        medians = np.median(lengths, axis=0)
        is_typical = abs(lengths - medians) < 0.3 * medians
        is_split = stored > np.maximum(2 * medians, SPLIT_BOND_LENGTH)
        found.append(pairs[(is_typical | is_split).all(axis=0) & (is_typical.mean(axis=0) > 0.6)])
    return np.concatenate(found)


def _flag_chain_bonds(table: AtomTable, pairs: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Flag the stiff `pairs` between residues that are about as short as those residues have."""
    residues, shortest = table.residues[pairs], np.full(len(table.residue_sizes), np.inf)
    np.minimum.at(shortest, residues, lengths[:, None])
    numbers = np.array([residue.resSeq for residue in table.topology.residues])
    # Bonds of one chain can differ in length, but a bound ion is stiff at its own length too.
    is_consecutive = np.ptp(numbers[residues], axis=1) == 1
    spacings = np.where(
        is_consecutive, shortest[residues].max(axis=1), shortest[residues].min(axis=1)
    )
    return lengths < 1.2 * spacings


def _find_bead_bonds(
    table: AtomTable,
    sample: FrameSample,
    declared: np.ndarray,
    covalent: np.ndarray,
    is_bead: np.ndarray,
) -> tuple[np.ndarray, float]:
    """Join what covalent bonds leave apart by a spanning forest; return its length limit too."""
    # Beside an atomistic polymer, particles without bonds are ions.
    is_chain_bead = (
        is_bead & _is_within_residue(table, covalent[~is_bead[covalent].any(axis=1)]).all()
    )
    atoms = np.flatnonzero(is_chain_bead | _flag_fragmented_residues(table, covalent))
    declared = declared[is_bead[declared].all(axis=1)]
    pairs = sort_pairs(np.concatenate([declared, _find_stiff_pairs(sample, atoms)]))
    is_declared = np.isin(encode_pairs(pairs), encode_pairs(declared))
    is_internal = _is_within_residue(table, pairs)
    lengths = sample.measure_pairs(pairs)[0]
    medians = np.median(lengths, axis=0)
    is_between = ~is_internal & is_chain_bead[pairs].all(axis=1)
    is_between[is_between] = _flag_chain_bonds(table, pairs[is_between], medians[is_between])

    candidates = np.flatnonzero(is_declared | is_internal | is_between)
    costs = medians + _BEAD_CUTOFF * (~is_declared * (1 + ~is_internal))
    molecules = label_components(covalent, table.count)
    chosen = candidates[select_spanning_pairs(pairs[candidates], costs[candidates], molecules)]
    if not len(chosen):
        return pairs[chosen], 0.0
    deviations = np.median(abs(lengths - medians), axis=0)
    limits = (medians + np.maximum(medians, 12 * deviations))[chosen]  # 8 standard deviations
    # The cap keeps a declared bond that is torn in every frame from setting the limit.
    return pairs[chosen], float(min(limits.max(), 2 * np.median(limits)))
