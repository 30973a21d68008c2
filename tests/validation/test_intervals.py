"""Intervals against processes whose timescale is known."""

import numpy as np
import pytest

from slowmodes import TICA
from slowmodes.systems.processes import sample_autoregressive, sample_telegraph
from slowmodes.validation.intervals import estimate_timescale
from slowmodes.validation.markov import check_markovianity
from slowmodes.validation.transitions import are_states_disconnected


@pytest.mark.parametrize("process", [sample_autoregressive, sample_telegraph])
@pytest.mark.parametrize(("timescale", "lag", "runs"), [(20, 5, 1), (200, 10, 1), (50, 50, 8)])
def test_the_interval_covers_the_truth(process, timescale, lag, runs):
    covered, widths = 0, []
    for seed in range(100):
        x = process([np.exp(-1 / timescale), 0.5, 0.1], 10_000, seed) @ np.triu(np.ones((3, 3)))
        segments = np.array_split(x, runs)
        model = TICA(lag).fit(segments)
        found = estimate_timescale(
            [model.transform(p)[:, 0] for p in segments], lag, model.eigenvalues_[0]
        )
        covered += found.low <= timescale <= found.high
        widths.append(found.high / found.low)
    assert covered >= 85
    assert np.median(widths) < np.exp(10 * np.sqrt(timescale / 10_000)) * 1.2


def test_disconnected_states_are_distinguished_from_rare_transitions():
    noise = sample_autoregressive([0.3] * 4, 5000).T
    apart = [z + 4 * (i % 2) for i, z in enumerate(noise)]
    assert are_states_disconnected(apart, 1)
    assert not are_states_disconnected([np.concatenate(apart[:2]), *apart], 1)
    assert not are_states_disconnected(list(noise), 1)


def test_the_markov_tests_pass_a_chain_and_fail_one_with_memory():
    states = (sample_telegraph([0.95], 200_000)[:, 0] > 0).astype(int)
    chain = check_markovianity([states], 5, 1)
    assert chain.is_markovian and chain.suggested_lag == 1
    hidden = (sample_telegraph([0.998], 200_000)[:, 0] > 0) ^ (
        sample_telegraph([0.5] * 3, 200_000, 1) > 0
    ).all(1)
    blurred = check_markovianity([hidden.astype(int)], 5, 1)
    assert not blurred.is_markovian and blurred.suggested_lag is None
