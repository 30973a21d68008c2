"""Reweighting against closed forms, quadrature and other groups' biased runs."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from helpers import decode_columns, read_default_config, read_test_dataset
from slowmodes import DPA, MSM, SRV, TAE, TICA, VDE, LinearTAE, SlowmodesError, free_energy, judge
from slowmodes.config.settings import validate_settings
from slowmodes.experiments.leban2025.geometry import build_grid
from slowmodes.features.torsions import indicate_positive_phi
from slowmodes.systems import muller_brown
from slowmodes.systems.processes import sample_autoregressive

# Unit diffusion in wells of stiffness 1 and 2, at steps of 0.01. The bias makes the second 0.5.
X = sample_autoregressive(np.exp([-0.01, -0.005]), 400_000) * [1, 2**0.5]
BIAS = -0.75 * X[:, 1] ** 2
OPES = {"column": "opes.bias", "temperature": 300}


def compute_weighted_correlation(a, b, log_weights):
    covariance = np.cov(a, b, aweights=softmax(log_weights))
    return abs(covariance[0, 1]) / np.sqrt(np.prod(np.diag(covariance)))


@pytest.mark.parametrize("estimator", [TICA, LinearTAE, SRV, MSM])
def test_weights_recover_the_unbiased_slow_mode(estimator):
    model = estimator(lag=20).fit(X, log_weights=BIAS + 5000)
    weights = softmax(BIAS)
    assert compute_weighted_correlation(model.transform(X)[:, 0], X[:, 0], BIAS) > 0.9
    np.testing.assert_allclose(
        np.cov(model.whitening_(X).T, aweights=weights), np.eye(2), atol=1e-4
    )
    assert model.timescales_[0] == pytest.approx(100, rel=0.15)


def test_at_a_short_lag_both_timescales_are_the_unbiased_ones():
    assert TICA(1, 2).fit(X).timescales_ == pytest.approx([200, 100], rel=0.1)
    assert TICA(1, 2).fit(X, log_weights=BIAS).timescales_ == pytest.approx([100, 50], rel=0.06)


@pytest.mark.parametrize("estimator", [TAE, VDE])
def test_an_autoencoder_forecasts_the_unbiased_dynamics(estimator):
    x = X[:100_000, 1:]
    model = estimator(lag=5, hidden=(10,)).fit(x, log_weights=BIAS[:100_000])
    slope = np.polyfit(
        model.whitening_(x)[:, 0], model.predict(x)[:, 0], 1, w=np.exp(BIAS[:100_000] / 2)
    )[0]
    assert slope == pytest.approx(np.exp(-0.1), abs=0.025)  # under the bias it is 0.975
    if estimator is TAE:
        assert model.loss_ == pytest.approx(1 - np.exp(-0.2), rel=0.1)


@pytest.mark.slow
def test_a_dpa_draws_from_the_unbiased_distribution():
    x, bias = X[::20], BIAS[::20]
    drawn = DPA(n_modes=1).fit(x, log_weights=bias).reconstruct(x, 0)
    assert drawn.var(axis=0) == pytest.approx([1, 0.5], rel=0.2)


@pytest.mark.slow
def test_verdicts_are_of_the_unbiased_system():
    verdicts = judge({"x": X[:, 0], "y": X[:, 1]}, X, 20, log_weights=BIAS)
    assert (verdicts["x"].kind, verdicts["y"].kind) == ("slowest", "faster")


@pytest.mark.parametrize("estimator", [TICA, SRV])
def test_equal_weights_change_nothing_and_noise_stays_noise(estimator):
    x, noise = X[:5000], np.random.default_rng(0).normal(size=(20_000, 4))
    same = estimator(5).fit(x, log_weights=np.full(5000, -1e4))
    np.testing.assert_allclose(same.transform(x), estimator(5).fit(x).transform(x), atol=1e-3)
    assert estimator(1).fit(noise[:, :3], log_weights=1.5 * noise[:, 3]).eigenvalues_[0] < 0.06


@pytest.mark.parametrize(
    ("log_weights", "message"),
    [
        (50 * X[:3000, 0], "effective sample size of [0-9] in 3,000 frames"),
        (BIAS[:10], r"\[10\] frames of log_weights"),
        (np.full(3000, np.nan), "log_weights must be a finite number"),
    ],
)
def test_bad_weights_are_refused(log_weights, message):
    with pytest.raises(SlowmodesError, match=message):
        TICA(1).fit(X[:3000], log_weights=log_weights)


def test_a_free_energys_interval_covers_the_truth():
    rng, covered = np.random.default_rng(0), 0
    for seed in range(200):
        x = sample_autoregressive([0.95], 5000, seed)[:, 0]
        found = free_energy(x > 1.5, x + rng.normal())  # the weights shift the mean to 1
        covered += abs(found.population - 0.30854) <= found.population_error
    assert 175 <= covered <= 198


def integrate_basin_populations(kt):
    points = build_grid(muller_brown.BOUNDS, 600)
    weights = softmax(-muller_brown.potential(points) / kt)
    return {name: weights @ inside for name, inside in indicate_basins(*points.T).items()}


def indicate_basins(x, y):
    return {"middle": (y < 0.75) & (x < 0.25), "right": (y < 0.75) & (x >= 0.25)}


def test_reweighted_populations_match_quadrature():
    x = muller_brown.sample(30_000, 0, kt=1.0, flattened=0.7)
    for name, expected in integrate_basin_populations(1.0).items():
        found = free_energy(indicate_basins(*x.T)[name], -0.7 * muller_brown.potential(x))
        assert abs(found.population - expected) < found.population_error < 0.4 * expected
        assert indicate_basins(*x.T)[name].mean() > 10 * expected


def test_reweighted_populations_of_an_opes_run_match_quadrature(data, tmp_path):
    bias = {"column": "opes.bias", "unit": "kT"}
    run = read_test_dataset(
        tmp_path, data / "muller-brown/COLVAR_biased_opes-y", features="p.x, p.y", bias=bias
    )
    for name, expected in integrate_basin_populations(1.0).items():
        found = free_energy(indicate_basins(*run.runs[0].T)[name], run.log_weights)
        assert abs(found.population - expected) < found.population_error
        assert indicate_basins(*run.runs[0].T)[name].mean() > expected + 10 * found.population_error


def test_alanines_rare_basin_from_an_opes_run(data, tmp_path):
    path = data / "ala2-vacuum-bonati/COLVAR_opes_multithermal_deeptica"
    run = read_test_dataset(tmp_path, path, features="d_*", bias=OPES)
    assert run.metadata.reweighting.effective_sample_size == pytest.approx(817, abs=1)
    inside = indicate_positive_phi(np.loadtxt(path)[1000:, 1])
    assert 2.4943 * free_energy(inside, run.log_weights).difference == pytest.approx(9.1, abs=0.1)
    z = SRV(1).fit(run.runs, log_weights=run.log_weights).transform(run.runs[0])[:, 0]
    assert compute_weighted_correlation(z, inside, run.log_weights[0]) > 0.9


def write_table(path, rows=np.s_[:], **columns):
    x = X[:2000]
    table = {"time (ps)": 2.0 * np.arange(2000), "x": x[:, 0], "y": x[:, 1]} | columns
    pd.DataFrame(table)[rows].to_csv(path, index=False)
    return path


@pytest.mark.parametrize(
    ("settings", "factor"),
    [
        ({"temperature": "300 K"}, 2.49434),
        ({"temperature": 300, "unit": "Kcal/mol"}, 0.59616),
        ({"unit": "kT"}, 1),
    ],
)
def test_columns_are_summed_in_their_unit_and_are_no_features(settings, factor, tmp_path):
    path = write_table(tmp_path / "a.csv", V=factor * BIAS[:2000] - X[:2000, 0], wall=X[:2000, 0])
    run = read_test_dataset(tmp_path, path, bias={"column": ["v", "wall"], **settings})
    assert list(decode_columns(run)) == ["x", "y"] and run.metadata.bias_columns == ["V", "wall"]
    np.testing.assert_allclose(run.log_weights[0], BIAS[400:2000], atol=1e-3)


def test_a_bias_in_another_file_is_matched_by_time(tmp_path):
    frames = write_table(tmp_path / "frames.csv", np.s_[::4])
    bias = {"column": "V", "unit": "kT", "skip": 0, "files": tmp_path / "bias.csv"}
    write_table(bias["files"], np.s_[:-5], V=BIAS[:2000])
    run = read_test_dataset(tmp_path, frames, bias=bias)
    np.testing.assert_allclose(run.log_weights[0], BIAS[:1996:4], atol=1e-6)
    write_table(bias["files"], np.s_[:500], V=BIAS[:2000])  # as many rows, at other times
    with pytest.raises(SlowmodesError, match="bias.csv has no bias for 375 of the 500 frames"):
        read_test_dataset(tmp_path, frames, bias=bias)
    pd.DataFrame({"step": 4 * np.arange(2000), "V": BIAS[:2000]}).to_csv(bias["files"], index=False)
    with pytest.raises(SlowmodesError, match="no times to match them by"):
        read_test_dataset(tmp_path, frames, bias=bias)


def test_coordinates_take_their_bias_from_a_table(data, tmp_path):
    directory = data / "ala2-vacuum-bonati"
    bias = {"column": "d_2_19", "unit": "kT", "skip": 0, "files": directory / "COLVAR_unbiased_A"}
    settings = {"topology": directory / "alanine.gro", "features": {"distances": "index 1 18"}}
    run = read_test_dataset(tmp_path, directory / "unbiased_A.xtc", bias=bias, **settings)
    np.testing.assert_allclose(run.log_weights[0], run.runs[0][:, 0], atol=2e-3)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("metad.bias", "Set the bias's column to metad.rbias"),
        ("opes.bias", "a.csv has no column 'opes.bias'"),
        ("huge", "a.csv: The weights leave an effective sample size of"),
    ],
)
def test_a_bias_that_would_mislead_is_refused(column, message, tmp_path):
    columns = {"metad.bias": BIAS[:2000], "metad.rbias": BIAS[:2000], "huge": 1e4 * X[:2000, 0]}
    with pytest.raises(SlowmodesError, match=message):
        read_test_dataset(
            tmp_path, write_table(tmp_path / "a.csv", **columns), bias=OPES | {"column": column}
        )


@pytest.mark.parametrize(
    ("bias", "message"),
    [
        ({"column": "opes.bias"}, "temperature is missing"),
        ({"column": "E_metad", "temperature": 300}, "unit is missing"),
        (OPES | {"colum": "x"}, "Did you mean column"),
        ("opes.bias", "as in {column: opes.bias, temperature: 300}"),
    ],
)
def test_the_setting_is_checked(bias, message):
    datasets = {"a": {"trajectories": "a.csv", "lag": "1 ps", "bias": bias}}
    with pytest.raises(SlowmodesError, match=message):
        validate_settings(read_default_config() | {"datasets": datasets}, "mine.yaml")
