"""The paths study with two seeds, and a DPA on a user's table."""

import numpy as np
import pandas as pd

from helpers import run_snakemake
from slowmodes.systems import muller_brown


def test_a_blind_path_is_closer_to_the_true_one_than_straight_lines(tmp_path):
    run_snakemake(tmp_path, "results/dpa/paths.png", "--config", "dpa_seeds=2")
    paths = pd.read_csv(tmp_path / "results/dpa/paths.csv")
    assert list(paths) == ["model", "seed", "chamfer", "hausdorff", "p95"]
    chamfer = paths.groupby("model").chamfer.max()
    assert len(chamfer) == 10 and len(paths) == 18
    assert chamfer["dpa_blind"] < chamfer["polyline"] < chamfer["straight_line"]


def test_shuffled_samples_give_a_dimension_and_a_path(tmp_path):
    x = np.random.default_rng(0).permutation(muller_brown.sample(5000, 0))
    table = pd.DataFrame({"=x": x[:, 0], "y": x[:, 1], "sum": x.sum(axis=1)})
    table.to_csv(tmp_path / "samples.csv", index=False)
    settings = "datasets={mine: {trajectories: samples.csv, lag: 1 frame, models: [dpa], modes: 3}}"
    run_snakemake(tmp_path, "--config", settings)
    page = (tmp_path / "results/mine/report.html").read_text(encoding="utf-8")
    assert "intrinsic dimension is 2" in page
    path = pd.read_csv(tmp_path / "results/mine/dpa/path.csv")
    assert list(path) == ["'=x", "y", "sum", "free_energy_kT"]
    ends = path.iloc[[0, -1], :2].sort_values("y", ascending=False)
    np.testing.assert_allclose(ends, muller_brown.MINIMA[::2], atol=0.1)
