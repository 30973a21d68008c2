"""What every stage after featurization knows about a dataset, whatever its source."""

from typing import NamedTuple

from slowmodes.data.recipe import FeatureRecipe
from slowmodes.io.records import Record


class Segment(NamedTuple):
    """Evenly spaced frames: rows `start:stop:stride` of the table with index `trajectory`."""

    trajectory: int
    start: int
    stop: int
    stride: int = 1

    @property
    def frame_count(self) -> int:
        """The number of frames in the segment."""
        return len(range(self.start, self.stop, self.stride))


class Reweighting(Record):
    """A summary of the frame weights that remove a sampling bias.

    Parameters
    ----------
    effective_sample_size
        Kish's (Σw)² / Σw², in frames.
    second_half_weight
        The fraction of the total weight in the second halves of the segments.
    kt
        The thermal energy, in `energy_unit`.
    energy_unit
        The unit of the bias: "kJ/mol", "kcal/mol" or "kT".
    skipped_fraction
        The fraction of frames discarded at the start of each trajectory.
    """

    effective_sample_size: float
    second_half_weight: float
    kt: float
    energy_unit: str
    skipped_fraction: float


class DatasetMetadata(Record):
    """The content of `results/<dataset>/dataset.json`.

    Parameters
    ----------
    label
        A one-line description of the data.
    sources
        The display name of each trajectory.
    files
        The file of each trajectory. Empty for data that the workflow generates.
    segments
        The frames to learn from. No time-lagged pair spans two segments.
    frame_spacing_ps
        The time between the frames of a segment; None if it is unknown.
    lag
        The lag time in frames.
    mode_count
        The number of modes to fit.
    rank
        The number of linearly independent model inputs.
    recipe
        How the features are computed.
    bias_columns
        The names of the columns that record a sampling bias.
    exchange_evidence
        What shows that the data is from replica exchange, if anything does.
    reweighting
        None unless the frames are reweighted.
    notes
        The decisions made while reading, as sentences for the report.
    """

    label: str
    sources: list[str]
    files: list[str] = []
    segments: list[Segment]
    frame_spacing_ps: float | None
    lag: int
    mode_count: int
    rank: int
    recipe: FeatureRecipe
    bias_columns: list[str] = []
    exchange_evidence: str | None = None
    reweighting: Reweighting | None = None
    notes: list[str] = []

    @property
    def has_physical_time(self) -> bool:
        """Whether timescales are those of the unbiased dynamics."""
        return not self.bias_columns and not self.exchange_evidence
