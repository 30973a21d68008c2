"""Advance one replica from its last saved state to a given number of frames."""

import hashlib
import logging
import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import openmm

from slowmodes import __version__
from slowmodes.config.protocol import CELL_COPIES, Protocol
from slowmodes.config.units import format_picoseconds, format_seconds
from slowmodes.errors import SlowmodesError
from slowmodes.io.files import Header, PathLike, write_text
from slowmodes.io.segments import CHECKPOINT, Replica
from slowmodes.simulation import engine
from slowmodes.simulation.builder import build_cell, build_system, tile_cell
from slowmodes.simulation.platforms import minimize_energy, select_fastest_platform
from slowmodes.simulation.recorder import BlowUp, FrameRecorder

log = logging.getLogger(__name__)

_MAX_SEGMENTS = 10**6


def derive_stream_seeds(seed: int, replica: int, stream_index: int) -> tuple[int, int]:
    """Derive two OpenMM seeds for stream `stream_index` of `replica`, in the run with `seed`.

    They are consecutive among OpenMM's 2³¹ − 1 seeds, so no two streams of one run share a seed.
    """
    offset = int.from_bytes(hashlib.sha256(str(seed).encode()).digest()[:4], "big")
    first = offset + 2 * (replica * _MAX_SEGMENTS + stream_index)
    return 1 + first % (2**31 - 1), 1 + (first + 1) % (2**31 - 1)


def simulate_replica(
    directory: PathLike,
    protocol: Protocol,
    frames: int,
    *,
    copies: int = 1,
    seed: int = 0,
    replica: int = 0,
    device: str = "auto",
    threads: int = 1,
    checkpoint_seconds: float = 60.0,
    goal: int | None = None,
    deadline: float = math.inf,
) -> None:
    """Bring a replica to at least `frames` frames, adding only what is missing.

    SIGTERM and SIGINT save the frames so far, and raise `SlowmodesError`.

    Parameters
    ----------
    directory
        Directory of the replica's segments.
    protocol
        Physical settings.
    frames
        Number of frames of each copy.
    copies
        Number of solutes in the box: 1, or a multiple of 4.
    seed, replica
        Together they determine the initial velocities and every random stream.
    device
        "auto", "gpu" or "cpu".
    threads
        Number of threads of OpenMM's CPU platform.
    checkpoint_seconds
        Wall-clock time between segments.
    goal
        Number of frames that progress is logged against, if not `frames`.
    deadline
        Value of `time.monotonic` at which to save the frames so far and return.
    """
    store = Replica(directory)
    if store.count_frames() >= frames:
        log.info("%s already holds %d frames", directory, frames)
        return
    if store.read_blow_up():
        raise SlowmodesError(store.read_blow_up())

    # Platforms are timed on one solute, since a lattice's trials would take minutes on a CPU.
    system, start = (
        _read_last_state(store)
        if store.count_segments() and copies == 1
        else build_system(protocol)
    )
    platform, speeds = select_fastest_platform(protocol, system, start, device, threads)
    tried = ", ".join(f"{name} {speed:,.1f}" for name, speed in speeds.items())
    log.info("Using OpenMM's %s platform (one solute, in ns/day: %s)", platform.name, tried)

    job = _ReplicaJob(
        store, protocol, platform, copies, seed, replica, checkpoint_seconds, deadline
    )
    if not store.count_segments():
        if copies > 1:
            system, start = job.build_lattice()
        job.write_initial_segment(system, start)
    elif copies > 1:
        system = _read_last_state(store)[0]
    job.advance_to(system, frames, goal or frames)


def describe_progress(
    protocol: Protocol, frame_index: int, goal: int, seconds_per_frame: float, copies: int = 1
) -> str:
    """Format the progress, speed and remaining time of a replica of `protocol`.

    It is at `frame_index` of `goal` frames and takes `seconds_per_frame`. Simulated times are
    summed over its `copies`.
    """
    frame_ps = copies * protocol.frame_spacing
    done, total = (format_picoseconds(n * frame_ps) for n in (frame_index, goal))
    position = (
        f"{done} of {total} ({min(frame_index / goal, 1):.1%})"
        if frame_index > 0
        else "equilibrating"
    )
    speed = f"{86.4 * frame_ps / seconds_per_frame:,.1f} ns/day"
    remaining = (
        f"{format_seconds((goal - frame_index) * seconds_per_frame)} left"
        if frame_index < goal
        else "done"
    )
    return f"{position}, {speed}{f' over {copies} copies' if copies > 1 else ''}, {remaining}"


