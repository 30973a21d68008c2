"""SOAP as a torch optimizer."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from slowmodes.training.config import SoapConfig
from slowmodes.training.network import build_perceptron, randomize_weights
from slowmodes.training.soap import SOAP, minimize_with_soap

X = torch.tensor(np.random.default_rng(0).normal(size=(200, 3))).float()


def build_network():
    network = build_perceptron(3, 2)
    randomize_weights(network, 1.0, np.random.default_rng(0))
    return network


def take_step(network, optimizer):
    def compute_loss():
        optimizer.zero_grad()
        loss = (network(X) - X[:, :2]).square().mean()
        loss.backward()
        return loss

    return optimizer.step(compute_loss)


def test_without_eigenbases_or_momentum_it_is_adam():
    config = replace(SoapConfig(), max_basis_size=0, beta1=0.0)
    network, expected = build_network(), build_network()
    optimizer, squares = SOAP(network, 0.01, 0.0, config), [0.0, 0.0]
    for step in range(1, 6):
        take_step(network, optimizer)
        loss = (expected(X) - X[:, :2]).square().mean()
        for i, gradient in enumerate(torch.autograd.grad(loss, list(expected.parameters()))):
            squares[i] = config.beta2 * squares[i] + (1 - config.beta2) * gradient**2
            root = (squares[i] / (1 - config.beta2**step)).sqrt()
            list(expected.parameters())[i].data -= 0.01 * gradient / root
    torch.testing.assert_close(network.state_dict(), expected.state_dict())


def test_it_fits_correlated_inputs_and_skips_non_finite_losses():
    network, x = build_network(), X @ torch.tensor([[1, 1, 1], [0, 0.1, 0.1], [0, 0, 0.1]])
    factors = iter([torch.nan, *[1.0] * 299])

    def compute_loss():
        return next(factors, 1.0) * (network(x) - x[:, :2]).square().mean()

    minimize_with_soap(network, compute_loss, 300, 0.05, 0.0, SoapConfig())
    assert compute_loss() < 1e-5


@pytest.mark.slow
def test_a_fit_does_not_import_torch_dynamo():
    """That import takes a second, which is longer than a small fit."""
    script = (
        "import sys, numpy, slowmodes\n"
        "x = numpy.random.default_rng(0).normal(size=(300, 2))\n"
        "slowmodes.TAE(lag=1, hidden=()).fit(x)\n"
        "assert 'torch._dynamo' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
