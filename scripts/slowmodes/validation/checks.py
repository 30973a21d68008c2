"""The checks on a dataset's slowest mode."""

from slowmodes.data.metadata import DatasetMetadata, Reweighting
from slowmodes.validation.formatting import TimeFormatter
from slowmodes.validation.results import Check, Markovianity, ModeStatistics, TimescaleEstimate
from slowmodes.validation.transitions import MIN_TRANSITIONS

_MIN_HALF_WEIGHT = 0.25  # of the total weight, in each half of the time


def run_checks(
    metadata: DatasetMetadata,
    mode: ModeStatistics,
    model_label: str,
    msm_mode: ModeStatistics | None,
    markovianity: Markovianity,
) -> list[Check]:
    """Check a model's slowest mode, in the order in which a report lists the results.

    Parameters
    ----------
    metadata
        That of the dataset.
    mode
        The mode to check. Its timescale must be resolved.
    model_label
        The model's display name.
    msm_mode
        The reference MSM's slowest mode; None if that is `mode` itself.
    markovianity
        The tests of the reference MSM.
    """
    formatter = TimeFormatter(metadata)

    def compare_intervals(
        name: str, other: TimescaleEstimate | None, subject: str, remedy: str
    ) -> Check:
        assert mode.estimate
        if other is None:
            return _create_check(name, None, f"{subject} gives no timescale.", "Give more frames.")
        overlaps = other.low <= mode.estimate.high and mode.estimate.low <= other.high
        evidence = f"{subject} gives {formatter.format_interval(other)}."
        return _create_check(name, overlaps, evidence, remedy)

    checks = [_check_weights(metadata.reweighting)] if metadata.reweighting else []
    checks.append(_check_sampling(mode.transition_count))
    if msm_mode:
        remedy = "A model that resolves only part of a mode underestimates its timescale."
        checks.append(compare_intervals("the MSM", msm_mode.estimate, "The MSM", remedy))
    subject = f"On frames it was not fitted to, the {model_label}"
    remedy = "It may be overfitted: give fewer features or more frames."
    return [
        *checks,
        compare_intervals("held-out data", mode.held_out, subject, remedy),
        _check_lag(markovianity.suggested_lag, metadata.lag, formatter),
        _check_chapman_kolmogorov(markovianity),
    ]


def _create_check(name: str, passed: bool | None, evidence: str, remedy: str) -> Check:
    if passed:
        return Check(name=name, verdict="pass", detail=evidence)
    detail = f"{evidence} {remedy}"
    return Check(name=name, verdict="inconclusive" if passed is None else "fail", detail=detail)


def _check_weights(reweighting: Reweighting) -> Check:
    return _create_check(
        "the weights",
        _MIN_HALF_WEIGHT <= reweighting.second_half_weight <= 1 - _MIN_HALF_WEIGHT,
        f"The effective sample size is {reweighting.effective_sample_size:,.0f}, and the second "
        f"half of the time carries {reweighting.second_half_weight:.0%} of the weight.",
        "The bias has not converged. Raise its skip or, for metadynamics, use its rbias.",
    )


def _check_sampling(transition_count: int) -> Check:
    return _create_check(
        "sampling",
        transition_count >= MIN_TRANSITIONS,
        f"The mode makes {transition_count:,} transitions.",
        f"With under {MIN_TRANSITIONS}, the interval is uncertain too. Simulate for longer.",
    )


def _check_lag(suggested_lag: int | None, lag: int, formatter: TimeFormatter) -> Check:
    passed, evidence = None, "The MSM's implied timescale does not converge at the lag times tried."
    if suggested_lag is not None:
        passed = suggested_lag <= lag
        evidence = (
            f"The MSM's implied timescale converges from {formatter.format_time(suggested_lag)}, "
            "the suggested lag."
        )
    remedy = "Too short a lag time underestimates timescales. Try a longer one."
    return _create_check("the lag", passed, evidence, remedy)


def _check_chapman_kolmogorov(test: Markovianity) -> Check:
    evidence = "The data is too short or too sparse for the test."
    if (difference := test.largest_difference) is not None:
        qualifier = ", within sampling error" if test.is_markovian and difference > 0.1 else ""
        evidence = (
            f"The MSM's predicted probabilities are off by up to {difference:.2f}{qualifier}."
        )
    remedy = "Try another lag or other features, or give more frames."
    return _create_check("the Chapman-Kolmogorov test", test.is_markovian, evidence, remedy)
