"""From named columns to a model's input, in which each angle is a sine and a cosine."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from slowmodes.errors import SlowmodesError, format_names
from slowmodes.features.periods import PERIOD_BY_UNIT, infer_period
from slowmodes.io.feature_trajectory import FeatureTrajectory


@dataclass(frozen=True)
class Encoding:
    """A model's input: the non-periodic columns in order, then the angles' sines, then cosines.

    Parameters
    ----------
    columns
        All feature names.
    periods
        The period of each angle. A file whose header states another is read with its own.
    ignores_headers
        Whether the `angles` setting overruled a header, and so applies to new files too.
    """

    columns: list[str]
    periods: dict[str, float]
    ignores_headers: bool = False

    @classmethod
    def from_trajectories(cls, trajectories: list[FeatureTrajectory], angles: str) -> Self:
        """Infer the encoding of `trajectories`, which must have the same columns.

        The setting `angles` overrules a table's header, which overrules names and values.
        """
        columns = trajectories[0].columns
        indices = []
        for trajectory in trajectories:
            indices.append(_find_column_indices(trajectories[0].source, trajectory, columns))
            _find_column_indices(trajectory.source, trajectories[0], trajectory.columns)
        if angles == "none":
            return cls(columns, {})
        stated = {n.casefold(): p for r in trajectories for n, p in r.periods.items()}
        if configured := PERIOD_BY_UNIT.get(angles):
            if not trajectories[0].is_table:  # computed torsions are always in radians
                return cls(columns, {n: stated.get(n.casefold(), configured) for n in columns})
            all_periods = (period for r in trajectories for period in r.periods.values())
            has_conflict = any(not math.isclose(p, configured, rel_tol=1e-3) for p in all_periods)
            return cls(columns, dict.fromkeys(columns, configured), has_conflict)
        periods = {}
        for name, column_indices in zip(columns, zip(*indices, strict=True), strict=True):
            series = {
                r.source: r.values[:, i]
                for r, i in zip(trajectories, column_indices, strict=True)
                if r.columns[i] not in r.periods
            }
            period = stated.get(name.casefold())
            if (
                not period
                or series
                and any(map(partial(math.isclose, period), PERIOD_BY_UNIT.values()))
            ):
                period = infer_period(name, series, columns) or period
            if period:
                periods[name] = period
        return cls(columns, periods)

    @property
    def plain(self) -> list[str]:
        """The names of the non-periodic columns."""
        return [name for name in self.columns if name not in self.periods]

    def __call__(self, trajectory: FeatureTrajectory) -> np.ndarray:
        plain, angular = (
            _find_column_indices("the model", trajectory, list(n))
            for n in (self.plain, self.periods)
        )
        periods = [
            self._get_period(name, trajectory, index)
            for name, index in zip(self.periods, angular, strict=True)
        ]
        angles = trajectory.values[:, angular] * (math.tau / np.array(periods)).astype(
            trajectory.values.dtype
        )
        with np.errstate(invalid="ignore"):
            return np.hstack([trajectory.values[:, plain], np.sin(angles), np.cos(angles)])

    def convert_columns(
        self, trajectory: FeatureTrajectory, periods: dict[str, float], rows: slice
    ) -> np.ndarray:
        """Get `rows` of `trajectory` in the order of `columns`, with angles scaled to `periods`."""
        indices = _find_column_indices("the model", trajectory, self.columns)
        factors = np.ones(len(indices), trajectory.values.dtype)
        for i, (name, index) in enumerate(zip(self.columns, indices, strict=True)):
            if name in periods:
                factors[i] = periods[name] / self._get_period(name, trajectory, index)
        values = trajectory.values[rows]
        if indices != list(range(len(trajectory.columns))):
            values = values[:, indices]
        return values * factors if (factors != 1).any() else values

    def describe_periods(self) -> list[str]:
        """Describe the periodic columns for the report, in a sentence for each period."""
        units = {360.0: "angles in degrees", round(math.tau, 3): "angles in radians"}
        names_by_unit: dict[str, list[str]] = {}
        for name, period in self.periods.items():
            unit = units.get(round(period, 3), f"periodic, with a period of {period:g}")
            names_by_unit.setdefault(unit, []).append(name)
        return [
            f"Read as {unit}, and given to the models as sine and cosine: {format_names(names)}."
            for unit, names in names_by_unit.items()
        ]

    def _get_period(self, name: str, trajectory: FeatureTrajectory, index: int) -> float:
        stated = {} if self.ignores_headers else trajectory.periods
        return stated.get(trajectory.columns[index], self.periods[name])

    def decode_columns(self, x: np.ndarray) -> dict[str, np.ndarray]:
        """Invert the encoding of `x`, of shape (n_frames, n_inputs). Angles are in radians."""
        plain, sines, cosines = np.split(x, np.cumsum([len(self.plain), len(self.periods)]), axis=1)
        columns = [*plain.T, *np.arctan2(sines, cosines).T]
        return dict(zip([*self.plain, *self.periods], columns, strict=True))


def _find_column_indices(
    required_by: str, trajectory: FeatureTrajectory, names: list[str]
) -> list[int]:
    """Match exactly if possible, and otherwise ignoring case."""
    indices = {name.casefold(): i for i, name in enumerate(trajectory.columns)}
    indices |= {name: i for i, name in enumerate(trajectory.columns)}
    for name in names:
        if name not in indices and name.casefold() not in indices:
            raise SlowmodesError(
                f"{trajectory.source} lacks the feature {name}, which {required_by} has. List the "
                "shared ones under features, or remove a file."
            )
    return [indices[name if name in indices else name.casefold()] for name in names]
