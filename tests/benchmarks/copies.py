"""Sampling per second of a lattice beside one copy's, on one device. Run it on an idle machine.

.venv/bin/python tests/benchmarks/copies.py fast:1 fast:200 paper:1 paper:108
"""

import argparse
import multiprocessing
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


def prepare_recorder(directory, protocol, copies):
    simulate_replica(directory, protocol, 1, copies=copies, threads=len(os.sched_getaffinity(0)))
    store = Replica(directory)
    header, state = store.read_segment(store.count_segments() - 1, CHECKPOINT)
    system = openmm.XmlSerializer.deserialize(
        store.read_segment(0, ["system"])[1]["system"].item().decode()
    )
    platform = engine.Platform(header["stream"]["platform"], header["stream"]["properties"])
    recorder = FrameRecorder(
        protocol, engine.create_context(protocol, system, state, platform), 0, copies
    )
    recorder.advance_frame()
    return recorder, f"{system.getNumParticles():,} | {platform.name}"


def time_case(case, protocols, seconds, barrier, lock):
    """Cases are prepared at once, then timed one at a time."""
    name, copies = case.split(":")
    protocol = getattr(protocols, name)
    with tempfile.TemporaryDirectory() as directory:
        try:
            recorder, description = prepare_recorder(directory, protocol, int(copies))
        finally:
            barrier.wait()
    with lock:
        start_time, first_frame = time.perf_counter(), recorder.frame_index
        while time.perf_counter() - start_time < seconds:
            recorder.advance_frame()
        recorder.take_segment()
        ps = int(copies) * (recorder.frame_index - first_frame) * protocol.frame_spacing
        ns_per_day = 86.4 * ps / (time.perf_counter() - start_time)
        print(f"| {name} | {copies} | {description} | {ns_per_day:,.0f} |", flush=True)
    return ns_per_day


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", help="protocol:copies")
    parser.add_argument("--seconds", type=float, default=2, help="the time that each is run for")
    options = parser.parse_args()
    config = Path(__file__).parents[2] / "config.yaml"
    protocols = validate_settings(
        yaml.safe_load(config.read_text(encoding="utf-8")), str(config)
    ).protocols
    fork = multiprocessing.get_context("fork")
    shared = protocols, options.seconds, fork.Barrier(len(options.cases)), fork.Lock()
    print("| Protocol | Copies | Atoms | Platform | ns/day |\n|---|---|---|---|---|", flush=True)
    workers = [fork.Process(target=time_case, args=(case, *shared)) for case in options.cases]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
