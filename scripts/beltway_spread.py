"""Estimate the scatter of the beltway's statistics between independent walks."""

from typing import TYPE_CHECKING

from slowmodes.experiments.chen2019.beltway import estimate_walk_scatter
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    estimate_walk_scatter(snakemake.params.steps, snakemake.params.lag).write(snakemake.output[0])
