"""Simulate one run of the metadynamics example."""

from typing import TYPE_CHECKING

from slowmodes.config.protocol import Protocol
from slowmodes.experiments.metadynamics.run import SamplingRun
from slowmodes.experiments.metadynamics.sampling import EQUATION, run_metadynamics, run_unbiased
from slowmodes.experiments.metadynamics.variable import build_ring_variable
from slowmodes.io.files import read_arrays, read_json, write_columns
from slowmodes.models.loading import load
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0], echo=True):
    inputs, params = snakemake.input, snakemake.params
    provenance = read_json(inputs.source)["provenance"]
    protocol = Protocol.from_stored(provenance.get("settings", params.default_protocol))
    if snakemake.wildcards.arm == "unbiased":
        seconds = SamplingRun.read(inputs.biased_run).seconds
        run = run_unbiased(protocol, seconds, params.seed, params.device)
    else:
        variable = build_ring_variable(load(inputs.model).to_formula(), EQUATION, *params.ring)
        modes = read_arrays(inputs.modes).values()
        value_range = float(min(z.min() for z in modes)), float(max(z.max() for z in modes))
        frames = protocol.count_frames(params.length, "metadynamics_length")
        run = run_metadynamics(protocol, variable, value_range, frames, params.seed, params.device)
    write_columns(snakemake.output.table, run.columns)
    run.write(snakemake.output.result)
