"""Judge the paper's claims."""

from typing import TYPE_CHECKING

from slowmodes.experiments.chen2019.claims import judge_alanine_claims, judge_beltway_claims
from slowmodes.experiments.chen2019.measurements import (
    AlanineMeasurements,
    BeltwayMeasurements,
    TimescaleComparison,
    WalkScatter,
)
from slowmodes.experiments.claims import ClaimTable, write_claims_csv
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    inputs = snakemake.input
    claims = [
        *judge_beltway_claims(
            BeltwayMeasurements.read(inputs.beltway), WalkScatter.read(inputs.spread)
        ),
        *judge_alanine_claims(AlanineMeasurements.read(inputs.alanine)),
        *TimescaleComparison.read(inputs.timescales).claims,
    ]
    write_claims_csv(snakemake.output.table, claims)
    ClaimTable(claims=claims).write(snakemake.output.reasons)
