"""Every conclusion of Figs. 4, 8 and 9 over ten seeds. Each seed has its own beltway walk."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from slowmodes.config.settings import REFERENCE_MODES
from slowmodes.experiments.chen2019.alanine import measure_alanine_models
from slowmodes.experiments.chen2019.beltway import measure_beltway_models
from slowmodes.experiments.chen2019.claims import judge_alanine_claims, judge_beltway_conclusions
from slowmodes.experiments.claims import Claim
from slowmodes.experiments.setup import StudySetup
from slowmodes.experiments.study import StudyResult
from slowmodes.models.msm import MSM
from slowmodes.systems import beltway

_SEED_COUNT = 10
_NETWORKS = ("tae", "srv")


def run_study(setup: StudySetup) -> StudyResult:
    """Repeat the paper's training and claims for consecutive seeds, from that of `setup`."""
    lag, claims_by_seed = setup.read_beltway().lag, {}
    for seed in range(setup.seed, setup.seed + _SEED_COUNT):
        states = setup.walk if seed == setup.seed else beltway.walk(len(setup.walk), seed)
        reseeded = replace(setup, seed=seed)
        claims_by_seed[seed] = _judge_beltway(reseeded, states, lag) + _judge_alanine(reseeded)
    table = pd.DataFrame(
        [
            (claim.claim, seed, float(claim.measured), claim.tolerance, claim.verdict)
            for seed, claims in claims_by_seed.items()
            for claim in claims
        ],
        columns=["claim", "seed", "measured", "tolerance", "verdict"],
    )
    combined = [combine_seeds(claims) for claims in zip(*claims_by_seed.values(), strict=True)]
    source = (
        f"beltway walks of {len(setup.walk):,} steps; alanine dipeptide, {setup.torsions.label}"
    )
    return StudyResult(table, combined, source)


def combine_seeds(claims: Sequence[Claim]) -> Claim:
    """Merge `claims`, one per seed: fail if any fails, and otherwise pass if a majority pass."""
    first, values = claims[0], [float(claim.measured) for claim in claims]
    verdicts = [claim.verdict for claim in claims]
    passed, failed = verdicts.count("pass"), verdicts.count("fail")
    return replace(
        first,
        claim=f"On {len(claims)} seeds: {first.claim}",
        measured=f"{np.median(values):.3f} ({min(values):.3f} to {max(values):.3f})",
        verdict="fail" if failed else "pass" if 2 * passed > len(claims) else "inconclusive",
        reason=f"Median and range; {passed} seeds pass and {failed} fail. {first.reason}",
    )


def _judge_beltway(setup: StudySetup, states: np.ndarray, lag: int) -> list[Claim]:
    x = beltway.coordinates().astype(np.float32)[states]
    spectrum = dict(zip(("timescales", "modes"), beltway.compute_spectrum(3), strict=True))
    models = (setup.fit_network(name, x, lag) for name in _NETWORKS)
    return judge_beltway_conclusions(measure_beltway_models(states, lag, spectrum, *models)[0])


def _judge_alanine(setup: StudySetup) -> list[Claim]:
    rings = {f"eq{equation}": setup.read_ring(equation) for equation in (18, 19)}
    lag, angles = rings["eq18"].lag, setup.read_dataset("ala2_torsions").runs
    msm = MSM(lag, REFERENCE_MODES, seed=setup.seed, whiten=False, n_states=setup.msm_states)
    msm_modes = msm.fit(angles).transform(np.concatenate(angles))
    latents = {
        f"{key}_{name}": ring.compute_modes(setup.fit_network(name, ring.trajectories, lag))[:, 0]
        for key, ring in rings.items()
        for name in _NETWORKS
    }
    features = {key: np.concatenate(ring.trajectories) for key, ring in rings.items()}
    measurements, _ = measure_alanine_models(
        setup.torsions, lag, msm_modes, msm.timescales_, latents, features
    )
    return judge_alanine_claims(measurements)
