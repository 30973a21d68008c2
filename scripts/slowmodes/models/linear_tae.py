"""The linear time-lagged autoencoder (Chen, Sidky and Ferguson 2019, section A)."""

from dataclasses import dataclass

import numpy as np

from slowmodes.config.model_registry import Capabilities
from slowmodes.data.frames import Frames
from slowmodes.io.files import PathLike
from slowmodes.models.projection import ProjectingEstimator


@dataclass(eq=False)
class LinearTAE(ProjectingEstimator):
    """The linear latent from which a linear decoder best predicts x(t + τ), in closed form.

    It keeps the components of greatest σ²A² (Eq. 9), and `loss_` is Eq. 2 at that optimum, with
    symmetrized covariances. On whitened features, the default, these are TICA's components.
    The parameters are those of `Estimator`.
    """

    capabilities = Capabilities(
        description="a linear time-lagged autoencoder (Wehmeyer and Noé, J. Chem. Phys. 148, "
        "241703, 2018)",
        is_linear=True,
    )

    def _fit_frames(self, frames: Frames, checkpoint: PathLike | None) -> np.ndarray:
        x = self.whitening_(frames.points)
        origin = x[0].copy()  # unwhitened features may lie far from zero
        covariances = frames.compute_covariances(x - origin, self.lag)
        basis = covariances.solve_eigenproblem()[1]  # any basis of unit covariance would do
        rotation, singular_values, _ = np.linalg.svd(
            basis.T @ covariances.lagged, full_matrices=False
        )
        vectors = basis @ rotation[:, : self.n_modes]
        autocorrelations = np.diag(vectors.T @ covariances.lagged @ vectors)
        order = np.argsort(-autocorrelations, kind="stable")
        self._set_modes(x, origin + covariances.mean, vectors[:, order])
        self.loss_ = float(
            np.trace(covariances.instant) - (singular_values[: self.n_modes] ** 2).sum()
        )
        return np.minimum(autocorrelations[order], 1)
