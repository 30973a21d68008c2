"""A segment, with its frames and checkpoint, beside a bare OpenMM loop. Run it on an idle machine.

.venv/bin/python tests/benchmarks/simulation.py
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import openmm
import yaml

from slowmodes.config.settings import validate_settings
from slowmodes.io.segments import CHECKPOINT, Replica
from slowmodes.simulation import engine
from slowmodes.simulation.recorder import FrameRecorder
from slowmodes.simulation.runner import simulate_replica

CORES = len(os.sched_getaffinity(0))


def time_call(function, *arguments):
    start_time = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start_time


def compare_with_bare_loop(name, protocol, seconds, directory):
    """The two alternate on one context, frame by frame, so that other load slows both equally."""
    # One whole frame in water takes a CPU too long. More frequent frames only add overhead.
    spacing = 0.4 if protocol.water else protocol.frame_spacing
    protocol = protocol.model_copy(update={"frame_spacing": spacing, "equilibration": spacing})
    simulate_replica(directory, protocol, 1, threads=CORES)
    store = Replica(directory)
    header, state = store.read_segment(store.count_segments() - 1, CHECKPOINT)
    xml = store.read_segment(0, ["system"])[1]["system"].item().decode()
    platform = engine.Platform(header["stream"]["platform"], header["stream"]["properties"])
    context = engine.create_context(
        protocol, openmm.XmlSerializer.deserialize(xml), state, platform
    )
    recorder, recorder_seconds, bare_seconds = FrameRecorder(protocol, context, 0), 0.0, 0.0
    while recorder_seconds < seconds:
        recorder_seconds += time_call(recorder.advance_frame)
        bare_seconds += time_call(context.getIntegrator().step, protocol.steps_per_frame)
    recorder_seconds += time_call(
        lambda: store.write_segment(store.count_segments(), header, recorder.take_segment())
    )
    speed, bare_speed = (
        86.4 * recorder.frame_index * spacing / total for total in (recorder_seconds, bare_seconds)
    )
    ratio = speed / bare_speed
    print(f"| {name} | {platform.name} | {speed:,.1f} | {bare_speed:,.1f} | {ratio:.1%} |")
    return speed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="the length of the segment")
    options = parser.parse_args()
    config = Path(__file__).parents[2] / "config.yaml"
    protocols = validate_settings(
        yaml.safe_load(config.read_text(encoding="utf-8")), str(config)
    ).protocols
    print(f"Cores: {CORES}\n\n| Protocol | Platform | ns/day | Bare loop | Share |")
    print("|---|---|---|---|---|")
    speeds = {}
    for name, protocol in protocols:
        with tempfile.TemporaryDirectory() as directory:
            speeds[name] = compare_with_bare_loop(name, protocol, options.seconds, directory)
    print(f"\nfast is {speeds['fast'] / speeds['paper']:.1f} times as fast as paper")
