"""A model as a collective variable of atoms or named columns, from which exports are written."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from slowmodes.data.recipe import FeatureRecipe
from slowmodes.errors import SlowmodesError, format_names
from slowmodes.export.column_units import select_column_units
from slowmodes.export.compatibility import describe_incompatibility
from slowmodes.features.encoding import Encoding
from slowmodes.features.units import ANGLE_SCALES, SCALES
from slowmodes.io.atom_identity import Residue, match_atoms
from slowmodes.io.files import PathLike, read_stored
from slowmodes.models.formula import Formula
from slowmodes.models.loading import load


class Input(NamedTuple):
    """One model input as a function of the internal coordinates q.

    It is (`offset` + `slope` q[`scaled`]) cos(`frequency` q[`turned`] − `phase`), where `scaled`
    and `turned` are indices into q. Below `cut`, 2π is added to q[`scaled`].
    """

    scaled: int = 0
    offset: float = 1.0
    slope: float = 0.0
    cut: float = -math.inf
    turned: int = 0
    frequency: float = 0.0
    phase: float = 0.0


@dataclass(frozen=True)
class Atoms:
    """The atoms of a collective variable, as indices from 0.

    Parameters
    ----------
    measured
        The two atoms of each distance, or the four of each torsion.
    molecules
        For each body (a molecule, or a bound complex), a walk in which each atom takes the image
        nearest to the preceding one. It can return to an atom.
    periodic
        Whether distances between bodies use the minimum image.
    """

    measured: list[list[int]]
    molecules: list[list[int]]
    periodic: bool

    def find_intermolecular(self) -> list[bool]:
        """Flag each coordinate that spans two bodies."""
        molecule_of = {atom: i for i, molecule in enumerate(self.molecules) for atom in molecule}
        return [molecule_of[row[0]] != molecule_of[row[-1]] for row in self.measured]

    def compact_indices(self) -> tuple[list[int], Self]:
        """Return the atoms in use, each once, and a copy that indexes into that list."""
        used = list(dict.fromkeys(atom for walk in self.molecules for atom in walk))
        return used, self.map_indices({atom: i for i, atom in enumerate(used)})

    def map_indices(self, index_of: Mapping[int, int]) -> Self:
        """Renumber the atoms by `index_of`, and drop those that it omits."""
        measured, molecules = (
            [[index_of[atom] for atom in row if atom in index_of] for row in rows]
            for rows in (self.measured, self.molecules)
        )
        return replace(self, measured=measured, molecules=molecules)


@dataclass(frozen=True)
class CollectiveVariable:
    """The modes as `formula` of the `inputs`, which depend on the coordinates called `names`.

    Angles are in radians and distances in nm. `atoms` is None for a table's columns. `units` has
    the unit that each coordinate is converted to, where known; others are taken as in the table.
    """

    formula: Formula
    inputs: list[Input]
    names: list[str]
    atoms: Atoms | None
    units: Mapping[str, str] = field(default_factory=dict)

    @property
    def modes(self) -> int:
        """The number of modes."""
        return len(self.formula.layers[-1])

    @classmethod
    def from_model(
        cls,
        path: PathLike,
        atoms: Mapping[str, Sequence[int]] | None = None,
        units: str | Mapping[str, str] | None = None,
        residues: Sequence[Residue] | None = None,
    ) -> Self:
        """Load a stored model. One fitted to bare arrays has the columns x1, x2 and so on.

        Parameters
        ----------
        path
            The model's NPZ file.
        atoms
            Defines each column as the distance or torsion of these atoms, all in one molecule.
        units
            Overrides the units of a table's columns, as the dataset setting of that name does.
        residues
            The simulated topology, in which the atoms of a model of coordinates are looked up.
        """
        recipe, name = FeatureRecipe.from_model(path), read_stored(path, "model", [])[0]["model"]
        features, has_coordinates = (
            (recipe.features, recipe.has_coordinates) if recipe else ((), False)
        )
        if reason := describe_incompatibility(name, features, has_coordinates):
            raise SlowmodesError(f"{path} cannot be exported. {reason}")
        if recipe and has_coordinates and not recipe.geometry:
            raise SlowmodesError(f"{path} does not name the atoms of its features. Train it again.")
        formula = load(path).to_formula()
        if recipe is None:
            names = [f"x{i}" for i in range(1, formula.layers[0].shape[1])]
            recipe = FeatureRecipe(encoding=Encoding(names, {}))
        names, defined = recipe.encoding.columns, None
        if atoms is not None:
            defined = _define_column_atoms(names, atoms)
        elif geometry := recipe.geometry:
            measured = [geometry.measured[name] for name in names]
            defined = Atoms(measured, geometry.molecules, geometry.periodic)
            if residues is not None:
                defined = _match_to_topology(path, recipe, defined, residues)
        column_units = select_column_units(recipe, units, defined.measured if defined else None)
        return cls(formula, _build_inputs(recipe, column_units), names, defined, column_units)


def _define_column_atoms(names: list[str], atoms: Mapping[str, Sequence[int]]) -> Atoms:
    rows = [[int(atom) for atom in atoms.get(name, ())] for name in names]
    invalid = [
        name
        for name, row in zip(names, rows, strict=True)
        if len(row) not in (2, 4) or len(set(row)) < len(row) or min(row) < 0
    ]
    if invalid:
        raise SlowmodesError(
            f"The model was trained on a table, so give the atoms of {format_names(invalid)}: "
            "two for a distance or four for a torsion, from 0, as in "
            f"atoms={{{invalid[0]!r}: (4, 6)}}."
        )
    return Atoms(rows, [sorted({atom for row in rows for atom in row})], periodic=False)


def _match_to_topology(
    path: PathLike, recipe: FeatureRecipe, atoms: Atoms, residues: Sequence[Residue]
) -> Atoms:
    if not recipe.fragments:
        raise SlowmodesError(
            f"{path} does not record the names of its atoms. Train it again; or leave out "
            "topology, and keep the atom order of the training topology."
        )
    measured = {atom for row in atoms.measured for atom in row}
    return atoms.map_indices(match_atoms(recipe.fragments, residues, measured))


def _build_inputs(recipe: FeatureRecipe, units: Mapping[str, str]) -> list[Input]:
    """Convert from nm and radians to the `units` that the model was trained in."""
    encoding, inputs = recipe.encoding, []
    index_of = {name: i for i, name in enumerate(encoding.columns)}
    scales = {name: SCALES[units.get(name, "none")] for name in encoding.columns}
    for name in encoding.plain:
        cut, span = -math.inf, recipe.ranges.get(name)
        if (
            units.get(name) in ANGLE_SCALES
            and span
            and span.maximum > 1.001 * math.pi * scales[name]
        ):
            # The table's angles pass π, where a simulation's wrap to −π.
            centre = (span.minimum + span.maximum) / 2 / scales[name]
            cut = 0.0 if span.minimum >= 0 else centre - math.pi
        inputs.append(Input(index_of[name], 0.0, scales[name], cut))
    return inputs + [
        Input(turned=index_of[name], frequency=scales[name] * math.tau / period, phase=phase)
        for phase in (math.pi / 2, 0.0)
        for name, period in encoding.periods.items()
    ]
