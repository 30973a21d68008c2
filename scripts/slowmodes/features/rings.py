"""The ring features of Chen et al. (2019): one torsion is the polar angle, one the radius."""

import numpy as np

# By equation: the column of the polar torsion, that of the radial one, and its branch cut.
EQUATIONS = {18: (1, 0, 2.0), 19: (0, 1, -2.0)}


def compute_ring_features(
    torsions: np.ndarray, equation: int, r0: float = 1.0, dr: float = 0.02
) -> np.ndarray:
    """Map φ and ψ onto a ring in the plane.

    Parameters
    ----------
    torsions : shape (n_frames, 2)
        φ and ψ in radians.
    equation
        18 puts the slow torsion in the radius: r = r₀ + Δr ((φ − 2) mod 2π), at polar angle ψ.
        19 swaps them: r = r₀ + Δr ((ψ + 2) mod 2π), at polar angle φ.
    r0, dr
        The inner radius r₀, and the radial increment Δr per radian.

    Returns
    -------
    shape (n_frames, 2)
    """
    angles, (i, j, branch_cut) = np.asarray(torsions, dtype=float), EQUATIONS[equation]
    polar, radial = angles[:, i], angles[:, j] - branch_cut
    r = r0 + dr * np.mod(radial, 2 * np.pi)
    return np.column_stack([r * np.cos(polar), r * np.sin(polar)])
