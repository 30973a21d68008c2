"""Model selection, masking and the page, on constructed and on fitted assessments."""

import math

import numpy as np
import pytest

from helpers import read_test_dataset
from slowmodes import DPA, MSM, TICA
from slowmodes.analysis.assessment import assess_model
from slowmodes.analysis.findings import build_summary_rows, derive_findings
from slowmodes.analysis.results import Findings
from slowmodes.reporting.dataset_page import DatasetReport, write_dataset_page
from slowmodes.systems.processes import sample_autoregressive
from slowmodes.validation.markov import validate_msm
from slowmodes.validation.results import TimescaleEstimate


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    directory = tmp_path_factory.mktemp("findings")
    np.save(directory / "x.npy", sample_autoregressive([np.exp(-1 / 20), 0.3], 5000))
    return read_test_dataset(directory, directory / "x.npy", lag="5 frames")


def fit_and_assess(model, source):
    model.fit(source.runs)
    return assess_model(model, source, [model.transform(run) for run in source.runs])


@pytest.fixture(scope="module")
def results(source):
    models = {"tica": TICA(5, 2), "msm": MSM(5, n_states=30)}
    assessments = {name: fit_and_assess(model, source) for name, model in models.items()}
    return assessments, validate_msm(models["msm"], source.runs)


def replace_first_mode(assessment, **fields):
    return assessment.model_copy(update={"modes": [assessment.modes[0].model_copy(update=fields)]})


def create_estimate(timescale, low, high):
    return TimescaleEstimate(autocorrelation=0.8, timescale=timescale, low=low, high=high)


@pytest.mark.parametrize(("srv_timescale", "expected"), [(16, "srv"), (14, "msm")])
def test_the_preferred_model_is_selected_unless_another_is_clearly_slower(
    source, results, srv_timescale, expected
):
    held_out = {
        "tae": create_estimate(90, 80, 100),  # it has no selection priority
        "msm": create_estimate(20, 15, 25),
        "srv": create_estimate(srv_timescale, 10, 18),
    }
    base = results[0]["tica"]
    assessments = {name: replace_first_mode(base, held_out=e) for name, e in held_out.items()}
    findings = derive_findings(source.metadata, assessments, "msm", results[1])
    assert findings.selected_model == expected
    assert ("the MSM" in [check.name for check in findings.checks]) == (expected == "srv")


@pytest.mark.parametrize(
    ("fields", "resolved", "conclusion"),
    [
        ({}, [True, True], "The slowest mode relaxes in"),
        ({"transition_count": 1}, [False, True], "no round trip was sampled"),
        ({"estimate": create_estimate(math.inf, 1, math.inf)}, [False, True], "No timescale"),
        ({"is_disconnected": True}, [False, False], "never interconvert"),
    ],
)
def test_unresolved_timescales_are_masked(source, results, fields, resolved, conclusion):
    assessments = results[0] | {"tica": replace_first_mode(results[0]["tica"], **fields)}
    findings = derive_findings(source.metadata, assessments, "msm", results[1])
    rows = build_summary_rows(findings, source.metadata)
    assert [row.timescale is not None for row in rows] == resolved
    assert conclusion in findings.conclusion and bool(findings.checks) == resolved[0]
    assert assessments["tica"].modes[0].estimate is not None


def test_timescales_under_replica_exchange_are_not_physical(source, results):
    metadata = source.metadata.model_copy(
        update={"exchange_evidence": "the column T keeps changing"}
    )
    findings = derive_findings(metadata, results[0], "msm", results[1])
    assert "not physical" in findings.conclusion and "column T" in findings.conclusion
    assert {row.unit for row in build_summary_rows(findings, metadata)} == {"biased frames"}


def test_findings_round_trip_with_nan_and_infinity(source, results, tmp_path):
    assessments = results[0] | {
        "msm": replace_first_mode(results[0]["msm"], held_out=create_estimate(20, 0, math.inf))
    }
    findings = derive_findings(source.metadata, assessments, "msm", results[1])
    findings.write(tmp_path / "findings.json")
    restored = Findings.read(tmp_path / "findings.json")
    np.testing.assert_equal(restored.model_dump(), findings.model_dump())
    assert np.isnan(restored.assessments["tica"].surface.free_energy).any()
    assert restored.assessments["msm"].modes[0].held_out.high == math.inf


@pytest.mark.slow
def test_the_page_has_a_section_for_a_model_with_ordered_latents(source, results, tmp_path):
    assessments = results[0] | {"dpa": fit_and_assess(DPA(n_modes=1, hidden=(8,)), source)}
    findings = derive_findings(source.metadata, assessments, "msm", results[1])
    report = DatasetReport("x", source.metadata, findings, results[1], {}, {}, 0, (8,))
    write_dataset_page(tmp_path / "report.html", report)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count('src="data:image/png') == 5 and 'href="dpa/path.csv"' in page
    assert "a distributional principal autoencoder" in page and "on 30 k-means states" in page
