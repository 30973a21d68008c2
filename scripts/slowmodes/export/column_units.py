"""The one unit that an export converts each of a model's columns to."""

import math
from collections.abc import Mapping, Sequence

from slowmodes.data.recipe import FeatureRecipe
from slowmodes.errors import SlowmodesError, UnknownUnit, format_names
from slowmodes.features.units import (
    ANGLE_SCALES,
    LENGTH_SCALES,
    SCALES,
    find_stated_units,
    resolve_unit_setting,
)

_PERIOD_UNITS = {"radians": math.tau, "degrees": 360.0}


def select_column_units(
    recipe: FeatureRecipe,
    setting: str | Mapping[str, str] | None,
    measured: Sequence[Sequence[int]] | None,
) -> dict[str, str]:
    """Select each column's unit, or raise `UnknownUnit`. Omitted columns are not converted.

    Parameters
    ----------
    recipe
        The stored model's.
    setting
        The caller's `units`, which override the recipe's.
    measured
        Each column's two or four atoms. A column with atoms must have a unit.
    """
    if recipe.geometry:
        return {}  # features of coordinates are in nm and radians
    names, periods = recipe.encoding.columns, recipe.encoding.periods
    overrides, selected, unknown = resolve_unit_setting(setting, names, periods), {}, []
    for index, name in enumerate(names):
        by_period = [
            unit
            for unit, period in _PERIOD_UNITS.items()
            if math.isclose(periods.get(name, 0), period, rel_tol=1e-3)
        ]
        units = (
            by_period or overrides.get(name) or recipe.units.get(name) or find_stated_units(name)
        )
        if measured:
            units = _filter_by_dimension(name, units, len(measured[index]))
        if len(units) == 1:
            selected[name] = units[0]
        elif measured or any(SCALES[unit] != 1 for unit in units):
            unknown.append(name)
    if unknown:
        raise UnknownUnit(
            f"The table does not determine the unit of {format_names(unknown)}, and a simulation "
            "gives nm and radians. Set units, in the dataset or the call, as in "
            f"{{{unknown[0]!r}: 'angstrom'}}; the choices are {', '.join(SCALES)}."
        )
    return selected


def _filter_by_dimension(name: str, units: list[str], atom_count: int) -> list[str]:
    kind, scales = ("distance", LENGTH_SCALES) if atom_count == 2 else ("torsion", ANGLE_SCALES)
    matching = [unit for unit in units if unit in scales or unit == "none"]
    if units and not matching:
        raise SlowmodesError(
            f"{name} is in {' or '.join(units)}, and its {atom_count} atoms define a {kind}. "
            "Correct atoms or units."
        )
    return matching
