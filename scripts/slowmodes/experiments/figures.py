"""Draw a figure of any experiment from the workflow's files."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name

from matplotlib.figure import Figure

from slowmodes.data.metadata import DatasetMetadata
from slowmodes.experiments.chen2019.measurements import AlanineMeasurements, BeltwayMeasurements
from slowmodes.experiments.study import StudyResult
from slowmodes.io.files import read_arrays
from slowmodes.validation.results import Markovianity

_READERS: dict[str, Callable[[str], object]] = {
    "study": StudyResult.read,
    "beltway_measurements": BeltwayMeasurements.read,
    "alanine_measurements": AlanineMeasurements.read,
    "validation": Markovianity.read,
    "metadata": DatasetMetadata.read,
}


def draw_figure(function: str, paths: Mapping[str, str]) -> Figure:
    """Call a plotting function on the contents of its input files.

    Parameters
    ----------
    function
        Qualified name, such as "slowmodes.experiments.leban2025.figures:plot_paths".
    paths
        One file per argument of that function. The argument's name selects the reader; the default
        reads an NPZ file.
    """
    arguments = {name: _READERS.get(name, read_arrays)(path) for name, path in paths.items()}
    return resolve_name(function)(**arguments)
