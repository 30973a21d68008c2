"""Evidence that the copies of a solute in one box move independently."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from slowmodes.simulation.lattice import find_neighbour_pairs

CONTACT_NM = 0.6  # below this distance between heavy atoms, no water molecule fits between them
_MAX_STANDARD_ERROR = 0.02
_SIGNIFICANCE = 0.001  # two-sided, of each torsion's test


@dataclass(frozen=True)
class NeighbourCorrelation:
    """One torsion's equal-time correlation between nearest neighbours.

    `mean` and `standard_error` are over pairs. `is_significant` is a two-sided t-test at 0.1%.
    """

    mean: float
    standard_error: float
    is_significant: bool


@dataclass(frozen=True)
class Independence:
    """The independence test of one box.

    Attributes
    ----------
    copies
        Number of solutes.
    closest_approach, median_closest_approach
        Minimum and median over frames of the least heavy-atom distance between copies, in nm.
    phi, psi
        Correlations between nearest neighbours.
    verdict, reason
        "pass", "fail" or "inconclusive", and why.
    """

    copies: int
    closest_approach: float
    median_closest_approach: float
    phi: NeighbourCorrelation
    psi: NeighbourCorrelation
    verdict: str
    reason: str


def assess_independence(angles: np.ndarray, closest_approaches: np.ndarray) -> Independence:
    """Test for contacts between copies, and for correlated torsions of neighbours.

    Parameters
    ----------
    angles : shape (copies, frames, 2)
        φ and ψ in radians, with copies in the order of the lattice's sites.
    closest_approaches : shape (frames,)
        Each frame's smallest distance in nm between heavy atoms of different copies.
    """
    closest = float(closest_approaches.min())
    phi, psi = (compute_neighbour_correlation(angles[:, :, column]) for column in (0, 1))
    if closest < CONTACT_NM:
        verdict, reason = "fail", f"Two copies came within {CONTACT_NM} nm."
    elif phi.is_significant or psi.is_significant:
        verdict, reason = "fail", "Neighbours' torsions are correlated beyond their standard error."
    elif max(phi.standard_error, psi.standard_error) > _MAX_STANDARD_ERROR:
        verdict, reason = "inconclusive", "Too few frames to measure the correlations."
    else:
        verdict, reason = "pass", "No contact, and no significant correlation."
    median = float(np.median(closest_approaches))
    return Independence(len(angles), closest, median, phi, psi, verdict, reason)


def compute_neighbour_correlation(angles: np.ndarray) -> NeighbourCorrelation:
    """Compute the correlation of exp(iθ) between nearest-neighbour copies.

    It is 1 for identical trajectories and 0 for independent ones. The pairs of independent copies
    are uncorrelated with each other, so their scatter gives the standard error.

    Parameters
    ----------
    angles : shape (copies, frames)
        One torsion in radians, with copies in the order of the lattice's sites.
    """
    deviations = np.exp(1j * angles)
    deviations -= deviations.mean()
    variance = float(np.mean(abs(deviations) ** 2))
    pairs = find_neighbour_pairs(len(angles))
    products = np.array([np.vdot(deviations[i], deviations[j]).real for i, j in pairs])
    # Subtracting the pooled mean lowers each covariance by the variance of that mean.
    bias = float(np.var(deviations.mean(axis=1), ddof=1)) / len(angles)
    correlations = (products / angles.shape[1] + bias) / variance
    mean = float(correlations.mean())
    error = float(correlations.std(ddof=1)) / len(pairs) ** 0.5
    threshold = stdtrit(len(pairs) - 1, 1 - _SIGNIFICANCE / 2) * error
    return NeighbourCorrelation(mean, error, bool(abs(mean) > threshold))
