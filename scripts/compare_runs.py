"""Compare the runs of the metadynamics example."""

from pathlib import Path
from typing import TYPE_CHECKING

from slowmodes.experiments.metadynamics.comparison import compare_runs
from slowmodes.experiments.metadynamics.run import SamplingRun
from slowmodes.io.torsions import Torsions
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    runs = {Path(path).stem: SamplingRun.read(path) for path in snakemake.input.runs}
    reference = Torsions.read(snakemake.input.angles, snakemake.input.source)
    compare_runs(runs, reference).write(**snakemake.output)
