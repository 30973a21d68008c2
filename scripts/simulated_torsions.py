"""Measure φ and ψ in a simulation's segments."""

from typing import TYPE_CHECKING

from slowmodes.simulation.torsions import read_run_torsions
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    params = snakemake.params
    torsions = read_run_torsions(
        params.run, params.name, params.replicas, params.frames, params.timed
    )
    torsions.write(snakemake.output.angles, snakemake.output.source)
