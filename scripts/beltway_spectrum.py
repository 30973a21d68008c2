"""Solve the beltway's eigenproblem."""

from typing import TYPE_CHECKING

from slowmodes.io.files import write_arrays
from slowmodes.systems.beltway import compute_spectrum
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    timescales, modes = compute_spectrum(6)
    write_arrays(snakemake.output[0], {"timescales": timescales, "modes": modes})
