"""The shipped profile on a real Slurm. Needs root, Debian's Slurm and SLOWMODES_TEST_SLURM=1."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from helpers import (
    BRIEF,
    ROOT,
    assert_one_unbroken_path,
    build_snakemake_command,
    hash_segments,
    wait_until,
)

FRAMES = 12_000


def submit_cancel_and_finish():
    """Runs inside the namespaces, in the test's directory."""
    settings = ["md=implicit", BRIEF, f"md_length={FRAMES // 10} ps", "md_checkpoint_interval=1 s"]
    quick = ["--slurm-init-seconds-before-status-checks", 2, "--seconds-between-status-checks", 2]
    run = subprocess.Popen(
        build_snakemake_command("trajectory", "--profile", "profile", *quick, "--config", *settings)
    )
    wait_until(lambda: len(hash_segments(".")) >= 2 or run.poll() is not None)
    queue = ["squeue", "--noheader", "--format", "%i"]
    (job,) = subprocess.check_output(queue, text=True).split()
    Path("job.txt").write_text(subprocess.check_output(["scontrol", "show", "job", job], text=True))
    kept = hash_segments(".")
    subprocess.run(["scancel", job], check=True)
    assert run.wait(600) == 0
    assert kept.items() < hash_segments(".").items()


@pytest.mark.skipif(
    not os.environ.get("SLOWMODES_TEST_SLURM"), reason="SLOWMODES_TEST_SLURM is not set"
)
def test_a_cancelled_simulation_resumes_and_finishes(tmp_path):
    profile = (ROOT / "workflow/profiles/slurm/config.yaml").read_text()
    (tmp_path / "profile").mkdir()
    (tmp_path / "profile/config.yaml").write_text(
        profile.replace("your_account", "root").replace("your_partition", "main")
    )
    isolated = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    done = subprocess.run(
        [*isolated, "bash", Path(__file__).with_name("slurm.sh"), sys.executable, __file__],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT / "tests")},
        capture_output=True,
        text=True,
        timeout=800,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    job = (tmp_path / "job.txt").read_text()
    assert "gres:gpu:1" in job and "TimeLimit=00:15:00" in job and "mem=1500M" in job
    assert len(np.load(tmp_path / "results/md/implicit/torsions.npz")["replica_0"]) == FRAMES
    (replica,) = tmp_path.glob("results/md/implicit/run_*/replica_0")
    assert len(assert_one_unbroken_path(replica, FRAMES)) == 2


if __name__ == "__main__":
    submit_cancel_and_finish()
