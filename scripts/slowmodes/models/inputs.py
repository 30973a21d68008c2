"""An estimator's input: one trajectory or several, with DataFrame columns matched by name."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from slowmodes.errors import SlowmodesError, format_names


def is_trajectory_list(x: Any, feature_count: int) -> bool:
    """Whether `x` holds several trajectories for a model of `feature_count` features.

    A list that forms one (n_frames, feature_count) table, such as a list of rows, is one.
    """
    if not isinstance(x, list | tuple):
        return getattr(x, "ndim", None) == 3
    if not x:
        return feature_count > 1
    try:
        if np.ndim(x[0]) == 1 and feature_count == 1:
            return any(np.shape(item) != (1,) for item in x)
        return np.ndim(x[0]) > 1
    except ValueError:  # the first item is ragged, so it is no row
        return True


def align_training_columns(trajectories: Any) -> tuple[Any, list[str] | None]:
    """Put the columns of every DataFrame among `trajectories` in the order of the first.

    Returns
    -------
    trajectories
        In the form given. Arrays are unchanged.
    feature_names
        The first DataFrame's column names, or None if there is no DataFrame.
    """
    is_list = isinstance(trajectories, list | tuple)
    items = trajectories if is_list else [trajectories]
    names = next(filter(None, map(_get_column_names, items)), None)
    if names is None:
        return trajectories, None
    aligned = [
        select_columns(x, names, f"Trajectory {index}", allow_extra=False)
        for index, x in enumerate(items)
    ]
    return aligned if is_list else aligned[0], names


def select_columns(
    x: Any, feature_names: Sequence[str], label: str, *, allow_extra: bool = True
) -> Any:
    """Select the columns of a DataFrame by name.

    Parameters
    ----------
    x
        One trajectory. It is returned unchanged if it has no column names.
    feature_names
        The columns to select, in order.
    label
        What an error message calls `x`.
    allow_extra
        Whether other columns are dropped. Otherwise they are an error.
    """
    names = _get_column_names(x)
    if names is None:
        return x
    counts, expected = Counter(names), set(feature_names)
    if expected.isdisjoint(names) and any(map(_is_default_header, (names, feature_names))):
        return x
    if duplicates := [name for name in feature_names if counts[name] > 1]:
        raise SlowmodesError(
            f"{label} has duplicate column names: {format_names(duplicates)}. Columns are matched "
            "by name, so rename or drop them."
        )
    if missing := [name for name in feature_names if name not in counts]:
        raise SlowmodesError(
            f"{label} lacks the columns {format_names(missing)}; it has {format_names(names)}. "
            "Add or rename them, or pass an array to match columns by position."
        )
    if not allow_extra and (extra := [name for name in names if name not in expected]):
        raise SlowmodesError(
            f"{label} has the columns {format_names(extra)}, which the first DataFrame lacks. "
            "Give every trajectory the same columns."
        )
    if names == list(feature_names):
        return x
    columns = dict(zip(names, x.columns, strict=True))
    return x[[columns[name] for name in feature_names]]


def _get_column_names(x: Any) -> list[str] | None:
    is_data_frame = hasattr(x, "columns") and hasattr(x, "dtypes")
    return list(map(str, x.columns)) if is_data_frame else None


def _is_default_header(names: Sequence[str]) -> bool:
    """pandas labels unnamed columns 0, 1, 2, …"""
    return all(name == str(index) for index, name in enumerate(names))
