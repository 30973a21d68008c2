"""Fit one model to one dataset."""

from pathlib import Path
from typing import TYPE_CHECKING

from slowmodes.config.model_registry import read_capabilities
from slowmodes.data.dataset import Dataset
from slowmodes.export.stale import remove_exports
from slowmodes.io.files import write_arrays
from slowmodes.models.application import get_dataset_parameters, transform_finite_frames
from slowmodes.models.loading import get_estimator_class
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0], subject=f"dataset {snakemake.wildcards.dataset}"):
    dataset = Dataset.read(snakemake.input.features, snakemake.input.metadata)
    name, output_directory = snakemake.wildcards.model, Path(snakemake.output.model).parent
    parameters = get_dataset_parameters(name, dataset.metadata) | snakemake.params.settings
    if read_capabilities(name).is_neural:
        parameters["device"] = snakemake.params.device
    model = get_estimator_class(name)(**parameters).fit(
        dataset.runs,
        checkpoint=output_directory / "checkpoint.npz",
        log_weights=dataset.log_weights,
    )
    remove_exports(output_directory)
    model.save(snakemake.output.model, dataset.metadata.recipe.model_dump())
    modes = {key: transform_finite_frames(model, table) for key, table in dataset.tables.items()}
    write_arrays(snakemake.output.modes, modes)
