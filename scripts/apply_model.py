"""Apply a stored model to a user's files."""

from typing import TYPE_CHECKING

from slowmodes.data.dataset import number_arrays
from slowmodes.io.files import write_arrays
from slowmodes.models.application import apply
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0], subject=f"dataset {snakemake.wildcards.dataset}"):
    write_arrays(snakemake.output[0], number_arrays(apply(**snakemake.params.settings)))
