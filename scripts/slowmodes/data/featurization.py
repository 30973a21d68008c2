"""`featurize`: the features of a user's files as DataFrames, read as the workflow reads them."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from slowmodes.config.dataset_settings import ReadingSettings
from slowmodes.config.settings import validate_arguments
from slowmodes.data.segmentation import split_into_segments
from slowmodes.features.encoding import Encoding
from slowmodes.features.reading import read_trajectories
from slowmodes.features.replicas import describe_replica_exchange, format_exchange_notes
from slowmodes.io.files import PathLike


def featurize(
    trajectories: PathLike | Sequence[PathLike],
    topology: PathLike | None = None,
    features: Any = None,
    *,
    angles: str = "auto",
    frame_spacing: str | None = None,
    clock: str = "auto",
) -> list[pd.DataFrame]:
    """Read the features of coordinate files or tables. Nothing is written.

    The parameters are the dataset settings of the same names.

    Parameters
    ----------
    trajectories
        A file, a glob pattern, or a list of either.
    topology
        The topology file of coordinates.
    features
        Feature kinds, or a table's columns. By default backbone torsions, or all columns but
        time, counters and bias.
    angles
        "degrees" or "radians" if every column is an angle in that unit, "none" if no column is,
        or "auto".
    frame_spacing
        The time between frames, such as "10 ps", for files that do not record it.
    clock
        "ignore" disregards the times in the files.

    Returns
    -------
    One DataFrame of shape (n_frames, n_features) per contiguous segment. Angles are in radians,
    distances between atoms in nm, and a table's other columns in their own unit. Its `attrs` hold
    `frame_spacing_ps` (None if unknown), `source`, `first_frame`, `periods` and `notes`.
    """
    settings = validate_arguments(
        ReadingSettings,
        trajectories=trajectories,
        topology=topology,
        features=features,
        angles=angles,
        frame_spacing=frame_spacing,
        clock=clock,
    )
    read = read_trajectories(settings)
    encoding = Encoding.from_trajectories(read.trajectories, settings.angles)
    segmentation = split_into_segments(read.trajectories, settings)
    periods = {name: math.tau if p == 360 else p for name, p in encoding.periods.items()}
    notes = [*read.notes, *segmentation.notes, *encoding.describe_periods()]
    notes += format_exchange_notes(describe_replica_exchange(read.trajectories))
    for note in read.notes:
        warnings.warn(note, stacklevel=2)
    tables = []
    for index, start, stop, stride in segmentation.segments:
        trajectory = read.trajectories[index]
        values = encoding.convert_columns(trajectory, periods, np.s_[start:stop:stride])
        table = pd.DataFrame(values, columns=encoding.columns, copy=False)
        table.attrs = {
            "frame_spacing_ps": segmentation.frame_spacing_ps,
            "source": trajectory.source,
            "first_frame": start,
            "periods": periods,
            "notes": notes,
        }
        tables.append(table)
    return tables
