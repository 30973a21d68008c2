"""The cases of the ablation: the training benchmark's tasks, and inputs that they do not cover.

Each takes a seed and returns a `Case`. A higher score is better.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import subspace_angles
from tasks import TASKS, Counts, Reconstruction, build_ring_task

from slowmodes import DPA, SRV, TAE, TICA, VDE
from slowmodes.export.distillation import distill_network
from slowmodes.systems import beltway, manifolds
from slowmodes.systems.processes import sample_autoregressive, sample_telegraph


class Case(NamedTuple):
    """`fit(config)` is timed, and `score` of its result succeeds at `threshold`, if any."""

    fit: Callable
    score: Callable
    threshold: float | None = None


def build_case(model, data, score, threshold=None):
    def fit(config):
        model._config = config
        return model.fit(data)

    return Case(fit, score, threshold)


def compute_eigenvalues(modes, lag):
    return Counts(modes, np.arange(len(modes)), lag).compute_eigenvalues(modes)


def compute_correlation(a, b):
    return abs(np.corrcoef(np.ravel(a), b)[0, 1])


@cache
def load_task(name):
    return build_ring_task(irrelevant_count=30) if name == "ring-among-30" else TASKS[name]()


def build_benchmark_case(name, seed):
    """The score is the task's margin, or its VAMP-2 score on a held-out trajectory."""
    folds = [load_task(name), *load_task(name).other_folds]
    task = folds[seed % len(folds)]
    threshold = 0.0 if len(folds) == 1 else None
    return build_case(task.build_model(seed, "cpu"), task.trajectories, task.score_model, threshold)


def build_product_case(feature_count, autocorrelation, seed):
    """Correlation with a slow two-state mode that is the product of two fast features."""
    fast, slow = sample_telegraph([autocorrelation, 0.996], 40_000, seed).T
    x = 0.3 * sample_autoregressive(np.linspace(0.3, 0.9, feature_count), len(slow), seed)
    x[:, :2] += np.column_stack([fast, fast * slow])
    x = x @ np.random.default_rng(seed).normal(size=(feature_count,) * 2)

    def score(model):
        return compute_correlation(model.transform(x[30_000:]), slow[30_000:])

    return build_case(SRV(10, seed=seed, device="cpu"), x[:30_000], score, 0.97)


def build_square_case(seed):
    """The least cosine with two slow modes, where the square of one can displace the other."""
    slow = sample_autoregressive([0.99, 0.99], 50_000, seed)
    x = sample_autoregressive([0.4] * 10, 50_000, 1000 + seed)
    x[:, :2] = slow + np.column_stack([np.sin(2 * x[:, 2]), x[:, 3] ** 2])

    def score(model):
        return np.cos(subspace_angles(model.transform(x), slow - slow.mean(axis=0))).min()

    return build_case(SRV(10, 2, seed, device="cpu"), x, score, 0.95)


def build_curved_case(seed):
    """The eigenvalue less the exact one, for a curved mode and 15,000 frames."""
    x = sample_autoregressive([0.99, *np.linspace(0.3, 0.85, 11)], 45_000, seed)
    exact = compute_eigenvalues(x[15_000:, :1], 5)[0]
    x[:, 0] += 1.5 * x[:, 1] ** 2

    def score(model):
        return compute_eigenvalues(model.transform(x[15_000:]), 5)[0] - exact

    return build_case(SRV(5, seed=seed, device="cpu"), x[:15_000], score, -0.025)


def build_two_state_case(seed):
    """Correlation with a curved two-state mode among white noise, so that no other mode is slow."""
    slow = sample_telegraph([0.99], 40_000, seed)[:, 0]
    x = sample_autoregressive([0] * 12, len(slow), seed)
    x[:, 0] = slow + 0.3 * x[:, 0] + np.sin(2 * x[:, 1]) + x[:, 2] ** 2

    def score(model):
        return compute_correlation(model.transform(x[30_000:]), slow[30_000:])

    return build_case(SRV(5, seed=seed, device="cpu"), x[:30_000], score, 0.97)


def build_screening_case(seed):
    """The eigenvalue of the thin ring beside 60 features of white noise."""
    (ring,) = load_task("thin-ring").trajectories
    x = np.hstack([ring, sample_autoregressive([0] * 60, len(ring), seed)])
    return build_case(SRV(10, seed=seed, device="cpu"), x, lambda m: m.eigenvalues_[0], 0.97)


