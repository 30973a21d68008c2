"""Write the paper's figures, claims and provenance to one HTML page."""

from pathlib import Path
from typing import TYPE_CHECKING

from slowmodes.experiments.chen2019.measurements import (
    AlanineMeasurements,
    BeltwayMeasurements,
    SimulationCost,
    TimescaleComparison,
)
from slowmodes.experiments.chen2019.report import PaperResults, write_paper_report
from slowmodes.experiments.claims import ClaimTable
from slowmodes.io.files import read_json
from slowmodes.validation.results import Markovianity
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    inputs = snakemake.input
    results = PaperResults(
        claims=ClaimTable.read(inputs.claims).claims,
        beltway=BeltwayMeasurements.read(inputs.beltway),
        alanine=AlanineMeasurements.read(inputs.alanine),
        timescales=TimescaleComparison.read(inputs.timescales),
        cost=SimulationCost.read(inputs.cost),
        validation=Markovianity.read(inputs.validation),
        verdicts={
            Path(path).parent.name: {name: v["sentence"] for name, v in read_json(path).items()}
            for path in inputs.verdicts
        },
        settings=snakemake.params.settings,
        provenance=read_json(inputs.source)["provenance"],
    )
    print(write_paper_report(snakemake.output[0], inputs.figures, results))
