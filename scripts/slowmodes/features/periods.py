"""The evidence that a column is periodic: its header, its name and its values."""

import math
import re

import numpy as np

from slowmodes.errors import SlowmodesError
from slowmodes.features.units import find_stated_units

PERIOD_BY_UNIT = {"radians": math.tau, "degrees": 360.0}

_RESIDUE = (
    "ala|arg|as[hnp]|cy[smx]|gl[hnuy]|hi[deps]|hs[dep]|ile|leu|ly[ns]|met|phe|pro|ser|thr|trp|tyr"
    "|val|ace|nme|aib"
)
_GENERIC_TORSION = r"(?:dih(?:ed(?:ral)?)?|tors(?:ion)?)"
_TORSION = rf"(?:phi|psi|chip?|omega|[φϕψχω]|{_GENERIC_TORSION})"
_QUALIFIER = rf"(?:{_RESIDUE}|res(?:id(?:ue)?)?|chain|angle|backbone|bb|sc|cv|{_TORSION})"
_TORSION_NAME = re.compile(  # words such as "energy" make it something else
    rf"(?:.*\.)?(?:{_QUALIFIER}|[a-z](?=\d)|[\W\d_])*{_TORSION}"
    rf"(?:{_QUALIFIER}|(?<![a-z])[a-df-tw-z](?![a-z])|[\W\d_])*",
    re.IGNORECASE,
)
_ENERGY_TERM = re.compile(r"(?i)bonds?|vdw|vdwaals|elect?|nonbonded|improper|imprp")


def read_header_periods(names: list[str], preamble: str) -> dict[str, float]:
    """Read the period of each column in `names` that has one in the header `preamble`.

    That is a PLUMED domain, or an angle unit in the column's name or in a Grace axis label.
    """
    bounds = dict(re.findall(r"#! SET ((?:min|max)_\S+)[ \t]+(\S+)", preamble))
    y_labels = set(re.findall(r'(?m)^@\s*yaxis\s+label\s+"(.*)"', preamble))
    axis_label = y_labels.pop() if len(y_labels) == 1 else ""
    periods = {}
    for name in names:
        low, high = (
            _parse_plumed_number(bounds.get(f"{end}_{name}", "")) for end in ("min", "max")
        )
        if high > low:
            periods[name] = high - low
        elif period := _parse_angle_unit(name) or _parse_angle_unit(axis_label):
            periods[name] = period
    return periods


def infer_period(name: str, series: dict[str, np.ndarray], all_names: list[str]) -> float | None:
    """Infer 2π or 360 for a column whose header states no period; None if it is no angle.

    Parameters
    ----------
    name
        The column's name, which is evidence if all of it names a torsion, as in phi_ALA2.
    series
        Its values in each trajectory, by source. Jumps of one period are evidence.
    all_names
        All columns. Among the terms of a force field, "dihedral" is an energy.
    """
    is_named = _TORSION_NAME.fullmatch(name) and not (
        re.fullmatch(f"(?i){_GENERIC_TORSION}", name)
        and any(map(_ENERGY_TERM.fullmatch, all_names))
    )
    finite = {source: values[np.isfinite(values)] for source, values in series.items()}
    finite = {source: values for source, values in finite.items() if len(values)}
    if not finite or not is_named:
        return _detect_wrapping(list(finite.values()))
    largest = {source: abs(values).max() for source, values in finite.items()}
    widest = max(largest, key=largest.__getitem__)
    if largest[widest] > 360.5:
        return None
    if largest[widest] <= math.tau + 0.01:
        return math.tau
    for source, values in finite.items():
        if largest[source] <= math.tau + 0.01 and _detect_wrapping([values]):
            raise SlowmodesError(
                f"{name} is in radians in {source} and in degrees in {widest}. State each unit in "
                f'its header, as in "{name} (deg)", or convert one file.'
            )
    return 360.0


def _parse_angle_unit(label: str) -> float | None:
    """A suffix _rad or _deg counts only after an angle's name: gyr_rad is a radius."""
    stem = re.sub(r"(?i)[_ ](rad|deg|degree)$", "", label)
    if stem != label and not (_TORSION_NAME.fullmatch(stem) or re.search("(?i)ang|theta", stem)):
        return None
    units = find_stated_units(label) or [label.lower()]
    return PERIOD_BY_UNIT.get(units[0]) if len(units) == 1 else None


def _parse_plumed_number(text: str) -> float:
    """Parse a bound such as 1.5, -pi, 2*pi or pi/2; NaN for anything else."""
    match = re.fullmatch(
        r"([-+]?)(\d*\.?\d+\.?(?:e[-+]?\d+)?)?\*?(pi)?(?:/(\d+\.?\d*))?", text.lower()
    )
    if not match or not (match[2] or match[3]):
        return math.nan
    return float(match[1] + (match[2] or "1")) * (math.pi if match[3] else 1) / float(match[4] or 1)


def _detect_wrapping(series: list[np.ndarray]) -> float | None:
    """Detect 2π or 360 from finite values that span one period and jump across its boundary."""
    series = [values for values in series if len(values) > 1]
    if not series:
        return None
    low, high = min(v.min() for v in series), max(v.max() for v in series)
    for period in PERIOD_BY_UNIT.values():
        tolerance = period * 1e-3
        is_inside = any(
            start - tolerance <= low and high <= start + period + tolerance
            for start in (0, -period / 2)
        )
        if (
            is_inside
            and high - low > 0.97 * period
            and max(abs(np.diff(v)).max() for v in series) > 0.9 * period
        ):
            return period
    return None
