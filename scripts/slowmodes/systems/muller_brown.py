"""The Müller-Brown surface, scaled as in Leban (2025): Langevin samples and its exact answers."""

from collections.abc import Callable
from functools import cache

import numpy as np

from slowmodes.numerics.curves import resample_curve

KT = 2.5
MINIMA = np.array([[-0.558, 1.442], [-0.050, 0.467], [0.623, 0.028]])
BOUNDS = ((-1.3, 1.0), (-0.5, 2.2))  # x has harmonic walls, as in the published samples

_SCALE, _OFFSET = 0.15, 146.7
_TERMS = np.array(  # A, a, b, c and the centre of A exp(a x² + b x y + c y²)
    [
        [-200, -1, 0, -10, 1, 0],
        [-100, -1, 0, -10, 0, 0.5],
        [-170, -6.5, 11, -6.5, -0.5, 1.5],
        [15, 0.7, 0.6, 0.7, -1, 1],
    ]
)
_WALLS, _WALL_STIFFNESS = BOUNDS[0], 2000.0
_FRICTION, _TIME_STEP, _STEPS_PER_FRAME = 10.0, 0.005, 200


def _compute_energy_and_force(
    x: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Takes arrays or, when compiled, scalars."""
    energy, force_x, force_y = 0 * x + _SCALE * _OFFSET, 0 * x, 0 * x
    for height, a, b, c, x0, y0 in _TERMS:
        u, v = x - x0, y - y0
        term = _SCALE * height * np.exp(a * u * u + b * u * v + c * v * v)
        energy += term
        force_x -= term * (2 * a * u + b * v)
        force_y -= term * (b * u + 2 * c * v)
    return energy, force_x, force_y


def potential(points: np.ndarray) -> np.ndarray:
    """Compute the potential, in the unit of `KT`, at `points` of shape (n_points, 2)."""
    return _compute_energy_and_force(points[:, 0], points[:, 1])[0]


def compute_force(points: np.ndarray) -> np.ndarray:
    """Compute the force at `points`, without the walls. Both have shape (n_points, 2)."""
    return np.column_stack(_compute_energy_and_force(points[:, 0], points[:, 1])[1:])


def sample(frames: int, seed: int, kt: float = KT, flattened: float = 0.0) -> np.ndarray:
    """Sample a Langevin trajectory of unit mass.

    Parameters
    ----------
    frames
        Number of frames, one time unit apart.
    seed
        Seed of the thermal noise.
    kt
        Thermal energy, in the potential's unit.
    flattened
        The sampling bias is −`flattened` times the potential.

    Returns
    -------
    shape (frames, 2)
    """
    noise = np.random.default_rng(seed).normal(size=(frames, _STEPS_PER_FRAME, 2))
    integrate, force_function = _compile_kernels()
    return integrate(force_function, noise * np.sqrt(kt), 1 - flattened)


@cache
def _compile_kernels() -> tuple[Callable, Callable]:
    import numba

    return numba.njit(_integrate_langevin), numba.njit(_compute_energy_and_force)


def _integrate_langevin(
    force_function: Callable, noise: np.ndarray, force_scale: float
) -> np.ndarray:
    """BAOAB steps (Leimkuhler and Matthews 2013)."""
    velocity_decay = np.exp(-_FRICTION * _TIME_STEP)
    noise_scale = np.sqrt(1 - velocity_decay**2)
    trajectory = np.empty((len(noise), 2))
    x, y, u, v = MINIMA[2, 0], MINIMA[2, 1], 0.0, 0.0
    for frame in range(len(noise)):
        for a, b in noise[frame]:
            _, force_x, force_y = force_function(x, y)
            wall_force = _WALL_STIFFNESS * (min(max(x, _WALLS[0]), _WALLS[1]) - x)
            u, v = (
                u + _TIME_STEP * (force_scale * force_x + wall_force),
                v + _TIME_STEP * force_scale * force_y,
            )
            x, y = x + _TIME_STEP / 2 * u, y + _TIME_STEP / 2 * v
            u, v = velocity_decay * u + noise_scale * a, velocity_decay * v + noise_scale * b
            x, y = x + _TIME_STEP / 2 * u, y + _TIME_STEP / 2 * v
        trajectory[frame, 0], trajectory[frame, 1] = x, y
    return trajectory


def compute_minimum_energy_path(points: int = 250) -> np.ndarray:
    """Compute the minimum energy path through the three minima, in shape (`points`, 2).

    This is the zero-temperature string method (E, Ren and Vanden-Eijnden 2007).
    """
    string = resample_curve(MINIMA, points)
    for _ in range(3000):
        string = resample_curve(string + 1e-3 * compute_force(string), points)
    return string
