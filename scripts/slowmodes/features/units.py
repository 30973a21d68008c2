"""The length or angle unit of a table's columns, from the header or the program that wrote it."""

import fnmatch
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from slowmodes.config.units import COLUMN_UNIT_PATTERNS, parse_column_unit
from slowmodes.errors import SlowmodesError, format_names

# A column's value for 1 nm or 1 radian.
LENGTH_SCALES = {"nm": 1.0, "angstrom": 10.0}
ANGLE_SCALES = {"radians": 1.0, "degrees": math.degrees(1)}
SCALES = LENGTH_SCALES | ANGLE_SCALES | {"none": 1.0}

_CPPTRAJ_DEFAULT_NAMES = {"angstrom": r"(Dis|RMSD|RoG)_\d{5}.*", "degrees": r"(Ang|Dih)_\d{5}"}
_MIN_ANGSTROM_DISTANCE = 3.0  # Colvars writes nm under GROMACS, so smaller values are ambiguous


def find_stated_units(label: str) -> list[str]:
    """Find the units that a column name or an axis `label` states, as in "d (Å)" or "d_nm"."""
    tokens = [
        token.strip()
        for bracketed in re.findall(r"[(\[]([^)\]]*)", label)
        for token in re.split(" or |,", bracketed)
    ]
    # As a suffix, _A names a chain and _ang an angle.
    tokens += re.findall(r"(?i)(?:(?<=[_/ ])(?:nm|å|angstroms?|deg(?:rees?)?|radians?)|°)$", label)
    tokens += re.findall(r"(?i)(?<=[_/])rad$", label)
    return [
        unit
        for unit, pattern in COLUMN_UNIT_PATTERNS.items()
        if unit != "none" and any(re.fullmatch(pattern, token) for token in tokens)
    ]


def infer_column_units(name: str, values: np.ndarray, preamble: str) -> list[str]:
    """List the units that a table's column can have; empty if nothing indicates one.

    A program's convention gives both a length and an angle unit, since a column can be either.

    Parameters
    ----------
    name
        The column's name.
    values : shape (n_frames,)
        Its values.
    preamble
        The text above the table's first row.
    """
    if stated := find_stated_units(name):
        return stated
    if "#! FIELDS" in preamble:
        return ["nm", "radians"]
    y_axis = re.search(r'yaxis\s+label\s+"(.*)"', preamble)
    if y_axis and (stated := find_stated_units(y_axis[1])):
        return stated
    if re.search(r'\A#Frame\s|xaxis\s+label\s+"Frame"', preamble):
        named = [u for u, pattern in _CPPTRAJ_DEFAULT_NAMES.items() if re.fullmatch(pattern, name)]
        return named or ["angstrom", "degrees"]
    if re.match(r"#\s+step\s", preamble):
        return ["angstrom", "degrees", *["nm"] * (not (values > _MIN_ANGSTROM_DISTANCE).any())]
    return ["nm"] if y_axis and "(" not in y_axis[1] and "GROMACS" in preamble else []


def merge_column_units(units_by_file: Iterable[Mapping[str, list[str]]]) -> dict[str, list[str]]:
    """Unite each column's possible units over `units_by_file`, so that a conflict is ambiguous."""
    merged: dict[str, set[str]] = {}
    for units in units_by_file:
        for name, candidates in units.items():
            merged.setdefault(name, set()).update(candidates)
    return {name: sorted(candidates) for name, candidates in merged.items() if candidates}


def resolve_unit_setting(
    setting: str | Mapping[str, str] | None, columns: Sequence[str], periodic: Collection[str]
) -> dict[str, list[str]]:
    """Map each column that the `units` setting covers to a list of its one unit.

    Parameters
    ----------
    setting
        Units by column name or pattern; a single unit stands for the pattern "*". A pattern skips
        the columns that are periodic or whose name states a unit.
    columns
        All column names.
    periodic
        The names of the periodic columns.
    """
    units_by_pattern = {"*": setting} if isinstance(setting, str) else setting or {}
    unlabelled = [name for name in columns if name not in periodic and not find_stated_units(name)]
    result: dict[str, list[str]] = {}
    for pattern in sorted(units_by_pattern, key=lambda pattern: pattern in columns):
        if pattern not in columns and not fnmatch.filter(columns, pattern):
            raise SlowmodesError(
                f"units names {pattern!r}, which matches no feature. The features are "
                f"{format_names(columns)}."
            )
        try:
            unit = parse_column_unit(units_by_pattern[pattern])
        except ValueError as error:
            raise SlowmodesError(f"units of {pattern!r}: {error}.") from None
        matches = [pattern] if pattern in columns else fnmatch.filter(unlabelled, pattern)
        result |= {name: [unit] for name in matches}
    return result
