"""Print the progress of each simulation, and refresh its health page."""

from typing import TYPE_CHECKING

from slowmodes.reporting.health import write_health_page
from slowmodes.simulation.diagnostics import assess_run_health, format_health_summary
from slowmodes.simulation.plan import find_runs
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    runs = [assess_run_health(run) for run in find_runs("results/md")]
    for health in runs:
        print(f"{format_health_summary(health)}\n  health page: {write_health_page(health)}")
    if not runs:
        print("No simulation has started in results/md.")
