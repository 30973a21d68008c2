"""DataFrame columns are matched by name."""

import numpy as np
import pandas as pd
import pytest

import slowmodes
from slowmodes import DPA, MSM, TAE, LinearTAE, SlowmodesError
from slowmodes.systems.processes import sample_autoregressive

X = sample_autoregressive([0.95, 0.6, 0.2], 2000) * [1, 5, 20]
TABLE = pd.DataFrame(X, columns=["φ", "psi", "distance"])
REORDERED = TABLE[["distance", "φ", "psi"]]


@pytest.mark.parametrize(
    ("model", "method"),
    [
        (LinearTAE(1), "transform"),
        (LinearTAE(1), "score"),
        (MSM(1, n_states=10), "assign_states"),
        pytest.param(TAE(1, hidden=(8,)), "predict", marks=pytest.mark.slow),
        pytest.param(DPA(hidden=(8,)), "reconstruct", marks=pytest.mark.slow),
    ],
)
def test_reordered_and_extra_columns_change_nothing(model, method, tmp_path):
    model.fit(TABLE).save(tmp_path / "model.npz")
    expected = getattr(model, method)(X)
    for fitted in model, slowmodes.load(tmp_path / "model.npz"):
        assert fitted.feature_names_in_.tolist() == ["φ", "psi", "distance"]
        actual = getattr(fitted, method)(REORDERED.assign(comment="text", bias=np.nan))
        np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_the_tables_of_one_fit_are_aligned_with_the_first():
    model = LinearTAE(1).fit([X[:500], TABLE[500:900], REORDERED[900:]])
    expected = LinearTAE(1).fit([X[:500], X[500:900], X[900:]]).transform(X)
    np.testing.assert_allclose(model.transform([REORDERED, TABLE]), [expected] * 2, atol=1e-9)
    assert REORDERED.columns.tolist() == ["distance", "φ", "psi"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.rename(columns={"psi": "chi"}), "lacks the columns psi; it has φ, chi, distance"),
        (TABLE.set_axis(["a", "b", "c"], axis=1), "lacks the columns φ, psi, distance"),
        (TABLE[["φ", "psi", "psi", "distance"]], "has duplicate column names: psi"),
    ],
)
def test_missing_and_duplicate_columns_are_errors(table, message):
    with pytest.raises(SlowmodesError, match=f"Trajectory 1 {message}"):
        LinearTAE(1).fit([TABLE, table])
    with pytest.raises(SlowmodesError, match=f"The trajectory {message}"):
        LinearTAE(1).fit(TABLE).transform(table)


def test_a_fit_rejects_extra_and_duplicate_columns():
    with pytest.raises(SlowmodesError, match="Trajectory 1 has the columns time"):
        LinearTAE(1).fit([TABLE, TABLE.assign(time=0.0)])
    with pytest.raises(SlowmodesError, match="duplicate column names: psi"):
        LinearTAE(1).fit(TABLE[["psi", "psi"]])


def test_default_labels_match_each_other_by_name_and_other_names_by_position():
    numbered, expected = pd.DataFrame(X), LinearTAE(1).fit_transform(X)
    for training, table in (numbered, numbered[[2, 0, 1]]), (numbered, TABLE), (TABLE, numbered):
        np.testing.assert_allclose(LinearTAE(1).fit(training).transform(table), expected, atol=1e-9)


def test_a_fit_to_arrays_has_no_names(tmp_path):
    model = LinearTAE(1).fit(REORDERED).fit(X)
    model.save(tmp_path / "model.npz")
    for fitted in model, slowmodes.load(tmp_path / "model.npz"):
        assert not hasattr(fitted, "feature_names_in_")
        assert fitted.n_features_in_ == 3
        np.testing.assert_allclose(fitted.transform(TABLE), model.transform(X), atol=1e-9)
