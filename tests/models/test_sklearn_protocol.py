"""scikit-learn's estimator protocol, the VAMP-2 score, and lists of trajectories."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import sklearn
from deeptime import decomposition
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_html_repr
from sklearn.utils.validation import check_is_fitted

import slowmodes
from slowmodes import DPA, MSM, TICA, LinearTAE, SlowmodesError
from slowmodes.config.model_registry import MODELS
from slowmodes.models.loading import get_estimator_class
from slowmodes.systems.processes import sample_autoregressive

MIXING = np.array([[1.0, 2.0, 0.5], [-1.0, 5.0, 1.0], [0.3, -2.0, 4.0]])


def sample_features(frame_count, seed):
    return sample_autoregressive([0.95, 0.8, 0.3], frame_count, seed) @ MIXING + 7


X = sample_features(4000, 0)
TRAJECTORIES = [sample_features(count, seed) for seed, count in enumerate((900, 1500, 1200), 1)]


@pytest.mark.parametrize("name", MODELS)
def test_parameters_round_trip(name):
    estimator_class = get_estimator_class(name)
    model = estimator_class(lag=3, n_modes=2, seed=5)
    copy = clone(model)
    assert copy is not model and repr(copy) == repr(model)
    assert estimator_class(**model.get_params()).get_params() == model.get_params()
    assert copy.set_params(lag=np.int64(4)) is copy
    assert copy.get_params() == model.get_params() | {"lag": 4}
    assert not hasattr(model, "n_features_in_")
    with pytest.raises(NotFittedError):
        check_is_fitted(model)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name in ("tae", "vde", "dpa")))
        for name in MODELS
    ],
)
def test_every_estimator_ends_a_pipeline(name):
    model = get_estimator_class(name)(lag=1, n_modes=1)
    if model.capabilities.is_neural:
        model.set_params(hidden=(4,))
    pipeline = make_pipeline(StandardScaler(), model)
    modes = pipeline.fit_transform(X[:, :2], X[:, 0] > 7)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(pipeline)).transform(X[:, :2]), modes)
    autocorrelation = np.corrcoef(modes[:-1, 0], modes[1:, 0])[0, 1]
    assert pipeline.score(X[:, :2]) == pytest.approx(1 + autocorrelation**2, abs=1e-4)
    assert pipeline.get_feature_names_out().tolist() == ["mode1"]
    assert pipeline[-1].n_features_in_ == 2
    assert type(pipeline[-1]).__name__ in estimator_html_repr(pipeline)
    assert not hasattr(clone(pipeline)[-1], "eigenvalues_")


def test_modes_feed_a_classifier():
    labels = sample_autoregressive([0.95, 0.8, 0.3], 4000, 0)[:, 0] > 0
    assert make_pipeline(TICA(1), LogisticRegression()).fit(X, labels).score(X, labels) > 0.97


def test_set_params_discards_only_a_stale_fit():
    model = MSM(lag=1, n_states=10).fit(X)
    expected = model.transform(X)
    for params, message in [
        ({"lag": 2, "n_modes": 0}, "n_modes must be"),
        ({"n_modes": 10}, "n_states must be"),
        ({"lag": 2, "n_state": 5}, "MSM has no parameter 'n_state'. Choose from lag, "),
    ]:
        with pytest.raises(SlowmodesError, match=message):
            model.set_params(**params)
    assert model.get_params() == MSM(lag=1, n_states=10).get_params()
    np.testing.assert_array_equal(model.set_params(lag=1).transform(X), expected)
    assert vars(model.set_params(lag=2)) == vars(MSM(lag=2, n_states=10))
    with pytest.raises(SlowmodesError, match="not fitted"):
        model.transform(X)


def test_numpy_parameters_can_be_saved(tmp_path):
    TICA(1).set_params(lag=np.int32(2), whiten=np.False_).fit(X).save(tmp_path / "model.npz")
    assert repr(slowmodes.load(tmp_path / "model.npz")) == repr(TICA(2, whiten=False))


def test_the_second_argument_is_a_checkpoint_only_if_it_is_a_path(tmp_path):
    received = []

    class RecordingTICA(TICA):
        def _fit_frames(self, frames, checkpoint):
            received.append((checkpoint, frames.weights is not None))
            return super()._fit_frames(frames, checkpoint)

    model, log_weights = RecordingTICA(1), np.zeros(len(X))
    model.fit(X, "a.npz")
    model.fit(X, tmp_path, log_weights)
    model.fit(X, ["label"] * len(X))
    model.fit(X, y=np.arange(len(X)))
    make_pipeline(model).fit(X, recordingtica__checkpoint="b.npz")
    expected = [("a.npz", False), (tmp_path, True), (None, False), (None, False), ("b.npz", False)]
    assert received == expected
    with pytest.raises(SlowmodesError, match="two checkpoint paths"):
        model.fit(X, "a.npz", checkpoint="b.npz")
    with pytest.raises(SlowmodesError, match="checkpoint must be a path"):
        model.fit(X, checkpoint=X)


def test_the_score_matches_deeptime():
    trained, held_out = (
        decomposition.TICA(3, dim=2, epsilon=1e-12, scaling=None).fit_fetch(x)
        for x in (X, TRAJECTORIES)
    )
    model = TICA(lag=3, n_modes=2).fit(X)
    assert model.score(TRAJECTORIES) == pytest.approx(trained.score(2, held_out, dim=2), abs=1e-9)
    assert model.score(X) == pytest.approx(1 + np.sum(model.eigenvalues_**2), abs=1e-9)


def test_the_score_matches_the_closed_form():
    model, x = TICA(lag=2, n_modes=2).fit(sample_features(100_000, 1)), sample_features(400_000, 2)
    assert model.score(x) == pytest.approx(1 + 0.95**4 + 0.8**4, abs=0.01)
    assert model.score(x, lag=5) == pytest.approx(1 + 0.95**10 + 0.8**10, abs=0.01)


def test_no_scored_pair_spans_two_trajectories():
    model, constant_runs = TICA(lag=5).fit(X), [np.tile(row, (15, 1)) for row in X[:2]]
    assert model.score(constant_runs) == pytest.approx(2)
    assert model.score(np.concatenate(constant_runs)) == pytest.approx(1 + 0.6**2)
    assert model.score(constant_runs[0]) == 1
    with pytest.raises(SlowmodesError, match="longest trajectory has 5"):
        model.score([X[:5], X[5:10]])


def test_the_score_takes_log_weights():
    log_weights = -0.1 * (X[:, 0] - 7) ** 2
    model = TICA(lag=1, n_modes=2).fit(X, log_weights=log_weights)
    weighted = model.score(X, log_weights=log_weights)
    assert weighted == pytest.approx(1 + np.sum(model.eigenvalues_**2), abs=1e-9)
    assert abs(weighted - model.score(X)) > 0.02


@pytest.mark.slow
def test_a_dpa_without_a_lag_is_scored_only_at_a_given_lag():
    x = sample_autoregressive([0.9], 2000)
    model = DPA(n_modes=1, hidden=(8,)).fit(x)
    with pytest.raises(SlowmodesError, match="DPA has lag=0"):
        model.score(x)
    assert model.score(x, lag=1) == pytest.approx(1.81, abs=0.05)
    assert "DPA" in estimator_html_repr(make_pipeline(model))


@pytest.mark.parametrize(
    ("x", "cv"),
    [(X, 3), (X, TimeSeriesSplit(3)), (TRAJECTORIES, 3)],
    ids=["array", "time series split", "list"],
)
def test_a_grid_search_selects_the_finer_discretization(x, cv):
    search = GridSearchCV(MSM(lag=1), {"n_states": [2, 40]}, cv=cv, error_score="raise").fit(x)
    assert search.best_params_ == {"n_states": 40}
    assert search.score(x) == MSM(lag=1, n_states=40).fit(x).score(x)


@pytest.mark.parametrize("estimator", [TICA(1), make_pipeline(TICA(1))], ids=["bare", "pipeline"])
def test_cross_validation_holds_out_whole_trajectories_with_their_weights(estimator):
    log_weights = [-0.1 * (x[:, 0] - 7) ** 2 for x in TRAJECTORIES]
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_val_score(estimator, TRAJECTORIES, cv=3, params={"log_weights": log_weights})
    model = TICA(1).fit(TRAJECTORIES[1:], log_weights=log_weights[1:])
    assert scores[0] == model.score(TRAJECTORIES[0], log_weights=log_weights[0])


def test_a_list_of_trajectories_gives_a_list():
    model = LinearTAE(1, 2)
    modes = model.fit_transform([*TRAJECTORIES, X[:0]])
    assert [z.shape for z in modes] == [(900, 2), (1500, 2), (1200, 2), (0, 2)]
    np.testing.assert_array_equal(modes[1], model.transform(TRAJECTORIES[1]))
    for x in (X[:10], X[10:20]), X[:20].reshape(2, 10, 3), [X[:10].tolist(), X[10:20]]:
        modes = model.transform(x)
        assert isinstance(modes, list)
        np.testing.assert_allclose(np.concatenate(modes), model.transform(X[:20]))
    assert model.transform([]) == []
    with pytest.raises(SlowmodesError, match="fitted to 3 features, and trajectory 1 has 2"):
        model.transform([X, X[:, :2]])
    with pytest.raises(SlowmodesError, match="Trajectory 0 is not an array of real numbers"):
        model.transform([[[1, 2, 3], [1]]])


def test_a_list_of_rows_is_one_trajectory():
    model, scalar_model = LinearTAE(1).fit(X), LinearTAE(1).fit(X[:, 0])
    for rows in X[:5].tolist(), list(X[:5]), tuple(map(tuple, X[:5])):
        np.testing.assert_array_equal(model.transform(rows), model.transform(X[:5]), strict=True)
    expected = scalar_model.transform(X[:5, 0])
    for rows in X[:5, 0].tolist(), X[:5, :1].tolist():
        np.testing.assert_array_equal(scalar_model.transform(rows), expected, strict=True)
    assert scalar_model.transform([]).shape == (0, 1)
    assert [z.shape for z in scalar_model.transform([X[:1, 0], X[:5, 0]])] == [(1, 1), (5, 1)]


@pytest.mark.parametrize("name", ["LinearTAE", pytest.param("SRV", marks=pytest.mark.slow)])
def test_a_plain_fit_does_not_import_scikit_learn(name):
    code = (
        "import sys, numpy, slowmodes\n"
        "x = numpy.random.default_rng(0).normal(size=(500, 2))\n"
        f"slowmodes.{name}(1).set_params(lag=2).fit(x).score(x)\n"
        "assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
