"""Validation of the parameters that the Python API takes."""

import numbers

from slowmodes.errors import SlowmodesError


def validate_integer(name: str, value: object, minimum: int) -> int:
    """Return `value` as an `int` of at least `minimum`, or raise an error that names `name`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise SlowmodesError(f"{name} must be an integer of at least {minimum}, not {value!r}.")
    return int(value)
