"""Sample a random walk on the beltway."""

from typing import TYPE_CHECKING

from slowmodes.io.files import write_arrays
from slowmodes.systems.beltway import walk
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    write_arrays(snakemake.output[0], {"walk": walk(snakemake.params.steps, snakemake.params.seed)})
