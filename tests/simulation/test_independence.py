import numpy as np
import pytest
from scipy.signal import lfilter

from slowmodes.simulation.independence import assess_independence, compute_neighbour_correlation


def generate_angles(copies, frames, seed, shared_variance=0.0):
    """Gaussian angles of width 0.5 that relax in 20 frames, sharing a fraction of their noise."""
    noise = np.random.default_rng(seed).normal(size=(copies + 1, frames + 200, 2))
    mixed = (1 - shared_variance) ** 0.5 * noise[1:] + shared_variance**0.5 * noise[0]
    return 3 + 0.5 * lfilter([(1 - 0.95**2) ** 0.5], [1, -0.95], mixed, axis=1)[:, 200:]


def test_independent_copies_scatter_by_their_standard_error():
    found = [compute_neighbour_correlation(generate_angles(32, 300, s)[..., 0]) for s in range(200)]
    scores = np.array([correlation.mean / correlation.standard_error for correlation in found])
    assert abs(scores.mean()) < 0.25
    assert 0.7 < scores.std() < 1.2
    assert sum(correlation.is_significant for correlation in found) <= 2


def test_a_shared_motion_has_its_closed_form_correlation():
    expected = np.expm1(0.25 * 0.2) / np.expm1(0.25)  # of exp(iθ), for Gaussian θ
    found = compute_neighbour_correlation(generate_angles(32, 50_000, 0, 0.2)[..., 0])
    assert found.mean == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize(
    ("frames", "shared_variance", "closest", "verdict"),
    [
        (2000, 0, 0.9, "pass"),
        (2000, 0.05, 0.9, "fail"),
        (2000, 0, 0.4, "fail"),
        (20, 0, 0.9, "inconclusive"),
    ],
)
def test_the_verdict(frames, shared_variance, closest, verdict):
    angles = generate_angles(32, frames, 1, shared_variance)
    assert assess_independence(angles, np.array([1.2, closest, 1.1])).verdict == verdict
