"""The report of one dataset."""

from collections.abc import Mapping
from typing import NamedTuple

from slowmodes.analysis.results import Findings
from slowmodes.config.model_registry import read_capabilities
from slowmodes.data.metadata import DatasetMetadata
from slowmodes.export.compatibility import describe_incompatibility
from slowmodes.export.summary import ExportSummary
from slowmodes.io.files import PathLike
from slowmodes.reporting import mode_figures
from slowmodes.reporting.markov import plot_msm_validation
from slowmodes.reporting.pages import embed_figure, get_versions, render_page
from slowmodes.validation.formatting import TimeFormatter, format_free_energy, format_model_name
from slowmodes.validation.results import MsmValidation, Verdict


class DatasetReport(NamedTuple):
    """The results that a dataset's page shows.

    Parameters
    ----------
    name
        The dataset's name in the config.
    metadata, findings, validation
        The dataset's records; `validation` is that of the reference MSM.
    verdicts, exports
        By model name. A model that cannot be exported is absent from `exports`.
    seed, hidden
        The settings of these names, for the methods paragraph.
    """

    name: str
    metadata: DatasetMetadata
    findings: Findings
    validation: MsmValidation
    verdicts: Mapping[str, Verdict]
    exports: Mapping[str, ExportSummary]
    seed: int
    hidden: tuple[int, ...]


def write_dataset_page(path: PathLike, report: DatasetReport) -> None:
    """Write `report` as the self-contained HTML file `path`."""
    metadata, findings = report.metadata, report.findings
    formatter, assessments = TimeFormatter(metadata), findings.assessments
    figures = {
        "surfaces": mode_figures.plot_surfaces(assessments),
        "traces": mode_figures.plot_traces(assessments[findings.selected_model].trace, metadata),
    }
    if findings.checks:
        figures["timescales"] = mode_figures.plot_timescales(assessments, metadata)
        figures["markov"] = plot_msm_validation(report.validation, formatter.unit, formatter.scale)
    for name, assessment in assessments.items():
        if analysis := assessment.dimension_analysis:
            figures[f"dimension_{name}"] = mode_figures.plot_dimension_analysis(
                analysis, assessment.modes[0].top_features
            )
    context = report._asdict() | {
        "capabilities": {name: read_capabilities(name) for name in assessments},
        "images": {name: embed_figure(figure) for name, figure in figures.items()},
        "versions": get_versions(),
        "formatter": formatter,
        "format_model_name": format_model_name,
        "format_free_energy": format_free_energy,
        "describe_incompatibility": describe_incompatibility,
    }
    render_page(path, "dataset.html", context)
