"""Judge alanine dipeptide's timescales, beside those of the archives of other protocols."""

from pathlib import Path
from typing import TYPE_CHECKING

from slowmodes.experiments.chen2019.measurements import TimescaleComparison
from slowmodes.experiments.chen2019.timescale_claims import (
    judge_fast_protocol,
    judge_msm_timescales,
    summarize_psi,
)
from slowmodes.io.archive import read_archive
from slowmodes.io.files import read_arrays
from slowmodes.io.torsions import Torsions
from slowmodes.models.loading import load
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    torsions = Torsions.read(snakemake.input.angles, snakemake.input.source)
    msm = load(snakemake.input.msm)
    paths = [msm.assign_states(x) for x in read_arrays(snakemake.input.features).values()]
    others = [read_archive(Path(index).parent) for index in snakemake.input.comparisons]
    datasets = [torsions, *(other for other in others if other.label != torsions.label)]
    summaries = [summarize_psi(dataset) for dataset in datasets]
    claims = judge_msm_timescales(torsions, paths, msm.lag) + judge_fast_protocol(summaries)
    TimescaleComparison(claims=claims, psi=summaries).write(snakemake.output[0])
