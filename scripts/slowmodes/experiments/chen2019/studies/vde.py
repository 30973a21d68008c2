"""Section F: a VDE from λ = 0 to 1, and the effect of its KL term at full weight."""

import pandas as pd

from slowmodes.experiments.claims import Claim, judge_conclusion, require_at_least
from slowmodes.experiments.reference_system import ReferenceSystem, describe_sources
from slowmodes.experiments.setup import StudySetup
from slowmodes.experiments.study import StudyResult
from slowmodes.models.vde import VDE

_LAMBDAS = (0, 0.25, 0.5, 0.75, 0.9, 0.97, 1)


def run_study(setup: StudySetup) -> StudyResult:
    """Train a VDE at each λ on the beltway and the ring of `setup`."""
    systems = setup.read_beltway(), setup.read_ring(18)
    tables, claims = [], []
    for system in systems:
        rows = []
        for lam, weight in [*((lam, VDE.kl_weight) for lam in _LAMBDAS), (1, 1)]:
            model = setup.fit_network(
                "vde", system.trajectories, system.lag, lam=lam, kl_weight=weight
            )
            row = {"system": system.name, "lambda": lam, "kl_weight": weight, "loss": model.loss_}
            rows.append(row | system.measure_latent(model)._asdict())
        tables.append(pd.DataFrame(rows))
        claims += _judge_system(system, tables[-1])
    return StudyResult(pd.concat(tables, ignore_index=True), claims, describe_sources(*systems))


def _judge_system(system: ReferenceSystem, table: pd.DataFrame) -> list[Claim]:
    first, *intermediate, last, full_kl = table.itertuples()
    mixing = max(min(row.eta_slowest, row.eta_fast) for row in intermediate)
    retained = (2 - full_kl.loss) / (2 - last.loss)
    source, caveat = f"Section F; {system.name}; {system.label}", system.caveat
    return [
        judge_conclusion("At λ = 0 a VDE finds the slowest mode: |r|", source, first.r_slowest, caveat),
        judge_conclusion("At λ = 1 its latent is not the slowest mode: |r|", source, last.r_slowest, caveat, high=False),
        judge_conclusion("At λ = 1 it learns the variance mode: η given its latent", source, last.eta_fast, caveat),
        judge_conclusion("In between it mixes both: the lesser η, at the λ where that is greatest", source, mixing, caveat),
        require_at_least("The KL term can be ignored: fraction of the loss reduction that remains at its full weight", source, retained, 0.5, "The paper calls the term a regularisation that goes to zero. It does so when the decoder ignores the latent, and the loss is then σ²(x) = 2."),
    ]  # fmt: skip
