"""Simulate several replicas in parallel, one process each, so that they can share one GPU."""

import logging
import multiprocessing
import signal
import sys
from typing import Any

from slowmodes.config.protocol import Protocol
from slowmodes.errors import SlowmodesError
from slowmodes.simulation.plan import get_replica_directory
from slowmodes.simulation.runner import simulate_replica

log = logging.getLogger(__name__)


def simulate_replicas(
    run: str, replicas: list[int], protocol: Protocol, frames: int, **options: Any
) -> None:
    """Advance the `replicas` (indices) of the directory `run` to `frames` frames of `protocol`.

    `options` are passed to `simulate_replica`. A replica that fails does not stop the others.
    """

    def advance_replica(replica: int) -> None:
        simulate_replica(
            get_replica_directory(run, replica), protocol, frames, replica=replica, **options
        )

    def advance_or_exit(replica: int) -> None:
        try:
            advance_replica(replica)
        except SlowmodesError as error:
            log.error("%s", error)
            sys.exit(1)

    if len(replicas) == 1:
        return advance_replica(replicas[0])
    fork = multiprocessing.get_context("fork")  # safe: this process never opens the GPU
    workers = [fork.Process(target=advance_or_exit, args=(replica,)) for replica in replicas]
    for worker in workers:
        worker.start()

    def terminate_workers(*_: object) -> None:
        for worker in workers:
            worker.terminate()

    for signal_number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signal_number, terminate_workers)
    for worker in workers:
        worker.join()
    unfinished = [str(i) for i, worker in zip(replicas, workers, strict=True) if worker.exitcode]
    if unfinished:
        raise SlowmodesError(f"These replicas of {run} did not finish: {', '.join(unfinished)}.")
