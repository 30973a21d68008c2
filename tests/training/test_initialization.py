"""The initial weights of an SRV's layers."""

import numpy as np
import pytest

from slowmodes.systems.processes import sample_autoregressive, sample_telegraph
from slowmodes.training.config import QuadraticConfig, SampledUnitConfig
from slowmodes.training.initialization import compute_slow_axes, sample_separating_units
from slowmodes.training.quadratic import find_quadratic_modes


@pytest.fixture
def find_mode(build_pairs):
    return lambda x: find_quadratic_modes(build_pairs(x), 1, QuadraticConfig())


@pytest.mark.parametrize("seed", range(5))
def test_most_units_separate_a_rare_state(seed, build_pairs):
    rng, rare = np.random.default_rng(seed), np.arange(20_000) % 5000 < 25
    x = rng.normal(size=(len(rare), 6)) + np.outer(rare, [40, 0, 0, 0, 0, 0]) + 100
    pairs, config = build_pairs(x), SampledUnitConfig()
    axes = compute_slow_axes(pairs.input_covariances, 0, 1, config)
    units = sample_separating_units(pairs.x, pairs, axes, 100, 2.0, rng, config)
    side = x @ units[:, :-1].T + units[:, -1] > 0
    agreement = (side == rare[:, None]).mean(axis=0)
    assert np.isin(agreement, (0, 1)).mean() > 0.6


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("input_count", [8, 30])
def test_gradient_units_lie_in_the_plane_of_a_circle_with_a_slow_radius(
    seed, input_count, find_mode
):
    rng = np.random.default_rng(seed)
    x = sample_autoregressive([0.99, *[0.8] * (input_count - 1)], 10_000, seed)
    angle = rng.uniform(0, 2 * np.pi, len(x))
    x[:, :2] = (1.4 + 0.02 * x[:, :1]) * np.column_stack([np.cos(angle), np.sin(angle)])
    rotation = np.linalg.qr(rng.normal(size=(input_count, input_count)))[0]
    modes = find_mode(x @ rotation + 3)
    weights = modes.sample_gradient_units(200, rng)[:, :-1] @ rotation.T
    assert modes.is_steep
    assert np.square(weights[:, 2:]).sum() < 0.002 * np.square(weights).sum()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("input_count", [8, 30])
def test_curvature_units_can_build_a_slow_product_whatever_the_inputs_scale(
    seed, input_count, find_mode
):
    rng, x = np.random.default_rng(seed), sample_autoregressive([0.5] * input_count, 10_000, seed)
    fast, slow = sample_telegraph([0, 0.99], len(x), seed).T
    x[:, :2] = 0.1 * x[:, :2] + np.column_stack([fast, fast * slow])
    x = 50 * x @ rng.normal(size=(input_count, input_count)) + 20
    modes = find_mode(x)
    units = modes.sample_curvature_units(20, rng)
    values = np.insert(np.tanh(x @ units[:, :-1].T + units[:, -1]), 0, 1, axis=1)
    assert np.linalg.lstsq(values, slow)[1] < 0.05 * len(x)


def test_a_rare_state_gets_no_curvature_units(find_mode):
    rng, rare = np.random.default_rng(0), np.arange(20_000) % 5000 < 50
    modes = find_mode(rng.normal(size=(len(rare), 6)) + 20 * rare[:, None])
    assert not modes.is_steep
    assert not len(modes.sample_curvature_units(20, rng))


def test_no_quadratic_is_fitted_to_too_few_frames(find_mode):
    assert find_mode(sample_autoregressive([0.9] * 10, 500)) is None
