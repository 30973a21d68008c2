"""From the assessments of a dataset's models to its conclusion and summary table."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from slowmodes.analysis.results import Findings, ModeAssessment, ModelAssessment
from slowmodes.config.model_registry import read_capabilities
from slowmodes.data.metadata import DatasetMetadata
from slowmodes.validation.checks import run_checks
from slowmodes.validation.formatting import TimeFormatter, format_free_energy, format_model_name
from slowmodes.validation.results import Check, Markovianity

_ROUND_TRIP_TRANSITIONS = 2


class SummaryRow(NamedTuple):
    """A row of `summary.csv`, for one `model` and `mode`.

    `timescale`, `timescale_low` and `timescale_high` are in `unit`, or None if unresolved.
    `autocorrelation` is at the lag time, and `variance_explained` is a fraction.
    """

    model: str
    mode: int
    timescale: float | None
    timescale_low: float | None
    timescale_high: float | None
    unit: str
    autocorrelation: float
    variance_explained: float | None


def derive_findings(
    metadata: DatasetMetadata,
    assessments: Mapping[str, ModelAssessment],
    reference_model: str,
    markovianity: Markovianity,
) -> Findings:
    """Mask unresolved timescales, select a model, check its slowest mode, and conclude.

    Parameters
    ----------
    metadata
        That of the dataset.
    assessments
        By model name.
    reference_model
        The name of the MSM among them.
    markovianity
        The tests of that MSM.
    """
    is_disconnected = any(m.is_disconnected for model in assessments.values() for m in model.modes)
    masked = {
        name: mask_unresolved_timescales(assessment, is_disconnected)
        for name, assessment in assessments.items()
    }
    selected = select_best_model(masked)
    mode, label, checks = masked[selected].modes[0], format_model_name(selected), []
    if mode.estimate:
        msm_mode = None if selected == reference_model else masked[reference_model].modes[0]
        checks = run_checks(metadata, mode, label, msm_mode, markovianity)
    return Findings(
        conclusion=_compose_conclusion(metadata, mode, label, checks, is_disconnected),
        checks=checks,
        selected_model=selected,
        reference_model=reference_model,
        has_disconnected_states=is_disconnected,
        assessments=masked,
    )


def mask_unresolved_timescales(assessment: ModelAssessment, mask_all: bool) -> ModelAssessment:
    """Copy `assessment` without the estimates of modes that have no sampled round trip.

    `mask_all` is for data with disconnected states, where any mode's estimate would describe one
    state or an arbitrary mixture of them.
    """
    modes = []
    for mode in assessment.modes:
        if mask_all or mode.transition_count < _ROUND_TRIP_TRANSITIONS:
            mode = mode.model_copy(update={"estimate": None, "held_out": None, "high_state": None})
        elif mode.estimate and math.isinf(mode.estimate.timescale):
            mode = mode.model_copy(update={"estimate": None, "held_out": None})
        modes.append(mode)
    return assessment.model_copy(update={"modes": modes})


def select_best_model(assessments: Mapping[str, ModelAssessment]) -> str:
    """Select a name from the masked `assessments`, in the order of `selection_priority`.

    It is the first model whose held-out timescale is not below another's confidence interval.
    """
    priorities = {n: p for n in assessments if (p := read_capabilities(n).selection_priority)}
    slowest = {n: assessments[n].modes[0] for n in sorted(priorities, key=priorities.__getitem__)}
    for name, mode in slowest.items():  # a slow process with too few transitions takes precedence
        if mode.estimate is None and mode.autocorrelation > 0.5:
            return name
    threshold = max(mode.held_out.low if mode.held_out else 0 for mode in slowest.values())
    return next(
        name
        for name, mode in slowest.items()
        if (mode.held_out.timescale if mode.held_out else 0) >= threshold
    )


def build_summary_rows(findings: Findings, metadata: DatasetMetadata) -> list[SummaryRow]:
    """Tabulate each model and mode of `findings`, in the time unit of `metadata`."""
    formatter = TimeFormatter(metadata)

    def convert_time(frames: float) -> float:
        return float(f"{frames * formatter.scale:.6g}")

    return [
        SummaryRow(
            model=name,
            mode=mode.number,
            timescale=convert_time(mode.estimate.timescale) if mode.estimate else None,
            timescale_low=convert_time(mode.estimate.low) if mode.estimate else None,
            timescale_high=convert_time(mode.estimate.high) if mode.estimate else None,
            unit=formatter.unit,
            autocorrelation=round(mode.autocorrelation, 6),
            variance_explained=mode.variance_explained and round(mode.variance_explained, 4),
        )
        for name, assessment in findings.assessments.items()
        for mode in assessment.modes
    ]


def _compose_conclusion(
    metadata: DatasetMetadata,
    mode: ModeAssessment,
    label: str,
    checks: list[Check],
    is_disconnected: bool,
) -> str:
    if is_disconnected:
        return (
            "No timescale can be measured: the trajectories stay in states that never "
            "interconvert. The modes below distinguish those states. Simulate until transitions "
            "are sampled, or analyse each state as its own dataset."
        )
    if mode.estimate is None:
        return (
            f"No timescale can be measured for the {label}'s slowest mode: no round trip was "
            "sampled. Simulate for longer, or leave out a start that is not equilibrated."
        )
    formatter, bias_columns = TimeFormatter(metadata), ", ".join(metadata.bias_columns)
    timescale = formatter.format_interval(mode.estimate, "95% interval ")
    reliability = "It passes every check."
    if not_passed := [check.name for check in checks if check.verdict != "pass"]:
        reliability = f"Treat it with caution; checks not passed: {', '.join(not_passed)}."
    feature = f" It depends most on {next(iter(mode.top_features))}." if mode.top_features else ""
    if metadata.reweighting and (state := mode.high_state):
        energy = format_free_energy(
            state.free_energy, state.free_energy_error, metadata.reweighting
        )
        return (
            f"Reweighted for {bias_columns}, the high state of the {label}'s slowest mode has a "
            f"free energy of {energy} relative to its low state (95% interval).{feature} Its "
            f"timescale, {formatter.format_time(mode.estimate.timescale)}, is not physical, since "
            f"the bias accelerates transitions. {reliability}"
        )
    if bias_columns:
        return (
            f"These timescales are not physical: the data carries a bias ({bias_columns}). In the "
            f"biased run, the {label}'s slowest mode relaxes in {timescale}. Free energies are "
            "those of the biased run too. To reweight, set bias to its column and temperature; if "
            "it is no sampling bias, set bias: none."
        )
    if metadata.exchange_evidence:
        return (
            "These timescales are not physical: the data is from replica exchange "
            f"({metadata.exchange_evidence}). With the exchanges, the {label}'s slowest mode "
            f"relaxes in {timescale}.{feature} If there were no exchanges, set bias: none."
        )
    if mode.estimate.timescale < metadata.lag:
        return (
            f"No mode is slower than the lag time of {formatter.format_time(metadata.lag)}: the "
            f"{label}'s slowest relaxes in {timescale}, which so long a lag cannot resolve. Choose "
            "a shorter lag, or other features."
        )
    return f"The slowest mode relaxes in {timescale}, by the {label}.{feature} {reliability}"
