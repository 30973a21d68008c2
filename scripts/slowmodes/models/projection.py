"""Estimators whose modes are linear combinations of a network's outputs, or of the features."""

from dataclasses import dataclass

import numpy as np

from slowmodes.models.base import Estimator
from slowmodes.models.formula import Formula


@dataclass(eq=False)
class ProjectingEstimator(Estimator):
    """Modes are `(outputs − mean) @ projection`."""

    def to_formula(self) -> Formula:
        """Express `transform`, whitening included, as affine layers."""
        self._require_fit()
        inner = Formula(self._get_layers()).append_affine(self._mean, self._projection)
        return inner.prepend_affine(self.whitening_.mean, self.whitening_.matrix)

    def _get_layers(self) -> tuple[np.ndarray, ...]:
        """Get the affine layers that map whitened features to `_evaluate_outputs`."""
        return (np.eye(len(self._mean), len(self._mean) + 1),)

    def _evaluate_outputs(self, x: np.ndarray) -> np.ndarray:
        """Evaluate the basis functions of the modes on unwhitened rows."""
        return self.whitening_(x)

    def _set_modes(self, outputs: np.ndarray, mean: np.ndarray, vectors: np.ndarray) -> None:
        """Keep the first `n_modes` vectors, signed so that each mode has positive skewness."""
        self._require_modes(vectors.shape[1])
        vectors = vectors[:, : self.n_modes]
        modes = (outputs[:: max(len(outputs) >> 16, 1)] - mean) @ vectors
        self._mean = mean
        self._projection = vectors * np.where((modes * modes * modes).sum(axis=0) < 0, -1, 1)

    def _evaluate_modes(self, x: np.ndarray) -> np.ndarray:
        return (self._evaluate_outputs(x) - self._mean) @ self._projection

    def _get_state(self) -> dict[str, np.ndarray]:
        state = {"mean": self._mean, "projection": self._projection}
        return state | ({"loss": np.array(self.loss_)} if hasattr(self, "loss_") else {})

    def _set_state(self, arrays: dict[str, np.ndarray]) -> None:
        self._mean, self._projection = arrays["mean"], arrays["projection"]
        if "loss" in arrays:
            self.loss_ = float(arrays["loss"])
