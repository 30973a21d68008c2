"""An interrupted fit resumes from its checkpoint."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from slowmodes import DPA, SRV, TAE, VDE
from slowmodes.features.rings import compute_ring_features
from slowmodes.models.neural import NeuralEstimator
from slowmodes.systems.processes import sample_autoregressive
from slowmodes.training.config import DEFAULT_CONFIG
from slowmodes.training.trainer import Trainer

# Nonlinear, so that the result depends on the seed.
RING = compute_ring_features(sample_autoregressive([0.99, 0.6], 4000), 18, dr=0.1)
FEW_DISTINCT_FRAMES = np.round(3 * np.random.default_rng(0).normal(size=(300, 1)))

# Written by commit 1f571d0 before the last round of each fit, and never regenerated. Without
# whitening, the fingerprint of the data is the same on every CPU.
VERSION_1 = Path(__file__).with_name("version_1")


def record_rounds(monkeypatch, interrupted_round=None):
    """Return the list to which each round's number is appended; interrupt one of them, once."""
    run_round, rounds = Trainer._run_round, []

    def run_recorded_round(trainer, state):
        rounds.append(state.round_count + 1)
        if rounds[-1] == interrupted_round and rounds.count(interrupted_round) == 1:
            raise KeyboardInterrupt
        run_round(trainer, state)

    monkeypatch.setattr(Trainer, "_run_round", run_recorded_round)
    return rounds


@pytest.mark.parametrize(
    ("model", "x"),
    [
        (SRV(lag=2), RING),
        pytest.param(TAE(lag=2), RING, marks=pytest.mark.slow),
        pytest.param(VDE(lag=2), RING, marks=pytest.mark.slow),
        pytest.param(DPA(hidden=(8,), beta=0.5), FEW_DISTINCT_FRAMES, marks=pytest.mark.slow),
    ],
    ids=["srv", "tae", "vde", "dpa"],
)
def test_an_interrupted_fit_resumes_to_the_same_result(model, x, tmp_path, monkeypatch):
    expected, checkpoint = replace(model).fit(x), tmp_path / "checkpoint.npz"
    assert np.isfinite(expected.transform(x)).all()
    loop = replace(DEFAULT_CONFIG.loop, checkpoint_seconds=0)
    monkeypatch.setattr(NeuralEstimator, "_config", replace(DEFAULT_CONFIG, loop=loop))
    rounds = record_rounds(monkeypatch, interrupted_round=expected.rounds_)
    with pytest.raises(KeyboardInterrupt):
        replace(model).fit(x, checkpoint)
    resumed = replace(model).fit(x, checkpoint)
    np.testing.assert_array_equal(resumed.transform(x), expected.transform(x))
    assert rounds[-2:] == [expected.rounds_] * 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("estimator", "last_round"), [(SRV, 3), (TAE, 5), (VDE, 5)])
def test_a_version_1_checkpoint_resumes(estimator, last_round, tmp_path, monkeypatch):
    name, expected = estimator.__name__.lower(), np.load(VERSION_1 / "expected.npz")
    checkpoint, rounds = (
        shutil.copy(VERSION_1 / f"{name}.npz", tmp_path),
        record_rounds(monkeypatch),
    )
    model = estimator(lag=2, hidden=(6,), whiten=False).fit(expected["features"], checkpoint)
    assert rounds[0] == last_round
    modes = model.transform(expected["features"])
    assert abs(np.corrcoef(modes.T, expected[name].T)[0, 1]) > 0.99


@pytest.mark.parametrize(("step", "seed"), [(-1, 0), (1, 1)], ids=["other data", "other seed"])
def test_the_checkpoint_of_another_fit_is_ignored(step, seed, tmp_path):
    x = np.load(VERSION_1 / "expected.npz")["features"][::step]
    model = SRV(lag=2, seed=seed, hidden=(6,), whiten=False)
    expected = model.fit(x).transform(x)
    checkpoint = shutil.copy(VERSION_1 / "srv.npz", tmp_path)
    np.testing.assert_array_equal(model.fit(x, checkpoint).transform(x), expected)
