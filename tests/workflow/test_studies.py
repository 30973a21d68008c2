"""The rules of the studies. tests/experiments/test_studies.py checks each study's results."""

import json
from pathlib import Path

import pandas as pd

from helpers import plan_jobs, run_snakemake

SETTINGS = [
    *("--config", "md=implicit_archive", "md_length=1 ns"),
    *("beltway_steps=50000", "beltway_lag=300", "hidden=[12]"),
]
DATASETS = ("beltway", "ala2_eq18", "ala2_eq19")


def test_studies_read_the_workflows_datasets_and_rerun_only_with_their_settings(tmp_path):
    targets = "results/studies/linear.png", "results/studies/modified.csv"
    run_snakemake(tmp_path, *targets, *SETTINGS)
    results = tmp_path / "results"
    linear = json.loads((results / "studies/linear.json").read_text(encoding="utf-8"))
    assert [claim["verdict"] for claim in linear["claims"]] == ["pass"] * 6
    assert all((results / name / "features.npz").exists() for name in DATASETS)
    assert (
        list(pd.read_csv(results / "studies/modified.csv").lag) == [90, 300, 900] + [3, 10, 30] * 2
    )
    assert (results / "logs/studies/linear.benchmark.tsv").exists()

    _, files = plan_jobs(tmp_path, "studies", "dpa", *SETTINGS, "delta_r=0.05")
    tables = {Path(name).stem for name in files if name.endswith(".csv")}
    assert "modified" in tables and "linear" not in tables
    assert {"results/studies/report.html", "results/dpa/report.html"} <= files
    assert "results/beltway/features.npz" not in files
