"""Section C: an SRV's modes are orthogonal and ordered, and a TAE's are mixtures."""

import numpy as np
import pandas as pd

from slowmodes.experiments.claims import judge_conclusion, require_at_least, require_at_most
from slowmodes.experiments.setup import TEST_SEED_OFFSET, StudySetup
from slowmodes.experiments.study import StudyResult
from slowmodes.numerics.correlation import HIGH_CORRELATION
from slowmodes.systems.processes import sample_telegraph

_AUTOCORRELATIONS = (
    0.8,
    0.7,
    0.6,
    0.2,
    0.1,
)  # products of modes are modes too, but none is above 0.56
_MODE_COUNT = 3
_FRAMES = 200_000
_SEED_COUNT = 5


def run_study(setup: StudySetup) -> StudyResult:
    """Fit three modes of each model to mixed two-state processes, from the seed of `setup`."""
    rng = np.random.default_rng(setup.seed)
    mixing = rng.normal(size=(len(_AUTOCORRELATIONS), len(_AUTOCORRELATIONS)))
    exact, exact_test = (
        sample_telegraph(_AUTOCORRELATIONS, _FRAMES, setup.seed + k) for k in (0, TEST_SEED_OFFSET)
    )
    x, x_test = (
        np.sinh((s + rng.normal(0, 0.05, s.shape)) @ mixing / 2) for s in (exact, exact_test)
    )
    rows = []
    for name in ("srv", "tae"):
        for seed in range(setup.seed, setup.seed + _SEED_COUNT):
            z = setup.fit_network(name, x, 1, n_modes=_MODE_COUNT, seed=seed).transform(x_test)
            r = abs(
                np.corrcoef(z, exact_test[:, :_MODE_COUNT], rowvar=False) - np.eye(2 * _MODE_COUNT)
            )
            rows += [
                {
                    "model": name,
                    "seed": seed,
                    "mode": i + 1,
                    "r_other_modes": r[i, :_MODE_COUNT].max(),
                }
                | {f"r_exact_{j + 1}": r[i, _MODE_COUNT + j] for j in range(_MODE_COUNT)}
                | {"r_own": r[i, _MODE_COUNT + i], "r_nearest": r[i, _MODE_COUNT:].max()}
                for i in range(_MODE_COUNT)
            ]

    table = pd.DataFrame(rows)
    srv, tae = table[table.model == "srv"], table[table.model == "tae"]
    data = f"five two-state processes, mixed nonlinearly; {_SEED_COUNT} seeds; judged on another sample"
    source = f"Section C; {data}"
    claims = [
        judge_conclusion("SRV modes are the exact ones, in order: least |r|", source, srv.r_own.min()),
        require_at_most("SRV modes are orthogonal: largest |r| between two", source, srv.r_other_modes.max(), 0.03, "Each of the two samples gives such a correlation a standard error of 0.004."),
        require_at_most("TAE latents are mixtures: median |r| with the nearest exact mode", source, tae.r_nearest.median(), HIGH_CORRELATION, "Below the level at which a mode counts as found."),
        require_at_least("TAE latents are not orthogonal: largest |r| between two", source, tae.r_other_modes.max(), 0.1, "Well above the SRV's limit."),
    ]  # fmt: skip
    return StudyResult(table, claims, data)
