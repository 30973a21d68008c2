"""Write a run's health page."""

from pathlib import Path
from typing import TYPE_CHECKING

from slowmodes.reporting.health import write_health_page
from slowmodes.simulation.diagnostics import assess_run_health
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    write_health_page(assess_run_health(Path(snakemake.output[0]).parent))