def build_short_vde_case(seed):
    """The eigenvalue on new data of a VDE of a short Gaussian trajectory."""
    x, unseen = sample_gaussian(2000, seed), sample_gaussian(20_000, 1000 + seed)
    model = VDE(2, seed=seed, hidden=(20, 20), device="cpu", lam=0.1)
    return build_case(model, x, lambda model: compute_eigenvalues(model.transform(unseen), 2)[0])


def build_short_case(sample, frame_count, threshold, seed):
    """The summed eigenvalues on new data, less TICA's, after training on a short trajectory."""
    x, unseen = sample(frame_count, seed), sample(20_000, 1000 + seed)

    def score(model):
        ours, tica = (m.transform(unseen) for m in (model, TICA(2, 2).fit(x)))
        return compute_eigenvalues(ours, 2).sum() - compute_eigenvalues(tica, 2).sum()

    return build_case(SRV(2, 2, seed, device="cpu"), x, score, threshold)


def sample_gaussian(frame_count, seed):
    return sample_autoregressive([0.995, 0.99, *[0.3] * 6], frame_count, seed)


def sample_wide_gaussian(frame_count, seed):
    return sample_autoregressive([0.9, 0.85, *[0.3] * 98], frame_count, seed)


def sample_metastable(frame_count, seed):
    x = 0.3 * sample_autoregressive([0.3] * 3, frame_count, seed)
    x[:, :2] += sample_telegraph([0.995, 0.99], frame_count, seed)
    return x


@cache
def load_noisy_beltway():
    states = beltway.walk(5_000_000, 1)[::40]
    points = beltway.coordinates()
    noise = np.random.default_rng(0).normal(0, 1e-4, (len(states), 2))
    return points[states] + noise, Reconstruction(Counts(points, states, 75), 0.05)


def build_noisy_tae_case(seed):
    """The margin of a TAE within 0.05 of the beltway's bound, where no state repeats."""
    x, score = load_noisy_beltway()

    def score_model(model):
        return score(lambda points: (model.whitening_(points), model.predict(points)))

    return build_case(TAE(75, seed=seed, device="cpu"), x, score_model, 0.0)


def build_vde_case(lam, seed):
    """Minus the VDE's loss on the beltway."""
    model = VDE(3000, seed=seed, device="cpu", lam=lam)
    return build_case(model, load_task("beltway").trajectories, lambda model: -model.loss_)


def build_dpa_case(name, seed):
    """Minus the summed logarithms of the held-out energy scores, which `dimension_` compares."""
    if name == "lagged":
        x = sample_autoregressive([0.9, 0.0, 0.0], 5000, seed) * [1, 3, 2]
        model = DPA(1, 1, seed, device="cpu")
    else:
        x = manifolds.sample_manifold(name, 4000, seed)
        model = DPA(seed=seed, device="cpu")
    return build_case(model, x, lambda model: -np.log(model.losses_).sum())


def build_distillation_case(seed):
    """Minus the largest error of a small network that imitates an SRV of the pentapeptide."""
    task = load_task("pentapeptide")
    formula = task.build_model(seed, "cpu").fit(task.trajectories).to_formula()
    fit = partial(distill_network, formula, np.concatenate(task.trajectories))
    return Case(fit, lambda result: -result.max_error.mean())


CASES = {name: partial(build_benchmark_case, name) for name in [*TASKS, "ring-among-30"]} | {
    "product-12": partial(build_product_case, 12, 0),
    "product-30": partial(build_product_case, 30, 0),
    "product-70": partial(build_product_case, 70, 0.9),
    "square": build_square_case,
    "two-state": build_two_state_case,
    "ring-and-noise": build_screening_case,
    "short-vde": build_short_vde_case,
    "curved": build_curved_case,
    "short-gaussian": partial(build_short_case, sample_gaussian, 4000, -1e-3),
    "short-metastable": partial(build_short_case, sample_metastable, 4000, 0.05),
    "wide-gaussian": partial(build_short_case, sample_wide_gaussian, 25_000, -1e-3),
    "noisy-tae": build_noisy_tae_case,
    "vde": partial(build_vde_case, 0.5),
    "vde-0.9": partial(build_vde_case, 0.9),
    "swiss-roll": partial(build_dpa_case, "Swiss roll"),
    "lagged-dpa": partial(build_dpa_case, "lagged"),
    "distillation": build_distillation_case,
}
