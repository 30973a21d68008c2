"""A fitted model as float64 NumPy layers, for gradients and for export."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Formula:
    """Affine layers with tanh between them.

    Parameters
    ----------
    layers
        Matrices of shape (n_outputs, n_inputs + 1), whose last column is the bias.
    """

    layers: tuple[np.ndarray, ...]

    def __call__(self, x: np.ndarray) -> np.ndarray:
        for depth, layer in enumerate(self.layers):
            x = (np.tanh(x) if depth else x) @ layer[:, :-1].T + layer[:, -1]
        return x

    def evaluate_with_gradient(self, x: np.ndarray, output: int) -> tuple[np.ndarray, np.ndarray]:
        """Evaluate one output and its gradient.

        Parameters
        ----------
        x : shape (..., n_inputs)
        output
            The output's index, from 0.

        Returns
        -------
        value : shape (...)
        gradient : shape (..., n_inputs)
        """
        derivatives = []
        for layer in self.layers[:-1]:
            x = np.tanh(x @ layer[:, :-1].T + layer[:, -1])
            derivatives.append(1 - x * x)
        last = self.layers[-1][output]
        gradient = np.broadcast_to(last[:-1], x.shape)
        for layer, derivative in zip(self.layers[-2::-1], derivatives[::-1], strict=True):
            gradient = (gradient * derivative) @ layer[:, :-1]
        return x @ last[:-1] + last[-1], gradient

    def prepend_affine(self, mean: np.ndarray, matrix: np.ndarray) -> Self:
        """Compose the formula f into x ↦ f((x − `mean`) @ `matrix`)."""
        first, *others = self.layers
        weights = first[:, :-1] @ matrix.T
        return type(self)((np.column_stack([weights, first[:, -1] - weights @ mean]), *others))

    def append_affine(self, mean: np.ndarray, matrix: np.ndarray) -> Self:
        """Compose the formula f into x ↦ (f(x) − `mean`) @ `matrix`."""
        *others, last = self.layers
        shifted = np.column_stack([last[:, :-1], last[:, -1] - mean])
        return type(self)((*others, matrix.T @ shifted))
