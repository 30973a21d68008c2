"""Advance a group of replicas by one job."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

from slowmodes.config.protocol import Protocol
from slowmodes.io.archive import restore_replicas
from slowmodes.simulation.parallel import simulate_replicas
from slowmodes.simulation.plan import GOAL, RunGoal, open_replicas
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0], echo=True):
    params, deadline = snakemake.params, time.monotonic() + snakemake.params.time_limit
    RunGoal(**params.goal).write(Path(params.run, GOAL))
    if params.archive:
        restore_replicas(params.archive, params.seed, open_replicas(params.run, params.replicas))
    simulate_replicas(
        params.run,
        params.replicas,
        Protocol.from_stored(params.protocol),
        params.frames,
        copies=params.copies,
        seed=params.seed,
        device=params.device,
        threads=max(snakemake.threads // len(params.replicas), 1),
        checkpoint_seconds=params.checkpoint_seconds,
        goal=params.goal["frames"],
        deadline=deadline,
    )
