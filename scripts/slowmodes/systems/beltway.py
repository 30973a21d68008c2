"""The Washington beltway: two circular valleys and a barrier (Chen et al. 2019, Eqs. 15 and 16).

State `i * ANGLES + j` lies at radius `i` and angle `j`. Eq. 16 has no ½ in its exponent, so the
chain samples about exp(−2V), not exp(−V). That is the chain whose timescales the paper gives.
"""

from dataclasses import dataclass

import numpy as np

RADII = np.linspace(0.6, 1.0, 20)
ANGLES = 200
_R1, _R2, _DR = 0.7, 0.9, 0.05


def compute_potential(r: np.ndarray) -> np.ndarray:
    """Compute the potential of Eq. 15, in kT, at the radii `r`."""
    in_valley = (abs(r - _R1) < _DR) | (abs(r - _R2) < _DR)
    on_barrier = (r >= _R1 + _DR) & (r <= _R2 - _DR)
    return np.select(
        [in_valley, on_barrier], [0.0, 4.0], 1.25 + 7.5 * (abs(r - _R1) + abs(r - _R2))
    )


def get_polar_coordinates() -> tuple[np.ndarray, np.ndarray]:
    """Get r and θ, in radians, of every state; each of shape (4000,)."""
    theta = 2 * np.pi * np.arange(ANGLES) / ANGLES
    return np.repeat(RADII, ANGLES), np.tile(theta, len(RADII))


def coordinates() -> np.ndarray:
    """Get (x, y) of every state, in shape (4000, 2)."""
    r, theta = get_polar_coordinates()
    return np.column_stack([r * np.cos(theta), r * np.sin(theta)])


@dataclass(frozen=True)
class Chain:
    """A sparse Markov chain.

    Parameters
    ----------
    targets, probabilities : shape (n_states, 5)
        State `s` moves to `targets[s, k]` with probability `probabilities[s, k]`.
    stationary : shape (n_states,)
        The stationary distribution.
    """

    targets: np.ndarray
    probabilities: np.ndarray
    stationary: np.ndarray


def build_chain() -> Chain:
    """Build the chain of Eq. 16: stay, or move to one of four neighbours within the radial grid."""
    radius_index, angle = np.divmod(np.arange(len(RADII) * ANGLES)[:, None], ANGLES)
    target_radius = radius_index + np.array([0, -1, 1, 0, 0])
    target_angle = (angle + np.array([0, 0, 0, -1, 1])) % ANGLES
    inside = (target_radius >= 0) & (target_radius < len(RADII))
    targets = np.where(inside, target_radius, radius_index) * ANGLES + target_angle
    boltzmann = np.exp(-compute_potential(get_polar_coordinates()[0]))
    weights = inside * boltzmann[targets]
    stationary = boltzmann * weights.sum(axis=1)  # by detailed balance
    return Chain(
        targets, weights / weights.sum(axis=1, keepdims=True), stationary / stationary.sum()
    )


def compute_spectrum(n_modes: int) -> tuple[np.ndarray, np.ndarray]:
    """Compute the `n_modes` slowest exact modes.

    Returns
    -------
    timescales : shape (n_modes,)
        In steps, slowest first.
    eigenfunctions : shape (n_states, n_modes)
        Orthonormal under the stationary distribution. A degenerate pair is rotated to its
        cos θ-like and sin θ-like members, and the outer valley is positive at θ = 0⁺.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.linalg import eigsh

    chain = build_chain()
    sqrt_stationary = np.sqrt(chain.stationary)
    rows = np.repeat(np.arange(len(sqrt_stationary)), chain.targets.shape[1])
    columns = chain.targets.ravel()
    entries = chain.probabilities.ravel() * sqrt_stationary[rows] / sqrt_stationary[columns]
    symmetric = coo_array((entries, (rows, columns))).tocsc()
    start = np.random.default_rng(0).normal(size=len(sqrt_stationary))
    values, vectors = eigsh(symmetric, k=n_modes + 3, sigma=1 + 1e-6, v0=start)
    order = np.argsort(-values)[1:]
    values, modes = values[order], vectors[:, order] / sqrt_stationary[:, None]

    outer = np.argmin(abs(RADII - _R2)) * ANGLES
    for k in np.flatnonzero(np.diff(values) > -1e-12):
        a, b = modes[outer, k : k + 2]
        modes[:, k : k + 2] = modes[:, k : k + 2] @ np.array([[a, -b], [b, a]]) / np.hypot(a, b)
    modes *= np.sign(modes[outer + 1])
    return -1 / np.log(values[:n_modes]), modes[:, :n_modes]


def walk(steps: int, seed: int) -> np.ndarray:
    """Sample `steps` state indices, from the stationary distribution on, with the random `seed`."""
    import numba

    chain = build_chain()
    rng = np.random.default_rng(seed)
    states = np.empty(steps, dtype=np.int16)
    states[0] = rng.choice(len(chain.stationary), p=chain.stationary)
    thresholds = np.cumsum(chain.probabilities, axis=1)
    numba.njit(cache=True)(_propagate_chain)(states, chain.targets, thresholds, rng.random(steps))
    return states


def _propagate_chain(
    states: np.ndarray, targets: np.ndarray, thresholds: np.ndarray, uniforms: np.ndarray
) -> None:
    for t in range(1, len(states)):
        state, move = states[t - 1], 0
        for k in range(targets.shape[1] - 1):
            move += uniforms[t] >= thresholds[state, k]
        states[t] = targets[state, move]
