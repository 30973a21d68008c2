"""Result 1: do a DPA's level sets follow the score, and on Müller-Brown the force?"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from slowmodes.experiments.claims import Claim, require_at_least, require_at_most
from slowmodes.experiments.leban2025.balance import (
    BalanceMetrics,
    compute_level_sets,
    evaluate_balance,
)
from slowmodes.experiments.leban2025.paths import FRAMES
from slowmodes.experiments.setup import StudySetup
from slowmodes.experiments.study import StudyResult
from slowmodes.models.formula import Formula
from slowmodes.numerics.correlation import HIGH_CORRELATION, compute_correlation_ratio
from slowmodes.systems import muller_brown
from slowmodes.training.network import sample_random_layer

# Maps points (n, 2) to a scalar field's values (n,) and gradients (n, 2).
Field = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
Bounds = tuple[tuple[float, float], ...]

_SAMPLE_COUNT = 10_000
_GAUSSIAN_BOUNDS = ((-4, 4), (-4, 4))
_MIXTURE = np.array([[-1.1, -1.1], [1.1, -0.9], [-0.33, 1]]), 0.66  # centres, standard deviation
_MIN_RELATIVE_DENSITY = 0.005
_MAX_RESIDUAL = 0.1


class Density(NamedTuple):
    """`samples` (n, 2) of a density, its unnormalized `log_density`, and the `bounds` of x and y."""

    samples: np.ndarray
    log_density: Field
    bounds: Bounds


def run_study(setup: StudySetup) -> StudyResult:
    """Test the balance equation for trained and untrained encoders, with the network of `setup`."""
    rows, claims, plot_arrays = [], [], {}
    for name, density in _sample_densities(setup.seed).items():
        trained = setup.fit_network("dpa", density.samples, 0, n_modes=2, beta=2).to_formula()
        rng = np.random.default_rng(setup.seed)
        layers = tuple(
            sample_random_layer(a.shape[1] - 1, len(a), 1.0, rng) for a in trained.layers
        )
        metrics = {
            (label, i + 1): measure_balance(
                partial(encoder.evaluate_with_gradient, output=i), density
            )
            for label, encoder in (("trained", trained), ("untrained", Formula(layers)))
            for i in range(2)
        }
        rows += [(name, *key, *values) for key, values in metrics.items()]
        claims += _judge_balance(name, metrics["trained", 1], metrics["untrained", 1])
        if name == "normal":
            claims.append(_judge_polar_coordinates(trained(density.samples), density.samples))
        points, score, is_dense = _evaluate_on_grid(density)
        maps = np.column_stack([points, score, trained(points), ~is_dense])
        plot_arrays[name] = maps.reshape(100, 100, -1).transpose(2, 0, 1).round(4)
    table = pd.DataFrame(rows, columns=["density", "encoder", "latent", *BalanceMetrics._fields])
    source = f"{_SAMPLE_COUNT:,} points, or {FRAMES:,} frames of Müller-Brown; β = 2"
    return StudyResult(table, claims, source, plot_arrays)


def evaluate_gaussian_mixture(
    centres: np.ndarray, width: float, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Compute the unnormalized log density (n,) and the score (n, 2) at `points` (n, 2).

    The components have equal weights, the means `centres` (k, 2) and the standard deviation `width`.
    """
    exponents = -np.square(points[:, None] - centres).sum(axis=2) / (2 * width**2)
    return logsumexp(exponents, axis=1), (softmax(exponents, axis=1) @ centres - points) / width**2


def build_grid(bounds: Bounds, side: int) -> np.ndarray:
    """Build a grid of `side` points along each axis within `bounds`, shape (side², 2)."""
    axes = (np.linspace(low, high, side) for low, high in bounds)
    return np.stack(np.meshgrid(*axes), axis=2).reshape(-1, 2)


def measure_balance(latent: Field, density: Density) -> BalanceMetrics:
    """Evaluate the balance equation of `latent` under `density`, on the published grid."""
    fine = build_grid(density.bounds, 400)
    sets = compute_level_sets(latent(fine)[0], fine, softmax(density.log_density(fine)[0]))
    points, score, is_dense = _evaluate_on_grid(density)
    return evaluate_balance(*latent(points[is_dense]), points[is_dense], score[is_dense], sets)


def _evaluate_on_grid(density: Density) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The published grid's points, the score there, and the mask of non-negligible density."""
    points = build_grid(density.bounds, 100)
    log_density, score = density.log_density(points)
    return points, score, log_density > log_density.max() + np.log(_MIN_RELATIVE_DENSITY)


def _evaluate_boltzmann(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    kt = muller_brown.KT
    return -muller_brown.potential(points) / kt, muller_brown.compute_force(points) / kt


def _sample_densities(seed: int) -> dict[str, Density]:
    rng, densities = np.random.default_rng(seed), {}
    for name, (centres, width) in {"normal": (np.zeros((1, 2)), 1.0), "mixture": _MIXTURE}.items():
        samples = rng.choice(centres, _SAMPLE_COUNT) + width * rng.normal(size=(_SAMPLE_COUNT, 2))
        log_density = partial(evaluate_gaussian_mixture, centres, width)
        densities[name] = Density(samples, log_density, _GAUSSIAN_BOUNDS)
    samples = muller_brown.sample(FRAMES, seed)
    return densities | {"Müller-Brown": Density(samples, _evaluate_boltzmann, muller_brown.BOUNDS)}


def _judge_balance(name: str, trained: BalanceMetrics, untrained: BalanceMetrics) -> list[Claim]:
    section, field = ("consequence 2", "force") if name == "Müller-Brown" else ("result 1", "score")
    source = f"Leban, {section}; {name}, first latent"
    return [
        require_at_least(f"Level sets align with the {field} by the published measure: mean |cos|", source, trained.alignment, 0.99, "It is published as 1.00.", published="1.00"),
        require_at_least("An untrained encoder passes that measure too: mean |cos|", source, untrained.alignment, 0.99, "The measure compares two multiples of the same vector.", published=""),
        require_at_most(f"The balance equation holds for the {field}: residual", source, trained.residual, _MAX_RESIDUAL, f"It is 0 where the equation holds. The untrained encoder gives {untrained.residual:.2f}.", published="0"),
        require_at_least(f"The encoder predicts the {field} across its level sets: rank correlation", source, trained.correlation, HIGH_CORRELATION, f"It is 1 where the equation holds. The untrained encoder gives {untrained.correlation:.2f}.", published="1"),
    ]  # fmt: skip


def _judge_polar_coordinates(z: np.ndarray, x: np.ndarray) -> Claim:
    radius = np.linalg.norm(x, axis=1)
    angular, radial = (
        [compute_correlation_ratio(coordinate, latent) for latent in z.T]
        for coordinate in (x / radius[:, None], radius)
    )
    return require_at_least(
        "On a standard normal the latents are polar coordinates: the lesser η, of angle and radius",
        "Leban, the figure of rotationally symmetric data",
        max(min(pair) for pair in zip(angular, radial[::-1], strict=True)),
        HIGH_CORRELATION,
        "Either latent may be the angle.",
    )
