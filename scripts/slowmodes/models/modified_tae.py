"""The encoder-only TAE (Chen, Sidky and Ferguson 2019, section E)."""

from dataclasses import dataclass

import torch

from slowmodes.config.model_registry import Capabilities
from slowmodes.models.srv import SRV


@dataclass(eq=False)
class ModifiedTAE(SRV):
    """An encoder that minimises E‖E(x(t)) − E(x(t + τ))‖² / σ²(E(x)) (Eq. 20).

    With several outputs, the division is by their covariance matrix. Training lowers the logarithm
    of this loss, and is otherwise the SRV's.
    """

    capabilities = Capabilities(
        description="a modified time-lagged autoencoder (Chen, Sidky and Ferguson, J. Chem. Phys. "
        "151, 064123, 2019)",
        is_neural=True,
        selection_priority=2,
    )

    def _get_auxiliary_output_count(self) -> int:
        return 0  # the fastest outputs would dominate this loss

    def _compute_criterion(self, instant: torch.Tensor, lagged: torch.Tensor) -> torch.Tensor:
        increments = 2 * (instant - lagged)  # the covariance of E(x(t)) − E(x(t + τ))
        loss = torch.linalg.solve_ex(instant, increments).result.trace()
        return len(instant) * torch.log(loss + 2 * self._config.srv.loss_floor)
