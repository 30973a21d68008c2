"""The peers at their best: resident tensors, no data loader, no validation and no stopping rule."""

import itertools
import time
import warnings

import numpy as np
import torch
from deeptime.decomposition.deep import TAE, VAMPNet
from torch import nn

from slowmodes.numerics.whitening import Whitening
from slowmodes.training.network import Tanh

# Batch size and learning rate.
SETTINGS = (500, 0.03), (500, 0.01), (2000, 0.01), (2000, 0.03), (200, 0.01), (500, 0.003)


def build_perceptron(inputs, outputs, activation):
    layers = nn.Linear(inputs, 50), activation(), nn.Linear(50, 50), activation()
    return nn.Sequential(*layers, nn.Linear(50, outputs))


def build_deeptime_model(task, features, learning_rate, activation):
    """A function that takes one step, and the network to score."""
    lobe = build_perceptron(features, task.n_modes, activation)
    if task.kind == "srv":
        return VAMPNet(lobe, learning_rate=learning_rate).partial_fit, lobe
    decoder = build_perceptron(task.n_modes, features, activation)
    model = TAE(lobe, decoder, learning_rate=learning_rate)
    return build_step_function(model.optimizer, model.evaluate_loss), nn.Sequential(lobe, decoder)


def build_mlcolvar_model(task, features, learning_rate, activation):
    from mlcolvar.cvs import DeepTICA

    model = DeepTICA([features, 50, 50, task.n_modes], options={"norm_in": None})
    model.nn = build_perceptron(features, task.n_modes, activation)
    model.log_dict = lambda *_, **__: None

    def compute_loss(now, later):
        ones = torch.ones(len(now))
        batch = {"data": now, "data_lag": later, "weights": ones, "weights_lag": ones}
        return model.training_step(batch, 0)

    optimizer = torch.optim.Adam(model.parameters(), learning_rate)
    return build_step_function(optimizer, compute_loss), model.nn


def build_step_function(optimizer, compute_loss):
    def step(batch):
        optimizer.zero_grad()
        compute_loss(*batch).backward()
        optimizer.step()

    return step


MODELS = {"deeptime": build_deeptime_model, "mlcolvar": build_mlcolvar_model}


class Peer:
    """Only its optimizer steps are timed, not whitening or scoring."""

    def __init__(self, name, task, cores):
        warnings.simplefilter("ignore")
        self.build, self.task, self.cores = MODELS[name], task, cores
        self.whitening = Whitening.fit(np.concatenate(task.trajectories))
        self.x = torch.cat(
            [torch.from_numpy(self.whitening(x, np.float32)) for x in task.trajectories]
        )
        edges = itertools.pairwise(np.cumsum([0, *map(len, task.trajectories)]))
        self.starts = torch.cat([torch.arange(a, b - task.lag) for a, b in edges])
        self.engines = {}

    def record_learning_curve(self, batch_size, learning_rate, seed, timeout, target=np.inf):
        """(seconds, quality) as it trains, until `timeout` seconds or until quality is `target`."""
        if batch_size not in self.engines:
            options = itertools.product({1, self.cores}, (nn.Tanh, Tanh))
            self.engines[batch_size] = min(
                options, key=lambda engine: self._time_steps(batch_size, *engine)
            )
        step, network = self._start_training(
            batch_size, learning_rate, seed, *self.engines[batch_size]
        )
        elapsed, points = 0.0, []
        while elapsed < timeout and not (points and points[-1][1] >= target):
            started_at = time.perf_counter()
            try:
                step()
                while time.perf_counter() - started_at < 0.1 * elapsed:
                    step()
                elapsed += time.perf_counter() - started_at
                points.append((elapsed, self.task.score(lambda x: self._apply_network(network, x))))  # noqa: B023
            except (np.linalg.LinAlgError, torch.linalg.LinAlgError, ValueError):  # it diverged
                break
        return points

    def _start_training(self, batch_size, learning_rate, seed, threads, activation):
        torch.set_num_threads(threads)
        torch.manual_seed(seed)
        step, network = self.build(self.task, self.x.shape[1], learning_rate, activation)

        def draw_and_step():
            rows = self.starts[torch.randint(len(self.starts), (batch_size,))]
            step((self.x.index_select(0, rows), self.x.index_select(0, rows + self.task.lag)))

        return draw_and_step, network

    def _time_steps(self, batch_size, threads, activation):
        step, _ = self._start_training(batch_size, 0.001, 0, threads, activation)
        step()
        started_at = time.perf_counter()
        for _ in range(15):
            step()
        return time.perf_counter() - started_at

    @torch.no_grad()
    def _apply_network(self, network, x):
        white = self.whitening(x)
        chunks = torch.from_numpy(white).float().split(4096)
        values = torch.cat([network(chunk) for chunk in chunks]).double().numpy()
        return (white, values) if self.task.kind == "tae" else values
