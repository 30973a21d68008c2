"""How a fit's time and memory grow with the frames. Run it on an idle machine.

.venv/bin/python tests/benchmarks/scaling.py
"""

import time

import numpy as np
from measure import in_own_process

from slowmodes import SRV
from slowmodes.systems import beltway

CASES = {"beltway": (0, (5_000_000, 50_000_000)), "beltway-noisy": (0.01, (500_000, 5_000_000))}


def time_fit(steps, noise):
    x = beltway.coordinates()[beltway.walk(steps, 0)]
    if noise:
        x += np.random.default_rng(0).normal(0, noise, x.shape)
    SRV(lag=30, device="cpu").fit(x[:10_000])  # loads code
    started_at = time.perf_counter()
    SRV(lag=3000, device="cpu").fit(x)
    return time.perf_counter() - started_at


if __name__ == "__main__":
    print("| Data | Frames | Seconds | Peak MB |\n|---|---|---|---|")
    for name, (noise, lengths) in CASES.items():
        for steps in lengths:
            seconds, memory = in_own_process(time_fit, steps, noise)
            print(f"| {name} | {steps:,} | {seconds:.2f} | {memory:.0f} |", flush=True)
