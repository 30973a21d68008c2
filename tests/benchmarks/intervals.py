"""How often each model's 95% interval covers a known timescale, in 100 runs.

.venv/bin/python tests/benchmarks/intervals.py
"""

import numpy as np

from slowmodes import MSM, SRV, TICA
from slowmodes.systems.processes import sample_autoregressive, sample_telegraph
from slowmodes.validation.intervals import estimate_timescale

TIMESCALE, LAG, FRAMES = 100, 10, 20_000


def covers_true_timescale(estimator, process, seed):
    x = process([np.exp(-1 / TIMESCALE), 0.5], FRAMES, seed) @ [[1, 1], [0, 1]]
    x += np.random.default_rng([seed, 1]).normal(0, 0.02, x.shape)
    model = estimator(LAG).fit(x)
    found = estimate_timescale([model.transform(x)[:, 0]], LAG, model.eigenvalues_[0])
    return found.low <= TIMESCALE <= found.high


if __name__ == "__main__":
    print("| Process | SRV | TICA | MSM |\n|---|---|---|---|")
    for name, process in (("Gaussian", sample_autoregressive), ("Two-state", sample_telegraph)):
        counts = (
            sum(covers_true_timescale(k, process, seed) for seed in range(100))
            for k in (SRV, TICA, MSM)
        )
        print(f"| {name} | {' | '.join(map(str, counts))} |", flush=True)
