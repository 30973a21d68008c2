"""L-BFGS on a fixed sample, preconditioned by the K-FAC factors (Martens and Grosse 2015).

A slow mode often lies in a direction of tiny variance, which plain gradients do not reach. With A
the second moment of a layer's inputs and G that of the gradients at its outputs, its weights move
as G^-½ U A^-½ and L-BFGS works on U.
"""

from collections.abc import Callable
from itertools import count

import numpy as np
import torch
from scipy.optimize import minimize
from torch import nn

from slowmodes.training.config import LbfgsConfig
from slowmodes.training.network import get_linear_layers, read_layer, write_layer


def minimize_with_lbfgs(
    network: nn.Module,
    compute_loss: Callable[[], torch.Tensor],
    row_weights: torch.Tensor,
    damping: float,
    iteration_count: int,
    config: LbfgsConfig,
) -> float:
    """Run one round, and return the decrease of the loss. If there is none, the weights stay.

    Parameters
    ----------
    network
        The module whose linear layers are optimized.
    compute_loss
        A deterministic loss that calls each layer once, on one or more stacked copies of the rows.
    row_weights : shape (n_rows,)
        The statistical weight of each row.
    damping
        Input directions of a layer with less variance than this are not amplified further.
    iteration_count
        The most L-BFGS iterations.
    config
        The first step, and the preconditioner's settings.
    """
    layers = get_linear_layers(network)
    origins = [read_layer(layer) for layer in layers]
    offsets = np.cumsum([origin.size for origin in origins])
    initial_loss, factors = _compute_factors(network, compute_loss, row_weights, damping, config)
    calls = count()

    def set_position(position: np.ndarray) -> None:
        for layer, origin, (left, right), part in zip(
            layers, origins, factors, np.split(position, offsets[:-1]), strict=True
        ):
            write_layer(layer, origin + left @ part.reshape(origin.shape) @ right)

    def evaluate_position(position: np.ndarray) -> tuple[float, np.ndarray]:
        loss = initial_loss  # the first call is at the origin, whose gradient is already stored
        if next(calls):
            set_position(position)
            loss = _backpropagate_loss(network, compute_loss)
        gradient = [
            (left @ read_layer(layer, gradient=True) @ right).ravel()
            for layer, (left, right) in zip(layers, factors, strict=True)
        ]
        return loss, np.concatenate(gradient)

    options = {
        "maxiter": iteration_count,
        "maxfun": iteration_count + config.extra_evaluations,
        "maxcor": iteration_count,
    }
    result = minimize(
        evaluate_position,
        np.zeros(offsets[-1]),
        jac=True,
        method="L-BFGS-B",
        tol=0,
        options=options,
    )
    has_improved = result.fun < initial_loss
    set_position(result.x if has_improved else np.zeros(offsets[-1]))
    return initial_loss - result.fun if has_improved else 0.0


def _backpropagate_loss(network: nn.Module, compute_loss: Callable[[], torch.Tensor]) -> float:
    network.zero_grad()
    loss = compute_loss()
    loss.backward()
    return loss.item()


def _compute_factors(
    network: nn.Module,
    compute_loss: Callable[[], torch.Tensor],
    row_weights: torch.Tensor,
    damping: float,
    config: LbfgsConfig,
) -> tuple[float, list[tuple[np.ndarray, np.ndarray]]]:
    """The loss, and each layer's G^-½ and A^-½."""
    activations: list[tuple[torch.Tensor, torch.Tensor]] = []

    def record_activation(_: nn.Module, inputs: tuple[torch.Tensor], output: torch.Tensor) -> None:
        output.retain_grad()
        activations.append((inputs[0].detach(), output))

    hooks = [layer.register_forward_hook(record_activation) for layer in get_linear_layers(network)]
    try:
        loss = _backpropagate_loss(network, compute_loss)
    finally:
        for hook in hooks:
            hook.remove()
    factors = []
    for inputs, output in activations:
        assert output.grad is not None
        copy_count = len(inputs) // len(row_weights)
        root = (row_weights / copy_count).sqrt().repeat(copy_count)[:, None]
        scaled = torch.cat([inputs * root, root], dim=1), output.grad / root
        input_moment, gradient_moment = ((rows.T @ rows).cpu().numpy() for rows in scaled)
        if not config.precondition_inputs:
            input_moment = np.eye(len(input_moment))
        if not config.precondition_gradients:
            gradient_moment = np.diag(gradient_moment).mean() * np.eye(len(gradient_moment))
        relative_damping = max(damping, config.min_gradient_damping)
        floor = relative_damping * np.trace(gradient_moment) / len(gradient_moment) + 1e-20
        left = config.first_step * _compute_inverse_root(gradient_moment, floor)
        factors.append((left, _compute_inverse_root(input_moment, damping)))
    return loss, factors


def _compute_inverse_root(matrix: np.ndarray, damping: float) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrix)
    return (vectors / np.sqrt(np.maximum(values, 0) + damping)) @ vectors.T
