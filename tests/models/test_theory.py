"""The equivalences that Chen, Sidky and Ferguson (2019) prove."""

import numpy as np
import pytest

from slowmodes import SRV, TAE, TICA, VDE, LinearTAE, ModifiedTAE
from slowmodes.systems import beltway
from slowmodes.systems.processes import sample_autoregressive

X = sample_autoregressive([0.9, 0.6, -0.3], 200_000)


def test_tica_gives_the_components_in_order_of_autocorrelation():
    x = sample_autoregressive([0.5, -0.9, 0.8], 100_000)
    model = TICA(lag=1, n_modes=2).fit(x @ np.random.default_rng(0).normal(size=(3, 3)))
    assert model.eigenvalues_ == pytest.approx([0.8, 0.5], abs=0.01)


@pytest.mark.parametrize(("scale", "kept"), [(1.4, 0), (1.6, 1)])
def test_a_linear_tae_switches_component_at_eq_9(scale, kept):
    x = X * [1, scale, 1] + 1e6  # 0.9² = 0.6² × 1.5²
    model = LinearTAE(lag=1, whiten=False).fit(x)
    assert abs(np.corrcoef(model.transform(x)[:, 0], x[:, kept])[0, 1]) > 0.98
    assert model.loss_ == pytest.approx(2 + scale**2 - max(0.81, 0.36 * scale**2), rel=0.01)


def test_a_whitened_linear_tae_is_tica():
    x = X @ np.random.default_rng(0).normal(size=(3, 3))
    linear, tica = (estimator(lag=1, n_modes=2).fit(x) for estimator in (LinearTAE, TICA))
    np.testing.assert_allclose(linear.eigenvalues_, tica.eigenvalues_, atol=1e-6)
    np.testing.assert_allclose(linear.transform(x), tica.transform(x), atol=1e-3)


def test_a_modified_tae_is_an_srv(walk):
    x = beltway.coordinates()[walk]
    modified, srv = (
        estimator(lag=3000, seed=s).fit(x) for s, estimator in enumerate((ModifiedTAE, SRV))
    )
    z = modified.transform(x)[:, 0]
    assert abs(np.corrcoef(z, srv.transform(x)[:, 0])[0, 1]) > 0.999
    eq_20 = np.mean((z[3000:] - z[:-3000]) ** 2) / z.var()
    assert eq_20 == pytest.approx(2 * (1 - srv.eigenvalues_[0]), abs=0.001)


def test_a_modified_tae_finds_the_hermite_spectrum():
    model = ModifiedTAE(lag=1, n_modes=3).fit(np.sinh(X[:, 0]))
    assert model.eigenvalues_ == pytest.approx([0.9, 0.81, 0.729], abs=0.02)


@pytest.mark.parametrize("kl_weight", [0.01, 0.5, 1])
def test_a_linear_vde_reaches_the_rate_distortion_optimum(kl_weight):
    """With a predictable variance P, the least of −Ps − ½β ln(1 − s) is at 1 − s = β / 2P."""
    x, predictable = sample_autoregressive([0.65, 0.2], 200_000), 0.65**2
    lost = min(kl_weight / (2 * predictable), 1)
    expected = 2 - predictable * (1 - lost) - kl_weight * np.log(lost) / 2
    model = VDE(lag=1, hidden=(), lam=1, kl_weight=kl_weight).fit(x)
    assert model.loss_ == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize(("lam", "kept"), [(0, 0), (0.02, 0), (1, 1)])
def test_a_vde_goes_from_the_slow_component_to_the_large_one(lam, kept):
    x = X[:, :2] * [1, 3]
    model = VDE(lag=1, hidden=(), whiten=False, lam=lam).fit(x)
    assert abs(np.corrcoef(model.transform(x)[:, 0], x[:, kept])[0, 1]) > 0.95


def test_a_taes_forecast_is_the_conditional_mean():
    model = TAE(lag=1, decoder=(8,), whiten=False).fit(X[:, :1])
    np.testing.assert_allclose(model.predict([-1.0, 0.0, 1.0])[:, 0], [-0.9, 0, 0.9], atol=0.03)
    assert model.network_[1][0].out_features == 8
