"""Eqs. 6 to 12, on two independent Gaussian processes with known autocorrelations."""

import numpy as np
import pandas as pd

from slowmodes.experiments.claims import require_at_least, require_at_most
from slowmodes.experiments.setup import StudySetup
from slowmodes.experiments.study import StudyResult
from slowmodes.models.linear_tae import LinearTAE
from slowmodes.models.tica import TICA
from slowmodes.numerics.correlation import compute_correlation
from slowmodes.systems.processes import sample_autoregressive

_AUTOCORRELATIONS = np.array([0.9, 0.6])
_FRAMES = 1_000_000
_RATIOS = (0.5, 1, 1.25, 1.4, 1.6, 1.8, 2.25, 3)  # σ₂/σ₁; Eq. 9 switches at A₁/A₂ = 1.5
_B2_VALUES = np.linspace(0, 1, 11)


def run_study(setup: StudySetup) -> StudyResult:
    """Compare linear TAEs with the closed forms, on processes drawn with the seed of `setup`."""
    standardized = sample_autoregressive(_AUTOCORRELATIONS, _FRAMES, setup.seed)
    mixtures = np.column_stack([np.sqrt(1 - _B2_VALUES**2), _B2_VALUES])
    tables, errors, reversals, agreements, tica_differences = [], [], [], [], []
    for ratio in _RATIOS:
        x, variances = standardized * [1, ratio], np.array([1, ratio**2])
        raw, whitened, tica = LinearTAE(1, whiten=False), LinearTAE(1), TICA(1)
        z, z_whitened, z_tica = (model.fit(x).transform(x)[:, 0] for model in (raw, whitened, tica))
        dominant = int(np.argmax(variances * _AUTOCORRELATIONS**2))
        agreements.append(abs(compute_correlation(z, x[:, dominant])))
        tica_differences.append(1 - abs(compute_correlation(z_whitened, z_tica)))
        theory = np.array([_evaluate_equation_11(variances, b) for b in mixtures])
        measured = np.array([_compute_least_squares_loss(x @ b, x) for b in mixtures])
        errors.append(abs(measured / theory - 1))
        reversals.append(np.max(np.diff(measured) * (1 if dominant else -1)) / variances.sum())
        columns = {
            "ratio": ratio,
            "b2": _B2_VALUES,
            "theory": theory,
            "measured": measured,
            "trained_loss": raw.loss_,
            "r_slow": abs(compute_correlation(z, x[:, 0])),
            "whitened_r_slow": abs(compute_correlation(z_whitened, x[:, 0])),
        }
        tables.append(pd.DataFrame(columns))
    table = pd.concat(tables, ignore_index=True)

    data = "two Gaussian processes with A = {} and {}, {:,} frames".format(
        *_AUTOCORRELATIONS, _FRAMES
    )
    noise = "A variance of these processes has a standard error of up to 0.44%."
    pure = "At 0.99, 98% of the latent's variance is that component."
    claims = [
        require_at_most("Loss of a pure component: largest relative error", f"Eqs. 6–8; {data}", np.max(np.array(errors)[:, [0, -1]]), 0.015, noise),
        require_at_most("Loss of a mixed latent: largest relative error", f"Eq. 11; {data}", np.max(errors), 0.015, noise),
        require_at_most("The loss is monotonic in b₂: largest reversal, over σ²(x)", f"Eq. 12; {data}", max(reversals), 0.002, "The components' sample correlation, about 0.002, tilts the curve by less."),
        require_at_least("A linear TAE keeps the component of greater σ²A²: least |r|", f"Eqs. 9, 10; {data}", min(agreements), 0.99, pure),
        require_at_least("Whitened, it keeps the slower one: least |r|", f"Section A; {data}", table.whitened_r_slow.min(), 0.99, pure),
        require_at_most("Whitened, it is TICA: largest 1 − |r| with deeptime's", f"Section A; {data}", max(tica_differences), 1e-6, "The two solve the same eigenproblem, up to rounding."),
    ]  # fmt: skip
    return StudyResult(table, claims, data)


def _evaluate_equation_11(variances: np.ndarray, b: np.ndarray) -> float:
    covariances = b * variances * _AUTOCORRELATIONS
    return float(variances.sum() - covariances @ covariances / (b**2 @ variances))


def _compute_least_squares_loss(z: np.ndarray, x: np.ndarray) -> float:
    """The mean squared residual of the linear regression of x(t + 1) on z(t)."""
    design = np.column_stack([z[:-1], np.ones(len(z) - 1)])
    return float(np.linalg.lstsq(design, x[1:])[1].sum() / len(design))
