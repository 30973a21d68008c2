"""Time the paper's protocol."""

from typing import TYPE_CHECKING

from slowmodes.config.protocol import Protocol
from slowmodes.experiments.chen2019.cost import measure_cost
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    protocol = Protocol.from_stored(snakemake.params.protocol)
    measure_cost(protocol, snakemake.params.device, snakemake.threads).write(snakemake.output[0])
