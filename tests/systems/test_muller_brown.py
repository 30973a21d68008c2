"""The Müller-Brown surface against quadrature, its known saddles and another group's run."""

import numpy as np
import pytest
from scipy.special import softmax

from slowmodes.systems import muller_brown


def test_the_force_is_minus_the_gradient():
    x = np.random.default_rng(0).uniform(-1, 1, (50, 2))
    differences = [
        muller_brown.potential(x + h) - muller_brown.potential(x - h) for h in 1e-6 * np.eye(2)
    ]
    np.testing.assert_allclose(
        muller_brown.compute_force(x), -np.transpose(differences) / 2e-6, 1e-5, 1e-6
    )


def test_samples_have_the_boltzmann_distribution():
    axes = (np.linspace(*bounds, 300) for bounds in muller_brown.BOUNDS)
    points = np.stack(np.meshgrid(*axes), axis=2).reshape(-1, 2)
    weights, x = softmax(-muller_brown.potential(points) / 2.5), muller_brown.sample(40_000, 0)
    assert np.mean(x[:, 1] < 0.7) == pytest.approx(weights @ (points[:, 1] < 0.7), abs=0.04)
    upper = points[:, 1] > 0.7
    expected = np.cov(points[upper].T, aweights=weights[upper])
    np.testing.assert_allclose(np.cov(x[x[:, 1] > 0.7].T), expected, rtol=0.05)


def test_the_string_passes_both_saddles_and_all_minima():
    path = muller_brown.compute_minimum_energy_path()
    for point in [(-0.822, 0.624), (0.212, 0.293), *muller_brown.MINIMA]:
        assert np.linalg.norm(path - point, axis=1).min() < 0.01


def test_the_potential_is_that_of_the_published_run(data):
    table = np.loadtxt(data / "muller-brown/COLVAR_unbiased_high-temp")
    np.testing.assert_allclose(muller_brown.potential(table[:, 1:3]), table[:, 4], atol=1e-3)
