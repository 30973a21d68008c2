"""Kill the workflow at random moments. SLOWMODES_TEST_KILLS=50 gives the full soak."""

import os
import random
import signal
import subprocess
import time
from contextlib import suppress

import numpy as np
import psutil

from helpers import (
    BRIEF,
    assert_one_unbroken_path,
    build_snakemake_command,
    hash_segments,
    run_snakemake,
    wait_until,
)

KILLS = int(os.environ.get("SLOWMODES_TEST_KILLS", 5))


def test_no_frame_is_lost_doubled_or_changed(tmp_path):
    rng, kept = random.Random(0), {}
    settings = ["trajectory", "--config", "md=implicit", BRIEF, "md_checkpoint_interval=0.02 s"]
    for kill in range(KILLS):
        saved = len(kept)
        arguments = build_snakemake_command("--cores", 1, "--nolock", *settings)
        run = psutil.Popen(arguments, cwd=tmp_path, stderr=subprocess.DEVNULL)
        try:
            if kill % 5:  # while it simulates and writes; otherwise at any point of its start
                wait_until(lambda: len(list(tmp_path.rglob("segment_*"))) > saved)  # noqa: B023
            time.sleep(rng.uniform(0, 0.15 if kill % 5 else 2.5))
            assert run.poll() is None
        finally:
            number = rng.choice([signal.SIGTERM, signal.SIGKILL])
            while run.poll() is None:  # again, for a job that started just after the signal
                run.suspend()
                processes = [*run.children(recursive=True), run]
                for process in processes:
                    with suppress(psutil.NoSuchProcess):
                        process.send_signal(number)
                run.resume()
                wait_until(lambda: not any(map(is_alive, processes[:-1])))  # noqa: B023
                with suppress(psutil.TimeoutExpired):
                    run.wait(5)
        assert kept.items() <= (found := hash_segments(tmp_path)).items()
        kept = found

    frames = 400 * KILLS
    run_snakemake(tmp_path, *settings, f"md_length={frames / 10} ps")
    assert kept.items() <= hash_segments(tmp_path).items()
    assert len(np.load(tmp_path / "results/md/implicit/torsions.npz")["replica_0"]) == frames
    (replica,) = tmp_path.glob("results/md/implicit/run_*/replica_0")
    assert len(assert_one_unbroken_path(replica, frames)) > KILLS // 2


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
