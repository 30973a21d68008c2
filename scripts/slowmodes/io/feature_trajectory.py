"""One trajectory of features as read, before its time axis and angles are interpreted."""

from dataclasses import dataclass, field

import numpy as np

from slowmodes.errors import SlowmodesError

MAX_FEATURES = 5000
MAX_VALUES = 500_000_000  # frames × features, over a dataset


@dataclass
class FeatureTrajectory:
    """The features of one trajectory, and what its file says about them.

    Parameters
    ----------
    source
        The file's name, for messages.
    values : shape (n_frames, n_features)
    columns
        The feature names.
    periods
        The period of each column for which the file states one, in that column's unit.
    clock : shape (n_frames,)
        Time stamps or frame counters, if the file has any.
    tick_ps
        The unit of `clock` in ps, if the file states it.
    header_spacing_ps
        The frame spacing that the header of a file without time stamps gives.
    time_note
        The origin of the time unit, for the report.
    restarts
        Indices of the frames that follow a repeated header.
    exchange_evidence
        What marks the file as replica exchange, if anything does.
    is_table
        Whether the features are read rather than computed from coordinates.
    biases
        Names of the file's columns that hold a varying bias.
    notes
        Messages for the report.
    units
        The possible length and angle units of a table's columns, where its header indicates any.
    """

    source: str
    values: np.ndarray
    columns: list[str]
    periods: dict[str, float] = field(default_factory=dict)
    clock: np.ndarray | None = None
    tick_ps: float | None = None
    header_spacing_ps: float | None = None
    time_note: str | None = None
    restarts: list[int] = field(default_factory=list)
    exchange_evidence: str | None = None
    is_table: bool = False
    biases: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    units: dict[str, list[str]] = field(default_factory=dict)


def check_size(source: str, frame_count: float, feature_count: int) -> None:
    """Raise an error that names `source` if `frame_count` or `feature_count` exceeds a limit."""
    if feature_count > MAX_FEATURES:
        raise SlowmodesError(
            f"{source} gives {feature_count:,} features, and the limit is {MAX_FEATURES:,}. "
            "Choose fewer under features."
        )
    if frame_count * feature_count > MAX_VALUES:
        raise SlowmodesError(
            f"{source} gives about {frame_count:,.0f} frames of {feature_count:,} features, and "
            f"the limit is {MAX_VALUES:,} values. Choose fewer features, or keep fewer frames."
        )


def is_frame_counter(clock: np.ndarray) -> bool:
    """Whether the time stamps `clock` are frame indices, from 0 or from 1."""
    return (
        bool(clock[0] in (0, 1) and (np.diff(clock[:1000]) == 1).mean() > 0.9)
        if len(clock) > 1
        else True
    )
