"""Whether an SRV keeps its network or returns TICA's modes."""

import numpy as np
import pytest
import torch
from deeptime.decomposition import TICA

from slowmodes import SRV
from slowmodes.systems.processes import sample_autoregressive, sample_telegraph
from slowmodes.training import linear_fallback
from slowmodes.training.config import FallbackConfig


@pytest.mark.parametrize("seed", range(5))
def test_a_two_state_process_has_excess_kurtosis_and_a_gaussian_one_does_not(seed, build_pairs):
    gaussian = sample_autoregressive([0.95], 3000, seed)
    two_state = sample_telegraph([0.95], 3000, seed) + 0.2 * sample_autoregressive(
        [0], 3000, seed + 10
    )
    verdicts = [
        linear_fallback.has_excess_kurtosis(p.x, p, len(p), FallbackConfig())
        for p in map(build_pairs, (gaussian, two_state))
    ]
    assert verdicts == [False, True]


@pytest.mark.parametrize("angle", [0.3, np.pi / 4, np.pi / 2])
def test_the_standard_error_matches_the_spread_over_many_trajectories(angle, build_pairs):
    differences, errors = [], []
    for seed in range(200):
        pairs = build_pairs(sample_autoregressive([0.95, 0.95], 2000, seed))
        one, other = pairs.x[:, :1], pairs.x @ pairs.x.new([[np.cos(angle)], [np.sin(angle)]])
        values = pairs.compute_covariances(
            torch.cat([one, other], dim=1)
        ).compute_autocorrelations()
        differences.append(np.diff(np.log(1.001 - values)))
        errors.append(linear_fallback.estimate_standard_error(one, other, pairs, len(pairs)))
    assert np.mean(errors) == pytest.approx(np.std(differences), rel=0.15)
    assert linear_fallback.estimate_standard_error(one, 1 - 3 * one, pairs, len(pairs)) < 1e-3


@pytest.mark.slow
def test_short_gaussian_runs_give_ticas_modes():
    """Each has 20 relaxation times, over which a network often scores higher by chance."""
    match_count = 0
    for seed in range(30):
        x = sample_autoregressive([0.995, 0.99, *[0.3] * 6], 4000, seed)
        modes = SRV(lag=2, n_modes=2, seed=seed).fit(x).transform(x)
        linear = TICA(lagtime=2, dim=2).fit_fetch(x).transform(x)
        match_count += abs(np.diag(np.corrcoef(modes.T, linear.T), 2)).min() > 0.9999
    assert match_count >= 28
