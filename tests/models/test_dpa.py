"""The distributional principal autoencoder against closed forms."""

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from scipy.stats import special_ortho_group

import slowmodes
from slowmodes import DPA, SlowmodesError
from slowmodes.numerics.isomap import compute_isomap_embedding
from slowmodes.systems import manifolds
from slowmodes.systems.processes import sample_autoregressive
from slowmodes.training.decoder import compute_energy_scores

AXES = special_ortho_group.rvs(4, random_state=0)
SPREADS = np.array([4, 1.5, 0.5, 0.1])


def sample_gaussian(count, seed):
    return np.random.default_rng(seed).normal(size=(count, 4)) * SPREADS @ AXES + 7


@pytest.fixture(scope="module")
def fitted():
    return DPA(n_modes=3).fit(sample_gaussian(10_000, 0))


def compute_energy_p_value(x, y):
    """The p-value of Székely and Rizzo's two-sample test, by permutation."""
    both, rng = np.vstack([x, y]), np.random.default_rng(0)
    signs = np.repeat([1.0, -1.0], len(x))
    labels = np.array([signs, *(rng.permutation(signs) for _ in range(499))])
    statistics = -((labels @ cdist(both, both)) * labels).sum(axis=1)
    return np.mean(statistics >= statistics[0])


@pytest.mark.parametrize("beta", [1, 2])
@pytest.mark.slow
def test_the_principal_subspaces_come_in_order(beta, fitted):
    model = fitted if beta == 1 else DPA(n_modes=3, beta=2).fit(sample_gaussian(10_000, 0))
    x = sample_gaussian(5000, 1)
    z, components = model.transform(x), (x - 7) @ AXES.T
    for k in (1, 2, 3):
        design = np.column_stack([z[:, :k], np.ones(len(x))])
        residual = np.linalg.lstsq(design, components)[1] / len(x) / components.var(axis=0)
        assert residual[:k].max() < 0.05 and residual[k:].min() > 0.9
    if beta == 2:
        assert model.losses_[:3] == pytest.approx(np.cumsum(SPREADS[::-1] ** 2)[:0:-1], rel=0.1)


@pytest.mark.parametrize("k", [0, 1, 2, 3])
@pytest.mark.slow
def test_reconstructions_have_the_distribution_of_the_data(k, fitted):
    x, other = sample_gaussian(1000, 1), sample_gaussian(1000, 2)
    assert compute_energy_p_value(fitted.reconstruct(x, k), other) > 0.01


@pytest.mark.slow
def test_mean_reconstructions_do_not_have_that_distribution(fitted):
    x, other = sample_gaussian(1000, 1), sample_gaussian(1000, 2)
    assert (
        compute_energy_p_value(np.mean([fitted.reconstruct(x, 1, s) for s in range(20)], 0), other)
        < 0.01
    )


@pytest.mark.slow
def test_losses_are_those_of_an_ideal_decoder(fitted):
    steps = np.random.default_rng(0).normal(size=(100_000, 4)) * SPREADS * 2**0.5
    ideal = [np.linalg.norm(steps[:, k:], axis=1).mean() / 2 for k in range(4)]
    assert fitted.losses_ == pytest.approx(ideal, rel=0.06, abs=0.015)
    assert fitted.dimension_ == 3


@pytest.mark.parametrize("name", manifolds.DIMENSIONS)
@pytest.mark.slow
def test_the_intrinsic_dimension(name):
    x = manifolds.sample_manifold(name, 4000, seed=7)
    assert DPA(n_modes=x.shape[1], seed=7).fit(x).dimension_ == manifolds.DIMENSIONS[name]


def test_isomap_unrolls_a_swiss_roll():
    x = manifolds.sample_manifold("Swiss roll", 1500, seed=0)
    z = compute_isomap_embedding(x, 2, 7)
    assert abs(np.corrcoef(z[:, 0], np.hypot(x[:, 0], x[:, 2]))[0, 1]) > 0.98
    assert z.std(axis=0) == pytest.approx(1, abs=1e-4)


@pytest.mark.filterwarnings("error")
def test_isomap_joins_disconnected_clusters_without_a_warning():
    position = np.repeat(np.arange(5), 40) * 100 + np.random.default_rng(0).normal(size=200)
    z = compute_isomap_embedding(np.outer(position, [1, 2]), 2, 7)
    assert abs(np.corrcoef(z[:, 0], position)[0, 1]) > 0.9999
    assert abs(z[:, 1]).max() < 0.1  # a line has no second dimension


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("point_count", [1, 2, 3, 9, 20])
def test_isomap_takes_fewer_points_than_neighbours_or_dimensions(point_count):
    z = compute_isomap_embedding(sample_gaussian(point_count, 0), 12, 7)
    assert z.shape == (point_count, 12) and np.isfinite(z).all()


@pytest.mark.parametrize("beta", [0.3, 1, 1.7])
@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_the_score_is_least_for_the_true_distribution(beta, smoothing):
    x, *draws = torch.tensor(np.random.default_rng(0).normal(size=(3, 200_000, 2)))
    scores = [
        compute_energy_scores(x, *(width * y + shift for y in draws), beta, smoothing).mean()
        for width, shift in [(1, 0), (0.6, 0), (1.5, 0), (1, 0.3)]
    ]
    assert np.argmin(scores) == 0


@pytest.mark.slow
def test_with_a_lag_it_draws_the_next_frame():
    x = sample_autoregressive([0.9, 0.0], 20_000)
    model = DPA(lag=1, n_modes=1, whiten=True).fit(x * [1e-3, 1e3])
    errors = model.reconstruct(x * [1e-3, 1e3]) / [1e-3, 1e3] - x * [0.9, 0]
    assert errors.std(axis=0) == pytest.approx([0.19**0.5, 1], rel=0.1)
    assert model.timescales_[0] == pytest.approx(-1 / np.log(0.9), rel=0.15)


@pytest.mark.slow
def test_save_and_load_preserve_the_decoder(fitted, tmp_path):
    fitted.save(tmp_path / "model.npz")
    loaded, x = slowmodes.load(tmp_path / "model.npz"), sample_gaussian(50, 3)
    np.testing.assert_array_equal(loaded.transform(x), fitted.transform(x))
    np.testing.assert_array_equal(loaded.reconstruct(x, 1, 5), fitted.reconstruct(x, 1, 5))
    assert loaded.dimension_ == fitted.dimension_
    np.testing.assert_allclose(fitted.to_formula()(x), fitted.transform(x), atol=1e-10)


@pytest.mark.slow
def test_a_fit_leaves_the_global_random_states_unchanged():
    torch_state, numpy_state = torch.get_rng_state(), np.random.get_state()
    DPA(hidden=(8,), beta=2).fit(sample_gaussian(600, 0))
    assert torch.equal(torch_state, torch.get_rng_state())
    np.testing.assert_equal(np.random.get_state(), numpy_state)


@pytest.mark.slow
def test_invalid_arguments_are_refused(fitted):
    for beta in (0, 2.1, "1"):
        with pytest.raises(SlowmodesError, match="beta must be above 0 and at most 2"):
            DPA(beta=beta)
    with pytest.raises(SlowmodesError, match="has 3 latents"):
        fitted.reconstruct(sample_gaussian(5, 0), 4)
    with pytest.raises(SlowmodesError, match="without a lag has no timescales"):
        _ = fitted.timescales_
    with pytest.raises(SlowmodesError, match="Give 100 or more"):
        DPA().fit(sample_gaussian(90, 0))
    with pytest.raises(SlowmodesError, match="constant"):
        DPA().fit(np.ones((500, 2)))
