"""The metadynamics claims, on synthetic runs with known rates and populations."""

import numpy as np
import pytest

from slowmodes.config.units import GAS_CONSTANT
from slowmodes.experiments.metadynamics.comparison import compare_runs
from slowmodes.experiments.metadynamics.run import SamplingRun
from slowmodes.io.torsions import Torsions

KT = GAS_CONSTANT * 300


def sample_phi(dwell_count, dwell_frames, positive_fraction, seed):
    is_positive = np.random.default_rng(seed).random(dwell_count) < positive_fraction
    return np.repeat(np.where(is_positive, 1.0, -1.4), dwell_frames)


def create_run(phi, bias=None):
    columns = {"time (ps)": 2.0 * np.arange(1, len(phi) + 1), "phi": phi}
    columns |= {} if bias is None else {"metad.rbias": bias}
    return SamplingRun(columns=columns, seconds=1, temperature_k=300)


def compare_synthetic_runs(bias_scale=1, srv_dwell=5, tae_fraction=0):
    """One tenth of the reference is at φ > 0, and the bias of kT ln 9 makes that one half."""
    phi = sample_phi(5000, 100, 0.1, 0)
    reference = Torsions([np.column_stack([phi, phi])], 2.0, "synthetic", {})
    srv = sample_phi(20_000 // srv_dwell, srv_dwell, 0.5, 1)
    tae = sample_phi(4000, 5, tae_fraction, 2)
    runs = {
        "srv": create_run(srv, bias_scale * KT * np.log(9) * (srv < 0)),
        "tae": create_run(tae, 0 * tae),
        "unbiased": create_run(sample_phi(100, 100, 0, 3)),
    }
    return compare_runs(runs, reference)


def test_reweighting_recovers_the_free_energy():
    energies = compare_synthetic_runs().table.set_index("run").free_energy_kj_mol
    np.testing.assert_allclose(energies[["srv", "long"]], KT * np.log(9), atol=0.35)
    assert energies[["tae", "unbiased"]].isna().all()


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "pass pass pass"),
        ({"srv_dwell": 100}, "fail pass pass"),
        ({"bias_scale": 0.5}, "pass fail pass"),
        ({"tae_fraction": 0.5}, "pass pass fail"),
    ],
)
def test_each_claim_can_fail_alone(changes, expected):
    assert [c.verdict for c in compare_synthetic_runs(**changes).claims] == expected.split()
