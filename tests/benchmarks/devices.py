"""The same fits on the CPU and on a CUDA device. Run it on an idle machine.

.venv/bin/python tests/benchmarks/devices.py
"""

import time

import torch
from classes import features

from slowmodes.models.loading import get_estimator_class

# Model, frames, features and the width of both hidden layers.
CASES = [
    ("srv", 20_000, 10, 50),
    ("tae", 20_000, 10, 50),
    ("vde", 20_000, 10, 50),
    ("dpa", 20_000, 10, 50),
    ("srv", 1_000_000, 30, 50),
    ("tae", 1_000_000, 30, 50),
    ("srv", 100_000, 500, 50),
    ("tae", 100_000, 500, 50),
    ("srv", 100_000, 30, 500),
    ("tae", 100_000, 30, 500),
]


def time_fit(name, x, width, device):
    model = get_estimator_class(name)(10 * (name != "dpa"), 2, hidden=(width, width), device=device)
    started_at = time.perf_counter()
    model.fit(x)
    return time.perf_counter() - started_at, model.held_out_loss_


if __name__ == "__main__":
    x = features(5000, 4)[0]
    first = {device: time_fit("srv", x, 50, device)[0] for device in ("cpu", "gpu")}
    print(f"{torch.cuda.get_device_name()}; {torch.get_num_threads()} threads")
    print(f"The first fit, which loads code: {first['cpu']:.1f} s, and {first['gpu']:.1f} s\n")
    print("| Model | Frames × features | Width | CPU (s) | GPU (s) | Held-out loss, CPU / GPU |")
    print("|---|---|---|---|---|---|")
    for name, frames, count, width in CASES:
        x = features(frames, count)[0]
        (cpu, cpu_loss), (gpu, gpu_loss) = (
            time_fit(name, x, width, device) for device in ("cpu", "gpu")
        )
        print(
            f"| {name.upper()} | {frames:,} × {count} | {width} | {cpu:.2f} | {gpu:.2f} "
            f"| {cpu_loss:.3f} / {gpu_loss:.3f} |",
            flush=True,
        )
