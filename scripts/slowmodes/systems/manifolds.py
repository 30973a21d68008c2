"""Samples that lie exactly on curves and surfaces of known dimension."""

import numpy as np

DIMENSIONS = {"line": 1, "parabola": 1, "S-curve": 2, "Swiss roll": 2}


def sample_manifold(name: str, count: int, seed: int) -> np.ndarray:
    """Sample `count` points of the manifold `name`, a key of `DIMENSIONS`, with a `seed`."""
    rng = np.random.default_rng(seed)
    u, v = rng.random((2, count))
    s_curve_angle, roll_angle = 3 * np.pi * (u - 0.5), 1.5 * np.pi * (1 + 2 * u)
    columns: dict[str, list[np.ndarray]] = {
        "line": list(np.outer([0.8, 0.6], rng.normal(size=count))),
        "parabola": [2 * u - 1, (2 * u - 1) ** 2],
        "S-curve": [
            np.sin(s_curve_angle),
            2 * v,
            np.sign(s_curve_angle) * (np.cos(s_curve_angle) - 1),
        ],
        "Swiss roll": [roll_angle * np.cos(roll_angle), 21 * v, roll_angle * np.sin(roll_angle)],
    }
    return np.column_stack(columns[name])
