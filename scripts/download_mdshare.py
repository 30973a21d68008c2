"""Download the public explicit-water angles."""

from typing import TYPE_CHECKING

from slowmodes.io.mdshare import download_angles
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    download_angles(snakemake.output[0])
