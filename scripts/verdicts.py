"""Judge whether each of a dataset's models learned the slowest mode."""

from pathlib import Path
from typing import TYPE_CHECKING

from slowmodes.data.dataset import Dataset
from slowmodes.io.files import read_arrays, write_json
from slowmodes.validation.verdict import judge
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0], subject=f"dataset {snakemake.wildcards.dataset}"):
    dataset = Dataset.read(snakemake.input.features, snakemake.input.metadata)
    latents = {
        Path(path).parent.name: dataset.slice_segments(read_arrays(path))
        for path in snakemake.input.modes
    }
    lag, seed = dataset.metadata.lag, snakemake.params.seed
    verdicts = judge(latents, dataset.runs, lag, seed, "cpu", dataset.log_weights)
    write_json(snakemake.output[0], {name: vars(verdict) for name, verdict in verdicts.items()})
