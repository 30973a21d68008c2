"""The HTML report of several studies."""

from collections.abc import Iterable, Mapping

from slowmodes.experiments.claims import summarize_claims
from slowmodes.experiments.study import StudyResult
from slowmodes.io.files import PathLike
from slowmodes.reporting.pages import embed_images, render_page


def write_studies_report(
    path: PathLike, template: str, figures: Iterable[str], studies: Mapping[str, StudyResult]
) -> str:
    """Write the report to `path`, and return its conclusion for the terminal.

    Parameters
    ----------
    template
        File name of the page's template in `workflow/report/`.
    figures
        One PNG file per study, named after it.
    studies
        The results by study name.
    """
    headline = summarize_claims([claim for study in studies.values() for claim in study.claims])
    context = {"studies": studies, "headline": headline, "images": embed_images(figures)}
    render_page(path, template, context)
    return f"\n{headline}\nOpen {path}\n"
