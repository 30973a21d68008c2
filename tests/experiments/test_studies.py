"""Each study on a reduced grid, on data whose slow and fast coordinates are known."""

from dataclasses import replace

import numpy as np
import pytest

from slowmodes.data.dataset import SourceRequest
from slowmodes.experiments.chen2019.features import build_dataset
from slowmodes.experiments.chen2019.figures import studies as theory_figures
from slowmodes.experiments.chen2019.studies import (
    bound,
    failure,
    modified,
    multiple_modes,
    seeds,
    vde,
    verdicts,
)
from slowmodes.experiments.claims import require_at_least
from slowmodes.experiments.leban2025 import dimension, geometry, lagged
from slowmodes.experiments.leban2025 import figures as dpa_figures
from slowmodes.experiments.report import write_studies_report
from slowmodes.experiments.setup import StudySetup
from slowmodes.experiments.study import StudyResult
from slowmodes.io.files import write_arrays
from slowmodes.io.torsions import Torsions
from slowmodes.reporting.style import save_figure
from slowmodes.systems import beltway, manifolds
from slowmodes.systems.processes import sample_telegraph

pytestmark = pytest.mark.slow


def sample_torsions(high_psi=2.6):
    """20 trajectories of two-state angles, in which φ relaxes in 200 frames and ψ in 33."""
    is_high = sample_telegraph((0.995, 0.97), 40_000, 0) > 0
    angles = np.where(is_high, [1.0, high_psi], [-1.4, -0.4])
    angles += np.random.default_rng(0).normal(0, 0.15, angles.shape)
    return Torsions(np.split(angles.astype(np.float32), 20), 2.0, "synthetic", {})


@pytest.fixture(scope="module")
def setup(walk, tmp_path_factory):
    directory = tmp_path_factory.mktemp("inputs")
    paths = {name: directory / f"{name}.npz" for name in ("states", "angles")}
    paths["source"] = directory / "source.json"
    write_arrays(paths["states"], {"walk": walk})
    sample_torsions().write(paths["angles"], paths["source"])
    for name, settings in {
        "beltway": {"features": "beltway", "lag": 3000},
        "ala2_torsions": {"features": "torsions", "lag": 10},
        "ala2_eq18": {"features": "ring", "lag": 10, "equation": 18},
        "ala2_eq19": {"features": "ring", "lag": 10, "equation": 19},
    }.items():
        files = directory / f"{name}.npz", directory / f"{name}.json"
        build_dataset(SourceRequest(settings, paths, directory, 1, "")).write(*files)
        paths[f"{name}_features"], paths[f"{name}_metadata"] = files
    return StudySetup(0, (50, 50), r0=1.0, msm_states=40, paths=paths)


@pytest.fixture
def run_study(setup, tmp_path, monkeypatch):
    """Run a study with its constants replaced, through its files, its figure and the report."""

    def run_and_report(module, setup=setup, **constants):
        for constant, value in constants.items():
            monkeypatch.setattr(module, constant, value)
        name = "several" if module is multiple_modes else module.__name__.split(".")[-1]
        module.run_study(setup).write(tmp_path / "table.csv", tmp_path / "result.json")
        study, image = StudyResult.read(tmp_path / "result.json"), tmp_path / f"{name}.png"
        is_dpa = "leban" in module.__name__
        plot = getattr(dpa_figures if is_dpa else theory_figures, f"plot_{name}")
        save_figure(plot(study), [image])
        template, page = "dpa.html" if is_dpa else "theory.html", tmp_path / "report.html"
        write_studies_report(page, template, [image], {name: study})
        assert page.read_text(encoding="utf-8").count('src="data:image/png') == 1
        return study

    return run_and_report


def get_unpassed(study):
    return [claim for claim in study.claims if claim.verdict != "pass"]


def test_the_bound_is_at_least_that_of_the_exact_chain(run_study):
    table = run_study(bound, _LAGS=(3000,)).table
    theta_timescale = beltway.compute_spectrum(2)[0][1]
    best_loss = 2 - 2 * np.exp(-2 * 3000 / theta_timescale)
    assert table.bound.iloc[-1] == pytest.approx(best_loss, abs=0.1)
    assert (table.gap > -3 * table.gap_error).all()
    assert table.loss.iloc[0] > table.loss.iloc[-1] + 0.1  # a linear decoder cannot draw a circle


