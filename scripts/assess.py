"""Assess one model's modes on a dataset, and write the structures at their extremes."""

from pathlib import Path
from typing import TYPE_CHECKING

from slowmodes.analysis.assessment import assess_model
from slowmodes.data.dataset import Dataset
from slowmodes.io.files import read_arrays, write_columns
from slowmodes.models.loading import load
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0], subject=f"dataset {snakemake.wildcards.dataset}"):
    dataset = Dataset.read(snakemake.input.features, snakemake.input.metadata)
    modes = dataset.slice_segments(read_arrays(snakemake.input.modes))
    assessment = assess_model(load(snakemake.input.model), dataset, modes)
    directory, recipe = Path(snakemake.output.structures), dataset.metadata.recipe
    directory.mkdir(exist_ok=True)
    if recipe.has_coordinates:
        from slowmodes.features.structures import write_structure

        for mode in assessment.modes:
            for end, (index, frame) in mode.extreme_frames.items():
                target = directory / f"mode{mode.number}_{end}.pdb"
                write_structure(
                    target, dataset.metadata.files[index], recipe.topology, frame, recipe.graph
                )
    if assessment.dimension_analysis and (path := assessment.dimension_analysis.path):
        columns = path.features | {"free_energy_kT": path.free_energy}
        write_columns(directory.with_name("path.csv"), columns)
    assessment.write(snakemake.output.assessment)
