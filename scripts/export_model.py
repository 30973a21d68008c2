"""Export one model of a dataset for PLUMED and TorchScript."""

from pathlib import Path
from typing import TYPE_CHECKING

from slowmodes.data.dataset import Dataset
from slowmodes.errors import UnknownUnit
from slowmodes.export.collective_variable import CollectiveVariable
from slowmodes.export.directory import write_exports
from slowmodes.export.stale import remove_exports
from slowmodes.export.summary import ExportSummary
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0], subject=f"dataset {snakemake.wildcards.dataset}"):
    directory = Path(snakemake.input.model).parent
    try:
        variable = CollectiveVariable.from_model(snakemake.input.model)
    except UnknownUnit as error:
        if snakemake.rule == "export_files":
            raise
        remove_exports(directory)
        summary = ExportSummary(refusal=str(error))
    else:
        dataset = Dataset.read(snakemake.input.features, snakemake.input.metadata)
        summary = write_exports(variable, directory, dataset.runs, snakemake.params.label_prefix)
    summary.write(directory / "export.json")
