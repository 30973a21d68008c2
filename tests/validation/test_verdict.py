"""Verdicts on latents that are built to be slowest, faster or mixed."""

import numpy as np
import pytest

from slowmodes import SRV, TAE, VDE, ModifiedTAE, SlowmodesError, judge
from slowmodes.features.rings import compute_ring_features
from slowmodes.systems import beltway
from slowmodes.systems.processes import sample_autoregressive, sample_telegraph
from slowmodes.validation.transitions import count_transitions


def judge_kinds(latents, x, lag):
    return {name: verdict.kind for name, verdict in judge(latents, x, lag).items()}


def test_latents_of_known_composition():
    slow, fast, other = sample_autoregressive([0.98, 0.7, 0.7], 100_000).T
    x = np.column_stack([slow, fast, other])
    latents = {
        "slow": -3 * slow,
        "nonlinear": np.exp(2 * slow),
        "plane": np.column_stack([slow + fast, slow - fast]),
        "fast": fast,
        "even": slow + fast,
        "constant": np.ones(len(x)),
    }
    verdicts = judge(latents, x, 2)
    assert {name: verdict.kind for name, verdict in verdicts.items()} == {
        **dict.fromkeys(["slow", "nonlinear", "plane"], "slowest"),
        **dict.fromkeys(["fast", "constant"], "faster"),
        "even": "mixture",
    }
    assert verdicts["nonlinear"].correlation < 0.7 and "nonlinear" in verdicts["nonlinear"].sentence
    assert "higher variance" not in verdicts["constant"].sentence
    assert verdicts["even"].correlation == pytest.approx(0.5**0.5, abs=0.03)
    assert verdicts["even"].autocorrelation == pytest.approx((0.98**2 + 0.7**2) / 2, abs=0.03)


def test_either_of_two_equally_slow_modes_is_the_slowest():
    x = sample_autoregressive([0.9, 0.9], 100_000)
    assert set(judge_kinds({"a": x[:, 0], "b": x[:, 1]}, x, 2).values()) == {"slowest"}


def test_a_given_latent_can_be_the_slowest_known():
    hidden, fast = sample_autoregressive([0.99, 0.7], 50_000).T
    assert judge_kinds({"hidden": hidden, "fast": fast}, fast, 1) == {
        "hidden": "slowest",
        "fast": "faster",
    }


@pytest.mark.parametrize(
    ("x", "reason"),
    [
        (sample_autoregressive([0.9], 50), "too few for a lag"),
        (sample_autoregressive([0.9], 1000), "500 are needed"),
        (sample_autoregressive([0.0] * 40, 5000), "No mode is slower than the lag time"),
        (
            sample_autoregressive([0.5], 20_000) + 20 * (np.arange(20_000) // 5000 % 2)[:, None],
            "makes 3 of",
        ),
        ([sample_autoregressive([0.5], 10_000, seed) + 20 * seed for seed in (0, 1)], "makes 0 of"),
    ],
)
def test_too_little_data_gets_no_conclusion(x, reason):
    verdict = judge({"z": x}, x, 2)["z"]
    assert verdict.kind == "undecided"
    assert reason in verdict.sentence


def test_invalid_latents_are_refused():
    x = sample_autoregressive([0.9], 5000)
    with pytest.raises(SlowmodesError, match="Name each latent"):
        judge([x], [x], 1)
    with pytest.raises(SlowmodesError, match=r"\[4999\] frames of the latent z"):
        judge({"z": x[1:]}, x, 1)


@pytest.mark.parametrize("seed", range(5))
def test_transitions_are_counted_through_noise_and_outliers(seed):
    rng = np.random.default_rng(seed)
    states = np.repeat(sample_telegraph([0.8], 300, seed)[:, 0], 100)
    observed = np.where(rng.random(len(states)) < 0.01, -states, states) + rng.normal(
        0, 0.2, len(states)
    )
    assert count_transitions([observed], 10) == np.count_nonzero(np.diff(states))


@pytest.mark.parametrize(
    ("system", "tae"), [("beltway", "faster"), (18, "faster"), (19, "slowest")]
)
@pytest.mark.slow
def test_the_papers_systems(request, system, tae):
    if system == "beltway":
        x, lag = beltway.coordinates()[request.getfixturevalue("walk")], 3000
    else:
        angles = np.load(request.getfixturevalue("data") / "ala2-water-250ns/arr_0.npy")
        x, lag = compute_ring_features(angles[::2], system), 10
    latents = {k.__name__: k(lag).fit(x).transform(x) for k in (TAE, SRV, ModifiedTAE, VDE)}
    assert judge_kinds(latents, x, lag) == dict.fromkeys(latents, "slowest") | {"TAE": tae}
