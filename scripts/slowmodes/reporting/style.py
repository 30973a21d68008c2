"""The matplotlib style of all figures, with a colour-blind-safe palette."""

from collections.abc import Iterable
from textwrap import fill

import matplotlib
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from slowmodes.io.files import PathLike, write_atomically

# Okabe and Ito's palette
BLUE, ORANGE, GREEN, RED, PINK, SKY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
GREY = "#555555"
SEQUENTIAL, DIVERGING, CYCLIC = "viridis", "RdBu_r", "twilight"

matplotlib.rcParams.update(
    {
        "font.size": 9,
        "axes.titlesize": 9.5,
        "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, RED, PINK, SKY, GREY]),
        "legend.frameon": False,
        "figure.constrained_layout.use": True,
        "savefig.dpi": 170,
        "pdf.fonttype": 42,
        "text.parse_math": False,  # a file's name in a label stays text
    }
)


def create_panels(
    rows: int, columns: int, width: float, height: float
) -> tuple[Figure, list[Axes]]:
    """Create a figure of `width` × `height` inches, and its `rows` × `columns` axes as a list."""
    figure = Figure(figsize=(width, height))
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def set_log_scale(axes: Axes, *names: str) -> None:
    """Make the axes `names` ("x", "y") of `axes` logarithmic, with plain-text tick labels."""
    for name in names:
        axes.set(**{f"{name}scale": "log"})
        axis = getattr(axes, f"{name}axis")
        low, high = sorted(axis.get_view_interval())
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,)))
        axis.set_major_formatter("{x:,.10g}")
        axis.set_minor_formatter("")


def annotate_source(figure: Figure, text: str) -> None:
    """Add `text`, which names the data shown, below `figure`."""
    figure.supxlabel(fill(text, int(15 * figure.get_figwidth())), fontsize=8, color=GREY)


def save_figure(figure: Figure, paths: Iterable[PathLike]) -> None:
    """Write `figure` atomically to each of `paths`, in the format of its suffix."""
    for path in paths:
        with write_atomically(path) as temporary_path:
            figure.savefig(
                temporary_path,
                metadata={"CreationDate": None} if temporary_path.suffix == ".pdf" else {},
            )
