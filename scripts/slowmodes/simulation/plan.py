"""Divide a run into jobs. Only frames that are not on disk are planned, so none is repeated."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from slowmodes.config.protocol import Protocol
from slowmodes.io.records import Record
from slowmodes.io.segments import Replica

GOAL = "goal.json"


class RunGoal(Record):
    """What a run was last asked for, so that the `status` target needs no settings.

    `origin` describes the protocol; each of `replicas` replicas is to reach `frames` frames.
    """

    origin: str
    replicas: int
    frames: int


def find_runs(root: str) -> list[Path]:
    """Find the directories of all started runs under `root`, such as "results/md"."""
    return sorted(goal.parent for goal in Path(root).glob(f"*/run_*/{GOAL}"))


def get_run_directory(root: str, protocol: Protocol, seed: int, copies: int) -> str:
    """Get the directory under `root` of the run with this `protocol`, `seed` and `copies`."""
    return f"{root}/run_{protocol.compute_fingerprint(seed, copies)}"


def get_replica_directory(run: str | Path, replica: int) -> Path:
    """Get the directory of the replica with index `replica` in the directory `run`."""
    return Path(run, f"replica_{replica}")


def open_replicas(run: str | Path, indices: Iterable[int]) -> dict[int, Replica]:
    """Open the segment stores of the replicas `indices` in the directory `run`."""
    return {index: Replica(get_replica_directory(run, index)) for index in indices}


@dataclass
class JobPlan:
    """A job advances a group of replicas, named like "0+1", to a frame and writes a marker file.

    Parameters
    ----------
    run
        The run's directory.
    replicas, frames
        Number of replicas, and of frames that each must reach.
    frames_per_job, replicas_per_job
        Upper limits for one job.
    """

    run: str
    replicas: int
    frames: int
    frames_per_job: int
    replicas_per_job: int

    def __post_init__(self) -> None:
        self._saved_frames = [
            Replica(get_replica_directory(self.run, i)).count_frames() for i in range(self.replicas)
        ]

    def get_marker(self, group: str, stop: int | str) -> str:
        """Get the marker file of the job that advances `group` to frame `stop`."""
        return f"{self.run}/jobs/replicas_{group}_to_{stop}.done"

    def get_last_jobs(self) -> list[str]:
        """Get the markers of the jobs that would complete the run."""
        unfinished = [str(i) for i, saved in enumerate(self._saved_frames) if saved < self.frames]
        groups = (
            unfinished[i : i + self.replicas_per_job]
            for i in range(0, len(unfinished), self.replicas_per_job)
        )
        return [self.get_marker("+".join(group), self.frames) for group in groups]

    def get_timed_marker(self) -> str:
        """Get a marker that no time-limited job has left yet, so that each invocation runs one."""
        return f"{self.run}/jobs/timed_{len(list(Path(self.run).glob('jobs/timed_*.done')))}.done"

    def get_start_frame(self, group: str, stop: int) -> int:
        """Get the first frame of the job that advances `group` to frame `stop`."""
        return max(
            (stop - 1) // self.frames_per_job * self.frames_per_job, self._count_saved_frames(group)
        )

    def get_previous_job(self, group: str, stop: int) -> list[str]:
        """Get the marker, if any, that the job advancing `group` to frame `stop` depends on."""
        start = self.get_start_frame(group, stop)
        return [self.get_marker(group, start)] if start > self._count_saved_frames(group) else []

    def _count_saved_frames(self, group: str) -> int:
        return min(self._saved_frames[i] for i in parse_replica_group(group))


def parse_replica_group(group: str) -> list[int]:
    """Parse a `group` such as "0+1" into replica indices."""
    return [int(replica) for replica in group.split("+")]
