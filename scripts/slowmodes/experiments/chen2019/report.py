"""The paper's HTML report."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from slowmodes.experiments.chen2019.measurements import (
    AlanineMeasurements,
    BeltwayMeasurements,
    SimulationCost,
    TimescaleComparison,
)
from slowmodes.experiments.claims import Claim, summarize_claims
from slowmodes.io.files import Header, PathLike
from slowmodes.reporting.pages import embed_images, get_versions, render_page
from slowmodes.validation.results import Markovianity


@dataclass(frozen=True)
class PaperResults:
    """Everything that the report shows apart from its figures.

    Attributes
    ----------
    claims, beltway, alanine, timescales, cost
        The claims, and the measurements behind them.
    validation
        Implied timescales and Chapman-Kolmogorov test of the reference MSM.
    verdicts
        Each verdict's sentence, by dataset and then by model.
    settings, provenance
        The analysis settings and the trajectory's stored provenance, shown verbatim.
    """

    claims: list[Claim]
    beltway: BeltwayMeasurements
    alanine: AlanineMeasurements
    timescales: TimescaleComparison
    cost: SimulationCost
    validation: Markovianity
    verdicts: Mapping[str, Mapping[str, str]]
    settings: Mapping[str, object]
    provenance: Header


def write_paper_report(path: PathLike, figures: Iterable[str], results: PaperResults) -> str:
    """Write `results` and the PNG files `figures` to `path`; return a summary for the terminal."""
    headline = summarize_claims(results.claims)
    context = {"headline": headline, "images": embed_images(figures), "versions": get_versions()}
    render_page(path, "report.html", vars(results) | context)
    data = f"Alanine dipeptide: {results.alanine.label}."
    return f"\n{headline}\n{data}\n{results.cost.sentence}\nOpen {path}\n"
