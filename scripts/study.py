"""Run one study."""

from importlib import import_module
from typing import TYPE_CHECKING

from slowmodes.experiments.setup import StudySetup
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    params, paths = snakemake.params, dict(snakemake.input.items())
    setup = StudySetup(**params.settings, device=params.device, paths=paths)
    import_module(params.module).run_study(setup).write(**snakemake.output)
