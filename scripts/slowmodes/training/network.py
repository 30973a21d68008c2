"""Fully connected tanh networks, and the device that they run on."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn

from slowmodes.errors import SlowmodesError

CHUNK_ROWS = 4096  # a layer's activations then fit in a CPU's cache
_CUDA_CHUNK_ROWS = 64 * CHUNK_ROWS


def choose_device(device: str) -> torch.device:
    """Return the torch device for `device`, which is "auto", "gpu" or "cpu"."""
    if device not in ("auto", "gpu", "cpu"):
        raise SlowmodesError(f"device must be 'auto', 'gpu' or 'cpu', not {device!r}.")
    if device != "cpu" and torch.cuda.is_available():
        return torch.device("cuda")
    if device == "gpu":
        raise SlowmodesError(
            f"device is 'gpu', but torch {torch.__version__} finds no CUDA device here. Run on a "
            "node with a GPU and the CUDA environment, or set device=cpu."
        )
    return torch.device("cpu")


class _Tanh(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor) -> torch.Tensor:
        y = (2 * x).sigmoid_().mul_(2).sub_(1)
        ctx.save_for_backward(y)
        return y

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> torch.Tensor:
        return torch.ops.aten.tanh_backward(gradient, ctx.saved_tensors[0])


class Tanh(nn.Module):
    """tanh x as 2σ(2x) − 1. On some CPUs torch's own tanh takes longer than a layer's product."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """Return the elementwise tanh of `x`."""
        return _Tanh.apply(x)


def build_perceptron(*widths: int) -> nn.Sequential:
    """Build linear layers between these `widths`, with tanh in between. The caller sets weights."""
    layers: list[nn.Module] = []
    with torch.random.fork_rng(devices=[]):  # preserves the caller's random state
        for input_count, output_count in pairwise(widths):
            layers += [nn.Linear(input_count, output_count), Tanh()]
    return nn.Sequential(*layers[:-1])


def get_linear_layers(network: nn.Module) -> list[nn.Linear]:
    """Return the linear layers of `network`, in order."""
    return [module for module in network.modules() if isinstance(module, nn.Linear)]


def read_layer(layer: nn.Linear, gradient: bool = False) -> np.ndarray:
    """Return the weights of `layer`, or their `gradient`, with the bias as the last column."""
    weight, bias = (p.grad if gradient else p.data for p in (layer.weight, layer.bias))
    assert weight is not None and bias is not None
    return np.column_stack([weight.cpu().numpy(), bias.cpu().numpy()])


def write_layer(layer: nn.Linear, matrix: np.ndarray) -> None:
    """Set `layer` from `matrix` (n_outputs, n_inputs + 1), whose last column is the bias."""
    values = torch.from_numpy(np.ascontiguousarray(matrix))
    layer.weight.data.copy_(values[:, :-1])
    layer.bias.data.copy_(values[:, -1])


def get_weights(network: nn.Module, prefix: str = "layer") -> dict[str, np.ndarray]:
    """Copy each layer of `network` to an array whose name is `prefix` and its index."""
    return {
        f"{prefix}_{i}": read_layer(layer) for i, layer in enumerate(get_linear_layers(network))
    }


def set_weights(network: nn.Module, arrays: dict[str, np.ndarray], prefix: str = "layer") -> None:
    """Set `network` from the `arrays` that `get_weights` named with `prefix`."""
    for i, layer in enumerate(get_linear_layers(network)):
        write_layer(layer, arrays[f"{prefix}_{i}"])


def get_layer_matrices(network: nn.Module) -> tuple[np.ndarray, ...]:
    """Return the layers of the perceptron `network` in float64, as a `Formula` holds them."""
    return tuple(read_layer(layer).astype(float) for layer in get_linear_layers(network))


def sample_random_layer(
    input_count: int, output_count: int, gain: float, rng: np.random.Generator
) -> np.ndarray:
    """Draw with `rng` a normal layer matrix (`output_count`, `input_count` + 1).

    For inputs of unit variance, its outputs have a standard deviation of about `gain`.
    """
    scales = [*[input_count**-0.5] * input_count, 0.5]
    return gain * rng.normal(size=(output_count, input_count + 1)) * scales


def build_centred_layer(weights: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Append to `weights` (n_outputs, n_inputs) the bias that gives zero at the inputs' `mean`."""
    return np.column_stack([weights, -weights @ mean])


def randomize_weights(network: nn.Module, gain: float, rng: np.random.Generator) -> None:
    """Set each layer of `network` by `sample_random_layer` with `gain` and `rng`."""
    for layer in get_linear_layers(network):
        write_layer(layer, sample_random_layer(layer.in_features, layer.out_features, gain, rng))


def get_chunk_size(device: torch.device) -> int:
    """Return the number of rows that are evaluated at a time on `device`."""
    return CHUNK_ROWS if device.type == "cpu" else _CUDA_CHUNK_ROWS


def evaluate_network(network: nn.Module, x: torch.Tensor) -> torch.Tensor:
    """Return `network(x)`; in chunks of rows if gradients are disabled, which bounds the memory."""
    if torch.is_grad_enabled():
        return network(x)
    return torch.cat([network(chunk) for chunk in x.split(get_chunk_size(x.device))])
