"""Result 2: the loss stops falling at the manifold's dimension, and further latents add nothing."""

import numpy as np
import pandas as pd

from slowmodes.experiments.claims import require_at_least, require_at_most
from slowmodes.experiments.leban2025.independence import assess_extra_latents
from slowmodes.experiments.setup import TEST_SEED_OFFSET, StudySetup
from slowmodes.experiments.study import StudyResult
from slowmodes.models.dpa import UNEXPLAINED_VARIANCE_FRACTION
from slowmodes.systems import manifolds

_SAMPLE_COUNT = 10_000
_SIGNIFICANCE = 0.01
_PUBLISHED_R2 = {"line": 0.998, "parabola": 0.998, "S-curve": 0.998, "Swiss roll": 0.987}
_TEST_REASON = (
    f"The hypothesis is that they explain at most {UNEXPLAINED_VARIANCE_FRACTION:.0%} more of the variance, by "
    "nearest neighbours on test points."
)


def run_study(setup: StudySetup) -> StudyResult:
    """Estimate each manifold's dimension with the network of `setup`, and test the extra latents."""
    rows, claims, plot_arrays = [], [], {}
    for name, dimension in manifolds.DIMENSIONS.items():
        x, x_test = (
            manifolds.sample_manifold(name, _SAMPLE_COUNT, setup.seed + s)
            for s in (0, TEST_SEED_OFFSET)
        )
        model = setup.fit_network("dpa", x, 0, n_modes=x.shape[1])
        z, source = model.transform(x_test), f"Leban, result 2; {name}"
        tests = [
            assess_extra_latents(z, x_test, k, UNEXPLAINED_VARIANCE_FRACTION)
            for k in range(x.shape[1])
        ]
        for k, loss in enumerate(model.losses_):
            test = tests[k]._asdict() if k < len(tests) else {}
            rows.append(
                {"manifold": name, "k": k, "loss": loss, "dimension": model.dimension_} | test
            )
        estimate = np.inf if model.dimension_ is None else model.dimension_
        claims += [
            require_at_most(
                f"The loss gives the dimension, {dimension}: error of the estimate",
                source,
                abs(estimate - dimension),
                0,
                f"The estimate is the fewest latents that leave under {UNEXPLAINED_VARIANCE_FRACTION:.0%} of the variance.",
                published="0",
            ),
            require_at_least(
                "The extra latents add nothing: p-value",
                source,
                tests[dimension].p_value,
                _SIGNIFICANCE,
                _TEST_REASON,
            ),
            require_at_most(
                "Control: the test rejects when one latent too few is given: p-value",
                source,
                tests[dimension - 1].p_value,
                _SIGNIFICANCE,
                _TEST_REASON,
                published="",
            ),
            require_at_least(
                "The extra latents follow from the others: R²",
                source,
                tests[dimension].r2,
                0.98,
                "The published value is in sample; this one is on test points.",
                published=str(_PUBLISHED_R2[name]),
            ),
        ]
        plot_arrays[name] = np.column_stack([x_test, z[:, 0]])[:2000].round(3)
    table = pd.DataFrame(rows).astype({"dimension": "Int64"})
    return StudyResult(
        table, claims, f"{_SAMPLE_COUNT:,} points on each manifold; β = 1", plot_arrays
    )
