"""An OpenMM force whose energy is a mode. It needs no plugin.

OpenMM's own expressions would take minutes to compile for two layers of 50, and can have at most 32
coordinates, so this is a `PythonForce` around compiled code.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import openmm
from openmm import app

from slowmodes.config.parameters import validate_integer
from slowmodes.data.recipe import FeatureRecipe
from slowmodes.errors import SlowmodesError
from slowmodes.export.collective_variable import Atoms, CollectiveVariable
from slowmodes.export.kernel import compute_mode_and_force
from slowmodes.io.atom_identity import Residue
from slowmodes.io.files import PathLike

_NO_BOX = np.empty((0, 3))


class _ForceCallback:
    """What OpenMM calls at each step. It holds only arrays, so that OpenMM can copy it."""

    def __init__(self, variable: CollectiveVariable, atoms: Atoms, mode: int) -> None:
        *hidden, last = variable.formula.layers
        layers = [*hidden, last[[mode - 1]]]
        rows = zip(atoms.measured, atoms.find_intermolecular(), strict=True)
        self.periodic = atoms.periodic
        self.arrays = (
            np.array(
                [step for walk in atoms.molecules for step in pairwise(walk)], dtype=int
            ).reshape(-1, 2),
            np.array([[*[*row, -1, -1][:4], apart] for row, apart in rows]),
            np.array(variable.inputs, dtype=float),
            np.concatenate([layer.ravel() for layer in layers]),
            np.array([len(variable.inputs), *map(len, layers)]),
        )

    def __call__(self, state: openmm.State) -> tuple[float, np.ndarray]:
        # Both are in nm. Converting the units would take longer than all the rest.
        box = state.getPeriodicBoxVectors(True)._value if self.periodic else _NO_BOX
        return compute_mode_and_force(state.getPositions(True)._value, box, *self.arrays)


def create_force(variable: CollectiveVariable, mode: int = 1) -> openmm.Force:
    """Create a force whose energy is the `mode`, from 1, of a `variable` that has atoms."""
    assert variable.atoms is not None
    if validate_integer("mode", mode, 1) > variable.modes:
        raise SlowmodesError(f"mode is {mode}, but the model has {variable.modes}.")
    used, atoms = variable.atoms.compact_indices()
    force = openmm.PythonForce(_ForceCallback(variable, atoms, mode))
    force.setParticles(used)
    force.setUsesPeriodicBoundaryConditions(atoms.periodic)
    return force


def openmm_force(
    model: PathLike,
    mode: int = 1,
    atoms: Mapping[str, Sequence[int]] | None = None,
    *,
    topology: app.Topology | None = None,
    units: str | Mapping[str, str] | None = None,
) -> openmm.Force:
    """Create a force whose energy is a stored model's mode, for `openmm.app.BiasVariable`.

    Parameters
    ----------
    model
        The model's NPZ file.
    mode
        The mode's number, from 1.
    atoms
        For a model of a table, each column's two (distance) or four (torsion) atom indices, from 0.
    topology
        The simulated system's. The atoms of a model of coordinates are then matched by chain,
        residue and name. Without it they have the indices of the training topology.
    units
        For a model of a table, the unit of the columns, or units by column name or pattern.
    """
    if atoms is None and not ((recipe := FeatureRecipe.from_model(model)) and recipe.geometry):
        atoms = {}  # raises an error that names the columns
    residues = None if topology is None else _list_residues(topology)
    variable = CollectiveVariable.from_model(model, atoms, units, residues)
    if topology is not None and variable.atoms:
        last_atom = max(variable.atoms.compact_indices()[0])
        if last_atom >= topology.getNumAtoms():
            raise SlowmodesError(
                f"atoms has the index {last_atom}, and topology has {topology.getNumAtoms()} "
                "atoms. Count them from 0."
            )
    return create_force(variable, mode)


def _list_residues(topology: app.Topology) -> list[Residue]:
    if not isinstance(topology, app.Topology):
        raise SlowmodesError(
            f"topology is a {type(topology).__name__}. Give an openmm.app.Topology, such as "
            "PDBFile(path).topology."
        )
    return [
        Residue(str(r.chain.id), str(r.id), r.name, [(a.name, a.index) for a in r.atoms()])
        for r in topology.residues()
    ]
