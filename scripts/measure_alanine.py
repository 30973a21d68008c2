"""Measure alanine dipeptide's networks against its MSM."""

from typing import TYPE_CHECKING

import numpy as np

from slowmodes.experiments.chen2019.alanine import measure_alanine_models
from slowmodes.io.files import read_arrays, write_arrays
from slowmodes.io.torsions import Torsions
from slowmodes.models.loading import load
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    arrays = {
        name: np.concatenate(list(read_arrays(path).values()))
        for name, path in snakemake.input.items()
        if path.endswith(("modes.npz", "features.npz"))
    }
    torsions = Torsions.read(snakemake.input.angles, snakemake.input.source)
    msm, msm_modes = load(snakemake.input.msm), arrays.pop("msm_modes")
    rings = {name: arrays.pop(name) for name in ("eq18", "eq19")}
    latents = {name: modes[:, 0] for name, modes in arrays.items()}
    measurements, maps = measure_alanine_models(
        torsions, msm.lag, msm_modes, msm.timescales_, latents, rings
    )
    measurements.write(snakemake.output.measurements)
    write_arrays(snakemake.output.maps, maps)
