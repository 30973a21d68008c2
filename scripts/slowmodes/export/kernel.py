"""One mode and its gradient from atom positions, compiled because it runs at every MD step."""

import math

import numpy as np
from numba import njit

Vector = tuple[float, float, float]


@njit(cache=True, inline="always")
def _dot_product(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit(cache=True, inline="always")
def _cross_product(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@njit(cache=True, inline="always")
def _compute_displacement(x: np.ndarray, i: int, j: int) -> Vector:
    return x[j, 0] - x[i, 0], x[j, 1] - x[i, 1], x[j, 2] - x[i, 2]


@njit(cache=True, inline="always")
def _add_scaled(a: Vector, factor: float, b: np.ndarray) -> Vector:
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@njit(cache=True)
def _wrap_displacement(displacement: Vector, box: np.ndarray) -> Vector:
    """For OpenMM's reduced box vectors. It gives the minimum image of a short displacement."""
    displacement = _add_scaled(displacement, -np.rint(displacement[2] / box[2, 2]), box[2])
    displacement = _add_scaled(displacement, -np.rint(displacement[1] / box[1, 1]), box[1])
    return _add_scaled(displacement, -np.rint(displacement[0] / box[0, 0]), box[0])


@njit(cache=True)
def _find_minimum_image(displacement: Vector, box: np.ndarray) -> Vector:
    best = displacement = _wrap_displacement(displacement, box)
    if 4 * _dot_product(best, best) < min(box[0, 0], box[1, 1], box[2, 2]) ** 2:
        return best  # no lattice vector is shorter than the least diagonal element
    for i in range(27):
        other = _add_scaled(
            _add_scaled(_add_scaled(displacement, i % 3 - 1, box[0]), i // 3 % 3 - 1, box[1]),
            i // 9 - 1,
            box[2],
        )
        best = other if _dot_product(other, other) < _dot_product(best, best) else best
    return best


@njit(cache=True)
def _compute_internal_coordinates(
    x: np.ndarray, box: np.ndarray, measured: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each coordinate, and its gradient at its atoms (Blondel and Karplus 1996)."""
    q, jacobian = np.empty(len(measured)), np.zeros((len(measured), 4, 3))
    for n in range(len(measured)):
        i, j, k, m, is_intermolecular = measured[n]
        a = _compute_displacement(x, i, j)
        if k < 0:
            a = _find_minimum_image(a, box) if is_intermolecular and len(box) else a
            q[n] = math.sqrt(_dot_product(a, a))
            for axis in range(3):
                jacobian[n, 0, axis], jacobian[n, 1, axis] = -a[axis] / q[n], a[axis] / q[n]
            continue
        b, c = _compute_displacement(x, j, k), _compute_displacement(x, k, m)
        u, v, length = _cross_product(a, b), _cross_product(b, c), math.sqrt(_dot_product(b, b))
        q[n] = math.atan2(length * _dot_product(a, v), _dot_product(u, v))
        for axis in range(3):
            first, last = (
                -length * u[axis] / _dot_product(u, u),
                length * v[axis] / _dot_product(v, v),
            )
            shared = (last * _dot_product(c, b) - first * _dot_product(a, b)) / length**2
            jacobian[n, 0, axis], jacobian[n, 1, axis] = first, shared - first
            jacobian[n, 2, axis], jacobian[n, 3, axis] = -shared - last, last
    return q, jacobian


@njit(cache=True, fastmath={"reassoc", "contract"})
def _evaluate_network(
    x: np.ndarray, weights: np.ndarray, widths: np.ndarray
) -> tuple[float, np.ndarray]:
    """Return the single output, and its gradient by backpropagation."""
    values, start = np.empty((len(widths), widths.max())), 0
    values[0, : len(x)] = x
    for depth in range(1, len(widths)):
        size, previous = widths[depth - 1], values[depth - 1]
        for unit in range(widths[depth]):
            row, total = weights[start : start + size], weights[start + size]
            for i in range(size):
                total += row[i] * previous[i]
            values[depth, unit] = total if depth == len(widths) - 1 else math.tanh(total)
            start += size + 1
    gradient = np.ones(1)
    for depth in range(len(widths) - 1, 0, -1):
        size = widths[depth - 1]
        inner = np.zeros(size)
        for unit in range(widths[depth] - 1, -1, -1):
            start -= size + 1
            row, factor = weights[start : start + size], gradient[unit]
            for i in range(size):
                inner[i] += factor * row[i]
        gradient = inner * (1 - values[depth - 1, :size] ** 2) if depth > 1 else inner
    return values[-1, 0], gradient


@njit(cache=True)
def compute_mode_and_force(
    x: np.ndarray,
    box: np.ndarray,
    steps: np.ndarray,
    measured: np.ndarray,
    inputs: np.ndarray,
    weights: np.ndarray,
    widths: np.ndarray,
) -> tuple[float, np.ndarray]:
    """Compute the mode, and minus its gradient in the shape of `x`.

    Parameters
    ----------
    x : shape (n_atoms, 3)
        Positions in nm.
    box : shape (3, 3), or (0, 3) without periodic boundaries
        Box vectors in nm.
    steps : shape (n_steps, 2)
        In this order, each second atom takes the image nearest to the first.
    measured : shape (n_coordinates, 5)
        A torsion's four atoms, or a distance's two and −1 twice; then 1 if they span two bodies.
    inputs : shape (n_inputs, 7)
        The fields of each `Input`.
    weights
        The layers' matrices, flattened by rows and concatenated.
    widths : shape (n_layers + 1,)
        The number of inputs, then each layer's outputs. The last is 1.
    """
    x = x.copy()
    for n in range(len(steps) if len(box) else 0):
        i, j = steps[n]
        x[j] = _add_scaled(_find_minimum_image(_compute_displacement(x, i, j), box), 1.0, x[i])
    q, jacobian = _compute_internal_coordinates(x, box, measured)
    features, derivatives = np.empty(len(inputs)), np.empty((len(inputs), 2))
    for n in range(len(inputs)):
        linear, offset, slope, cut, angular, frequency, phase = inputs[n]
        amplitude = offset + slope * (q[int(linear)] + 2 * math.pi * (q[int(linear)] < cut))
        angle = frequency * q[int(angular)] - phase
        features[n] = amplitude * math.cos(angle)
        derivatives[n, 0], derivatives[n, 1] = (
            slope * math.cos(angle),
            -amplitude * frequency * math.sin(angle),
        )
    mode, gradient = _evaluate_network(features, weights, widths)
    coordinate_gradient, force = np.zeros(len(q)), np.zeros_like(x)
    for n in range(len(inputs)):
        coordinate_gradient[int(inputs[n, 0])] += gradient[n] * derivatives[n, 0]
        coordinate_gradient[int(inputs[n, 4])] += gradient[n] * derivatives[n, 1]
    for n in range(len(q)):
        for slot in range(2 if measured[n, 2] < 0 else 4):
            for axis in range(3):
                force[measured[n, slot], axis] -= coordinate_gradient[n] * jacobian[n, slot, axis]
    return mode, force
