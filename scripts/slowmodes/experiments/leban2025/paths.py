"""The minimum free-energy path of Müller-Brown, extracted from each model's latents."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from slowmodes.analysis.path import transition_path
from slowmodes.experiments.claims import Claim, require_at_most
from slowmodes.experiments.leban2025.autoencoders import Autoencoder
from slowmodes.experiments.setup import StudySetup
from slowmodes.experiments.study import StudyResult
from slowmodes.models.formula import Formula
from slowmodes.models.stochastic import StochasticEstimator
from slowmodes.numerics.correlation import compute_correlation, compute_correlation_ratio
from slowmodes.numerics.curves import compute_arc_lengths, resample_curve
from slowmodes.systems import muller_brown

FRAMES = 5001

_PATH_POINTS = 250
_KL_WEIGHTS = {"autoencoder": 0.0, "vae": 1.0, "beta_vae": 4.0}


class PathDistances(NamedTuple):
    """The mean (`chamfer`), maximum (`hausdorff`) and 95th percentile (`p95`) of the distances."""

    chamfer: float
    hausdorff: float
    p95: float


def run_study(setup: StudySetup) -> StudyResult:
    """Extract each model's path by both procedures, for `setup.dpa_seeds` seeds."""
    reference = muller_brown.compute_minimum_energy_path(_PATH_POINTS)
    paths: dict[tuple[str, int | None], np.ndarray] = {}
    for seed in range(setup.seed, setup.seed + setup.dpa_seeds):
        x = muller_brown.sample(FRAMES, seed)
        for name, model in _fit_models(setup, x, seed).items():
            z = model.transform(x)
            paths[name, seed] = extract_guided_path(model.to_formula(), reference)
            paths[f"{name}_blind", seed] = extract_blind_path(z[:, :1] if name == "dpa" else z, x)
    paths["straight_line", None] = resample_curve(muller_brown.MINIMA[::2], _PATH_POINTS)
    paths["polyline", None] = resample_curve(muller_brown.MINIMA, _PATH_POINTS)
    table = pd.DataFrame(
        [(*key, *compute_path_distances(path, reference)) for key, path in paths.items()],
        columns=["model", "seed", *PathDistances._fields],
    ).astype({"seed": "Int64"})
    source = f"Müller-Brown at kT = {muller_brown.KT}, {FRAMES:,} new frames for each of {setup.dpa_seeds} seeds"
    plot_arrays = {"reference": reference, "paths": np.array([*paths.values()])[:, ::3].round(3)}
    claims = _judge_paths(table, f"Leban, consequence 2; {source}")
    return StudyResult(table, claims, source, plot_arrays)


def compute_path_distances(path: np.ndarray, reference: np.ndarray) -> PathDistances:
    """Measure from each point of `path` (n, 2) to the nearest of `reference` (m, 2), and back."""
    distances = cdist(path, reference)
    forward, backward = distances.min(axis=1), distances.min(axis=0)
    return PathDistances(
        chamfer=float(forward.mean() + backward.mean()) / 2,
        hausdorff=float(max(forward.max(), backward.max())),
        p95=float(np.percentile([*forward, *backward], 95)),
    )


def extract_guided_path(encoder: Formula, reference: np.ndarray) -> np.ndarray:
    """Extract a path from `encoder` by the published procedure, shape (250, 2).

    The true path `reference` (n, 2) selects the latent, its range and the starting point. Damped
    Newton steps along the latent's gradient then reach each of its values in turn.
    """
    arc_lengths, latents = compute_arc_lengths(reference), encoder(reference)
    best = int(np.argmax([abs(compute_correlation(z, arc_lengths)) for z in latents.T]))
    first, last = np.polyval(np.polyfit(arc_lengths, latents[:, best], 1), arc_lengths[[0, -1]])
    path = [reference[0]]
    for target in np.linspace(first, last, _PATH_POINTS)[1:]:
        point = path[-1]
        for _ in range(200):
            value, gradient = encoder.evaluate_with_gradient(point, best)
            if abs(target - value) < 1e-6:
                break
            point = point + (target - value) / 2 * gradient / (gradient @ gradient + 1e-12)
        path.append(point)
    return np.array(path)


def extract_blind_path(z: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Extract a path without the true one, shape (250, 2).

    It follows the column of `z` (n, n_latents) that explains the most variance of `x` (n, 2).
    """
    best = int(np.argmax([compute_correlation_ratio(x, column) for column in z.T]))
    return resample_curve(transition_path(z[:, best], x).points, _PATH_POINTS)


def _fit_models(setup: StudySetup, x: np.ndarray, seed: int) -> dict[str, StochasticEstimator]:
    models = {"dpa": setup.fit_network("dpa", x, 0, n_modes=2, beta=2, seed=seed)}
    for name, weight in _KL_WEIGHTS.items():
        models[name] = Autoencoder(
            n_modes=2, seed=seed, hidden=tuple(setup.hidden), device=setup.device, kl_weight=weight
        ).fit(x)
    return models


def _judge_paths(table: pd.DataFrame, source: str) -> list[Claim]:
    chamfer = {model: np.sort(values) for model, values in table.groupby("model").chamfer}
    runner_up = min(_KL_WEIGHTS, key=lambda name: np.median(chamfer[name]))
    return [
        require_at_most(
            "A DPA's path by the published procedure: mean Chamfer distance, every seed counted",
            source,
            chamfer["dpa"].mean(),
            0.262,
            f"The published mean leaves out the worst seed; without it, this one is {chamfer['dpa'][:-1].mean():.3f}.",
            published="0.262",
        ),
        require_at_most(
            "A DPA's path without using the true one: mean Chamfer distance",
            source,
            chamfer["dpa_blind"].mean(),
            round(chamfer["polyline"].item(), 3),
            "That of straight lines through the three minima, which a user would have to know.",
            published="",
        ),
        require_at_most(
            "By the published procedure a DPA beats every other autoencoder: median Chamfer distance",
            source,
            np.median(chamfer["dpa"]),
            round(np.median(chamfer[runner_up]), 3),
            f"The median of the best other model, the {runner_up}. Medians, since a path can diverge.",
        ),
    ]
