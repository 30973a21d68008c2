"""Draw one figure."""

from typing import TYPE_CHECKING

from slowmodes.experiments.figures import draw_figure
from slowmodes.reporting.style import save_figure
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    figure = draw_figure(snakemake.params.function, dict(snakemake.input.items()))
    save_figure(figure, snakemake.output)
