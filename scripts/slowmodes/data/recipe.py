"""How a dataset's features are computed from files. A stored model keeps this in its header."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from slowmodes.features.encoding import Encoding
from slowmodes.features.graph import MoleculeGraph
from slowmodes.io.atom_identity import Fragment
from slowmodes.io.feature_trajectory import FeatureTrajectory
from slowmodes.io.files import PathLike, read_stored
from slowmodes.io.records import Record

_RANGE_SAMPLE_VALUES = 1 << 20


class ColumnRange(NamedTuple):
    """A feature's `minimum`, 5% quantile `low`, `median`, 95% quantile `high` and `maximum`."""

    minimum: float
    low: float
    median: float
    high: float
    maximum: float


def compute_column_ranges(
    trajectories: Sequence[FeatureTrajectory], encoding: Encoding
) -> dict[str, ColumnRange]:
    """Summarize each column of `encoding` on a sample of the finite rows of `trajectories`."""
    rows = np.s_[:: 1 + sum(t.values.size for t in trajectories) // _RANGE_SAMPLE_VALUES]
    sample = np.vstack([encoding.convert_columns(t, encoding.periods, rows) for t in trajectories])
    sample = sample[np.isfinite(sample).all(axis=1)]
    if not sample.size:
        return {}
    quantiles = np.quantile(sample, [0, 0.05, 0.5, 0.95, 1], axis=0).T.tolist()
    return {name: ColumnRange(*row) for name, row in zip(encoding.columns, quantiles, strict=True)}


class FeatureGeometry(Record):
    """The atoms behind the features of coordinates, as indices from 0.

    Parameters
    ----------
    measured
        The two atoms of each distance and the four of each torsion, by feature name.
    molecules
        For each body, a walk along which it is made whole. It can return to an atom.
    periodic
        Whether the trajectories have periodic boundaries.
    """

    measured: dict[str, list[int]]
    molecules: list[list[int]]
    periodic: bool

    def list_atoms(self) -> list[int]:
        """List every atom that an export reads, in ascending order."""
        return sorted({atom for row in (*self.measured.values(), *self.molecules) for atom in row})


class FeatureRecipe(Record):
    """Everything needed to compute a model's input from new files.

    The field names are keys of stored models, and must not change.

    Parameters
    ----------
    features, angles
        The dataset settings of these names.
    topology
        The absolute path of the topology file, if there is one.
    geometry
        None for tables. Absent from the earliest stored models.
    encoding
        The feature names, and which of them are periodic.
    units
        The possible units of a table's columns, where known. This field and the following ones
        are absent from the models of version 0.4.
    ranges
        The training range of each column of a table.
    function_digests
        A hash of each feature function's code, by its reference.
    file_digests
        A hash of each of the dataset's `function_files`, by its path.
    fragments
        The identities of the atoms of `geometry`.
    graph
        The molecules and bodies of coordinates.
    """

    features: tuple[Any, ...] = ()
    angles: str = "auto"
    topology: str | None = None
    geometry: FeatureGeometry | None = None
    encoding: Encoding
    units: dict[str, list[str]] = {}
    ranges: dict[str, ColumnRange] = {}
    function_digests: dict[str, str] = {}
    file_digests: dict[str, str] = {}
    fragments: list[Fragment] = []
    graph: MoleculeGraph | None = None

    @property
    def has_coordinates(self) -> bool:
        """Whether the features are computed from coordinates rather than read from tables."""
        return bool(self.geometry if "geometry" in self.model_fields_set else self.topology)

    @classmethod
    def from_model(cls, path: PathLike) -> Self | None:
        """Read the recipe of the stored model `path`; None if it was fitted to bare arrays."""
        stored = read_stored(path, "model", [])[0].get("recipe")
        return None if stored is None else cls.model_validate(stored)
