"""Write the studies' claims to one table, and to one HTML page with their figures."""

from pathlib import Path
from typing import TYPE_CHECKING

from slowmodes.experiments.claims import write_claims_csv
from slowmodes.experiments.report import write_studies_report
from slowmodes.experiments.study import StudyResult
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    studies = {Path(path).stem: StudyResult.read(path) for path in snakemake.input.results}
    claims = [claim for study in studies.values() for claim in study.claims]
    write_claims_csv(snakemake.output.claims, claims)
    template = Path(snakemake.input.templates[0]).name
    print(write_studies_report(snakemake.output.page, template, snakemake.input.figures, studies))
