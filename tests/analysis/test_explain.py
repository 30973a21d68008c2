"""`explain` against closed forms and exact sums."""

import numpy as np
import pytest

from slowmodes import SlowmodesError, explain
from slowmodes.systems import beltway
from slowmodes.systems.processes import sample_autoregressive

GAUSSIAN = sample_autoregressive([0.9, 0.6, 0.3], 300_000)


@pytest.mark.parametrize("bijection", [np.positive, np.sinh, lambda z: np.exp(-3 * z)])
@pytest.mark.parametrize("angle", [0, 0.6])
def test_a_gaussian_process_gives_eq_11(angle, bijection):
    b = np.array([np.cos(angle), np.sin(angle), 0])
    found = explain(bijection(GAUSSIAN @ b), GAUSSIAN, lag=2)
    predicted = b**2 @ np.array([0.9, 0.6, 0.3]) ** 4
    assert found.variance_explained == pytest.approx(1, abs=0.02)
    assert found.generalized_autocorrelation == pytest.approx(np.sqrt(predicted), abs=0.02)
    assert found.capacity_loss == pytest.approx(2, abs=0.02)
    assert found.propagation_loss == pytest.approx(1 - predicted, abs=0.02)
    assert found.loss_bound == pytest.approx(3 - predicted, abs=0.02)


def test_two_dimensions_and_many_trajectories():
    runs = [*np.split(GAUSSIAN + 1e4, 300), GAUSSIAN[:1] + 1e4]
    found = explain([x[:, :2] for x in runs], runs, lag=1)
    assert found.variance_explained == pytest.approx(2, abs=0.02)
    assert found.loss_bound == pytest.approx(3 - 0.81 - 0.36, abs=0.02)


def test_a_periodic_latent_of_a_diffusing_angle():
    angle = np.cumsum(np.random.default_rng(0).normal(0, 0.5, 200_000))
    x = np.column_stack([np.cos(angle), np.sin(angle)])
    found = explain(angle % (2 * np.pi), x, lag=3)
    assert found.variance_explained == pytest.approx(1, abs=0.01)
    assert found.generalized_autocorrelation == pytest.approx(np.exp(-3 * 0.25 / 2), abs=0.01)


@pytest.mark.parametrize("latent", [np.mod, np.floor_divide, lambda states, _: states])
def test_the_beltway_gives_the_exact_sums_of_its_chain(walk, latent):
    """Weighted by the walk's own visits, since it crosses the barrier only some 20 times."""
    points, visits = beltway.coordinates() * 1.7, np.bincount(walk, minlength=4000) / len(walk)
    labels = latent(np.arange(4000), beltway.ANGLES)
    future, step = points, beltway.build_chain()
    for _ in range(300):
        future = np.einsum("sk,skd->sd", step.probabilities, future[step.targets])
    found = explain(labels[walk], points[walk], lag=300)
    for measured, x in (found.variance_explained, points), (found.variance_predicted, future):
        sums = np.array([np.bincount(labels, visits * (c - visits @ c)) for c in x.T])
        exact = (sums**2 / np.maximum(np.bincount(labels, visits), 1e-300)).sum()
        assert measured == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("dimensions", [1, 2])
def test_correlated_noise_explains_nothing(seed, dimensions):
    both = sample_autoregressive([0.98] * (3 + dimensions), 20_000, seed)
    found = explain(both[:, 3:], both[:, :3], lag=5)
    assert found.variance_explained < 0.01 * found.total_variance


def test_a_constant_latent_has_no_generalized_autocorrelation():
    found = explain(np.ones(1000), GAUSSIAN[:1000], lag=1)
    assert found.variance_explained == 0
    assert np.isnan(found.generalized_autocorrelation)


@pytest.mark.parametrize(
    ("z", "lag", "message"),
    [
        (GAUSSIAN[:999], 1, "one value for each frame"),
        (GAUSSIAN[:1000], 900, "leaves 100 pairs"),
        (GAUSSIAN[:2000].reshape(1000, 6), 1, "6 continuous dimensions"),
    ],
)
def test_bad_input_gets_a_plain_message(z, lag, message):
    with pytest.raises(SlowmodesError, match=message):
        explain(z, GAUSSIAN[:1000], lag)
