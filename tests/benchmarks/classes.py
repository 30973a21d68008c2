"""Each public class and function on a small and a large input. Run it on an idle machine.

OMP_NUM_THREADS=1 .venv/bin/python tests/benchmarks/classes.py
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from measure import in_own_process

import slowmodes
from slowmodes.config.model_registry import MODELS
from slowmodes.models.loading import get_estimator_class
from slowmodes.systems.processes import sample_autoregressive

SIZES = (5000, 4), (1_000_000, 30)
FUNCTIONS = "explain", "judge", "transition_path", "free_energy", "export_model"


def sample_features(frame_count, feature_count):
    """A nonlinear mixture of processes, of which two are slow."""
    processes = sample_autoregressive([0.99, 0.95, *[0.5] * (feature_count - 2)], frame_count)
    mixing = (
        np.random.default_rng(0).normal(size=(feature_count, feature_count))
        * (1 + np.arange(feature_count)[:, None]) ** -1.0
    )
    return np.tanh(processes @ mixing).astype(np.float32), processes[:, :1]


def measure_seconds(name, frame_count, feature_count):
    x, z = sample_features(frame_count, feature_count)
    with tempfile.TemporaryDirectory() as directory:
        stored = Path(directory, "model.npz")
        if name == "export_model":
            slowmodes.TAE(10, 2).fit(x[:5000]).save(stored)
        calls = {
            "explain": lambda: slowmodes.explain(z, x, 10),
            "judge": lambda: slowmodes.judge({"z": z}, x, 10),
            "transition_path": lambda: slowmodes.transition_path(z, x),
            "free_energy": lambda: slowmodes.free_energy(z > 1, z),
            "export_model": lambda: slowmodes.export_model(stored, directory, x),
        }
        if name in MODELS:
            estimator_class, lag = get_estimator_class(name), 10 * (name != "dpa")
            calls[name] = lambda: estimator_class(lag, 2).fit(x).transform(x)
        else:
            getattr(slowmodes, name)
        slowmodes.TICA(1).fit(x[:500])  # so that no import is timed
        start_time = time.perf_counter()
        calls[name]()
        return time.perf_counter() - start_time


if __name__ == "__main__":
    print(
        "| | "
        + " | ".join(f"{n:,} × {p} (s)" for n, p in SIZES)
        + " | Peak MB |\n|---|---|---|---|"
    )
    for name in (*MODELS, *FUNCTIONS):
        (small, _), (large, memory) = (
            in_own_process(measure_seconds, name, *size) for size in SIZES
        )
        label = MODELS[name].split(".")[1] if name in MODELS else name
        print(f"| `{label}` | {small:.2f} | {large:.1f} | {memory:,.0f} |", flush=True)
