"""The replicas in one table, and evidence of replica exchange."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slowmodes.io.feature_trajectory import FeatureTrajectory
from slowmodes.io.tables import REPLICA_NAME, Table

_TEMPERATURE_NAME = re.compile(r"(t|temp0?|temperature)([\s_]*[(\[]?k[)\]]?)?", re.IGNORECASE)
_MIN_EXCHANGES = 10
_SAMPLED_PAIRS, _SAMPLED_FRAMES, _SAMPLED_FEATURES = 4, 5000, 64


class Replicas(NamedTuple):
    """The `rows` of each replica by its label, in file order; the label is "" if there is one.

    `columns` are those that identify replicas or ensembles. `exchange_column` is one of them that
    keeps changing within a replica, or None.
    """

    rows: dict[str, slice | np.ndarray]
    columns: list[str]
    exchange_column: str | None


def find_replicas(table: Table, times: np.ndarray | None) -> Replicas:
    """Group the rows of `table` by its replica columns, whether in blocks or interleaved.

    `times`, of shape (n_rows,), is its time or step column, if it has one.
    """
    frame = table.columns
    candidates = {
        name: frame[name].ffill().bfill().to_numpy(float)
        for name in frame
        if REPLICA_NAME.fullmatch(name)
    }
    candidates = {name: ids for name, ids in candidates.items() if (ids == np.rint(ids)).all()}
    groups: list[tuple[str, np.ndarray]] = [("", np.arange(len(frame)))]
    columns, exchange_column = [], None
    for name in sorted(candidates, key=lambda name: np.count_nonzero(np.diff(candidates[name]))):
        ids = candidates[name]
        parts = [_group_rows(rows, ids, times) for _, rows in groups]
        if any(part is None for part in parts):
            if re.match(r"(?i)repl|walker", name):
                columns.append(name)
                exchange_column = name
            continue
        columns.append(name)
        if len(np.unique(ids)) > 1:
            labels = table.labels.get(name)
            groups = [
                (f"{parent}, {name}={labels[int(ids[r[0]])] if labels else int(ids[r[0]])}", r)
                for (parent, _), part in zip(groups, parts, strict=True)
                for r in part or ()
            ]
    for name in filter(_TEMPERATURE_NAME.fullmatch, frame):
        if any(_is_temperature_ladder(frame[name].to_numpy()[rows]) for _, rows in groups[:20]):
            columns.append(name)
            exchange_column = name
    rows_by_label: dict[str, slice | np.ndarray] = {}
    for label, rows in sorted(groups, key=lambda group: group[1][0]):
        label = label.removeprefix(", ")
        label += f" from row {rows[0] + 1}" * (label in rows_by_label)
        is_contiguous = rows[-1] - rows[0] + 1 == len(rows)
        rows_by_label[label] = slice(int(rows[0]), int(rows[-1]) + 1) if is_contiguous else rows
    return Replicas(rows_by_label, columns, exchange_column)


def describe_replica_exchange(trajectories: list[FeatureTrajectory]) -> str | None:
    """Describe the evidence that `trajectories` come from replica exchange; None without any.

    It is a file's own record, or two neighbouring trajectories that keep swapping configurations.
    """
    for trajectory in trajectories:
        if trajectory.exchange_evidence:
            return trajectory.exchange_evidence
    for first, second in pairwise(trajectories[: _SAMPLED_PAIRS + 1]):
        if first.columns == second.columns and _have_swaps(first, second):
            return f"{first.source} and {second.source} keep swapping their configurations"
    return None


def format_exchange_notes(evidence: str | None) -> list[str]:
    """Turn the `evidence` of replica exchange, if there is any, into a note for the report."""
    return [f"Timescales are not physical, since this is replica exchange: {evidence}."] * bool(
        evidence
    )


def _group_rows(
    rows: np.ndarray, ids: np.ndarray, times: np.ndarray | None
) -> list[np.ndarray] | None:
    """Split `rows` by `ids`; None if the ids hop at random along one time axis."""
    ids = ids[rows]
    starts = np.flatnonzero(np.diff(ids)) + 1
    _, counts = np.unique(ids, return_counts=True)
    revisit_count = len(starts) + 1 - len(counts)
    if not revisit_count:
        return np.split(rows, starts)
    is_cyclic = (ids[len(counts) :] == ids[: -len(counts)]).mean() > 0.9 and len(
        starts
    ) > 0.9 * len(ids)
    shares_times = times is not None and len(np.unique(times[rows])) < 0.75 * len(rows)
    if is_cyclic or shares_times:
        return np.split(rows[np.argsort(ids, kind="stable")], np.cumsum(counts)[:-1])
    if revisit_count < _MIN_EXCHANGES or not np.ptp(np.diff(starts)):
        return np.split(rows, starts)
    return None


def _is_temperature_ladder(values: np.ndarray) -> bool:
    """Whether `values` keep hopping between a few levels that are more than 1 K apart."""
    levels = np.unique(values)
    return bool(
        1 < len(levels) <= len(values) / 10
        and levels[0] > 0
        and np.diff(levels).min() > 1.001
        and np.count_nonzero(np.diff(values)) >= len(levels) + _MIN_EXCHANGES
    )


def _have_swaps(first: FeatureTrajectory, second: FeatureTrajectory) -> bool:
    """Whether each often continues the other, far more often than with their times misaligned."""
    frame_count = min(len(first.values), len(second.values), _SAMPLED_FRAMES)
    if frame_count <= 2 * _MIN_EXCHANGES:
        return False
    columns = np.s_[:: len(first.columns) // _SAMPLED_FEATURES + 1]
    x = np.stack([t.values[:frame_count, columns] for t in (first, second)]).astype(float)
    x = np.nan_to_num(x, posinf=0, neginf=0)
    a, b = x / np.maximum(x.std(axis=(0, 1)), 1e-30)
    if np.allclose(*(np.square(np.diff(run, axis=0)).sum(axis=1) for run in (a, b))):
        return False  # copies that differ by a symmetry

    def count_swaps(other: np.ndarray) -> int:
        def measure_jumps(start: np.ndarray, end: np.ndarray) -> np.ndarray:
            return np.square(end[1:] - start[:-1]).sum(axis=1)

        own = np.minimum(measure_jumps(a, a), measure_jumps(other, other))
        crossed = np.maximum(measure_jumps(a, other), measure_jumps(other, a))
        return int((crossed < 0.5 * own).sum())

    by_chance = np.mean([count_swaps(np.roll(b, shift, axis=0)) for shift in (-2, -1, 1, 2)])
    return count_swaps(b) >= _MIN_EXCHANGES + 1.5 * by_chance + 6 * np.sqrt(by_chance)