def test_the_modified_tae_has_the_loss_of_the_slow_process(run_study):
    study = run_study(modified, _LAG_FACTORS=(1,))
    assert get_unpassed(study) == []
    np.testing.assert_allclose(study.table.equation_20[1:], 2 * (1 - 0.995**10), atol=0.02)


def test_a_vde_moves_from_the_slow_to_the_fast_coordinate(run_study):
    study = run_study(vde, _LAMBDAS=(0, 0.5, 1))
    unpassed = [(claim.claim[:11], claim.verdict) for claim in get_unpassed(study)]
    assert unpassed[0] == ("The KL term", "fail")
    assert {claim for claim, _ in unpassed} == {"The KL term"}


def test_a_tae_follows_phi_only_on_a_thick_ring_at_a_long_lag(run_study, setup, tmp_path):
    """The ψ states are not opposite here, or the mean position would be 0 at either radius."""
    paths = {"angles": tmp_path / "angles.npz", "source": tmp_path / "source.json"}
    sample_torsions(high_psi=1.2).write(**paths)
    grid = {"_BELTWAY_LAGS": (3000,), "_RING_LAGS_PS": (6, 200), "_DELTA_R_VALUES": (0.02, 1)}
    table = run_study(failure, replace(setup, paths=setup.paths | paths), **grid).table
    assert table.predicted[0] == table.found[0] == "fast"
    ring = table[1:].set_index(["delta_r", "lag_ps"])
    assert ring.predicted[0.02, 6] == ring.found[0.02, 6] == "fast"
    assert ring.predicted[1, 200] == ring.found[1, 200] == "slow"


def test_srv_modes_are_the_exact_ones_in_order(run_study):
    study = run_study(multiple_modes, _SEED_COUNT=1)
    assert [claim.verdict for claim in study.claims[:2]] == ["pass"] * 2


def test_every_conclusion_holds_on_one_seed(run_study):
    study = run_study(seeds, _SEED_COUNT=1)
    assert len(study.claims) == 11 and get_unpassed(study) == []


def test_verdicts_match_the_known_coordinates(run_study):
    table = run_study(verdicts, _MODELS=("tae", "srv")).table
    expected = ["faster", "slowest", "faster", "slowest", "slowest", "slowest"]
    assert list(table.kind) == list(table.truth) == expected


def test_a_time_lagged_dpa_learns_the_fast_angle_at_a_short_lag(run_study):
    grid = {"_BETAS": (1.0,), "_BELTWAY_LAGS": (300,), "_RING_LAG_FACTORS": (1,)}
    table = run_study(lagged, **grid).table
    assert list(table.predicted) == list(table.found) == ["fast", "fast"]


def test_the_dimension_of_a_surface(run_study, monkeypatch):
    monkeypatch.setattr(manifolds, "DIMENSIONS", {"S-curve": 2})
    study = run_study(dimension)
    assert get_unpassed(study) == [] and set(study.table.dimension) == {2}


def test_the_published_alignment_does_not_depend_on_training(run_study):
    normal = {"normal": geometry._sample_densities(0)["normal"]}
    table = run_study(geometry, _sample_densities=lambda seed: normal).table
    assert list(table.encoder) == ["trained"] * 2 + ["untrained"] * 2
    np.testing.assert_allclose(table.alignment, 1)


@pytest.mark.parametrize(
    ("each", "expected"),
    [
        ("pass pass fail", "fail"),
        ("pass pass inconclusive", "pass"),
        ("pass inconclusive", "inconclusive"),
    ],
)
def test_one_failing_seed_fails_a_claim(each, expected):
    claim = require_at_least("claim", "source", 1, 0.9, "reason")
    claims = [replace(claim, verdict=verdict) for verdict in each.split()]
    assert seeds.combine_seeds(claims).verdict == expected