@dataclass(frozen=True)
class _ReplicaJob:
    """The arguments of `simulate_replica`, once its platform is selected."""

    store: Replica
    protocol: Protocol
    platform: engine.Platform
    copies: int
    seed: int
    replica: int
    checkpoint_seconds: float
    deadline: float

    def build_lattice(self) -> tuple[openmm.System, engine.Checkpoint]:
        """The unit cell, or for more copies its tiling after equilibration."""
        if self.copies == CELL_COPIES:
            return build_cell(self.protocol)
        # The cell is a resumable run of its own. A negative seed gives it separate streams.
        cell = self.store.get_cell()
        job = replace(self, store=cell, copies=CELL_COPIES, seed=-1 - self.seed)
        log.info("Equilibrating the lattice's unit cell in %s", cell.directory)
        if cell.read_blow_up():
            raise SlowmodesError(cell.read_blow_up())
        if not cell.count_segments():
            job.write_initial_segment(*build_cell(self.protocol))
        if not cell.count_frames():
            job.advance_to(_read_last_state(cell)[0], frames=1, goal=1)
        if not cell.count_frames():
            raise SlowmodesError(
                f"md_time_limit expired while the unit cell in {cell.directory} was "
                "equilibrating, so there is nothing to archive yet. Run the command again."
            )
        return tile_cell(self.protocol, _read_last_state(cell)[1], self.copies)

    def write_initial_segment(self, system: openmm.System, start: engine.Checkpoint) -> None:
        """Write segment 0: the system, minimized unless tiled, with this replica's velocities."""
        protocol = self.protocol
        prepare = engine.create_context if self.copies > CELL_COPIES else minimize_energy
        context = prepare(protocol, system, start, self.platform)
        velocity_seed = derive_stream_seeds(self.seed, self.replica, 0)[0]
        context.setVelocitiesToTemperature(protocol.temperature_k, velocity_seed)
        first_frame = -protocol.count_frames(protocol.equilibration, "equilibration")
        header = {
            "start": first_frame,
            "stop": first_frame,
            "protocol": protocol.model_dump(mode="json"),
            "copies": self.copies,
            "seed": self.seed,
            "replica": self.replica,
            "velocity_seed": velocity_seed,
        }
        state = engine.get_full_state(context, protocol.water is not None)
        xml = np.array(openmm.XmlSerializer.serialize(system).encode())
        self.store.write_segment(0, header, {"system": xml, **engine.extract_checkpoint(state)})

    def advance_to(self, system: openmm.System, frames: int, goal: int) -> None:
        """Append segments until `frames` or the deadline, and log progress against `goal`."""
        index = self.store.count_segments()
        recorder, stream = self._start_stream(system, index)
        with _catch_stop_signals() as stop:
            while recorder.frame_index < frames and time.monotonic() < self.deadline:
                first_frame = recorder.frame_index
                seconds = self._record_segment(recorder, index, stream, frames, stop)
                index, frame_index = index + 1, recorder.frame_index
                if stop.is_set() and frame_index < frames:
                    raise SlowmodesError(
                        f"Stopped on request with {max(frame_index, 0):,} frames saved in "
                        f"{self.store.directory}. Run the same command to resume."
                    )
                seconds_per_frame = seconds / (frame_index - first_frame)
                progress = describe_progress(
                    self.protocol, frame_index, goal, seconds_per_frame, self.copies
                )
                log.info("replica %d: %s", self.replica, progress)
        if recorder.frame_index < frames:
            log.info(
                "replica %d: stopped at the time limit. Run the command again to resume.",
                self.replica,
            )

    def _start_stream(self, system: openmm.System, index: int) -> tuple[FrameRecorder, Header]:
        """A recorder at the last saved state with unused seeds, and the stream's stored record."""
        last, start = self.store.read_segment(index - 1, CHECKPOINT)
        # A restored replica has fewer segments than streams, and must not repeat a stream's seeds.
        stream_index = max(index, last.get("stream", {}).get("first_segment", 0) + 1)
        seeds = derive_stream_seeds(self.seed, self.replica, stream_index)
        context = engine.create_context(self.protocol, system, start, self.platform, seeds)
        stream = {
            "first_segment": stream_index,
            "start": last["stop"],
            "seeds": seeds,
            "platform": self.platform.name,
            "properties": self.platform.properties,
            "openmm": openmm.__version__,
            "slowmodes": __version__,
        }
        return FrameRecorder(self.protocol, context, last["stop"], self.copies), stream

    def _record_segment(
        self,
        recorder: FrameRecorder,
        index: int,
        stream: Header,
        frames: int,
        stop: threading.Event,
    ) -> float:
        """Simulate and write segment `index`, even after an error; return the elapsed seconds."""
        first_frame, start_time = recorder.frame_index, time.monotonic()
        try:
            while recorder.frame_index < frames and not stop.is_set():
                recorder.advance_frame()
                if time.monotonic() >= min(start_time + self.checkpoint_seconds, self.deadline):
                    break
        except BlowUp as cause:
            ps = recorder.frame_index * self.protocol.frame_spacing
            message = (
                f"{self.store.directory} blew up at {ps:g} ps: {cause}. The "
                f"{max(recorder.frame_index, 0):,} frames before it are kept. Lower time_step, "
                f"which starts a separate run, or delete {self.store.blow_up_path} to try again."
            )
            write_text(self.store.blow_up_path, message)
            raise SlowmodesError(message) from None
        finally:
            seconds = time.monotonic() - start_time
            if recorder.frame_index > first_frame:
                header = {"start": first_frame, "stop": recorder.frame_index, "seconds": seconds}
                self.store.write_segment(
                    index, header | {"stream": stream}, recorder.take_segment()
                )
        return seconds


def _read_last_state(store: Replica) -> tuple[openmm.System, engine.Checkpoint]:
    xml = store.read_segment(0, ["system"])[1]["system"].item().decode()
    start = store.read_segment(store.count_segments() - 1, CHECKPOINT)[1]
    return openmm.XmlSerializer.deserialize(xml), start


@contextmanager
def _catch_stop_signals() -> Iterator[threading.Event]:
    """An event that SIGTERM and SIGINT set, instead of terminating the process."""
    stop = threading.Event()
    signals = (signal.SIGTERM, signal.SIGINT)
    previous = [signal.signal(number, lambda *_: stop.set()) for number in signals]
    try:
        yield stop
    finally:
        for number, handler in zip(signals, previous, strict=True):
            signal.signal(number, handler)
