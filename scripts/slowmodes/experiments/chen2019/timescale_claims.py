"""Alanine dipeptide's timescales against the published ones, and `fast` against `paper`."""

import math
from collections.abc import Sequence

import numpy as np

from slowmodes.experiments.chen2019.measurements import PsiSummary
from slowmodes.experiments.chen2019.relaxation import (
    estimate_msm_timescales,
    estimate_psi_timescales,
)
from slowmodes.experiments.claims import (
    Claim,
    compare_number,
    describe_too_few_events,
    require_at_most,
)
from slowmodes.features.torsions import count_phi_transitions
from slowmodes.io.torsions import Torsions

_PUBLISHED = {
    "phi": ("φ", 1617),
    "psi": ("ψ at φ < 0", 73),
    "psi_at_positive_phi": ("ψ at φ > 0", 33),
}
_PUBLISHED_LENGTH_PS, _PUBLISHED_LAG_PS, _PUBLISHED_ROUNDING_PS = 2e6, 20.0, 0.5
_STANDARD_ERRORS = 3
_PSI_QUANTITIES = {
    "relaxation": "ψ's relaxation time",
    "alpha": "the α basin's lifetime",
    "beta": "the β basin's lifetime",
}
_NO_POWER = "The sampling error is too large for this comparison to fail."


def summarize_psi(torsions: Torsions) -> PsiSummary:
    """Estimate the ψ timescales of `torsions`, and record which data they come from."""
    protocol = torsions.provenance.get("protocol")
    return PsiSummary(
        label=torsions.label, protocol=protocol, timescales=estimate_psi_timescales(torsions)
    )


def judge_msm_timescales(torsions: Torsions, paths: Sequence[np.ndarray], lag: int) -> list[Claim]:
    """Compare the MSM's three timescales with those of the authors' SRV notebook.

    Parameters
    ----------
    torsions
        φ and ψ of every trajectory.
    paths
        The MSM state of each frame, one array per trajectory.
    lag
        Lag time in frames.
    """
    setup_caveat = ""
    if torsions.provenance.get("settings", {}).get("water", True) is None:
        setup_caveat = "The published value is for explicit water."
    elif not math.isclose(lag * torsions.frame_spacing, _PUBLISHED_LAG_PS):
        setup_caveat = f"The published value is for a lag of {_PUBLISHED_LAG_PS:g} ps."
    transitions = sum(count_phi_transitions(angles[:, 0]) for angles in torsions.replicas)
    length_ratio = sum(map(len, paths)) * torsions.frame_spacing / _PUBLISHED_LENGTH_PS

    claims = []
    for name, (value, error) in estimate_msm_timescales(torsions, paths, lag).items():
        process, published = _PUBLISHED[name]
        published_error = published * error / value * math.sqrt(length_ratio)
        tolerance = _STANDARD_ERRORS * math.hypot(error, published_error) + _PUBLISHED_ROUNDING_PS
        reason = (
            f"Our standard error is {error:.2g} ps, by a block jackknife; that of the published "
            f"2 µs is taken as {published_error:.2g} ps, the same relative error at that length. "
            f"We allow three standard errors of the difference, and {_PUBLISHED_ROUNDING_PS} for "
            "rounding."
        )
        caveat = setup_caveat or (
            describe_too_few_events(transitions, "φ transitions") if name != "psi" else ""
        )
        claims.append(
            compare_number(
                f"MSM timescale of {process} in ps",
                f"The authors' SRV notebook; {torsions.label}",
                str(published),
                value,
                tolerance,
                reason,
                caveat or ("" if tolerance < published else _NO_POWER),
            )
        )
    return claims


def judge_fast_protocol(summaries: Sequence[PsiSummary]) -> list[Claim]:
    """Compare the first of `summaries`, if its protocol is `fast`, with the first of `paper`."""
    fast = summaries[0]
    paper = next((summary for summary in summaries if summary.protocol == "paper"), None)
    if fast.protocol != "fast" or paper is None:
        return []
    claims = []
    for name, quantity in _PSI_QUANTITIES.items():
        ours, reference = fast.timescales[name], paper.timescales[name]
        tolerance = _STANDARD_ERRORS * math.hypot(ours.error, reference.error)
        claims.append(
            require_at_most(
                f"The fast protocol keeps {quantity}: difference from paper's in ps",
                f"{fast.label}, against {paper.label}",
                abs(ours.value - reference.value),
                round(tolerance, 1),
                f"fast gives {ours.value:.1f} ± {ours.error:.1f} ps, and paper "
                f"{reference.value:.1f} ± {reference.error:.1f} ps. We allow three standard errors "
                "of the difference, each by a block jackknife.",
                "" if tolerance < reference.value else _NO_POWER,
                published="",
            )
        )
    return claims
