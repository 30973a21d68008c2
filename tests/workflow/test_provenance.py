"""results/ knows what made it, and a failure leaves no stale report."""

import os
import shlex
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
import yaml

from helpers import ROOT, build_snakemake_command, plan_jobs, run_snakemake
from slowmodes.systems.processes import sample_autoregressive

CONFIG = "--configfile", "mine.yaml"
DATASET = {"trajectories": "runs/*.npy", "lag": "2 frames", "models": "tica"}
FUNCTION = "import numpy\ndef shift(table):\n    return table + numpy.loadtxt('offset.txt')\n"


def write_config(directory, settings=None, **dataset):
    config = {"datasets": {"mine": DATASET | dataset}} | (settings or {})
    (directory / "mine.yaml").write_text(yaml.safe_dump(config))


def write_run(path, seed=0):
    path.parent.mkdir(exist_ok=True)
    np.save(path, sample_autoregressive([0.9, 0.3], 2000, seed))


def list_files(directory):
    return {path: path.stat().st_mtime_ns for path in directory.rglob("*")}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    directory = tmp_path_factory.mktemp("finished")
    for seed, name in enumerate(["plain", "{dataset} {0}", "future"]):
        write_run(directory / f"runs/{name}.npy", seed)
    os.utime(directory / "runs/future.npy", (time.time() + 1e6,) * 2)
    write_config(directory)
    assert "input: runs/plain.npy\n" in run_snakemake(directory, *CONFIG)
    return directory


@pytest.fixture
def copy(finished, tmp_path):
    ignore = shutil.ignore_patterns(".snakemake")
    return shutil.copytree(finished, tmp_path, dirs_exist_ok=True, ignore=ignore)


def test_a_copy_is_current_and_a_dry_run_writes_nothing(copy):
    before = list_files(copy / "results")
    assert "Nothing to be done" in run_snakemake(copy, *CONFIG)
    write_config(copy, {"msm_states": 20})
    rules, outputs = plan_jobs(copy, *CONFIG)
    assert rules.count("train") == 1 and "results/mine/msm/model.npz" in outputs
    assert "featurize" not in rules
    assert list_files(copy / "results") == before


@pytest.mark.parametrize("change", ["new file", "removed file", "older file", "lag", "no records"])
def test_a_copy_notices_a_change(copy, change):
    if change == "lag":
        write_config(copy, lag="3 frames")
    elif change == "removed file":
        (copy / "runs/plain.npy").unlink()
    elif change == "no records":
        shutil.rmtree(copy / "results/logs")
    else:
        path = copy / "runs" / ("new.npy" if change == "new file" else "{dataset} {0}.npy")
        write_run(path, seed=9)
        os.utime(path, (1e9, 1e9))
    assert {"featurize", "dataset_report"} <= set(plan_jobs(copy, *CONFIG)[0])


def test_a_copy_of_the_papers_results_notices_a_setting(tmp_path):
    target = "results/beltway/states.npz"
    run_snakemake(tmp_path, target, "--config", "beltway_steps=200000")
    shutil.rmtree(tmp_path / ".snakemake")
    assert plan_jobs(tmp_path, target, "--config", "beltway_steps=200000")[0] == []
    assert plan_jobs(tmp_path, target, "--config", "beltway_steps=300000")[0] == ["beltway_walk"]


def test_a_file_that_a_function_reads_is_an_input(tmp_path):
    write_run(tmp_path / "runs/0.npy")
    (tmp_path / "mine.py").write_text(FUNCTION)
    write_config(tmp_path, features={"function": "mine.py:shift"}, function_files="offset.txt")
    for offset in (5, 7):
        (tmp_path / "offset.txt").write_text(str(offset))
        run_snakemake(tmp_path, "results/mine/features.npz", *CONFIG)
        found = np.load(tmp_path / "results/mine/features.npz")["trajectory_0"]
        np.testing.assert_allclose(found, np.load(tmp_path / "runs/0.npy") + offset, atol=1e-5)


def test_a_failed_rerun_leaves_no_report(copy):
    (copy / "runs/new.npy").write_text("not an array")
    assert "runs/new.npy" in run_snakemake(copy, *CONFIG, fails=True)
    remaining = {path.name for path in (copy / "results/mine").iterdir()}
    assert "tica" in remaining and not remaining & {"report.html", "summary.csv", "verdicts.json"}


def test_touch_keeps_the_report(copy):
    write_config(copy, {"seed": 1})
    run_snakemake(copy, "--touch", *CONFIG)
    assert (copy / "results/mine/report.html").exists() and plan_jobs(copy, *CONFIG)[0] == []


def run_on_tmpfs(directory, mount_point, options, command):
    """Run `command` in `directory`, in a private mount namespace with a tmpfs at `mount_point`."""
    namespace = ["unshare", "--map-root-user", "--mount"]
    mount = ["mount", "-t", "tmpfs", "-o", options, "tmpfs", str(mount_point)]
    mount_point.mkdir(exist_ok=True)
    if not shutil.which("unshare") or subprocess.run([*namespace, *mount]).returncode:
        pytest.skip("mount namespaces are not available")
    script = f"{shlex.join(mount)} && cd {shlex.quote(str(directory))} && {shlex.join(command)}"
    environment = os.environ | {"PYTHONPATH": str(ROOT / "scripts")}
    done = subprocess.run(
        [*namespace, "sh", "-c", script], capture_output=True, text=True, env=environment
    )
    assert done.returncode
    return done.stdout + done.stderr


@pytest.mark.parametrize(("options", "cause"), [("size=512k", "is full"), ("ro", "is read-only")])
def test_a_full_or_read_only_results_directory_gets_one_message(tmp_path, options, cause):
    (tmp_path / "runs").mkdir()
    np.save(tmp_path / "runs/large.npy", sample_autoregressive([0.9, 0.3], 100_000))
    write_config(tmp_path)
    command = build_snakemake_command("--cores", 1, *CONFIG)
    output = run_on_tmpfs(tmp_path, tmp_path / "results", options, command)
    assert output.count(cause) == 1 and "Traceback" not in output, output


@pytest.mark.parametrize(("options", "cause"), [("size=4k", "is full"), ("ro", "is read-only")])
def test_the_command_refuses_a_full_or_read_only_directory(tmp_path, options, cause):
    command = [sys.executable, "-c", "from slowmodes.workflow.cli import main; main()"]
    (line,) = run_on_tmpfs(tmp_path, tmp_path, options, command).splitlines()
    assert str(tmp_path) in line and cause in line
