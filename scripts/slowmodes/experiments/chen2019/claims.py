"""The paper's numbers and conclusions, each judged against a measurement."""

import math

from slowmodes.experiments.chen2019.measurements import (
    AlanineMeasurements,
    BeltwayMeasurements,
    WalkScatter,
)
from slowmodes.experiments.claims import (
    Claim,
    compare_number,
    describe_too_few_events,
    judge_conclusion,
)

_PUBLISHED_STEPS, _PUBLISHED_LAG = 5_000_000, 3000
_PUBLISHED_TIMESCALES = ("104565", "4678", "4678")


def judge_beltway_claims(measured: BeltwayMeasurements, scatter: WalkScatter) -> list[Claim]:
    """Judge section B and Figs. 3 and 4 on `measured`, with tolerances from `scatter`."""
    source, walk, sigma = (
        f"Section B; {_describe_walk(measured)}",
        measured.walk,
        scatter.standard_deviation,
    )
    caveat = ""
    if (measured.steps, measured.lag) != (_PUBLISHED_STEPS, _PUBLISHED_LAG):
        caveat = f"The published value is for {_PUBLISHED_STEPS:,} steps and a lag of {_PUBLISHED_LAG:,}."

    def compare_sampled(
        claim: str, published: str, value: float, deviation: float, rounding: float, note: str = ""
    ) -> Claim:
        reason = (
            f"The paper's walk and ours are two samples, each with a standard deviation of "
            f"{deviation:.2g} (from {scatter.walk_count} other walks{note}). We allow three "
            "standard deviations of their difference"
            + (f", and {rounding:g} for the paper's rounding." if rounding else ".")
        )
        tolerance = 3 * math.sqrt(2) * deviation + rounding
        return compare_number(claim, source, published, value, tolerance, reason, caveat)

    exact = "The eigenproblem is exact, and the paper prints whole steps."
    whitened = "Whitening makes it 2; only the frames that end no pair are left out of the sum."
    return [
        *(
            compare_number(f"Timescale t{i + 1} in steps", "Fig. 3; exact beltway chain", published, measured.timescales[i], 1, exact)
            for i, published in enumerate(_PUBLISHED_TIMESCALES)
        ),
        compare_number("Total variance σ²(x)", source, "2", walk.total_variance, 0.01, whitened, caveat),
        compare_sampled("Mean whitened radius E[r]", "1.4", walk.mean_radius, sigma.mean_radius, 0.05),
        compare_sampled("Generalized autocorrelation G(θ)", "0.535", walk.g_theta, sigma.g_theta, 0.0005),
        compare_sampled("Loss bound for z ~ r", "2", walk.loss_r, sigma.loss_r, 0),
        compare_sampled("Loss bound for z ~ θ", "1.44", walk.loss_theta, sigma.loss_theta, 0.005),
        compare_sampled("Loss of the trained TAE", "1.48", measured.loss_trained, sigma.loss_theta, 0.005, ", for the bound at z ~ θ"),
        compare_sampled("Loss bound for a bijective z", "1.42", walk.loss_bijective, sigma.loss_bijective, 0.005),
        *judge_beltway_conclusions(measured),
    ]  # fmt: skip


def judge_beltway_conclusions(measured: BeltwayMeasurements) -> list[Claim]:
    """Judge the conclusions of Fig. 4 on `measured`."""
    caveat = describe_too_few_events(measured.crossings, "barrier crossings")
    walk, tae, srv = _describe_walk(measured), measured.tae, measured.srv
    return [
        judge_conclusion("TAE learns θ: η of the exact θ modes given its latent", f"Fig. 4a; {walk}", tae.eta_faster, caveat),
        judge_conclusion("TAE latent is not the slowest mode: |r| with the exact one", f"Fig. 4a; {walk}", tae.r_slowest, caveat, high=False),
        judge_conclusion("SRV finds the slowest mode: |r| with the exact one", f"Fig. 4b; {walk}", srv.r_slowest, caveat),
    ]  # fmt: skip


def judge_alanine_claims(measured: AlanineMeasurements) -> list[Claim]:
    """Judge the conclusions of Figs. 8 and 9 on `measured`."""
    caveat, networks = (
        describe_too_few_events(measured.transitions, "φ transitions"),
        measured.networks,
    )
    conclusions = (
        ("8c, 9c", "MSM's slowest mode is φ: |r| with the φ > 0 basin", measured.msm.r_basin, True),
        ("8a", "Eq. 18 TAE follows ψ: η of its forecast given ψ", networks["eq18_tae"].forecast_from_psi, True),
        ("8a", "Eq. 18 TAE learns the MSM's ψ mode: η given its latent", networks["eq18_tae"].eta_faster, True),
        ("8a", "Eq. 18 TAE latent is not the slowest mode: |r| with the MSM's", networks["eq18_tae"].r_slowest, False),
        ("8b", "Eq. 18 SRV finds the slowest mode: |r| with the MSM's", networks["eq18_srv"].r_slowest, True),
        ("9a", "Eq. 19 TAE follows φ: η of its forecast given φ", networks["eq19_tae"].forecast_from_phi, True),
        ("9a", "Eq. 19 TAE learns the MSM's slowest mode: η given its latent", networks["eq19_tae"].eta_slowest, True),
        ("9b", "Eq. 19 SRV finds the slowest mode: |r| with the MSM's", networks["eq19_srv"].r_slowest, True),
    )  # fmt: skip
    return [
        judge_conclusion(claim, f"Fig. {panel}; {measured.label}", correlation, caveat, high)
        for panel, claim, correlation, high in conclusions
    ]


def _describe_walk(measured: BeltwayMeasurements) -> str:
    return f"beltway walk, {measured.steps:,} steps, lag {measured.lag:,}"
