"""Identification of atoms by sequence and name, and their lookup in another topology."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from slowmodes.errors import SlowmodesError
from slowmodes.io.records import Record

if TYPE_CHECKING:
    import mdtraj

_RESIDUE_VARIANTS = {
    "HIS": "HID HIE HIP HSD HSE HSP HISA HISB HISD HISE HISH",
    "CYS": "CYX CYM CYS2",
    "ASP": "ASH ASPH ASPP",
    "GLU": "GLH GLUH GLUP",
    "LYS": "LYN LSN LYSH",
    "NME": "NMA",
    "HOH": "WAT SOL TIP3",
}
_STANDARD_NAMES = {
    v: name for name, variants in _RESIDUE_VARIANTS.items() for v in variants.split()
}
_BACKBONES = ({"N", "CA", "C"}, {"C4'", "C3'"}, {"BB"})
_C_TERMINAL_ATOMS = {"OXT", "OC2", "OT2"}


class Residue(NamedTuple):
    """A residue's `chain` ID, `number` and `name`, and its `atoms` as (name, index)."""

    chain: str
    number: str
    name: str
    atoms: list[tuple[str, int]]


class AtomIdentity(Record):
    """An atom of a `Fragment`.

    Parameters
    ----------
    residue_offset, residue_number
        Its residue's position in the fragment, and number in the topology.
    name
        The atom's name.
    ordinal, name_count
        Its position among the residue's atoms of that name, and their number.
    """

    residue_offset: int
    residue_number: str
    name: str
    ordinal: int
    name_count: int


class Fragment(Record):
    """A consecutively numbered stretch of a polymer chain, or any other single residue.

    Parameters
    ----------
    sequence
        The residue names.
    copies
        The chain ID and first residue number of each occurrence of `sequence` in the topology.
    copy_index
        Which of `copies` this is.
    atoms
        The identified atoms, by their index in the topology.
    """

    sequence: list[str]
    copies: list[tuple[str, str]]
    copy_index: int
    atoms: dict[int, AtomIdentity]


def list_mdtraj_residues(topology: "mdtraj.Topology") -> list[Residue]:
    """List the residues of `topology`. A chain without an ID gets its number, as in OpenMM."""
    return [
        Residue(
            (residue.chain.chain_id or "").strip() or str(residue.chain.index + 1),
            str(residue.resSeq),
            residue.name,
            [(atom.name, atom.index) for atom in residue.atoms],
        )
        for residue in topology.residues
    ]


def identify_atoms(residues: Sequence[Residue], atoms: Iterable[int]) -> list[Fragment]:
    """Describe the `atoms`, given as indices into the topology `residues`, for `match_atoms`."""
    selected, names, fragments = set(atoms), _list_standard_names(residues), []
    starts = [i for i in range(len(residues)) if not i or not _is_linked(*residues[i - 1 : i + 1])]
    for start, stop in zip(starts, [*starts[1:], len(residues)], strict=True):
        identities = {
            index: AtomIdentity(
                residue_offset=offset,
                residue_number=residue.number,
                name=name,
                ordinal=_find_named_atoms(residue, name).index(index),
                name_count=len(_find_named_atoms(residue, name)),
            )
            for offset, residue in enumerate(residues[start:stop])
            for name, index in residue.atoms
            if index in selected
        }
        if identities:
            occurrences = _find_sequence(names, names[start:stop])
            fragments.append(
                Fragment(
                    sequence=names[start:stop],
                    copies=[(residues[i].chain, residues[i].number) for i in occurrences],
                    copy_index=occurrences.index(start),
                    atoms=identities,
                )
            )
    return fragments


