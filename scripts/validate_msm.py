"""Compute the implied timescales and the Chapman-Kolmogorov test of a dataset's MSM."""

from typing import TYPE_CHECKING

from slowmodes.data.dataset import Dataset
from slowmodes.models.loading import load
from slowmodes.validation.markov import validate_msm
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0], subject=f"dataset {snakemake.wildcards.dataset}"):
    dataset = Dataset.read(snakemake.input.features, snakemake.input.metadata)
    validation = validate_msm(load(snakemake.input.msm), dataset.runs, dataset.log_weights)
    validation.write(snakemake.output[0])
