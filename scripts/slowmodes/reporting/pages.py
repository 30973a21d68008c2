"""HTML pages that open offline: images are embedded, and every value is escaped."""

import base64
import io
import os
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

from slowmodes import __version__
from slowmodes.config.paths import get_workflow_root
from slowmodes.io.files import PathLike, write_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LIBRARIES = ("numpy", "scipy", "torch", "deeptime", "openmm", "mdtraj", "matplotlib")


def embed_images(paths: Iterable[PathLike]) -> dict[str, str]:
    """Encode the PNG files `paths` as data URLs, keyed by file name without its suffix."""
    return {Path(path).stem: _encode_png(Path(path).read_bytes()) for path in paths}


def embed_figure(figure: "Figure") -> str:
    """Encode `figure` as the data URL of a PNG."""
    png = io.BytesIO()
    figure.savefig(png, format="png")
    return _encode_png(png.getvalue())


def get_versions() -> dict[str, str]:
    """Get the versions of slowmodes and of the libraries behind its results, by name."""
    return {"slowmodes": __version__} | {name: version(name) for name in _LIBRARIES}


def render_page(path: PathLike, template: str, context: Mapping[str, object]) -> None:
    """Write the HTML file `path` from `template`, in workflow/report, and its `context`."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(get_workflow_root() / "workflow/report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["basename"] = os.path.basename
    write_text(path, environment.get_template(template).render(context))


def _encode_png(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
