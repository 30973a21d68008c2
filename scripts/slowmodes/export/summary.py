"""The record of a model's exports. Importing it does not load torch.

The aliases are the keys of the dictionary that `export_model` returns.
"""

from pydantic import Field

from slowmodes.io.records import Record


class DistillationSummary(Record):
    """How closely a small network approximates a model's modes, which have unit variance.

    `rms_errors` and `max_errors` have one value per mode. `is_written` says whether the errors
    were small enough for plumed_small.dat to be written.
    """

    rms_errors: list[float] = Field(serialization_alias="typical")
    max_errors: list[float] = Field(serialization_alias="largest")
    is_written: bool = Field(serialization_alias="written")


class ExportSummary(Record):
    """The content of `export.json`.

    Parameters
    ----------
    coordinate_names
        The inputs of the exported function, in order.
    mode_ranges : shape (n_modes, 2)
        Each mode's minimum and maximum in the data; None without data.
    distillation
        None without data, or if the model is already small.
    refusal
        Why nothing was exported, with the remedy; empty after an export.
    """

    coordinate_names: list[str] = Field(default=[], serialization_alias="coordinates")
    mode_ranges: list[list[float]] | None = Field(default=None, serialization_alias="ranges")
    distillation: DistillationSummary | None = Field(default=None, serialization_alias="small")
    refusal: str = ""
