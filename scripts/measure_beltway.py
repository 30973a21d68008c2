"""Measure the beltway's networks against its exact modes."""

from typing import TYPE_CHECKING

from slowmodes.experiments.chen2019.beltway import measure_beltway_models
from slowmodes.io.files import read_arrays, write_arrays
from slowmodes.models.loading import load
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    tae, srv = (load(snakemake.input[name], device="cpu") for name in ("tae", "srv"))
    states = read_arrays(snakemake.input.states)["walk"]
    spectrum = read_arrays(snakemake.input.spectrum)
    measurements, maps = measure_beltway_models(states, srv.lag, spectrum, tae, srv)
    measurements.write(snakemake.output.measurements)
    write_arrays(snakemake.output.maps, maps)
