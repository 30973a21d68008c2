"""A user's files, from the config to the report."""

import html
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import mdtraj
import numpy as np
import pandas as pd
import pytest
import yaml
from deeptime.decomposition import TICA

import slowmodes
from helpers import ROOT, build_snakemake_command, plan_jobs, read_default_config, run_snakemake
from slowmodes.config.dataset_settings import assign_directories
from slowmodes.config.settings import validate_settings
from slowmodes.systems.processes import sample_autoregressive

MARKUP = '../<img src=x onerror="document.title=1"> {a} & b'
PROBE = """<script>addEventListener("load", () => document.body.dataset.seen = JSON.stringify({
  title: document.title, lead: document.querySelector("#conclusion").innerText,
  text: document.body.innerText, widths: [...document.images].map(image => image.naturalWidth),
  overflows: document.documentElement.scrollWidth > innerWidth,
  requests: performance.getEntriesByType("resource").length}))</script>"""


def write_config(directory, datasets):
    text = yaml.safe_dump({"datasets": datasets}, allow_unicode=True)
    (directory / "mine.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    return "--configfile", "mine.yaml"


def write_table(path, seed, shift=0.0, column="<b>slow</b> {x}"):
    x = sample_autoregressive([np.exp(-1 / 20), 0.3], 5000, seed) + shift
    table = pd.DataFrame({"time (ps)": 2.0 * np.arange(5000), column: x[:, 0], "fast": x[:, 1]})
    table.to_csv(path, index=False)


TABLES = {
    MARKUP: {"trajectories": "runs {1} <a>/*.csv", "lag": "10 ps", "models": ["TICA"], "modes": 1},
    "two states": {"trajectories": "apart*.csv", "lag": "2 frames", "models": "tica"},
    "biased": {"trajectories": "biased.csv", "lag": "4 ps", "models": "tica"},
}
MARKED = next(iter(assign_directories([MARKUP])))


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    directory = tmp_path_factory.mktemp("own files")
    (directory / "runs {1} <a>").mkdir()
    for seed in range(3):
        write_table(directory / f"runs {{1}} <a>/{seed}.csv", seed)
    for seed in range(2):
        write_table(directory / f"apart{seed}.csv", seed, shift=12 * seed)
    write_table(directory / "biased.csv", 0, column="metad.bias")
    run_snakemake(directory, *write_config(directory, TABLES))
    return directory


def read_summary(directory, name):
    return pd.read_csv(directory / "results" / name / "summary.csv")


def read_conclusion(directory, name):
    page = (directory / "results" / name / "report.html").read_text(encoding="utf-8")
    return re.search(r'id="conclusion">(.*)</p>', page)[1]


def test_only_the_datasets_are_analysed_and_inside_results(tables):
    assert {path.name for path in (tables / "results").iterdir()} == {
        MARKED,
        "two states",
        "biased",
        "logs",
    }
    assert not list(tables.glob("*img*"))
    rows = read_summary(tables, MARKED)
    assert list(rows) == [
        "model",
        "mode",
        "timescale",
        "timescale_low",
        "timescale_high",
        "unit",
        "autocorrelation",
        "variance_explained",
    ]
    assert list(rows.model) == ["tica", "msm"] and set(rows.unit) == {"ps"}
    assert list(rows.timescale) == pytest.approx([40, 40], rel=0.15)
    assert list(rows.variance_explained) == pytest.approx([0.5, 0.5], abs=0.05)


def test_states_that_never_interconvert_get_no_number(tables):
    assert read_summary(tables, "two states").filter(like="timescale").isna().all(axis=None)
    assert read_conclusion(tables, "two states").startswith("No timescale can be measured")


def test_biased_timescales_are_not_called_physical(tables):
    assert set(read_summary(tables, "biased").unit) == {"biased ps"}
    assert read_conclusion(tables, "biased").startswith("These timescales are not physical")


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_report_in_a_browser(tables, tmp_path):
    page = (tables / "results" / MARKED / "report.html").read_text(encoding="utf-8")
    (tmp_path / "report.html").write_text(page + PROBE, encoding="utf-8")
    quiet = "gpu", "quic", "background-networking", "component-update", "sync"
    options = ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet)]
    options += [f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    browser = ["chromium", *options, "--dump-dom", (tmp_path / "report.html").as_uri()]
    dom = subprocess.run(browser, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(html.unescape(re.search(r'data-seen="([^"]*)"', dom)[1]))
    assert seen["title"] == f"Slow modes of {MARKUP}"
    assert re.match(r"The slowest mode relaxes in .* ps .* most on <b>slow</b> \{x\}", seen["lead"])
    assert "Found the slowest mode known" in seen["text"]
    assert len(seen["widths"]) == 4 and min(seen["widths"]) > 500
    assert (seen["requests"], seen["overflows"]) == (0, False)


def test_a_new_file_is_the_only_one_featurized(tables, tmp_path):
    shutil.copytree(tables, tmp_path, dirs_exist_ok=True)
    assert plan_jobs(tmp_path, "--configfile", "mine.yaml")[0] == []
    write_table(tmp_path / "runs {1} <a>/3.csv", 3)
    _, files = plan_jobs(tmp_path, "--configfile", "mine.yaml")
    assert {name.split("/")[1] for name in files} == {MARKED}
    run_snakemake(tmp_path, f"results/{MARKED}/features.npz", "--configfile", "mine.yaml")
    log = (tmp_path / "results/logs" / MARKED / "featurize.log").read_text()
    assert re.findall("featurized (.*)", log) == ["runs {1} <a>/3.csv"]


def test_only_an_edit_to_code_that_reads_files_featurizes_them_again(tables, tmp_path):
    for name in ("scripts", "workflow", "envs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy2(ROOT / name, tmp_path)
    (tmp_path / "results").symlink_to(ROOT / "results")

    def plan_after_editing(*modules):
        for module in modules:
            with (tmp_path / "scripts/slowmodes" / module).open("a") as source:
                source.write("# A comment.\n")
        arguments = "results/biased/features.npz", "--configfile", "mine.yaml"
        return plan_jobs(tables, *arguments, root=tmp_path)[0]

    unrelated = "workflow/cli.py", "systems/beltway.py", "systems/muller_brown.py"
    assert plan_after_editing(*unrelated, "experiments/chen2019/features.py") == []
    assert plan_after_editing("io/text.py") == ["featurize"]


def test_snakemakes_report_has_the_results_and_jobs_are_benchmarked(tables, tmp_path):
    archive = tmp_path / "report.zip"
    run_snakemake(tables, "--configfile", "mine.yaml", "--report", archive)
    names = [Path(name).name for name in zipfile.ZipFile(archive).namelist()]
    assert names.count("summary.csv") == names.count("verdicts.json") == len(TABLES)
    for job in ("featurize", "tica", "assess_tica", "validate_msm", "verdicts", "report"):
        assert pd.read_table(tables / f"results/logs/biased/{job}.benchmark.tsv").s[0] > 0


def test_an_input_among_the_outputs_is_refused_and_kept(tmp_path):
    path = tmp_path / "results/mine/features.npz"
    path.parent.mkdir(parents=True)
    np.savez(path, sample_autoregressive([0.9], 1000))
    settings = write_config(tmp_path, {"mine": {"trajectories": str(path), "lag": "1 frame"}})
    assert "where this dataset's results are written" in run_snakemake(
        tmp_path, *settings, fails=True
    )
    assert path.exists()


def test_the_tutorial_as_written(tmp_path):
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    script = script.replace(".venv/bin/python", shlex.quote(sys.executable))
    script = script.replace(".venv/bin/snakemake", shlex.join(build_snakemake_command()))
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "It depends most on column1" in done.stdout
    assert done.stdout.endswith(", 3) True\n")


def test_the_pentapeptide(data, tmp_path):
    directory = data / "pentapeptide"
    files, topology = sorted(directory.glob("*.xtc")), directory / "init-ww-penta.pdb"
    datasets = {
        "peptide": {
            "trajectories": f"{directory}/*.xtc",
            "topology": str(topology),
            "lag": "500 ps",
        },
        "again": {"trajectories": str(files[1]), "model": "results/peptide/srv/model.npz"},
    }
    run_snakemake(tmp_path, *write_config(tmp_path, datasets))
    runs = [mdtraj.load(path, top=topology) for path in files]
    angles = [np.hstack([mdtraj.compute_phi(r)[1], mdtraj.compute_psi(r)[1]]) for r in runs]
    reference = TICA(lagtime=5).fit_fetch([np.hstack([np.sin(a), np.cos(a)]) for a in angles])
    rows = read_summary(tmp_path, "peptide").set_index(["model", "mode"]).timescale
    assert list(rows["tica"]) == pytest.approx(100 * reference.timescales(3), rel=0.01)
    assert list(rows["srv"]) == pytest.approx(list(rows["msm"]), rel=0.2)

    results = tmp_path / "results"
    modes = np.load(results / "peptide/srv/modes.npz")["trajectory_1"]
    np.testing.assert_allclose(
        np.load(results / "again/modes.npz")["trajectory_0"], modes, atol=1e-4
    )
    model = results / "peptide/srv/model.npz"
    ends = [results / f"peptide/srv/structures/mode1_{end}.pdb" for end in ("low", "high")]
    (low,), (high,) = slowmodes.apply(model, ends)
    assert low[0] < np.quantile(modes[:, 0], 0.05) and high[0] > np.quantile(modes[:, 0], 0.95)


@pytest.mark.parametrize(
    ("datasets", "message"),
    [
        ({"a": {"trajectories": "x"}}, "lag is missing"),
        ({"a": {"trajectories": "x", "lag": 5}}, 'or "5 frames"'),
        ({"a": {"trajectory": "x", "lag": "1 ps"}}, "Did you mean trajectories"),
        ({"a": {"trajectories": "x", "lag": "1 ps", "models": ["svr"]}}, "svr is not among"),
        ({"a": {"trajectories": "x", "lag": "1 ps", "model": "m.npz"}}, "leave out lag"),
        ({"Reference": {"trajectories": "x", "lag": "1 ps"}}, "keeps its own results"),
    ],
)
def test_a_bad_dataset_setting(datasets, message):
    with pytest.raises(slowmodes.SlowmodesError, match=message):
        validate_settings(read_default_config() | {"datasets": datasets}, "mine.yaml")


def test_a_biased_run_is_reweighted_and_exported(data, tmp_path):
    path = data / "ala2-vacuum-bonati/COLVAR_opes_multithermal_deeptica"
    bias = {"column": "opes.bias", "temperature": 300}
    opes = {"trajectories": str(path), "features": "d_*", "lag": "1 frame", "bias": bias}
    run_snakemake(tmp_path, *write_config(tmp_path, {"opes": opes | {"models": "srv"}}))
    found = re.search(r"free energy of (\S+) ± (\S+) kJ/mol", read_conclusion(tmp_path, "opes"))
    assert float(found[1]) == pytest.approx(9.1, abs=1) and 0.1 < float(found[2]) < 2
    assert "is not physical" in read_conclusion(tmp_path, "opes")
    assert set(read_summary(tmp_path, "opes").unit) == {"biased frames"}
    directory = tmp_path / "results/opes"
    page = (directory / "report.html").read_text(encoding="utf-8")
    assert "effective sample size is 817" in page and "not differentiable" in page
    assert "\nmode3: " in (directory / "srv/plumed.dat").read_text(encoding="utf-8")
    # On 45 distances the small network's error is close to the limit for writing it.
    export = json.loads((directory / "srv/export.json").read_text(encoding="utf-8"))
    error = export["distillation"]["rms_errors"][0]
    assert (directory / "srv/plumed_small.dat").exists() == (error <= 0.15)
    assert f"{error:.2f}" in page or f"{error:.3f}" in page
    assert not (directory / "msm/plumed.dat").exists()


def test_retraining_removes_the_old_exports(tables, tmp_path):
    shutil.copytree(tables, tmp_path, dirs_exist_ok=True)
    directory = tmp_path / "results/biased/tica"
    assert (directory / "plumed.dat").exists()
    (directory / "plumed_mine.dat").write_text("INCLUDE FILE=plumed.dat\n")
    (tmp_path / "mine.py").write_text("def twice(table):\n    return 2 * table[['fast']]\n")
    settings = TABLES["biased"] | {"features": {"function": "mine.py:twice"}}
    config = write_config(tmp_path, {"biased": settings})
    run_snakemake(tmp_path, *config, "--", "results/biased/tica/model.npz")
    remaining = {path.name for path in directory.iterdir()} - {"assessment.json", "structures"}
    assert remaining == {"model.npz", "modes.npz", "plumed_mine.dat"}
