"""A DPA's fit beside the authors' package, by the loss on fresh samples. Run it on an idle machine.

.venv/bin/pip install --no-deps DistributionalPrincipalAutoencoder engression
OMP_NUM_THREADS=1 .venv/bin/python tests/benchmarks/distributional.py
"""

import contextlib
import io
import sys
import time
from functools import cache
from unittest.mock import MagicMock

import numpy as np
import torch
from measure import in_own_process
from numpy.lib.stride_tricks import sliding_window_view

from slowmodes import DPA
from slowmodes.systems import manifolds, muller_brown

TASKS = [("Müller-Brown", 2), ("Müller-Brown", 1), ("S-curve", 1), ("Swiss roll", 1)]
PUBLISHED = 5000, 5e-4, 1200  # batch, rate and steps
SEARCHED = [(256, 1e-3), (128, 3e-3)]
TIMEOUT = 40  # seconds for a searched setting


@cache
def load_samples(name, seed):
    if name in manifolds.DIMENSIONS:
        return manifolds.sample_manifold(name, 10_000, seed)
    return muller_brown.sample(5001, seed)


def compute_test_loss(draw_samples, name, beta):
    """The sum over k of the energy score, on eight new runs.

    At β = 2 nothing limits the spread of a decoder's draws, so it takes many to see their mean.
    """
    x, total = np.vstack([load_samples(name, 99 + i)[::20] for i in range(8)]), 0.0
    for k in range(x.shape[1] + 1):
        y = np.array([draw_samples(x, k, i) for i in range(100 if beta == 2 else 10)])
        if beta == 2:
            total += (np.square(y.mean(0) - x) - y.var(0, ddof=1) / len(y)).sum(axis=1).mean()
        else:
            between = np.linalg.norm(y[:, None] - y, axis=3).mean() * len(y) / (len(y) - 1)
            total += np.linalg.norm(y - x, axis=2).mean() - between / 2
    return total


def measure_slowmodes(name, beta):
    x, results = load_samples(name, 0), []
    for seed in range(3):
        started_at = time.perf_counter()
        model = DPA(n_modes=x.shape[1], beta=beta, seed=seed, device="cpu").fit(x)
        results.append(
            (time.perf_counter() - started_at, compute_test_loss(model.reconstruct, name, beta))
        )
    return np.median(results, axis=0)


def measure_peer(name, beta, batch, rate, steps=None):
    """Seconds and loss along the way, on resident tensors. Evaluation is not timed."""
    for plotting in ("torchvision", "torchvision.utils", "seaborn"):
        sys.modules[plotting] = MagicMock()
    from dpa import DPA

    x = torch.tensor(load_samples(name, 0)).float()
    p = x.shape[1]
    with contextlib.redirect_stdout(io.StringIO()):
        peer = DPA(p, [*range(p, -1, -1)], num_layer=4, beta=beta, lr=rate, device="cpu")

    @torch.no_grad()
    def draw_samples(x, k, _):
        return peer.model(x=torch.tensor(x).float(), k=k).numpy()

    curve, seconds, done = [], 0.0, 0
    while done < steps if steps else seconds < TIMEOUT:
        started_at = time.perf_counter()
        for _ in range(200):
            peer.train_one_iter(x[torch.randperm(len(x))[:batch]], None, p)
        seconds, done = seconds + time.perf_counter() - started_at, done + 200
        curve.append((seconds, compute_test_loss(draw_samples, name, beta)))
    return np.array(curve)


if __name__ == "__main__":
    print("| Task | Trainer | Seconds | Loss | Seconds to our loss | Peak MB |")
    print("|---|---|---|---|---|---|")
    for name, beta in TASKS:
        task = f"{name}, β = {beta}"
        (seconds, loss), memory = in_own_process(measure_slowmodes, name, beta)
        print(f"| {task} | slowmodes | {seconds:.1f} | {loss:.4f} | | {memory:.0f} |", flush=True)
        for setting in [PUBLISHED] * (beta == 2) + SEARCHED:
            curve, memory = in_own_process(measure_peer, name, beta, *setting)
            smoothed = np.median(
                sliding_window_view(curve[:, 1], 3), axis=1
            )  # a running median, against noise
            reached = curve[1:-1][smoothed <= loss, 0]
            when = f"{reached[0]:.0f}" if len(reached) else "never"
            print(
                f"| {task} | batch {setting[0]}, rate {setting[1]} | {curve[-1, 0]:.0f} | "
                f"{smoothed[-1]:.4f} | {when} | {memory:.0f} |",
                flush=True,
            )
