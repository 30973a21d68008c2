"""The metadynamics example, with short runs."""

import json

import numpy as np
import pandas as pd
from scipy.special import logsumexp

import slowmodes
from helpers import ROOT, plan_jobs, read_test_dataset, run_snakemake
from slowmodes.features.rings import compute_ring_features
from slowmodes.io.archive import read_archive, write_archive

KT = 0.0083144626 * 300


def replay_bias(values, low, high, bias_factor=3, height=0.5):
    """V(s, t) − c(t) of well-tempered metadynamics with one hill at each of `values`."""
    span = high - low
    grid = np.linspace(low - 2 * span, high + 2 * span, 5000)
    bias, rbias = np.zeros_like(grid), []
    for value in values:
        tempering = np.exp(-np.interp(value, grid, bias) / ((bias_factor - 1) * KT))
        bias += height * tempering * np.exp(-0.5 * ((grid - value) / (0.1 * span)) ** 2)
        exponent = bias / ((bias_factor - 1) * KT)
        offset = KT * (logsumexp(bias_factor * exponent) - logsumexp(exponent))
        rbias.append(np.interp(value, grid, bias) - offset)
    return np.array(rbias)


def test_runs_are_biased_along_each_model_and_can_be_reweighted(tmp_path):
    torsions = read_archive(ROOT / "results/reference/implicit_trajectory").truncate_to(10_000)
    torsions.provenance["settings"] |= {"frame_spacing": 0.2, "equilibration": 2.0}  # of the runs
    write_archive(tmp_path / "short", torsions)
    settings = "archive_folder=short", "metadynamics_length=40 ps", "hidden=[12]"
    run_snakemake(tmp_path, "metadynamics", "--config", *settings)
    directory = tmp_path / "results/studies/metadynamics"
    for name in ("srv", "tae"):
        run = pd.read_csv(directory / f"{name}.csv")
        model_directory = tmp_path / "results/ala2_eq18" / name
        model = slowmodes.load(model_directory / "model.npz")
        expected = model.transform(compute_ring_features(run[["phi", "psi"]], 18))[:, 0]
        np.testing.assert_allclose(run.mode1, expected, atol=2e-3)  # angles have five decimals
        modes = np.concatenate(list(np.load(model_directory / "modes.npz").values()))
        expected_bias = replay_bias(run.mode1, modes.min(), modes.max())
        np.testing.assert_allclose(run["metad.rbias"], expected_bias, atol=0.01)

    bias = {"column": "metad.rbias", "temperature": 300}
    log_weights = read_test_dataset(
        tmp_path, directory / "tae.csv", features="phi, psi", bias=bias
    ).log_weights[0]
    np.testing.assert_allclose(log_weights, expected_bias[-len(log_weights) :] / KT, atol=0.005)

    table = pd.read_csv(directory / "comparison.csv", index_col="run")
    assert table.ns["srv"] == table.ns["tae"] == 0.04
    srv, unbiased = (json.loads((directory / f"{n}.json").read_text()) for n in ("srv", "unbiased"))
    assert unbiased["seconds"] >= srv["seconds"]  # its stopping condition, at any speed
    assert (directory / "report.html").read_text(encoding="utf-8").count("data:image/png") == 1


def test_the_default_trains_on_the_implicit_archive(tmp_path):
    _, files = plan_jobs(tmp_path, "metadynamics")
    assert "results/studies/metadynamics/srv/model.npz" in files
    assert {name.split("/")[2] for name in files if "/md/" in name} == {"implicit_archive"}
