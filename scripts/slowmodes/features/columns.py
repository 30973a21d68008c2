"""Classification of a table's columns: time axis, replicas, bias and features."""

import difflib
import fnmatch
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from slowmodes.config.units import parse_picoseconds
from slowmodes.errors import SlowmodesError, format_names
from slowmodes.features.bias_columns import find_bias_columns
from slowmodes.features.custom import load_feature_function
from slowmodes.features.periods import read_header_periods
from slowmodes.features.replicas import find_replicas
from slowmodes.features.units import infer_column_units
from slowmodes.io.feature_trajectory import FeatureTrajectory, check_size, is_frame_counter
from slowmodes.io.tables import COUNTER_NAME, TIME_NAME, Table, make_column_names
from slowmodes.io.time_grid import fit_time_grid, refine_times

_TIME_UNITS = {"femto": "fs", "pico": "ps", "nano": "ns", "micro": "µs", "milli": "ms"}


def extract_table_features(
    table: Table, features: tuple[Any, ...], model_columns: Sequence[str] = ()
) -> list[FeatureTrajectory]:
    """Select the `features` of a `table`, as one trajectory per replica.

    The default is all columns but time, counters, replica labels and bias. The `model_columns` of a
    stored model are selected too, however they would be classified now.
    """
    frame = table.columns
    if "legend" in table.preamble and not re.search(r"axis\s+label", table.preamble):
        # Version 0.4 numbered the columns of a Grace file without axis labels.
        numbered = zip(frame.columns, make_column_names(frame.shape[1]), strict=True)
        frame = frame.rename(columns={name: n for name, n in numbered if n in model_columns})
    names = list(frame.columns)
    named_clocks = [*filter(TIME_NAME.fullmatch, names), *filter(COUNTER_NAME.fullmatch, names)]
    shared_clock = next((name for name in named_clocks if name != "T"), None)
    replicas = find_replicas(table, frame[shared_clock].to_numpy() if shared_clock else None)
    row_numbers = np.arange(len(frame))
    longest = max(replicas.rows.values(), key=lambda rows: len(row_numbers[rows]))
    clocks = [
        name
        for name in dict.fromkeys(named_clocks + names)
        if name not in replicas.columns and _is_clock(name, frame[name].to_numpy()[longest])
    ]
    biases, extras = find_bias_columns(table)
    reserved = {*clocks, *replicas.columns, *biases, *extras}

    selected = _select_columns(
        [f for f in features if not isinstance(f, dict)] or ["*"] * (not features),
        names,
        reserved,
        table.source,
    )
    selected += sorted(set(model_columns).intersection(names).difference(selected))
    check_size(table.source, len(frame), len(selected))
    functions = [f for f in features if isinstance(f, dict)]
    if not selected and not functions:
        raise SlowmodesError(
            f"{table.source} has no feature among {format_names(names)}. Name some under features."
        )
    template = FeatureTrajectory(
        table.source,
        np.empty((0, 0)),
        [],
        is_table=True,
        biases=[name for name in biases if frame[name].nunique() > 1],
        notes=table.notes,
        units={n: infer_column_units(n, frame[n].to_numpy(), table.preamble) for n in selected},
    )
    if excluded := [name for name in names if name in reserved and name not in selected]:
        template.notes.append(
            f"Excluded as time, counters, replica labels or bias: {format_names(excluded)}."
        )
    if replicas.exchange_column:
        template.exchange_evidence = f"the column {replicas.exchange_column} keeps changing"
    features_frame = frame[selected]
    values = features_frame.to_numpy(np.result_type(np.float32, *features_frame.dtypes))
    clock_values = {name: frame[name].to_numpy() for name in clocks}
    is_restart = np.isin(row_numbers, table.restarts)
    trajectories = []
    for label, rows in replicas.rows.items():
        trajectory = replace(
            template,
            source=f"{table.source}[{label}]" if label else table.source,
            values=values[rows],
            columns=selected,
            restarts=np.flatnonzero(is_restart[rows]).tolist(),
        )
        for function in functions:  # a function may look at neighbouring frames
            computed = _compute_custom_features(function, table, rows)
            trajectory.values = np.hstack([trajectory.values, computed.to_numpy()])
            trajectory.columns = [*trajectory.columns, *computed.columns]
        if clocks:
            _set_clock(trajectory, {n: c[rows] for n, c in clock_values.items()}, table.preamble)
        trajectories.append(trajectory)
    periods = read_header_periods(trajectories[0].columns, table.preamble)
    return [replace(trajectory, periods=periods) for trajectory in trajectories]


