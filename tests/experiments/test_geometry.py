"""Paths, the balance equation and the test of independence, where the answer is known."""

from functools import partial

import numpy as np
import pytest

from slowmodes import DPA, SlowmodesError, transition_path
from slowmodes.experiments.leban2025 import geometry, lagged, paths
from slowmodes.experiments.leban2025.independence import assess_extra_latents
from slowmodes.numerics.curves import resample_curve
from slowmodes.systems import beltway, muller_brown

NORMAL = geometry.Density(
    None, partial(geometry.evaluate_gaussian_mixture, np.zeros((1, 2)), 1), ((-4, 4),) * 2
)


def sample_two_basins(count, seed, width=0.25):
    """Angles about 0.5 and 2.5 on a half circle."""
    rng = np.random.default_rng(seed)
    angle = rng.choice([0.5, 2.5], count, p=[0.8, 0.2]) + 1.4 * width * rng.normal(size=count)
    radius = 1 + 0.05 * rng.normal(size=(count, 1))
    return angle, radius * np.column_stack([np.cos(angle), np.sin(angle)])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("distort", [np.positive, np.exp, lambda z: np.tanh(5 * (z - 1.5))])
def test_a_path_runs_from_basin_to_basin_whatever_the_latents_spacing(seed, distort):
    angle, x = sample_two_basins(20_000, seed)
    path = transition_path(distort(angle), x)
    assert path.basins == 2
    np.testing.assert_allclose(np.linalg.norm(path.points, axis=1), 1, atol=0.03)
    np.testing.assert_allclose(np.arctan2(*path.points[[0, -1]].T[::-1]), [0.5, 2.5], atol=0.12)
    assert path.free_energy[-1] - path.free_energy[0] == pytest.approx(np.log(4), abs=0.25)


def test_one_basin_is_no_transition_and_bad_input_is_refused():
    x = np.random.default_rng(0).normal(size=(3000, 3))
    assert transition_path(x[:, 0], x).basins == 1
    with pytest.raises(SlowmodesError, match="needs 200 frames"):
        transition_path(x[:50], x[:50])
    with pytest.raises(SlowmodesError, match="one value for each frame"):
        transition_path(x[1:], x)


@pytest.mark.slow
def test_paths_on_the_published_training_set(data):
    x = np.loadtxt(data / "muller-brown/COLVAR_unbiased_high-temp")[:, 1:3]
    truth, model = muller_brown.compute_minimum_energy_path(), DPA(beta=2).fit(x)
    polyline = paths.compute_path_distances(resample_curve(muller_brown.MINIMA, 250), truth)
    assert polyline.chamfer == pytest.approx(0.217, abs=0.005)
    assert polyline.hausdorff == pytest.approx(0.655, abs=0.002)
    assert (
        paths.compute_path_distances(
            paths.extract_blind_path(model.transform(x)[:, :1], x), truth
        ).chamfer
        < 0.1
    )


def test_the_balance_holds_for_the_angle_of_a_normal():
    def evaluate_angle(points):
        return np.arctan2(*points.T[::-1]), points[:, ::-1] * [-1, 1]

    assert geometry.measure_balance(evaluate_angle, NORMAL).residual < 0.02


def test_it_fails_for_a_coordinate_which_the_published_measure_passes():
    found = geometry.measure_balance(
        lambda p: (p[:, 0] + 1e-3 * p[:, 1], p * 0 + [1, 1e-3]), NORMAL
    )
    points = geometry.build_grid(NORMAL.bounds, 100)
    x, y = points[(points**2).sum(axis=1) < -2 * np.log(0.005)].T
    factor, norm = 1 - y**2, np.linalg.norm
    expected = norm(factor * x) / (norm(2 * y) + norm(factor * np.hypot(x, y)))
    assert found.residual == pytest.approx(expected, abs=0.05) and expected > 0.2
    assert found.alignment == pytest.approx(1)


@pytest.mark.parametrize(("thickness", "rejected"), [(0, False), (0.05, False), (0.2, True)])
def test_extra_latents_count_only_if_they_carry_variance(thickness, rejected):
    u, v = np.random.default_rng(0).normal(size=(2, 5000))
    x = np.column_stack([u, thickness * v])
    found = assess_extra_latents(np.column_stack([u, v if thickness else np.sin(u)]), x, 1, 0.01)
    assert (found.p_value < 0.01) == rejected
    assert found.share == pytest.approx(thickness**2 / (1 + thickness**2), abs=0.005)
    assert (found.r2 > 0.99) == (not thickness)


@pytest.mark.parametrize("beta", [0.5, 1, 2])
def test_an_ideal_decoders_gains_agree_with_a_walk(beta, walk):
    states, x_lagged = walk[:-300:20], beltway.coordinates()[walk[300::20]]
    exact = lagged.compute_ideal_gains(300, beta)
    for expected, coordinate in zip(exact, beltway.get_polar_coordinates(), strict=True):
        sampled = lagged.estimate_gain(coordinate[states], x_lagged, beta)
        assert sampled == pytest.approx(expected, abs=0.006)
