"""The estimators against answers that are known by other means."""

import numpy as np
import pandas as pd
import pytest
import torch
from deeptime.decomposition import TICA
from scipy.linalg import subspace_angles

from slowmodes import MSM, SRV, TAE
from slowmodes.features.rings import compute_ring_features
from slowmodes.features.torsions import encode_angles
from slowmodes.systems import beltway
from slowmodes.systems.processes import sample_autoregressive, sample_telegraph
from slowmodes.training.network import Tanh


def compute_tica_eigenvalues(trajectories, lag):
    return TICA(lagtime=lag, epsilon=1e-12).fit_fetch(trajectories).singular_values


def test_the_activation_is_tanh():
    x = torch.linspace(-20, 20, 401, dtype=torch.float64, requires_grad=True)
    torch.testing.assert_close(Tanh()(x), torch.tanh(x))
    assert torch.autograd.gradcheck(Tanh(), x)


def test_srv_finds_the_hermite_spectrum_of_a_gaussian_process():
    x = np.sinh(sample_autoregressive([0.9], 200_000))
    assert SRV(lag=1, n_modes=3).fit(x).eigenvalues_ == pytest.approx([0.9, 0.81, 0.729], abs=0.02)


def test_srv_modes_are_orthonormal_and_agree_with_deeptime():
    trajectories = [sample_autoregressive([0.97, 0.9, 0.5], 5000, seed) for seed in (1, 2)]
    model = SRV(lag=3, n_modes=3, device="cpu").fit(trajectories)
    network = model.network_.double()
    outputs = [network(torch.tensor(model.whitening_(x))).detach().numpy() for x in trajectories]
    np.testing.assert_allclose(model.eigenvalues_, compute_tica_eigenvalues(outputs, 3), atol=1e-6)
    ends = np.concatenate([model.transform(part) for x in trajectories for part in (x[:-3], x[3:])])
    np.testing.assert_allclose(ends.T @ ends / len(ends), np.eye(3), atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_srv_matches_the_beltways_exact_modes(walk, seed):
    exact = beltway.compute_spectrum(5)[1][walk]
    x = beltway.coordinates()[walk]
    one = SRV(lag=3000, seed=seed).fit(x)
    assert one.eigenvalues_ == pytest.approx(
        compute_tica_eigenvalues(exact[:, :1], 3000), abs=0.002
    )
    five = SRV(lag=3000, n_modes=5, seed=seed).fit(x)
    assert five.eigenvalues_ == pytest.approx(compute_tica_eigenvalues(exact, 3000), abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("irrelevant", "autocorrelation", "mixed"),
    [(0, 0, False), (6, 0.5, False), (30, 0.5, False), (6, 0.9, True), (30, 0.9, True)],
)
def test_srv_is_not_misled_by_the_thin_ring(data, seed, irrelevant, autocorrelation, mixed):
    x = compute_ring_features(np.load(data / "ala2-water-250ns/arr_0.npy")[::2], 18)
    x = np.hstack([x, sample_autoregressive([autocorrelation] * 30, len(x), seed)[:, :irrelevant]])
    if mixed:
        x = x @ np.random.default_rng(seed).normal(size=(x.shape[1],) * 2)
    assert SRV(lag=10, seed=seed).fit(x).eigenvalues_[0] >= 0.97


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("features", "autocorrelation"), [(4, 0.9), (12, 0), (30, 0), (70, 0.9)])
def test_srv_finds_a_slow_product_of_fast_features(seed, features, autocorrelation):
    rng = np.random.default_rng(seed)
    fast, slow = sample_telegraph([autocorrelation, 0.996], 40_000, seed).T
    x = 0.3 * sample_autoregressive(np.linspace(0.3, 0.9, features), len(slow), seed)
    x[:, :2] += np.column_stack([fast, fast * slow])
    x = x @ rng.normal(size=(features, features))
    mode = SRV(lag=10, seed=seed).fit(x[:30_000]).transform(x[30_000:])[:, 0]
    assert abs(np.corrcoef(mode, slow[30_000:])[0, 1]) > 0.97


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_square_of_one_mode_does_not_displace_a_slower_one(seed):
    """Either's square has 0.82 at this lag, and the first's best linear estimate has under 0.7."""
    slow, x = (
        sample_autoregressive([0.99, 0.99], 50_000, seed),
        sample_autoregressive([0.4] * 10, 50_000, 9),
    )
    x[:, :2] = slow + np.column_stack([np.sin(2 * x[:, 2]), x[:, 3] ** 2])
    modes = SRV(lag=10, n_modes=2, seed=seed).fit(x).transform(x)
    assert np.cos(subspace_angles(modes, slow - slow.mean(axis=0))) == pytest.approx(1, abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_a_short_run_is_trained_on_if_the_initialization_misses_the_mode(seed):
    x = sample_autoregressive([0.99, *np.linspace(0.3, 0.85, 11)], 45_000, seed)
    exact = compute_tica_eigenvalues(x[15_000:, :1], 5)
    x[:, 0] += 1.5 * x[:, 1] ** 2
    model = SRV(lag=5, seed=seed).fit(x[:15_000])
    assert compute_tica_eigenvalues(model.transform(x[15_000:]), 5) == pytest.approx(
        exact, abs=0.025
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_tae_reaches_the_beltways_bound_whether_or_not_states_repeat(walk, seed):
    points = beltway.coordinates()
    for noise, stride in (0, 1), (1e-4, 20):
        states, lag = walk[::stride], 3000 // stride
        x = points[states] + np.random.default_rng(seed).normal(0, noise, (len(states), 2))
        model = TAE(lag=lag, seed=seed).fit(x)
        later = pd.DataFrame(model.whitening_(x[lag:]))
        bound = ((later - later.groupby(states[:-lag]).transform("mean")) ** 2).mean().sum()
        assert bound <= model.loss_ <= bound + (0.05 if noise else 0.025)


@pytest.mark.parametrize(("frames", "features"), [(500, 5), (2000, 30), (20_000, 100)])
def test_white_noise_has_no_slow_mode(frames, features):
    noise = np.random.default_rng(0).normal(size=(frames, features))
    assert SRV(lag=1).fit(noise).timescales_[0] < 1


@pytest.mark.parametrize(("frames", "features"), [(300, 3), (1000, 50), (5000, 100)])
@pytest.mark.parametrize("seed", range(3))
def test_short_or_wide_data_scores_no_lower_than_tica(frames, features, seed):
    autocorrelations = [0.9, 0.85] + [0.3] * (features - 2)
    x, unseen = (
        sample_autoregressive(autocorrelations, frames, seed),
        sample_autoregressive(autocorrelations, 20_000, seed + 10),
    )
    models = SRV(lag=1, n_modes=2, seed=seed).fit(x), TICA(lagtime=1, dim=2).fit_fetch(x)
    ours, linear = (
        (compute_tica_eigenvalues(model.transform(unseen), 1) ** 2).sum() for model in models
    )
    assert ours >= linear - 1e-3


def test_a_jump_between_trajectories_is_no_transition():
    rng = np.random.default_rng(0)
    trajectories = [rng.normal(size=(30, 1)) * 0.01 + i % 2 for i in range(100)]
    assert SRV(lag=5).fit(trajectories).eigenvalues_[0] > 0.999  # joined, they would give 2/3


def test_a_linear_tae_reaches_the_losses_of_eqs_7_and_8():
    """Unwhitened, it keeps the fast, large component; whitened, the slow one."""
    x = sample_autoregressive([0.9, 0.6], 100_000) * [1, 3]
    raw, white = (TAE(lag=1, hidden=(), whiten=w).fit(x) for w in (False, True))
    assert raw.loss_ == pytest.approx(10 - 9 * 0.6**2, rel=0.02)
    assert white.loss_ == pytest.approx(2 - 0.9**2, rel=0.02)
    assert abs(np.corrcoef(raw.transform(x)[:, 0], x[:, 1])[0, 1]) > 0.9
    assert abs(np.corrcoef(white.transform(x)[:, 0], x[:, 0])[0, 1]) > 0.9


def test_msm_finds_a_two_state_chains_timescale():
    flips = np.random.default_rng(0).random(200_000) < 0.02
    model = MSM(lag=5).fit(np.cumsum(flips) % 2)
    assert model.timescales_ == pytest.approx([-1 / np.log(0.96)], rel=0.05)


def test_msm_of_explicit_water_has_phi_slowest(data):
    angles = np.load(data / "ala2-water-250ns/arr_0.npy")
    x = encode_angles(angles)
    mode = MSM(lag=20, whiten=False).fit(x).transform(x)[:, 0]
    assert np.corrcoef(mode, (angles[:, 0] > 0) & (angles[:, 0] < 2.2))[0, 1] > 0.99
