"""`judge`, which is given only features and latents, against the known coordinates."""

from dataclasses import asdict

import pandas as pd

from slowmodes.experiments.claims import require_at_least
from slowmodes.experiments.reference_system import LatentMetrics, describe_sources
from slowmodes.experiments.setup import StudySetup
from slowmodes.experiments.study import StudyResult
from slowmodes.numerics.correlation import HIGH_CORRELATION, LOW_CORRELATION
from slowmodes.validation.verdict import judge

_MODELS = ("tae", "srv", "modified_tae", "vde")


def run_study(setup: StudySetup) -> StudyResult:
    """Train four models on each system of `setup`, and check the verdict on each."""
    systems = setup.read_beltway(), setup.read_ring(18), setup.read_ring(19)
    rows, claims = [], []
    for system in systems:
        x, correct_count = system.trajectories, 0
        models = {name: setup.fit_network(name, x, system.lag) for name in _MODELS}
        latents = {
            name: system.split_by_trajectory(system.compute_modes(model))
            for name, model in models.items()
        }
        for name, verdict in judge(latents, x, system.lag, setup.seed, setup.device).items():
            metrics = system.measure_latent(models[name])
            expected = _classify_latent(metrics)
            correct_count += verdict.kind == expected
            row = {"system": system.name, "model": name, "truth": expected}
            rows.append({**row, "true_correlation": metrics.r_slowest, **asdict(verdict)})
        claims.append(
            require_at_least(
                "The verdict is right for TAE, SRV, modified TAE and VDE: models out of 4",
                f"Beyond the paper; {system.name}; {system.label}",
                correct_count,
                len(_MODELS),
                "The ground truth comes from the exact mode, or from φ and ψ, which judge is not given.",
                system.caveat or (verdict.sentence if verdict.kind == "undecided" else ""),
            )
        )
    return StudyResult(pd.DataFrame(rows), claims, describe_sources(*systems))


def _classify_latent(metrics: LatentMetrics) -> str:
    """The expected kind of verdict, by the thresholds of the claims for Figs. 4, 8 and 9."""
    if max(metrics.r_slowest, metrics.forecast_from_slow) >= HIGH_CORRELATION:
        return "slowest"
    if metrics.r_slowest <= LOW_CORRELATION and metrics.forecast_from_fast >= HIGH_CORRELATION:
        return "faster"
    return "mixture"
