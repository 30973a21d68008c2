"""A model of the ring features as a collective variable of alanine dipeptide's atoms."""

import math

from slowmodes.export.collective_variable import Atoms, CollectiveVariable, Input
from slowmodes.features.rings import EQUATIONS
from slowmodes.models.formula import Formula

PHI_ATOMS, PSI_ATOMS = [4, 6, 8, 14], [6, 8, 14, 16]


def build_ring_variable(
    formula: Formula, equation: int, r0: float, delta_r: float
) -> CollectiveVariable:
    """Compose a model's `formula` with the ring features of `equation` 18 or 19.

    `r0` is the ring's radius, and `delta_r` its increase per radian of the radial torsion.
    """
    polar, radial, branch_cut = EQUATIONS[equation]
    x = Input(radial, r0 - delta_r * branch_cut, delta_r, branch_cut, polar, 1.0)
    atoms = Atoms([PHI_ATOMS, PSI_ATOMS], [[4, 6, 8, 14, 16]], periodic=False)
    return CollectiveVariable(formula, [x, x._replace(phase=math.pi / 2)], ["phi", "psi"], atoms)
