"""Parsing and formatting of durations such as "2 us" and "500ps", and of column units."""

import math
import re
from typing import Annotated

from pydantic import BeforeValidator

GAS_CONSTANT = 8.314462618e-3  # kJ/(mol K)

COLUMN_UNIT_PATTERNS = {
    "nm": r"(?i:nm|nanomet(er|re)s?)",
    "angstrom": r"A|(?i:å|[aå]ngstr(o|ö|oe)ms?|ang\.?)",
    "radians": r"(?i:rad(ians?)?)",
    "degrees": r"(?i:deg(rees?|\.)?|°)",
    "none": r"(?i:none)",
}

_PICOSECONDS = {"fs": 1e-3, "ps": 1.0, "ns": 1e3, "us": 1e6, "µs": 1e6, "μs": 1e6, "ms": 1e9}
_WALL_SECONDS = {"s": 1.0, "sec": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}


def _parse_duration(text: object, units: dict[str, float], example: str) -> float:
    match = re.fullmatch(
        r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(\S+)\s*", str(text).lower()
    )
    if match is None or match[2] not in units:
        names = ", ".join(name for name in units if name.isascii())
        raise ValueError(f'it should be a number and a unit ({names}), such as "{example}"')
    value = float(match[1]) * units[match[2]]
    if not 0 < value < math.inf:
        raise ValueError(f'it should be greater than zero, such as "{example}"')
    return round(value, 9)


def parse_picoseconds(text: object) -> float:
    """Parse a positive simulated time from `text`, such as "20 ps", into picoseconds."""
    return _parse_duration(text, _PICOSECONDS, "20 ps")


def parse_seconds(text: object) -> float:
    """Parse a positive wall-clock time from `text`, such as "30 min", into seconds."""
    return _parse_duration(text, _WALL_SECONDS, "30 min")


def parse_column_unit(text: object) -> str:
    """Normalize the unit `text`, such as "Å", to a key of `COLUMN_UNIT_PATTERNS`."""
    for unit, pattern in COLUMN_UNIT_PATTERNS.items():
        if re.fullmatch(pattern, str(text).strip()):
            return unit
    raise ValueError(f"{text!r} is not among {', '.join(COLUMN_UNIT_PATTERNS)}")


ColumnUnit = Annotated[str, BeforeValidator(parse_column_unit)]
Picoseconds = Annotated[float, BeforeValidator(parse_picoseconds)]
Seconds = Annotated[float, BeforeValidator(parse_seconds)]


def format_picoseconds(ps: float) -> str:
    """Format a simulated time of `ps` picoseconds in the largest unit that it reaches."""
    unit = next((u for u in ("ms", "µs", "ns", "ps") if ps >= _PICOSECONDS[u]), "fs")
    return f"{ps / _PICOSECONDS[unit]:.4g} {unit}"


def format_seconds(seconds: float) -> str:
    """Format a wall-clock time of `seconds`, to the precision of an estimate."""
    for size, unit in ((86400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            value = seconds / size
            return f"{value:,.{int(value < 10)}f} {unit}"
    return f"{seconds:.0f} s"


def count_whole_steps(ps: float, step_ps: float, name: str, step_name: str) -> int:
    """Divide a duration into steps. A remainder raises `ValueError`.

    Parameters
    ----------
    ps, step_ps
        The duration and the step, in ps.
    name, step_name
        What the error message calls them.
    """
    count = round(ps / step_ps)
    if count < 1 or not math.isclose(count * step_ps, ps, rel_tol=1e-9):
        nearest = f"{max(count, 1) * step_ps:.10g} ps"
        raise ValueError(
            f"{name} ({ps:.10g} ps) is not a whole multiple of {step_name} "
            f'({format_picoseconds(step_ps)}); the nearest is "{nearest}"'
        )
    return count
