"""What several test modules share."""

import csv
import hashlib
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import openmm
import yaml

from slowmodes.config.dataset_settings import DatasetSettings
from slowmodes.data.loading import read_dataset
from slowmodes.io.segments import Replica

ROOT = Path(__file__).resolve().parents[1]
BRIEF = "protocols={implicit: {frame_spacing: 0.1 ps, equilibration: 1 ps}}"


def read_default_config():
    return yaml.safe_load((ROOT / "config.yaml").read_text(encoding="utf-8"))


def read_test_dataset(directory, trajectories, **settings):
    """Read files as the workflow does."""
    settings = DatasetSettings.model_validate(
        {"trajectories": trajectories, "lag": "1 frame"} | settings
    )
    return read_dataset(settings, directory / "cache", 1)


def decode_columns(data):
    """A dataset's features by name, over all trajectories, with angles in radians."""
    x = np.concatenate(list(data.tables.values()))
    return data.metadata.recipe.encoding.decode_columns(x)


def build_snakemake_command(*arguments, root=ROOT):
    return [sys.executable, "-m", "snakemake", "-s", str(root / "Snakefile"), *map(str, arguments)]


def run_snakemake(directory, *arguments, root=ROOT, fails=False):
    """Run the workflow in `directory`, and return all that it printed."""
    process = subprocess.run(
        build_snakemake_command("--cores", 2, *arguments, root=root),
        cwd=directory,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert bool(process.returncode) == fails, process.stdout
    return process.stdout


def plan_jobs(directory, *arguments, root=ROOT):
    """The rules that a run would use, and the files that it would write."""
    text = run_snakemake(directory, "--dry-run", *arguments, root=root)
    outputs = re.findall(r"^    output: (.*)$", text, re.MULTILINE)
    rules = re.findall(r"^(?:local)?rule (\w+):$", text, re.MULTILINE)
    return rules, {name for line in outputs for name in line.split(", ")}


def read_claims(directory):
    with (directory / "results/claims.csv").open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def hash_segments(directory):
    paths = Path(directory).rglob("segment_*.npz")
    return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out after {seconds} s"
        time.sleep(0.05)
    return result


def assert_one_unbroken_path(directory, frames):
    """Replay an implicit-solvent replica with a bare OpenMM loop, and find every stored frame.

    The loop carries its own state from the start to the end and only changes seed where the run
    did, so a frame that was missing, doubled or unevenly spaced would not match.
    """
    replica = Replica(directory)
    first, arrays = replica.read_segment(0, ["system", "positions", "velocities"])
    system = openmm.XmlSerializer.deserialize(arrays["system"].item().decode())
    protocol = first["protocol"]
    x, v, frame, seeds, replayed_count = (
        arrays["positions"],
        arrays["velocities"],
        first["stop"],
        [],
        0,
    )
    for header, stored in replica.iter_segments(["xyz"]):
        if header["start"] == header["stream"]["start"]:
            seeds.append(header["stream"]["seeds"][0])
            integrator = openmm.LangevinMiddleIntegrator(300, 1, protocol["time_step"])
            integrator.setRandomNumberSeed(seeds[-1])
            context = openmm.Context(system, integrator, openmm.Platform.getPlatform("Reference"))
            context.setPositions(x)
            context.setVelocities(v)
        replayed = []
        while frame < header["stop"]:
            integrator.step(round(protocol["frame_spacing"] / protocol["time_step"]))
            state = context.getState(positions=True, velocities=True)
            x, v = state.getPositions(asNumpy=True)._value, state.getVelocities(asNumpy=True)._value
            frame += 1
            replayed += [x - x.mean(axis=0)] * (frame > 0)
        np.testing.assert_allclose(stored["xyz"], np.reshape(replayed, (-1, 22, 3)), atol=1e-6)
        replayed_count += len(replayed)
    assert replayed_count == frames
    assert len(set(seeds)) == len(seeds)
    return seeds