def _is_clock(name: str, column: np.ndarray) -> bool:
    """Whether a replica's `column` is a time or a counter. T may be a temperature."""
    is_time = bool(TIME_NAME.fullmatch(name))
    if is_time and ("time" in name.lower() or not column.any()):
        return True
    steps = np.diff(column[:1000].astype(float))
    if COUNTER_NAME.fullmatch(name):
        return not len(steps) or bool(np.mean(steps >= 0) > 0.75)
    if len(steps) < (1 if is_time else 5) or not np.mean(steps >= 0) > 0.9:
        return False
    if is_time or name == "column1":  # times may be rounded
        grid = fit_time_grid(column)
        is_even = grid.step > 0 and grid.is_regular.mean() > 0.9
        changes = np.sign(np.diff(column.astype(float)))
        return bool(
            is_even and np.nansum(changes) > np.nansum(abs(changes)) / 2 or is_time and steps.all()
        )
    step = np.median(steps)
    return bool(step > 0 and np.mean(abs(steps - step) < 0.05 * step) > 0.9)


def _set_clock(trajectory: FeatureTrajectory, clocks: dict[str, np.ndarray], preamble: str) -> None:
    """Use the first of `clocks`. PLUMED's driver numbers frames if it is given no time step."""
    name, trajectory.clock = next(iter(clocks.items()))
    if not (match := TIME_NAME.fullmatch(name)):
        return
    if steps := next((other for other in clocks if "step" in other.lower()), None):
        trajectory.clock = refine_times(trajectory.clock, clocks[steps])
    if match["unit"]:
        unit = _TIME_UNITS.get(match["unit"].lower().partition("sec")[0], match["unit"].lower())
        trajectory.tick_ps = parse_picoseconds(f"1 {unit}")
        trajectory.time_note = f"Times are read in {unit}, as the column {name} states."
    elif "#! FIELDS" in preamble and not is_frame_counter(trajectory.clock):
        trajectory.tick_ps = 1.0
        trajectory.time_note = (
            "Times are assumed to be in ps, PLUMED's default unit. If UNITS chose another, set "
            "frame_spacing and clock: ignore."
        )


def _compute_custom_features(
    item: dict[str, str], table: Table, rows: slice | np.ndarray
) -> pd.DataFrame:
    if list(item) != ["function"]:
        raise SlowmodesError(
            f"{table.source} is a table, and {next(iter(item))} needs coordinates. Name its "
            "columns under features, or leave features out."
        )
    return load_feature_function(item["function"])(
        table.columns.iloc[rows].reset_index(drop=True).copy()
    )


def _select_columns(
    patterns: list[Any], names: list[str], reserved: set[str], source: str
) -> list[str]:
    """A name or a number selects any column. A pattern skips the `reserved` ones."""
    selected: list[str] = []
    for item in patterns:
        is_literal = not isinstance(item, str) or item in names
        for pattern in [item] if is_literal else [part.strip() for part in item.split(",")]:
            dropped = str(pattern).startswith("!") and pattern not in names
            found = _match_columns(pattern[1:] if dropped else pattern, names, reserved, source)
            if dropped:
                all_features = [name for name in names if name not in reserved]
                selected = [name for name in selected or all_features if name not in found]
            else:
                selected += found
    return list(dict.fromkeys(selected))


def _match_columns(pattern: Any, names: list[str], reserved: set[str], source: str) -> list[str]:
    if isinstance(pattern, int) and 1 <= pattern <= len(names):
        return [names[pattern - 1]]
    text = str(pattern)
    unreserved = [name for name in names if name not in reserved]
    found = (
        [name for name in names if name == text]
        or [
            name
            for name in names
            if text.casefold() in (name.casefold(), re.sub(r"\s*[(\[].*", "", name).casefold())
        ]
        or fnmatch.filter(unreserved, text)
        or [name for name in unreserved if fnmatch.fnmatch(name.casefold(), text.casefold())]
    )
    if not found and text != "*":
        close = difflib.get_close_matches(text, names, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"Its columns are {format_names(names)}."
        raise SlowmodesError(f"{source} has no column {text!r}. {hint}")
    return found
