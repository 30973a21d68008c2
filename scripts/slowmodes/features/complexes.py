"""Which molecules stay together, and so are imaged as one body."""

from itertools import pairwise

import numpy as np

from slowmodes.features.atoms import select_spanning_pairs
from slowmodes.features.molecules import MolecularSystem
from slowmodes.features.periodic import FrameSample, compute_box_widths, encode_pairs, sort_pairs

_BOUND_FRACTION = 0.9  # of the sampled frames, in which an anchor must be short
_MIN_RIGID_FRAMES = 8  # with fewer, a constant distance is no evidence
_MAX_CHAIN_ATOMS = 200  # among which all pairs are candidate anchors

# Lengths in nm.
_CONTACT_CUTOFF = 0.6
_ANCHOR_SLACK = 0.4  # by which a contact may stretch
_MAX_FLEXIBLE_ANCHOR = 2.0
_RIGID_RANGE = 0.3
_RESIDUE_LENGTH = 0.75  # of an extended nucleic acid


def find_anchors(system: MolecularSystem, sample: FrameSample) -> np.ndarray:
    """Find the atom pairs, (n_anchors, 2), that join the molecules of `system` into bodies.

    A pair qualifies if, over the frames of `sample`, it stays in contact. Between two chains it
    may be longer: if it stays short for its box, is rigid, or bridges missing residues.
    """
    cutoff = max(_CONTACT_CUTOFF, min(system.graph.max_bond_length, 1.5))
    is_chain = system.is_biopolymer | (system.residue_counts > 1) & ~system.is_solvent
    gaps = _find_sequence_gaps(system, is_chain)
    pairs = np.concatenate([_find_contacts(system, sample, cutoff), _pair_chains(system, is_chain)])
    pairs = sort_pairs(pairs[np.ptp(system.molecules[pairs], axis=1) > 0])
    if not len(pairs):
        return pairs

    lengths, stored = sample.measure_pairs(pairs)
    low, high = np.quantile(lengths, [1 - _BOUND_FRACTION, _BOUND_FRACTION], axis=0)
    width = compute_box_widths(sample.boxes).min()
    gap_lengths = np.array([gaps.get(key, 0) for key in encode_pairs(system.molecules[pairs])])
    is_tethered = (
        (high < min(width / 4, _MAX_FLEXIBLE_ANCHOR))
        | (high - low < _RIGID_RANGE) & (len(lengths) >= _MIN_RIGID_FRAMES)
        | (high < gap_lengths)
    )
    is_bound = (high < cutoff + _ANCHOR_SLACK) | is_tethered & is_chain[pairs].all(axis=1)
    candidates = np.flatnonzero(is_bound & (high < 0.45 * width))
    # A contact as stored is preferred to one with a periodic image, so intact input is unchanged.
    costs = high + _CONTACT_CUTOFF * (stored > lengths).mean(axis=0)
    chosen = select_spanning_pairs(pairs[candidates], costs[candidates], system.molecules)
    return pairs[candidates[chosen]]


def _find_contacts(system: MolecularSystem, sample: FrameSample, cutoff: float) -> np.ndarray:
    """Pair heavy atoms with the nearest of other solute molecules."""
    heavy = sample.atoms[~system.table.is_hydrogen[sample.atoms]]
    solute = heavy[~system.is_solvent[heavy]]
    found = [sample.find_neighbors(heavy[system.is_solvent[heavy]], solute, cutoff, 2)]
    # Any two molecules differ in some bit of their rank, so no search meets an atom's own molecule.
    ranks = np.unique(system.molecules[solute], return_inverse=True)[1]
    for bit in range(int(ranks.max(initial=0)).bit_length()):
        is_set = (ranks >> bit & 1).astype(bool)
        found.append(sample.find_neighbors(solute[is_set], solute[~is_set], cutoff, 2))
    return np.concatenate(found)


def _pair_chains(system: MolecularSystem, is_chain: np.ndarray) -> np.ndarray:
    """Pair evenly spaced atoms of the chains, and the ends of consecutive chains."""
    atoms = np.flatnonzero(is_chain & (system.is_trace | ~system.is_biopolymer))
    atoms = atoms[np.argsort(system.table.residues[atoms], kind="stable")]
    spaced = atoms[:: len(atoms) // _MAX_CHAIN_ATOMS + 1]
    all_pairs = spaced[np.column_stack(np.triu_indices(len(spaced), 1))]
    return np.concatenate([all_pairs, np.column_stack([atoms[:-1], atoms[1:]])])


def _find_sequence_gaps(system: MolecularSystem, is_chain: np.ndarray) -> dict[int, float]:
    """Map each encoded pair of fragments to the length that its missing residues can span."""
    indices, starts = np.unique(system.table.residues[is_chain], return_index=True)
    residues = map(system.table.topology.residue, indices.tolist())
    gaps = {}
    for (before, first), (after, second) in pairwise(
        zip(residues, system.molecules[is_chain][starts], strict=True)
    ):
        step = after.resSeq - before.resSeq
        if step > 1 and before.chain.chain_id == after.chain.chain_id:
            gaps[encode_pairs(np.array([[first, second]]))[0]] = _RESIDUE_LENGTH * step
    return gaps
