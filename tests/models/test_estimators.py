"""Properties that every estimator has."""

import numpy as np
import pytest
import torch

import slowmodes
from slowmodes import MSM, SRV, TAE, TICA, VDE, LinearTAE, ModifiedTAE, SlowmodesError
from slowmodes.features.rings import compute_ring_features
from slowmodes.systems.processes import sample_autoregressive

X = sample_autoregressive([0.95, 0.6], 4000) @ [[1.0, 2.0], [-1.0, 5.0]] + 7
RING = compute_ring_features(
    sample_autoregressive([0.99, 0.6], 4000), 18, dr=0.1
)  # not linear, so that seeds matter
ESTIMATORS = [SRV, TAE, MSM, TICA, LinearTAE, ModifiedTAE, VDE]


def parametrize_fits(*classes):
    """Mark the autoencoders, which take seconds to train, as slow."""
    cases = [pytest.param(cls, marks=[pytest.mark.slow] * issubclass(cls, TAE)) for cls in classes]
    return pytest.mark.parametrize("estimator_class", cases)


@parametrize_fits(*ESTIMATORS)
def test_a_stored_model_gives_the_same_modes(estimator_class, tmp_path):
    x = X.copy()
    model = estimator_class(lag=2, n_modes=2).fit([x[:2500], x[2500:], x[:1]])
    np.testing.assert_array_equal(x, X)
    model.save(tmp_path / "model.npz")
    loaded = slowmodes.load(tmp_path / "model.npz")
    np.testing.assert_array_equal(loaded.transform(X), model.transform(X))
    np.testing.assert_array_equal(loaded.timescales_, model.timescales_)
    assert model.transform(X).shape == (4000, 2)
    assert model.transform(X[:1]).shape == (1, 2)
    assert model.timescales_[0] > model.timescales_[1]


@parametrize_fits(SRV, TAE, MSM, VDE)
def test_the_seed_alone_determines_the_result(estimator_class):
    state = torch.get_rng_state()
    first, repeated, other = (
        estimator_class(lag=2, seed=seed).fit(RING).transform(RING) for seed in (3, 3, 4)
    )
    np.testing.assert_array_equal(first, repeated)
    assert not np.array_equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


@parametrize_fits(*ESTIMATORS)
def test_the_slow_component_is_found_in_any_units(estimator_class):
    slow = sample_autoregressive([0.95, 0.0], 20_000)
    x = slow @ [[1e-6, 1e3], [-2e-6, 4e3]]
    z = estimator_class(lag=2).fit(x).transform(x)[:, 0]
    assert abs(np.corrcoef(z, slow[:, 0])[0, 1]) > 0.95


@pytest.mark.parametrize("estimator_class", ESTIMATORS)
@pytest.mark.parametrize(
    ("x", "parameters", "message"),
    [
        (X, {"lag": -1}, "lag must be an integer"),
        (X, {"lag": 2.5}, "lag must be an integer"),
        (X, {"lag": 4000}, "longest trajectory has 4,000"),
        ([], {}, "no frames"),
        ([X, X[:, :1]], {}, "Trajectory 1 has 1 features"),
        ([X, np.where(X > 20, np.inf, X)], {}, "Trajectory 1 holds inf at frame"),
        (np.ones((500, 2)), {}, "constant"),
        (np.array([["a", "b"]]), {}, "not an array of real numbers"),
        (np.zeros((3, 10_001)), {}, "the limit is 10,000"),
    ],
)
def test_invalid_input_raises_a_clear_error(estimator_class, x, parameters, message):
    with pytest.raises(SlowmodesError, match=message):
        estimator_class(**({"lag": 1} | parameters)).fit(x)


def test_invalid_usage_raises_a_clear_error(tmp_path, monkeypatch):
    with pytest.raises(SlowmodesError, match="not fitted"):
        SRV(lag=1).transform(X)
    with pytest.raises(SlowmodesError, match="too few for a lag of 10"):
        SRV(lag=10).fit(X[:60])
    with pytest.raises(SlowmodesError, match="fitted to 2 features"):
        MSM(lag=1).fit(X).transform(X[:, :1])
    with pytest.raises(SlowmodesError, match="only 1 independent"):
        SRV(lag=1, n_modes=2).fit(X[:, 0] > 7)
    with pytest.raises(SlowmodesError, match="change in so few frames"):
        SRV(lag=1).fit(np.arange(1000) == 25)  # a frame that is held out
    with pytest.raises(SlowmodesError, match="lam must be a number from 0 to 1"):
        VDE(lag=1, lam=2)
    np.savez(tmp_path / "other.npz", header=np.array([{"pickled": 1}]))
    with pytest.raises(SlowmodesError, match="other.npz cannot be read"):
        slowmodes.load(tmp_path / "other.npz")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(SlowmodesError, match="no CUDA device"):
        SRV(lag=1, device="gpu")
