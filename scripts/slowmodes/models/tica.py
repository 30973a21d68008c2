"""Time-lagged independent component analysis, on deeptime."""

from dataclasses import dataclass

import numpy as np

from slowmodes.config.model_registry import Capabilities
from slowmodes.data.frames import Frames
from slowmodes.io.files import PathLike
from slowmodes.models.projection import ProjectingEstimator


@dataclass(eq=False)
class TICA(ProjectingEstimator):
    """The orthonormal linear combinations of the features with the greatest autocorrelation.

    The parameters are those of `Estimator`.
    """

    capabilities = Capabilities(
        description="TICA (Pérez-Hernández et al., J. Chem. Phys. 139, 015102, 2013)",
        is_linear=True,
        selection_priority=4,
    )

    def _fit_frames(self, frames: Frames, checkpoint: PathLike | None) -> np.ndarray:
        from deeptime import decomposition  # takes seconds, and a stored model does not need it

        estimator = decomposition.TICA(self.lag, epsilon=1e-12, scaling=None)
        chunks = zip(
            self._iter_whitened_pairs(frames), frames.iter_lagged_weights(self.lag), strict=True
        )
        for pair, weights in chunks:
            estimator.partial_fit(pair, weights)
        model = estimator.fetch_model()
        # deeptime orders eigenvalues by modulus, but one near −1 is not a slow mode.
        order = np.argsort(-model.singular_values, kind="stable")
        sample = self.whitening_(frames.points[:: max(len(frames.points) >> 16, 1)])
        self._set_modes(sample, model.mean_0, model.instantaneous_coefficients[:, order])
        return np.minimum(model.singular_values[order[: self.n_modes]], 1)
