"""Frame log-weights from a dataset's `bias` setting."""

import re

import numpy as np

from slowmodes.config.dataset_settings import BiasSettings, DatasetSettings
from slowmodes.data.metadata import Reweighting
from slowmodes.data.weights import exponentiate_log_weights, require_effective_size
from slowmodes.errors import SlowmodesError, format_names
from slowmodes.features.reading import DatasetFiles
from slowmodes.io.feature_trajectory import FeatureTrajectory
from slowmodes.io.time_grid import estimate_resolution

_MAX_MISSING_FRACTION = 0.01  # of frames without a bias, as where one file ends early


def pair_bias_tables(
    settings: DatasetSettings, read: DatasetFiles, bias_files: DatasetFiles
) -> list[FeatureTrajectory]:
    """Get the tables of `bias_files` for the trajectories in `read`, the dataset of `settings`.

    The table of a file that was skipped as empty is left out.
    """
    assert settings.bias_source is not None
    paths, bias_paths = settings.find_files(), settings.bias_source.find_files()
    unused = set()
    for path, bias_path in zip(paths, bias_paths, strict=False):
        if len(paths) == len(bias_paths) and path in read.empty_files:
            unused.add(bias_path)
        elif len(paths) == len(bias_paths) and bias_path in bias_files.empty_files:
            raise SlowmodesError(
                f"{bias_path} holds no bias for the frames of {path}. Restore it, or omit both."
            )
    tables = zip(bias_files.files, bias_files.trajectories, strict=True)
    return [table for path, table in tables if path not in unused]


def compute_log_weights(
    bias: BiasSettings,
    trajectories: list[FeatureTrajectory],
    tables: list[FeatureTrajectory],
    feature_names: tuple[object, ...],
) -> list[np.ndarray]:
    """Compute V / kT for every frame, as one array of shape (n_frames,) per trajectory.

    Parameters
    ----------
    bias
        The setting, which gives kT.
    trajectories
        Modified in place: the bias columns are removed, and frames without a bias become NaN.
    tables
        The bias columns of each trajectory.
    feature_names
        The dataset's `features`. A bias column that is listed there is kept.
    """
    if len(tables) != len(trajectories):
        raise SlowmodesError(
            f"There are {len(trajectories):,} trajectories and {len(tables):,} tables of the bias "
            f"({format_names([table.source for table in tables])}). Give one each, in the "
            "same order."
        )
    log_weights = []
    for trajectory, table in zip(trajectories, tables, strict=True):
        _require_stationary_bias(table)
        energy = _align_bias_to_frames(trajectory, table)
        missing = ~np.isfinite(energy)
        if missing.sum() > max(_MAX_MISSING_FRACTION * len(energy), 1):
            raise SlowmodesError(
                f"{table.source} has no bias for {missing.sum():,} of the {len(energy):,} frames "
                f"of {trajectory.source}. Give a table with a row at the time of each frame."
            )
        kept_columns = [
            i
            for i, n in enumerate(trajectory.columns)
            if n in feature_names or n not in table.columns
        ]
        if not kept_columns:
            raise SlowmodesError(f"{trajectory.source} has only the bias. Name some features.")
        trajectory.values, trajectory.columns = (
            trajectory.values[:, kept_columns],
            [trajectory.columns[i] for i in kept_columns],
        )
        trajectory.values[missing] = np.nan
        log_weights.append(energy / bias.kt)
    return log_weights


def summarize_reweighting(bias: BiasSettings, log_weights: list[np.ndarray]) -> Reweighting:
    """Summarize `log_weights`, one array per segment, which follow from the settings `bias`."""
    weights = exponentiate_log_weights(np.concatenate(log_weights))
    runs = np.split(weights, np.cumsum([len(run) for run in log_weights])[:-1])
    return Reweighting(
        effective_sample_size=require_effective_size(weights),
        second_half_weight=sum(run[len(run) // 2 :].sum() for run in runs) / weights.sum(),
        kt=bias.kt,
        energy_unit={"kcal/mol": "kcal/mol", "kt": "kT"}.get(bias.unit or "", "kJ/mol"),
        skipped_fraction=bias.skip,
    )


def _require_stationary_bias(table: FeatureTrajectory) -> None:
    """Metadynamics' raw bias grows without bound, so the last frames would get all weight."""
    for name in table.columns:
        if (corrected := re.sub(r"\.bias$", ".rbias", name)) != name and corrected in table.biases:
            raise SlowmodesError(
                f"{table.source} has {corrected}, which is {name} minus its offset c(t). Set the "
                f"bias's column to {corrected}."
            )


def _align_bias_to_frames(trajectory: FeatureTrajectory, table: FeatureTrajectory) -> np.ndarray:
    """Match by time if both time units are known or the row counts differ; else row by row."""
    energy = table.values.sum(axis=1, dtype=float)
    frame_times, bias_times = (
        None if r.clock is None else r.clock.astype(float) * (r.tick_ps or 1)
        for r in (trajectory, table)
    )
    has_time_units = frame_times is not None and trajectory.tick_ps and table.tick_ps
    has_same_length = len(energy) == len(trajectory.values)
    if trajectory.source == table.source or (has_same_length and not has_time_units):
        return energy
    if (
        frame_times is None
        or bias_times is None
        or not (
            has_time_units or np.isclose(frame_times[-1], bias_times[-1], _MAX_MISSING_FRACTION)
        )
    ):
        raise SlowmodesError(
            f"{trajectory.source} has {len(trajectory.values):,} frames and {table.source} has "
            f"{len(energy):,} rows, with no times to match them by. Give a row for each frame."
        )
    rounding = max(
        estimate_resolution(r.clock).max() * (r.tick_ps or 1) / 2
        for r in (trajectory, table)
        if r.clock is not None
    )
    if has_same_length and (abs(frame_times - bias_times) <= 1.001 * rounding).all():
        return energy
    # Where a restart repeats a time, the later row is used.
    times, last = np.unique(bias_times[::-1], return_index=True)
    interval = np.median(np.diff(times)) if len(times) > 1 else 0
    tolerance = np.clip(1.001 * rounding, 0.1 * interval, 0.49 * interval)
    rows = np.searchsorted(times, frame_times - tolerance).clip(max=len(times) - 1)
    return np.where(abs(times[rows] - frame_times) <= tolerance, energy[::-1][last[rows]], np.nan)
