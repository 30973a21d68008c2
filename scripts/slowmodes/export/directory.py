"""Every export of a stored model, in one directory."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from slowmodes.config.dataset_settings import validate_label_prefix
from slowmodes.data.frames import Trajectories, as_tables, gather_rows
from slowmodes.errors import SlowmodesError
from slowmodes.export.collective_variable import CollectiveVariable
from slowmodes.export.distillation import HIDDEN, distill_network
from slowmodes.export.plumed import format_plumed_input, format_torch_input
from slowmodes.export.summary import DistillationSummary, ExportSummary
from slowmodes.export.torchscript import OfCoordinates, OfPositions, write_script
from slowmodes.io.files import Header, PathLike, write_text

_MAX_FRAMES, _MAX_VALUES = 200_000, 1 << 23
_MIN_FRAMES = 100
_MAX_RMS_ERROR = 0.15  # of mode 1, whose standard deviation is 1


def export_model(
    model: PathLike,
    folder: PathLike,
    features: Trajectories | None = None,
    *,
    units: str | Mapping[str, str] | None = None,
    label_prefix: str = "",
) -> Header:
    """Write plumed.dat and the TorchScript files of a stored model.

    Parameters
    ----------
    model
        A `model.npz`.
    folder
        The output directory.
    features : shape (n_frames, n_inputs), or a list of such
        The data that the model was fitted to. With it, a large network also gets plumed_small.dat,
        if a small network approximates it closely enough.
    units
        For a model of a table, the unit of the columns, or units by column name or pattern.
    label_prefix
        Prepended to every PLUMED label, so that two exports can share an input.

    Returns
    -------
    The `ExportSummary` as a dictionary with the keys "coordinates", "ranges" and "small".
    """
    variable = CollectiveVariable.from_model(model, units=units)
    summary = write_exports(variable, Path(folder), features, validate_label_prefix(label_prefix))
    return summary.model_dump(by_alias=True, exclude={"refusal"})


def write_exports(
    variable: CollectiveVariable, directory: Path, features: Trajectories | None, prefix: str
) -> ExportSummary:
    """Export `variable` to `directory`; see `export_model` for `features` and `prefix`."""
    x, ranges, distillation, comments = None, None, None, []
    if features is not None:
        x = _sample_frames(features, len(variable.inputs))
        ranges = np.quantile(variable.formula(x), [0, 1], axis=0).T.round(2).tolist()
        comments = [
            f"In the data, {prefix}mode{number} runs from {low} to {high}."
            for number, (low, high) in enumerate(ranges, 1)
        ]
    (directory / "plumed_small.dat").unlink(missing_ok=True)  # it may be another model's
    write_text(directory / "plumed.dat", format_plumed_input(variable, comments, prefix))
    write_text(directory / "plumed_torch.dat", format_torch_input(variable, "model.pt", prefix))
    write_script(directory / "model.pt", OfCoordinates(variable))
    if variable.atoms:
        for mode in range(1, variable.modes + 1):
            write_script(directory / f"mode{mode}.pt", OfPositions(variable, variable.atoms, mode))
    if x is not None and sum(map(len, variable.formula.layers[:-1])) > 2 * sum(HIDDEN):
        distillation = _write_distilled(
            directory / "plumed_small.dat", variable, x, comments, prefix
        )
    return ExportSummary(
        coordinate_names=variable.names, mode_ranges=ranges, distillation=distillation
    )


def _write_distilled(
    path: Path, variable: CollectiveVariable, x: np.ndarray, comments: list[str], prefix: str
) -> DistillationSummary:
    with threadpool_limits(1, "blas"):
        formula, rms_errors, max_errors = distill_network(variable.formula, x)
    if is_accurate := bool(rms_errors[0] <= _MAX_RMS_ERROR):
        comments = comments + [
            f"This small network's mode{number} has a root-mean-square error of {rms:.3f}, and a "
            f"maximum error of {maximum:.3f}."
            for number, (rms, maximum) in enumerate(zip(rms_errors, max_errors, strict=True), 1)
        ]
        write_text(path, format_plumed_input(replace(variable, formula=formula), comments, prefix))
    return DistillationSummary(
        rms_errors=rms_errors.round(4).tolist(),
        max_errors=max_errors.round(4).tolist(),
        is_written=is_accurate,
    )


def _sample_frames(features: Trajectories, input_count: int) -> np.ndarray:
    tables = as_tables(features)
    frame_count = sum(map(len, tables))
    if tables[0].shape[1] != input_count or frame_count < _MIN_FRAMES:
        raise SlowmodesError(
            f"features has {frame_count:,} frames of {tables[0].shape[1]} columns, and at least "
            f"{_MIN_FRAMES} frames of {input_count} are needed. Give those that the model was "
            "fitted to."
        )
    stride = 1 + frame_count // min(_MAX_FRAMES, _MAX_VALUES // input_count)
    return gather_rows(tables, np.arange(0, frame_count, stride)).astype(float)
