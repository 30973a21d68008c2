"""Timescales and their claims, on a four-state chain with an exact spectrum."""

import numpy as np
import pytest
from deeptime.markov.msm import MarkovStateModel
from scipy.linalg import expm

from slowmodes.experiments.chen2019.relaxation import (
    estimate_msm_timescales,
    estimate_psi_timescales,
)
from slowmodes.experiments.chen2019.timescale_claims import (
    judge_fast_protocol,
    judge_msm_timescales,
    summarize_psi,
)
from slowmodes.io.torsions import Torsions

CENTRES = np.array([[-1.3, 2.6], [-1.3, -0.4], [1.0, 0.5], [1.0, -2.6]])  # β, α, then φ > 0
WATER = {"protocol": "fast", "settings": {"water": {}}}


def sample_chain(seed, phi_ps=1617, psi_ps=73, frames=5000, copies=40, provenance=WATER):
    """Copies that start in β. φ relaxes in `phi_ps`, and ψ at φ > 0 in 33 ps."""
    rates = np.zeros((4, 4))
    rates[0, 1], rates[1, 0] = 0.4 / psi_ps, 0.6 / psi_ps
    rates[2, 3] = rates[3, 2] = (1 / 33 - 0.8 / phi_ps) / 2
    rates[:2, 2:], rates[2:, :2] = 0.1 / phi_ps, np.array([0.6, 0.4]) * 0.8 / phi_ps
    chain = MarkovStateModel(expm(2 * (rates - np.diag(rates.sum(axis=1)))))
    paths = [chain.simulate(frames, start=0, seed=1000 * seed + i) for i in range(copies)]
    return Torsions([CENTRES[path] for path in paths], 2.0, "chain", provenance), paths


@pytest.mark.slow
def test_errors_match_the_scatter_about_the_exact_timescales():
    exact = np.array([1617, 1 / (1 / 73 + 0.2 / 1617), 33])
    found = np.array(
        [list(estimate_msm_timescales(*sample_chain(seed), 10).values()) for seed in range(30)]
    )
    values, errors = found[..., 0], found[..., 1]
    assert values.mean(axis=0) == pytest.approx(exact, rel=0.06)
    assert values.std(axis=0) == pytest.approx(errors.mean(axis=0), rel=0.35)


def test_lifetimes_are_the_inverse_rates():
    found = estimate_psi_timescales(sample_chain(0, phi_ps=1e12)[0])
    for name, exact in {"relaxation": 73, "alpha": 73 / 0.6, "beta": 73 / 0.4}.items():
        assert abs(found[name].value - exact) < 3 * found[name].error < 0.12 * exact


@pytest.mark.parametrize(
    ("changes", "lag", "verdicts"),
    [
        ({}, 10, "pass pass pass"),
        ({"psi_ps": 90}, 10, "pass fail pass"),
        ({"phi_ps": 500}, 10, "fail pass pass"),
        ({"phi_ps": 1e12}, 10, "inconclusive pass inconclusive"),
        ({"frames": 100, "copies": 1}, 10, "inconclusive " * 3),
        ({}, 5, "inconclusive " * 3),
        ({"provenance": {"settings": {"water": None}}}, 10, "inconclusive " * 3),
    ],
)
def test_each_published_timescale_can_fail_alone(changes, lag, verdicts):
    claims = judge_msm_timescales(*sample_chain(1, **changes), lag)
    assert [claim.verdict for claim in claims] == verdicts.split()


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [({}, "pass"), ({"psi_ps": 45}, "fail"), ({"frames": 30, "copies": 1}, "inconclusive")],
)
def test_fast_against_paper(changes, verdict):
    fast = summarize_psi(sample_chain(1)[0])
    paper = summarize_psi(sample_chain(2, provenance={"protocol": "paper"}, **changes)[0])
    assert [claim.verdict for claim in judge_fast_protocol([fast, paper])] == [verdict] * 3
    assert judge_fast_protocol([fast]) == judge_fast_protocol([paper, fast]) == []
