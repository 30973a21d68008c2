"""The training benchmark's tasks. Quality is scored with SciPy and deeptime, not with slowmodes."""

import itertools
import os
from dataclasses import dataclass, field
from pathlib import Path

import mdtraj
import numpy as np
from deeptime.decomposition import VAMP
from scipy.linalg import eigh
from scipy.sparse import coo_array

from slowmodes import SRV, TAE
from slowmodes.features.rings import compute_ring_features
from slowmodes.features.torsions import compute_phi_psi, encode_angles
from slowmodes.systems import beltway
from slowmodes.systems.processes import sample_autoregressive


class Counts:
    """Lagged counts between the rows of `points`, along a path through them."""

    def __init__(self, points, path, lag):
        self.points = points
        entries = np.full(len(path) - lag, 1 / (len(path) - lag))
        self.counts = coo_array((entries, (path[:-lag], path[lag:])), (len(points),) * 2).tocsr()
        self.now, self.later = self.counts.sum(axis=1), self.counts.sum(axis=0)

    def compute_eigenvalues(self, z):
        weights = (self.now + self.later) / 2
        z = z - weights @ z
        lagged = z.T @ (self.counts @ z)
        return eigh((lagged + lagged.T) / 2, (z.T * weights) @ z, eigvals_only=True)[::-1]


@dataclass
class Task:
    """`score(function)` is a margin: at 0 or above, the quality is reached."""

    trajectories: list
    lag: int
    score: object
    n_modes: int = 1
    kind: str = "srv"
    peer_margin: float = 0.0
    other_folds: list = field(default_factory=list)

    def build_model(self, seed, device):
        return {"srv": SRV, "tae": TAE}[self.kind](self.lag, self.n_modes, seed, device=device)

    def score_model(self, model):
        if self.kind == "tae":
            return self.score(lambda x: (model.whitening_(x), model.predict(x)))
        return self.score(model.transform)


@dataclass
class Spectrum:
    counts: Counts
    floor: np.ndarray

    def __call__(self, transform):
        return (self.counts.compute_eigenvalues(transform(self.counts.points)) - self.floor).min()


@dataclass
class Reconstruction:
    """Takes a function that gives whitened points and their predicted successors."""

    counts: Counts
    tolerance: float

    def __call__(self, predict):
        x, predicted = predict(self.counts.points)
        weight = self.counts.now
        successors = self.counts.counts @ x / np.maximum(weight, 1e-300)[:, None]
        return self.tolerance - weight @ ((predicted - successors) ** 2).sum(axis=1)


@dataclass
class HeldOutScore:
    x: np.ndarray
    lag: int

    def __call__(self, transform):
        return VAMP(self.lag, epsilon=1e-12).fit_fetch(transform(self.x)).score(2)


def build_beltway_task(
    lag=3000, n_modes=1, tolerance=0.002, noise=0.0, kind="srv", steps=5_000_000, seed=7
):
    states = beltway.walk(steps, seed)
    x, exact = beltway.coordinates()[states], beltway.compute_spectrum(n_modes)[1]
    if noise:
        x += np.random.default_rng(seed).normal(0, noise, x.shape)
        counts = Counts(x[::50], np.arange(steps // 50), lag // 50)
        exact = exact[states[::50]]
    else:
        counts = Counts(beltway.coordinates(), states, lag)
    if kind == "tae":
        return Task([x], lag, Reconstruction(counts, 0.025), kind=kind)
    return Task([x], lag, Spectrum(counts, counts.compute_eigenvalues(exact) - tolerance), n_modes)


def get_data_path(name):
    return Path(os.environ["SLOWMODES_TEST_DATA"], name)


def build_ring_task(dr=0.02, r0=1.0, lag=10, quality=0.97, peer_quality=0.95, irrelevant_count=0):
    x = compute_ring_features(np.load(get_data_path("ala2-water-250ns/arr_0.npy"))[::2], 18, r0, dr)
    if (
        irrelevant_count
    ):  # irrelevant features that are autocorrelated at the lag, mixed into the ring's own
        x = np.hstack([x, sample_autoregressive([0.9] * irrelevant_count, len(x))])
        x = x @ np.random.default_rng(0).normal(size=(x.shape[1],) * 2)
    score = Spectrum(Counts(x, np.arange(len(x)), lag), np.array([quality]))
    return Task([x], lag, score, peer_margin=peer_quality - quality)


def build_cross_validation(trajectories, lag, n_modes):
    first, *others = (
        Task(
            trajectories[:i] + trajectories[i + 1 :],
            lag,
            HeldOutScore(trajectories[i], lag),
            n_modes,
        )
        for i in range(len(trajectories))
    )
    first.other_folds = others
    return first


def build_distances_task(lag=5, n_modes=2):
    directory = get_data_path("ala2-implicit-msmb")
    trajectory = mdtraj.load(directory / "trajectory-0.dcd", top=directory / "ala2.pdb")
    pairs = list(itertools.combinations(trajectory.topology.select("not element H"), 2))
    x = mdtraj.compute_distances(trajectory, pairs, periodic=False).astype(float)
    return build_cross_validation(np.array_split(x, 4), lag, n_modes)


def build_pentapeptide_task(lag=5, n_modes=3):
    directory = get_data_path("pentapeptide")
    trajectories = [
        mdtraj.load(f, top=directory / "init-ww-penta.pdb") for f in sorted(directory.glob("*.xtc"))
    ]
    features = [
        encode_angles(compute_phi_psi(trajectory.xyz, trajectory.topology)).astype(float)
        for trajectory in trajectories
    ]
    return build_cross_validation(features, lag, n_modes)


TASKS = {
    "beltway": build_beltway_task,
    "beltway-5-modes": lambda: build_beltway_task(n_modes=5, tolerance=0.01),
    "beltway-tae": lambda: build_beltway_task(kind="tae"),
    "thin-ring": build_ring_task,
    "distances": build_distances_task,
    "pentapeptide": build_pentapeptide_task,
    "beltway-lag-500": lambda: build_beltway_task(lag=500, seed=8),
    "beltway-noisy": lambda: build_beltway_task(noise=0.01, seed=9),
    "thinner-ring": lambda: build_ring_task(dr=0.03, r0=3, lag=5),
    "pentapeptide-lag-20": lambda: build_pentapeptide_task(lag=20, n_modes=2),
    "ring-among-others": lambda: build_ring_task(irrelevant_count=8),
    "pentapeptide-4-modes": lambda: build_pentapeptide_task(lag=2, n_modes=4),
    "distances-lag-2": lambda: build_distances_task(lag=2, n_modes=3),
    # Variations on which no default was chosen
    "beltway-lag-1200": lambda: build_beltway_task(lag=1200, seed=10),
    "beltway-tae-lag-1500": lambda: build_beltway_task(lag=1500, kind="tae", seed=11),
    "beltway-noisy-lag-1500": lambda: build_beltway_task(lag=1500, noise=0.01, seed=12),
    "ring-lag-30": lambda: build_ring_task(dr=0.05, r0=2, lag=15, quality=0.96, peer_quality=0.94),
    "pentapeptide-lag-8": lambda: build_pentapeptide_task(lag=8, n_modes=3),
    "distances-lag-10": lambda: build_distances_task(lag=10, n_modes=2),
}
