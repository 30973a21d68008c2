"""The claims must be able to fail."""

import numpy as np
import pytest

from slowmodes import SRV, TAE
from slowmodes.experiments.chen2019 import alanine
from slowmodes.experiments.chen2019 import beltway as beltway_analysis
from slowmodes.experiments.chen2019.claims import judge_alanine_claims, judge_beltway_claims
from slowmodes.features.rings import compute_ring_features
from slowmodes.io.torsions import Torsions
from slowmodes.systems import beltway


def select_claims(claims, verdict):
    return [claim.claim for claim in claims if claim.verdict == verdict]


@pytest.fixture(scope="module")
def judge(walk):
    exact = dict(zip(("timescales", "modes"), beltway.compute_spectrum(6), strict=True))
    scatter = beltway_analysis.estimate_walk_scatter(5_000_000, 3000)

    def judge_models(tae, srv, steps=None):
        measured, _ = beltway_analysis.measure_beltway_models(walk[:steps], 3000, exact, tae, srv)
        return judge_beltway_claims(measured, scatter)

    return judge_models


@pytest.fixture(scope="module")
def models(walk):
    return [kind(lag=3000, seed=1).fit(beltway.coordinates()[walk]) for kind in (TAE, SRV)]


@pytest.mark.slow
def test_the_right_beltway_models_pass(judge, models):
    assert {claim.verdict for claim in judge(*models)} == {"pass"}


@pytest.mark.slow
def test_a_tae_substituted_for_the_srv_fails(judge, models):
    (failed,) = select_claims(judge(models[0], models[0]), "fail")
    assert failed.startswith("SRV finds")


@pytest.mark.slow
def test_a_tae_that_learned_from_shuffled_frames_fails(judge, models, walk):
    shuffled = beltway.coordinates()[np.random.default_rng(0).permutation(walk)]
    failed = select_claims(judge(TAE(lag=3000).fit(shuffled), models[1]), "fail")
    assert "Loss of the trained TAE" in failed


@pytest.mark.slow
def test_a_short_walk_decides_only_the_exact_timescales(judge, models):
    claims = judge(*models, steps=200_000)
    assert [claim.verdict for claim in claims] == ["pass"] * 3 + ["inconclusive"] * 10


def judge_synthetic_alanine(visits, **wrong):
    """Synthetic angles with `visits` visits to φ > 0, and ideal modes except `wrong`."""
    rng, t = np.random.default_rng(0), np.arange(20_000)
    slow = 1.0 * ((t % 2000 // 200 == 5) & (t < 2000 * visits))
    fast = t // 30 % 2.0
    angles = np.column_stack([2.5 * slow - 1.5, 3 * fast - 0.5]) + rng.normal(0, 0.1, (len(t), 2))
    modes = {"slow": slow, "fast": fast, "noise": rng.normal(size=len(t))}
    modes["bent"] = slow + 0.9 * fast * (1 - slow)  # holds both, and spends its variance on ψ
    names = {"eq18_tae": "fast", "eq18_srv": "slow", "eq19_tae": "slow", "eq19_srv": "slow"} | wrong
    measured, _ = alanine.measure_alanine_models(
        Torsions([angles], 2.0, "synthetic", {}),
        10,
        np.column_stack([slow, modes["noise"], fast]),
        np.array([3.0, 2.0, 1.0]),
        {model: modes[name] for model, name in names.items()},
        {f"eq{equation}": compute_ring_features(angles, equation) for equation in (18, 19)},
    )
    return judge_alanine_claims(measured)


def test_ideal_alanine_modes_pass_and_name_their_data():
    claims = judge_synthetic_alanine(8)
    assert {claim.verdict for claim in claims} == {"pass"}
    assert all(claim.source.endswith("synthetic, 40 ns") for claim in claims)


@pytest.mark.parametrize(
    ("wrong", "panel", "count"),
    [
        ({"eq18_srv": "fast"}, "8b", 1),
        ({"eq18_tae": "slow"}, "8a", 3),
        ({"eq18_tae": "noise"}, "8a", 2),
        ({"eq19_tae": "fast"}, "9a", 2),
        ({"eq19_srv": "noise"}, "9b", 1),
    ],
)
def test_a_wrong_alanine_model_fails_its_own_panel(wrong, panel, count):
    failed = [c.source[:7] for c in judge_synthetic_alanine(8, **wrong) if c.verdict == "fail"]
    assert failed == [f"Fig. {panel}"] * count


def test_a_tae_is_judged_by_what_it_predicts_not_by_how_its_latent_is_stretched():
    assert select_claims(judge_synthetic_alanine(8, eq19_tae="bent"), "fail") == []


@pytest.mark.parametrize("visits", [0, 4])
def test_too_few_transitions_are_inconclusive(visits):
    assert {claim.verdict for claim in judge_synthetic_alanine(visits)} == {"inconclusive"}
