"""SOAP (Vyas et al. 2024): Adam in the eigenbasis of each layer's gradient covariances."""

import inspect
from collections.abc import Callable

import torch
from torch import nn

from slowmodes.training.config import SoapConfig
from slowmodes.training.network import get_linear_layers


class SOAP(torch.optim.Optimizer):
    """One parameter group for each linear layer, whose bias is a last column of its weights.

    Parameters
    ----------
    network
        The module whose linear layers are optimized.
    lr
        The learning rate.
    weight_decay
        The loss gains ½ `weight_decay` Σ weight². Biases do not decay.
    config
        Decay rates of the moments, and the schedule of the eigenbases.
    """

    # Without their decorator, whose first call imports torch._dynamo, which takes a second.
    add_param_group = inspect.unwrap(torch.optim.Optimizer.add_param_group)
    zero_grad = inspect.unwrap(torch.optim.Optimizer.zero_grad)

    def __init__(
        self, network: nn.Module, lr: float, weight_decay: float, config: SoapConfig
    ) -> None:
        groups = [{"params": [layer.weight, layer.bias]} for layer in get_linear_layers(network)]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay, "config": config})

    @torch.no_grad()
    def step(self, closure: Callable[[], float] | None = None) -> float | None:  # type: ignore[override]
        """Update each layer that has a gradient. `closure`, if given, first evaluates the loss."""
        loss = None if closure is None else torch.enable_grad()(closure)()
        for group in self.param_groups:
            weight, bias = group["params"]
            if weight.grad is not None:
                decayed = weight.grad.add(weight, alpha=group["weight_decay"])
                gradient = torch.column_stack([decayed, bias.grad])
                update, correction = self._compute_update(weight, gradient, group["config"])
                weight.sub_(update[:, :-1], alpha=group["lr"] * correction)
                bias.sub_(update[:, -1], alpha=group["lr"] * correction)
        return loss

    def _compute_update(
        self, weight: torch.Tensor, gradient: torch.Tensor, config: SoapConfig
    ) -> tuple[torch.Tensor, float]:
        """Advance one layer's moments; return its update and Adam's bias correction."""
        state = self.state[weight]
        if not state:
            sizes = {axis: n for axis, n in enumerate(gradient.shape) if n <= config.max_basis_size}
            state["step"], state["bases"] = 0, {}
            state["exp_avg"], state["exp_avg_sq"] = gradient.new_zeros(2, *gradient.shape)
            state["covariances"] = {axis: gradient.new_zeros(n, n) for axis, n in sizes.items()}
        state["step"] += 1
        step, bases = state["step"], state["bases"]
        for axis, covariance in state["covariances"].items():
            factors = (gradient.T, gradient) if axis else (gradient, gradient.T)
            covariance.addmm_(*factors, beta=config.beta2)
            if step <= config.early_basis_steps or not step % config.basis_interval:
                bases[axis] = torch.linalg.eigh(covariance.double())[1].to(gradient.dtype)
        mean = state["exp_avg"].lerp_(gradient, 1 - config.beta1)
        square = state["exp_avg_sq"].lerp_(
            _rotate_matrix(gradient, bases).square(), 1 - config.beta2
        )
        update = _rotate_matrix(mean, bases) / square.sqrt().add_(1e-8)
        return _rotate_matrix(update, bases, inverse=True), (1 - config.beta2**step) ** 0.5


def _rotate_matrix(
    matrix: torch.Tensor, bases: dict[int, torch.Tensor], inverse: bool = False
) -> torch.Tensor:
    for axis, basis in bases.items():
        basis = basis.T if inverse else basis
        matrix = matrix @ basis if axis else basis.T @ matrix
    return matrix


def minimize_with_soap(
    network: nn.Module,
    compute_loss: Callable[[], torch.Tensor],
    step_count: int,
    learning_rate: float,
    weight_decay: float,
    config: SoapConfig,
) -> None:
    """Run one round with a new optimizer, so that only the weights pass between rounds.

    Parameters
    ----------
    network, weight_decay, config
        As for `SOAP`.
    compute_loss
        Returns the loss on a new minibatch. A step whose loss is not finite is skipped.
    step_count
        The number of minibatches.
    learning_rate
        The peak of a schedule with linear warm-up and annealing.
    """
    optimizer = SOAP(network, learning_rate, weight_decay, config)
    warmup_steps = min(config.warmup_steps, config.max_warmup_fraction * step_count)
    for step in range(1, step_count + 1):
        optimizer.zero_grad()
        loss = compute_loss()
        if not loss.isfinite():
            continue
        loss.backward()
        annealing = (1 - step / (step_count + 1)) / config.annealing_fraction
        for group in optimizer.param_groups:
            group["lr"] = min(step / warmup_steps, 1, annealing) * learning_rate
        optimizer.step()
