"""The records that analysis passes to a report. Times are in frames, and free energies in kT."""

from slowmodes.io.records import Record
from slowmodes.validation.results import Check, ModeStatistics


class StatePopulation(Record):
    """The reweighted state in which a mode exceeds `boundary`.

    `population` and `free_energy`, relative to all other frames, have the half-widths
    `population_error` and `free_energy_error` of their 95% confidence intervals.
    """

    boundary: float
    population: float
    population_error: float
    free_energy: float
    free_energy_error: float


class ModeAssessment(ModeStatistics):
    """One mode's kinetic statistics and interpretation.

    Parameters
    ----------
    number
        Counted from 1.
    variance_explained
        The fraction of the model input's variance; None with too few frames.
    high_state
        None unless the dataset is reweighted and the mode has two states.
    top_features
        The features with the largest squared correlation ratio η² of the mode, in descending order.
    extreme_frames
        (trajectory, row) of the frames at the "low" and the "high" quantile of the mode.
    """

    number: int
    variance_explained: float | None
    high_state: StatePopulation | None
    top_features: dict[str, float]
    extreme_frames: dict[str, tuple[int, int]]


class FreeEnergySurface(Record):
    """`free_energy` over one or two modes, NaN in empty bins, with each mode's `bin_edges`."""

    bin_edges: list[list[float]]
    free_energy: list[list[float]] | list[float]


class ModeTrace(Record):
    """The modes' `values`, of shape (n_points, n_modes), at every `stride`-th frame."""

    stride: int
    values: list[list[float]]


class FeaturePath(Record):
    """A path through `basin_count` basins: its `free_energy` and named `features` by point."""

    features: dict[str, list[float]]
    free_energy: list[float]
    basin_count: int


class DimensionAnalysis(Record):
    """The results of a model with ordered latents, such as a DPA.

    Parameters
    ----------
    losses : shape (n_modes + 1,)
        The held-out loss with the first k latents, from k = 0.
    intrinsic_dimension
        None if it exceeds the number of latents.
    path
        Along the first latent; None with too few frames.
    """

    losses: list[float]
    intrinsic_dimension: int | None
    path: FeaturePath | None


class ModelAssessment(Record):
    """One model's `modes`, their `surface` and `trace`, and any `dimension_analysis`."""

    modes: list[ModeAssessment]
    surface: FreeEnergySurface
    trace: ModeTrace
    dimension_analysis: DimensionAnalysis | None = None


class Findings(Record):
    """Everything that a dataset's report concludes.

    Parameters
    ----------
    conclusion
        The report's opening paragraph.
    checks
        Empty if the slowest mode has no timescale.
    selected_model
        The name of the model that the conclusion uses.
    reference_model
        The name of the MSM that it is checked against.
    has_disconnected_states
        Whether some states never interconvert.
    assessments
        By model name, with whatever the data cannot resolve masked.
    """

    conclusion: str
    checks: list[Check]
    selected_model: str
    reference_model: str
    has_disconnected_states: bool
    assessments: dict[str, ModelAssessment]
