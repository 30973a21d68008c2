"""Compare each run with the long unbiased trajectory that the models were trained on."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from slowmodes.analysis.populations import free_energy
from slowmodes.config.units import GAS_CONSTANT
from slowmodes.errors import SlowmodesError
from slowmodes.experiments.claims import (
    Claim,
    describe_too_few_events,
    require_at_least,
    require_at_most,
)
from slowmodes.experiments.metadynamics.run import BIAS_COLUMN, TIME_COLUMN, SamplingRun
from slowmodes.experiments.study import StudyResult
from slowmodes.features.torsions import count_phi_transitions, indicate_positive_phi
from slowmodes.io.torsions import Torsions

_BURN_IN_FRACTION = 0.2  # of a biased run, while its bias grows fastest
_MIN_SPEEDUP = 10
_PLOT_POINTS = 10_000


class _RunSummary(NamedTuple):
    ns: float
    transitions: int
    transitions_per_us: float
    free_energy_kj_mol: float  # of φ > 0; NaN if no round trip was sampled
    error_kj_mol: float


def compare_runs(runs: Mapping[str, SamplingRun], reference: Torsions) -> StudyResult:
    """Compare the φ transitions and free energies of `runs` with those of `reference`.

    `runs` has the keys "srv", "tae" and "unbiased". The table calls the reference "long".
    """
    summaries, plot_arrays, kt = {}, {}, GAS_CONSTANT * runs["srv"].temperature_k
    for name, run in runs.items():
        times, phi = (np.array(run.columns[key]) for key in (TIME_COLUMN, "phi"))
        bias = np.array(run.columns[BIAS_COLUMN]) if BIAS_COLUMN in run.columns else None
        summaries[name] = _summarize_run([phi], float(times[0]), kt, bias)
        plot_arrays[name] = np.array([times, phi])[:, :: 1 + len(phi) // _PLOT_POINTS]
    reference_phi = [angles[:, 0] for angles in reference.replicas]
    summaries["long"] = _summarize_run(reference_phi, reference.frame_spacing, kt)

    table = pd.DataFrame(summaries.values())
    table.insert(0, "run", list(summaries))
    table.insert(1, "seconds", [*(round(run.seconds, 1) for run in runs.values()), math.nan])
    srv = summaries["srv"]
    source = f"{srv.ns:g} ns along each mode of the ring of Eq. 18; trained on {reference.label}"
    claims = _judge_runs(srv, summaries["tae"], summaries["long"], source)
    return StudyResult(table, claims, source, plot_arrays)


def _summarize_run(
    phi: list[np.ndarray], frame_spacing: float, kt: float, bias: np.ndarray | None = None
) -> _RunSummary:
    ns, count = sum(map(len, phi)) * frame_spacing / 1000, sum(map(count_phi_transitions, phi))
    positive = np.concatenate([indicate_positive_phi(trajectory) for trajectory in phi])
    start = 0 if bias is None else int(_BURN_IN_FRACTION * len(bias))
    energy = error = math.nan
    if count > 1:
        with suppress(SlowmodesError):  # φ > 0 was visited only during the burn-in
            estimate = free_energy(positive[start:], None if bias is None else bias[start:] / kt)
            energy, error = kt * estimate.difference, kt * estimate.error
    return _RunSummary(ns, count, 1000 * count / ns, energy, error)


def _judge_runs(
    srv: _RunSummary, tae: _RunSummary, reference: _RunSummary, source: str
) -> list[Claim]:
    reference_caveat, srv_caveat = (
        describe_too_few_events(run.transitions, "φ transitions") for run in (reference, srv)
    )
    is_short = _MIN_SPEEDUP * reference.transitions_per_us * srv.ns < 3000
    return [
        require_at_least(
            "Biasing the SRV's mode speeds φ transitions up: rate over the long unbiased run's",
            source,
            srv.transitions_per_us / max(reference.transitions_per_us, 1e-9),
            _MIN_SPEEDUP,
            "Both rates are per simulated time.",
            reference_caveat or "The biased runs are too short to show such a rate." * is_short,
            published="",
        ),
        require_at_most(
            "It gives the long run's free energy of φ > 0: difference in kJ/mol",
            source,
            abs(srv.free_energy_kj_mol - reference.free_energy_kj_mol),
            round(math.hypot(srv.error_kj_mol, reference.error_kj_mol), 2),
            "The half-widths of the two 95% confidence intervals, added in quadrature.",
            reference_caveat or srv_caveat,
            published="",
        ),
        require_at_most(
            "Biasing the misled TAE's latent does far less: its φ transitions over the SRV's",
            source,
            tae.transitions / max(srv.transitions, 1),
            1 / _MIN_SPEEDUP,
            "The runs are equally long, with hills of the same height and relative width.",
            srv_caveat,
            published="",
        ),
    ]
