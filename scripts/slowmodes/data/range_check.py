"""Detection of a table in another unit than a model's training data.

A new state moves some columns. Another unit multiplies the values and the spread of many columns
by one known factor, and dividing by that factor puts them back into the training range.
"""

import math

from slowmodes.data.recipe import ColumnRange, FeatureRecipe, compute_column_ranges
from slowmodes.errors import SlowmodesError, format_names
from slowmodes.io.feature_trajectory import FeatureTrajectory

_DEGREES_FOR_RADIANS = "in degrees, and the model takes radians"
_RADIANS_FOR_DEGREES = "in radians, and the model takes degrees"
_UNIT_FACTORS = {
    10.0: "in Å, and the model takes nm",
    0.1: "in nm, and the model takes Å",
    math.degrees(1): _DEGREES_FOR_RADIANS,
    math.radians(1): _RADIANS_FOR_DEGREES,
}
_MAX_RADIANS = math.tau + 0.01
_MAX_DISTANCE_IN_RANGES = 20
_MIN_FRAMES_NEAR_ZERO = 20  # a real torsion does not stay within ±2π degrees for that long

_RangePairs = dict[str, tuple[ColumnRange, ColumnRange]]  # in training, and in the new table


def check_training_range(recipe: FeatureRecipe, trajectory: FeatureTrajectory) -> None:
    """Raise if the table `trajectory` lies far outside the training ranges of `recipe`.

    Features of coordinates are not checked, since their units are fixed.
    """
    if not recipe.ranges or not trajectory.is_table:
        return
    pairs = {
        name: (trained, found)
        for name, found in compute_column_ranges([trajectory], recipe.encoding).items()
        if (trained := recipe.ranges[name]).maximum > trained.minimum
    }
    plain = {name: pair for name, pair in pairs.items() if name not in recipe.encoding.periods}
    for cause, names in [
        *_find_angle_mismatches(recipe, trajectory, pairs),
        *((cause, _find_scaled_columns(plain, f)) for f, cause in _UNIT_FACTORS.items()),
        ("another quantity, or in another unit", _find_distant_columns(plain)),
    ]:
        if names:
            trained, found = pairs[names[0]]
            raise SlowmodesError(
                f"{trajectory.source} is far outside the training range in {format_names(names)}: "
                f"{names[0]} is mostly from {found.low:.4g} to {found.high:.4g}, and was from "
                f"{trained.low:.4g} to {trained.high:.4g}. It seems to be {cause}. Convert the "
                "file; or, if it is right, set check_input to false."
            )


def _get_magnitude(span: ColumnRange) -> float:
    return max(-span.minimum, span.maximum)


def _get_typical_magnitude(span: ColumnRange) -> float:
    return max(-span.low, span.high)


def _could_be_radians(span: ColumnRange) -> bool:
    return max(_get_magnitude(span), span.maximum - span.minimum) <= _MAX_RADIANS


def _find_angle_mismatches(
    recipe: FeatureRecipe, trajectory: FeatureTrajectory, pairs: _RangePairs
) -> list[tuple[str, list[str]]]:
    """An angle whose header states its unit has been converted already."""
    encoding, too_large, in_degrees = recipe.encoding, [], []
    for name, (trained, found) in pairs.items():
        period = encoding.periods.get(name, 0)
        if period and name in trajectory.periods and not encoding.ignores_headers:
            continue
        if math.isclose(period, math.tau, rel_tol=1e-3):
            if _get_magnitude(trained) <= _MAX_RADIANS < _get_typical_magnitude(found):
                too_large.append(name)
        elif period == 360 or recipe.units.get(name) == ["degrees"]:
            in_degrees += [name] * (_get_typical_magnitude(trained) > 3 * _MAX_RADIANS)
    too_small = [name for name in in_degrees if _could_be_radians(pairs[name][1])]
    is_significant = (
        len(trajectory.values) >= _MIN_FRAMES_NEAR_ZERO or len(too_small) == len(in_degrees) > 1
    )
    return [(_DEGREES_FOR_RADIANS, too_large), (_RADIANS_FOR_DEGREES, too_small * is_significant)]


def _find_scaled_columns(pairs: _RangePairs, factor: float) -> list[str]:
    """A third of the columns suffice if their spread is scaled too; otherwise most, and three."""
    moved, rescaled = [], []
    for name, (trained, found) in pairs.items():
        margin, magnitude = (trained.maximum - trained.minimum) / 4, _get_typical_magnitude(found)
        smallest = max(trained.minimum, -trained.maximum)  # negative if the range includes 0
        is_far = magnitude > 2 * _get_magnitude(trained) if factor > 1 else 2 * magnitude < smallest
        low, high = found.low / factor, found.high / factor
        if is_far and trained.minimum - margin <= low and high <= trained.maximum + margin:
            moved += [name] * (smallest > 0)
            spread = trained.high - trained.low
            rescaled += [name] * (spread / 5 <= high - low <= spread * 5)
    if 3 * len(rescaled) >= len(pairs):
        return rescaled
    return moved if len(moved) > max(2, len(pairs) / 2) else []


def _find_distant_columns(pairs: _RangePairs) -> list[str]:
    distant = [
        name
        for name, (trained, found) in pairs.items()
        if max(found.high - trained.median, trained.median - found.low)
        > _MAX_DISTANCE_IN_RANGES * (trained.maximum - trained.minimum)
        and not trained.minimum <= found.low <= trained.maximum  # a run that leaves a known state
    ]
    return distant if 2 * len(distant) >= len(pairs) else []
