"""Compute a dataset's features and metadata from its source."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from slowmodes.data.dataset import SourceRequest
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0], subject=f"dataset {snakemake.wildcards.dataset}"):
    Path(snakemake.log[0]).write_bytes(b"")  # list only the files that this run featurizes
    request = SourceRequest(
        settings=snakemake.params.settings,
        inputs=dict(snakemake.input.items()),
        cache_directory=Path(snakemake.output.features).with_name("cache"),
        worker_count=snakemake.threads,
        code_digest=snakemake.params.code,
    )
    import_module(snakemake.params.source).build_dataset(request).write(**snakemake.output)
