"""A lattice through the workflow: killed and resumed, then moved by a time-limited job."""

import json
import os
import shutil
import signal
import subprocess

import numpy as np

from helpers import build_snakemake_command, hash_segments, plan_jobs, run_snakemake, wait_until
from slowmodes.io.archive import read_archive

PROTOCOL = "protocols={fast: {frame_spacing: 0.02 ps, equilibration: 0.04 ps}}"
SETTINGS = ["--config", "md=fast", "device=cpu", PROTOCOL]


def test_four_copies_resume_after_a_kill(tmp_path):
    settings = [*SETTINGS, "md_copies=4", "md_checkpoint_interval=0.1 s"]
    arguments = build_snakemake_command("--cores", 1, "--nolock", "trajectory", *settings)
    run = subprocess.Popen(arguments, cwd=tmp_path, stderr=subprocess.DEVNULL, process_group=0)
    try:
        wait_until(lambda: any(tmp_path.rglob("segment_000004.npz")) or run.poll() is not None)
        assert run.poll() is None
    finally:
        if run.poll() is None:
            os.killpg(run.pid, signal.SIGKILL)
        run.wait()
    before = hash_segments(tmp_path)

    run_snakemake(tmp_path, "trajectory", *settings, "md_length=8 ps")
    assert before.items() < hash_segments(tmp_path).items()
    angles = np.array(list(np.load(tmp_path / "results/md/fast/torsions.npz").values()))
    assert angles.shape == (4, 100, 2)
    assert np.median(abs(np.diff(np.unwrap(angles, axis=1), axis=1))) < 0.1  # no copies swapped
    assert len(np.unique(angles[:, -1, 0])) == 4
    source = json.loads((tmp_path / "results/md/fast/source.json").read_text(encoding="utf-8"))
    assert source["label"].endswith("8 ps from 4 copies of 2 ps in one box")
    assert len(source["provenance"]["replicas"][0]["streams"]) == 2
    (page,) = tmp_path.glob("results/md/fast/run_*/health.html")
    assert "Independence of the copies" in page.read_text(encoding="utf-8")


def test_a_time_limited_job_leaves_an_archive_that_another_directory_continues(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    settings = ["archive", *SETTINGS, "md_copies=8"]
    run_snakemake(first, *settings, "md_length=0.8 ps")
    shutil.copytree(first / "results/md/fast/archive", second / "water")
    timed = [*settings, "archive_folder=water", "md_time_limit=6 s"]
    assert "stopped at the time limit" in run_snakemake(second, *timed)

    before, after = (read_archive(path / "results/md/fast/archive") for path in (first, second))
    assert np.shape(before.replicas) == (8, 5, 2)
    np.testing.assert_array_equal(np.array(after.replicas)[:, :5], before.replicas)
    assert len(list(second.glob("results/md/fast/archive/checkpoint_*"))) == 1
    assert {"simulate_timed", "pack_archive"} <= set(plan_jobs(second, *timed)[0])
