"""From many PLUMED tables to a report, through Snakemake. Run it on an idle machine.

.venv/bin/python tests/benchmarks/datasets.py [FILES ...]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from slowmodes.systems.processes import sample_autoregressive

FRAMES = 10_000
AUTOCORRELATIONS = [np.exp(-1 / 200), 0.98, 0.9, 0.8, 0.7, 0.5, 0.3, 0.1]
CONFIG = "datasets: {many: {trajectories: runs/*, lag: 20 ps}}"


def write_run(directory, seed):
    mixing = np.random.default_rng(0).normal(size=(len(AUTOCORRELATIONS),) * 2) / 3
    x = np.sinh(sample_autoregressive(AUTOCORRELATIONS, FRAMES, seed) @ mixing)
    header = "! FIELDS time " + " ".join(f"x{i}" for i in range(len(AUTOCORRELATIONS)))
    table = np.column_stack([2 * np.arange(FRAMES), x])
    np.savetxt(directory / f"runs/{seed}", table, "%.4f", header=header, comments="#")


def time_workflow(directory, *targets):
    """Seconds, and the peak in MB of all the workflow's processes together."""
    snakefile = Path(__file__).parents[2] / "Snakefile"
    command = [sys.executable, "-m", "snakemake", "-s", snakefile, *targets, "--cores", "2"]
    start_time, peak = time.perf_counter(), 0
    with (directory / "log").open("a") as log:
        job = psutil.Popen(
            [*command, "--configfile", "mine.yaml"], cwd=directory, stdout=log, stderr=log
        )
        while job.poll() is None:
            try:
                peak = max(peak, sum(p.memory_info().rss for p in [job, *job.children(True)]))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.1)
    if job.returncode:
        raise subprocess.SubprocessError((directory / "log").read_text())
    return time.perf_counter() - start_time, peak >> 20


if __name__ == "__main__":
    print(
        "| Files | Frames | Seconds | Peak MB | Seconds to read one more file "
        "|\n|---|---|---|---|---|"
    )
    for files in map(int, sys.argv[1:] or (100, 1000)):
        with tempfile.TemporaryDirectory() as name:
            directory = Path(name)
            (directory / "runs").mkdir()
            (directory / "mine.yaml").write_text(CONFIG)
            for seed in range(files):
                write_run(directory, seed)
            seconds, peak = time_workflow(directory)
            print((directory / "results/many/summary.csv").read_text(), file=sys.stderr)
            write_run(directory, files)
            extra_seconds, _ = time_workflow(directory, "results/many/features.npz")
            print(
                f"| {files:,} | {files * FRAMES:,} | {seconds:.0f} | {peak:,} "
                f"| {extra_seconds:.0f} |",
                flush=True,
            )
