"""The bound of Eq. 14 against trained losses, on a test walk that no model was trained on."""

import numpy as np
import pandas as pd

from slowmodes.analysis.explain import explain
from slowmodes.experiments.claims import require_at_most
from slowmodes.experiments.setup import TEST_SEED_OFFSET, StudySetup
from slowmodes.experiments.study import StudyResult
from slowmodes.models.tae import TAE
from slowmodes.numerics.correlation import compute_bin_edges
from slowmodes.systems import beltway
from slowmodes.systems.processes import sample_autoregressive

_LAGS = (100, 300, 1000, 3000, 10_000)
_BLOCK_COUNT = 5
_STUDENT_T = 3.747  # one-sided 99% quantile for 4 degrees of freedom
_LATENT_BINS = 1000
_LINEAR_AUTOCORRELATIONS = (0.2, 0.5, 0.8, 0.95)


def run_study(setup: StudySetup) -> StudyResult:
    """Train TAEs over lags and decoders on the beltway of `setup`, and test each one's bound."""
    system = setup.read_beltway()
    test_walk = beltway.walk(len(setup.walk), setup.seed + TEST_SEED_OFFSET)
    blocks = np.array_split(test_walk, _BLOCK_COUNT)
    lags = [lag for lag in _LAGS if 50 * lag <= len(blocks[0])] or [1]
    decoders = [(), (2,), (8,), tuple(reversed(setup.hidden))]
    rows = []
    for lag in lags:
        for decoder in decoders:
            model = setup.fit_network("tae", system.trajectories, lag, decoder=decoder)
            losses, bounds = _compute_losses_and_bounds(model, blocks)
            rows.append(
                {
                    "lag": lag,
                    "decoder": "-".join(map(str, decoder)) or "linear",
                    "loss": losses.mean(),
                    "bound": bounds.mean(),
                    "gap": np.mean(losses - bounds),
                    "gap_error": np.std(losses - bounds, ddof=1) / np.sqrt(_BLOCK_COUNT),
                }
            )
    table = pd.DataFrame(rows)

    x = sample_autoregressive(_LINEAR_AUTOCORRELATIONS, 500_000, setup.seed)
    mismatch = max(
        abs(explain(column, column, 1).generalized_autocorrelation - expected)
        for column, expected in zip(x.T, _LINEAR_AUTOCORRELATIONS, strict=True)
    )
    source = f"Eq. 14; {system.label}, judged on another"
    claims = [
        require_at_most("No trained loss lies below its latent's bound: most standard errors below", source, max(-table.gap / table.gap_error), _STUDENT_T, f"The one-sided 99% quantile of Student's t for {_BLOCK_COUNT} blocks of the walk."),
        require_at_most("The largest decoder reaches the bound: largest gap", source, table.groupby("lag").gap.last().max(), 0.04, "The paper's own trained TAE is 0.04 above its bound."),
        require_at_most("G equals A in the linear case: largest difference", "Eq. 33; Gaussian processes, 500,000 frames", mismatch, 0.01, "Sampling error is under 0.002; the rest allows for binning the latent."),
    ]  # fmt: skip
    return StudyResult(table, claims, f"{system.label}, judged on an independent walk")


def _compute_losses_and_bounds(model: TAE, blocks: list[np.ndarray]) -> np.ndarray:
    """The loss and the bound of Eq. 14 on each block of states, shape (2, n_blocks)."""
    points, lag = beltway.coordinates(), model.lag
    x, z, forecast = model.whitening_(points), model.transform(points), model.predict(points)
    bins = np.searchsorted(compute_bin_edges(z[blocks[0]], _LATENT_BINS), z).astype(np.float32)
    losses = [((forecast[b[:-lag]] - x[b[lag:]]) ** 2).sum() / (len(b) - lag) for b in blocks]
    return np.array([losses, [explain(bins[b], x[b], lag).loss_bound for b in blocks]])
