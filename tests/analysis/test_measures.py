import numpy as np
import pytest

from slowmodes.analysis.decomposition import decompose_variance
from slowmodes.numerics.correlation import compute_correlation, compute_correlation_ratio
from slowmodes.simulation.diagnostics import estimate_drift
from slowmodes.systems.processes import sample_autoregressive
from slowmodes.validation.markov import check_markovianity


def test_eq_14_reduces_to_eq_7_for_a_linear_latent():
    x = sample_autoregressive([0.8, 0.5], 400_000) * [2, 1]
    found = decompose_variance(np.digitize(x[:, 0], np.linspace(-8, 8, 200)), x, lag=1)
    assert found.variance_explained == pytest.approx(4, rel=0.02)
    assert found.generalized_autocorrelation == pytest.approx(0.8, abs=0.005)
    assert found.loss_bound == pytest.approx(5 - 4 * 0.8**2, rel=0.02)


def test_eta_sees_what_r_does_not_and_nothing_in_noise():
    z, noise = np.random.default_rng(0).normal(size=(2, 100_000))
    assert abs(compute_correlation(z**2, z)) < 0.03
    assert compute_correlation_ratio(z**2, z) > 0.99
    assert compute_correlation_ratio(z + noise, z) == pytest.approx(np.sqrt(0.5), abs=0.01)
    assert compute_correlation_ratio(noise, z) < 0.08
    assert compute_correlation_ratio(noise[:500], z[:500]) < 0.25
    assert compute_correlation(noise, np.ones_like(z)) == 0


def test_drift_finds_a_trend_and_not_a_false_one():
    t, wander = np.linspace(0, 10, 20_000), sample_autoregressive([0.99], 20_000)[:, 0]
    slope, error = estimate_drift(t, wander)
    assert abs(slope) < 3 * error
    assert estimate_drift(t, wander + 2 * t)[0] == pytest.approx(2, abs=0.1)


def test_the_chapman_kolmogorov_test_fails_for_a_process_with_memory():
    rng = np.random.default_rng(0)
    hops = rng.choice([-1, 0, 1], 100_000, p=[0.01, 0.98, 0.01])
    markov = np.cumsum(hops) % 4
    blurred = (markov + (rng.random(100_000) < 0.2)) % 4
    good, bad = (check_markovianity([path], 2, 1) for path in (markov, blurred))
    assert good.largest_difference < 0.02 < 0.1 < bad.largest_difference
    assert np.ravel(good.implied_timescales) == pytest.approx(-1 / np.log(0.98), rel=0.1)
