import numpy as np

from slowmodes.systems import beltway


def test_the_potential_of_eq_15():
    r = np.array([0.6, 0.7, 0.8, 0.9, 1.0])
    np.testing.assert_allclose(beltway.compute_potential(r), [4.25, 0, 4, 0, 4.25])


def test_the_spectrum_matches_a_fourier_reduction():
    """The chain is symmetric in θ, so each wave number leaves a 20 × 20 problem in r."""
    weight = np.exp(-beltway.compute_potential(beltway.RADII))
    radial = (np.eye(20, k=1) + np.eye(20, k=-1)) * weight
    norm = (radial.sum(axis=1) + 3 * weight)[:, None]
    values = [
        np.linalg.eigvals((radial + np.diag(weight) * (1 + 2 * np.cos(np.pi * m / 100))) / norm)
        for m in range(-3, 4)
    ]
    expected = -1 / np.log(np.sort(np.concatenate(values).real)[::-1][1:8])
    np.testing.assert_allclose(beltway.compute_spectrum(7)[0], expected, rtol=1e-7)


def test_the_modes_are_orthonormal_eigenfunctions():
    chain, (timescales, modes) = beltway.build_chain(), beltway.compute_spectrum(6)
    propagated = np.einsum("sk,skm->sm", chain.probabilities, modes[chain.targets])
    np.testing.assert_allclose(propagated, modes * np.exp(-1 / timescales), atol=1e-9)
    np.testing.assert_allclose((modes.T * chain.stationary) @ modes, np.eye(6), atol=1e-8)


def test_the_walk_takes_the_moves_of_eq_16(walk):
    radius_index, angle = np.divmod(walk.astype(int), 200)
    radial, angular = np.diff(radius_index), (np.diff(angle) + 1) % 200 - 1
    assert np.all(abs(radial) + abs(angular) <= 1)
    weight = np.exp(-beltway.compute_potential(beltway.RADII))
    for start in (3, 5, 7, 14):
        moves = np.bincount(radial[radius_index[:-1] == start] + 1, minlength=3)
        expected = weight[start - 1 : start + 2] * [1, 3, 1]
        np.testing.assert_allclose(moves / moves.sum(), expected / expected.sum(), atol=0.003)


def test_the_seed_determines_the_walk(walk):
    np.testing.assert_array_equal(beltway.walk(1000, seed=1), walk[:1000])
    assert not np.array_equal(beltway.walk(1000, seed=2), walk[:1000])