def match_atoms(
    fragments: Iterable[Fragment], residues: Sequence[Residue], required: Collection[int]
) -> dict[int, int]:
    """Map the identified atoms' indices to those of another topology.

    Parameters
    ----------
    fragments
        From `identify_atoms`.
    residues
        The other topology.
    required
        The original indices that must be found. A missing hydrogen outside them is omitted.
    """
    names, index_of = _list_standard_names(residues), {}
    for fragment in fragments:
        start = _locate_fragment(fragment, residues, names)
        for index, atom in fragment.atoms.items():
            if start is None:
                residue = _find_numbered_residue(fragment, atom, residues, names)
            else:
                residue = residues[start + atom.residue_offset]
            found = _find_named_atoms(residue, atom.name)
            if len(found) == atom.name_count:
                index_of[index] = found[atom.ordinal]
            elif index in required or not re.match(r"\d?H", atom.name):
                raise SlowmodesError(
                    f"{residue.name}{residue.number} of chain {residue.chain} in topology has "
                    f"{len(found)} atoms named {atom.name}, and the model needs {atom.name_count}. "
                    "Use the atom names of the training topology."
                )
    if len(set(index_of.values())) < len(index_of):
        raise SlowmodesError(
            "Two molecules of the model match the same molecule of topology. Give a topology with "
            "all molecules of the training topology."
        )
    return index_of


def _list_standard_names(residues: Sequence[Residue]) -> list[str]:
    return [_STANDARD_NAMES.get(residue.name, residue.name) for residue in residues]


def _find_named_atoms(residue: Residue, name: str) -> list[int]:
    return [index for atom_name, index in residue.atoms if atom_name == name]


def _find_sequence(names: list[str], sequence: list[str]) -> list[int]:
    first, length = sequence[0], len(sequence)
    return [
        i for i, name in enumerate(names) if name == first and names[i : i + length] == sequence
    ]


def _is_polymer(residue: Residue) -> bool:
    names = {name for name, _ in residue.atoms}
    is_alpha_carbon = names == {"CA"} and residue.name not in ("CA", "CAL")
    return is_alpha_carbon or residue.name in ("ACE", "NME") or any(b <= names for b in _BACKBONES)


def _is_linked(previous: Residue, residue: Residue) -> bool:
    """Formats such as GRO have no chains, so numbering and terminal groups also end a fragment."""
    return (
        previous.chain == residue.chain
        and int(residue.number) - int(previous.number) in (0, 1)
        and _is_polymer(previous)
        and _is_polymer(residue)
        and previous.name != "NME"
        and not any(name in _C_TERMINAL_ATOMS for name, _ in previous.atoms)
    )


def _locate_fragment(
    fragment: Fragment, residues: Sequence[Residue], names: list[str]
) -> int | None:
    """The index of the fragment's first residue; None if only other copies of it occur, or none."""
    starts = _find_sequence(names, fragment.sequence)
    labels = [(residues[i].chain, residues[i].number) for i in starts]
    if set(labels) <= set(fragment.copies) - {fragment.copies[fragment.copy_index]}:
        return None
    if len(starts) == 1:
        return starts[0]
    keys: tuple[Callable[[tuple[str, str]], object], ...] = (tuple, lambda c: c[0], lambda c: c[1])
    for key in keys:
        counts, expected = Counter(map(key, labels)), list(map(key, fragment.copies))
        if len(set(expected)) == len(expected) and all(counts[k] == 1 for k in expected):
            return starts[list(map(key, labels)).index(expected[fragment.copy_index])]
    if len(starts) == len(fragment.copies):
        return starts[fragment.copy_index]
    chain, number = fragment.copies[fragment.copy_index]
    raise SlowmodesError(
        f"topology has {len(starts)} copies of the molecule that begins with "
        f"{fragment.sequence[0]}{number} of chain {chain}, and the training topology had "
        f"{len(fragment.copies)}. Give the intended copy that chain ID and residue number."
    )


def _find_numbered_residue(
    fragment: Fragment, atom: AtomIdentity, residues: Sequence[Residue], names: list[str]
) -> Residue:
    """For a mutated or truncated chain."""
    name, chain = fragment.sequence[atom.residue_offset], fragment.copies[fragment.copy_index][0]
    found = [
        residue
        for residue, standard_name in zip(residues, names, strict=True)
        if standard_name == name and residue.number == atom.residue_number
    ]
    found = [residue for residue in found if residue.chain == chain] or found
    if len(found) != 1:
        raise SlowmodesError(
            f"topology lacks the residue sequence of the model's chain {chain}, and has "
            f"{len(found)} residues {name}{atom.residue_number}, whose atom {atom.name} the model "
            "needs. Give the topology of the molecule that the model was trained on."
        )
    return found[0]
