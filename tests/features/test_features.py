import mdtraj
import numpy as np
import pytest
from deeptime.decomposition import TICA

from slowmodes.data import frames as frames_module
from slowmodes.data.frames import Frames
from slowmodes.features.rings import compute_ring_features
from slowmodes.features.torsions import compute_phi_psi, count_phi_transitions
from slowmodes.numerics.covariance import CovarianceModel
from slowmodes.numerics.whitening import Whitening
from slowmodes.systems.processes import sample_autoregressive


def test_the_rings_of_eqs_18_and_19():
    torsions = np.array([[1.0, np.pi / 2], [np.pi, -1.0]])
    np.testing.assert_allclose(
        compute_ring_features(torsions, 18)[0], [0, 1 + 0.02 * (2 * np.pi - 1)], atol=1e-12
    )
    np.testing.assert_allclose(
        compute_ring_features(torsions, 19, r0=2, dr=0.5)[1], [-2.5, 0], atol=1e-12
    )


def test_torsions_match_plumed(data):
    directory = data / "ala2-vacuum-bonati"
    run = mdtraj.load(
        directory / "unbiased_A.xtc", top=directory / "alanine.gro"
    ).make_molecules_whole()
    table = np.loadtxt(directory / "COLVAR_unbiased_A", usecols=(1, 2))[::5]
    difference = compute_phi_psi(run.xyz, run.topology)[: len(table)] - table[: len(run)]
    assert abs(np.angle(np.exp(1j * difference))).max() < 0.05  # XTC rounds to 0.001 nm


def test_only_a_change_of_core_set_is_a_transition():
    assert count_phi_transitions(np.array([-1.2, 0.1, -0.1, 0.3, -1.2, 3.1, -3.1])) == 0
    assert count_phi_transitions(np.array([-1.2, 0.1, 1.0, 0.2, 1.1, 2.2, 3.0])) == 2


@pytest.mark.parametrize("seed", range(5))
def test_whitening_ignores_units_offsets_and_redundant_features(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(500, 3)) @ rng.normal(size=(3, 3)) * 10.0 ** rng.integers(-8, 8, 3)
    x += 1e4 * x.std(axis=0)
    x = np.column_stack([x, np.full(500, 0.1), 3 * x[:, 0]])
    whitened = Whitening.fit(x)(x)
    np.testing.assert_allclose(whitened.T @ whitened / 500, np.eye(3), atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_repeated_states_reduce_exactly(seed, monkeypatch):
    monkeypatch.setattr(frames_module, "_CHUNK_FRAMES", 97)
    rng = np.random.default_rng(seed)
    states = rng.normal(size=(60, 3)).astype(rng.choice(["f4", "f8"]))
    runs = [states[rng.integers(n // 10 + 1, size=n)] for n in (300, 4, 590)]
    frames = Frames.from_trajectories(runs)
    assert len(frames.points) <= 60
    np.testing.assert_array_equal(frames.expand_to_frames(frames.points), np.concatenate(runs))
    x_start, x_end = map(np.concatenate, zip(*frames.iter_lagged(frames.points, 5), strict=True))
    np.testing.assert_array_equal(x_start, np.concatenate([run[:-5] for run in runs]))
    np.testing.assert_array_equal(x_end, np.concatenate([run[5:] for run in runs]))


def test_colliding_hashes_merge_no_states(monkeypatch):
    monkeypatch.setattr(frames_module, "_hash_rows", lambda x: np.zeros(len(x), dtype=np.uint64))
    x = np.arange(200.0).reshape(100, 2)
    frames = Frames.from_trajectories(x)
    np.testing.assert_array_equal(frames.expand_to_frames(frames.points), x)


def test_the_eigenproblem_matches_deeptime():
    mixing = np.random.default_rng(0).normal(size=(3, 3))
    runs = [sample_autoregressive([0.95, 0.8, 0.5], 3000, seed) @ mixing + 1 for seed in (1, 2)]
    frames = Frames.from_trajectories(runs)
    values, _ = CovarianceModel.from_pairs(
        frames.iter_lagged(frames.points, 3)
    ).solve_eigenproblem()
    expected = TICA(lagtime=3, epsilon=1e-12).fit_fetch(runs).singular_values
    np.testing.assert_allclose(values, expected, atol=1e-9)
