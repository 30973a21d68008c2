"""Files as format version 1 wrote them. Every later release must read all of them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import slowmodes
from helpers import assert_one_unbroken_path
from slowmodes.config.protocol import Protocol
from slowmodes.io.segments import Replica
from slowmodes.simulation.runner import simulate_replica

FIXTURE_DIRECTORY = Path(__file__).with_name("version_1")


@pytest.mark.parametrize("name", ["srv", "tae", "modified_tae", "linear_tae", "tica", "msm"])
def test_a_stored_model_reproduces_its_modes(name):
    expected = np.load(FIXTURE_DIRECTORY / "modes.npz")
    actual = slowmodes.load(FIXTURE_DIRECTORY / f"{name}.npz").transform(expected["features"])
    np.testing.assert_allclose(actual, expected[name], atol=1e-8)


@pytest.mark.parametrize("name", ["vde", "msm"])
def test_a_stored_recipe_reproduces_its_modes(name):
    directory = FIXTURE_DIRECTORY / "from_files"
    (actual,) = slowmodes.apply(directory / f"{name}.npz", directory / "table.csv")
    np.testing.assert_allclose(actual, np.load(directory / "modes.npz")[name], atol=1e-4)


def test_a_stored_dpa_reproduces_its_modes_and_samples():
    model, expected = (
        slowmodes.load(FIXTURE_DIRECTORY / "dpa.npz"),
        np.load(FIXTURE_DIRECTORY / "dpa_results.npz"),
    )
    x = np.load(FIXTURE_DIRECTORY / "modes.npz")["features"]
    np.testing.assert_allclose(model.transform(x), expected["modes"], atol=1e-8)
    np.testing.assert_allclose(model.reconstruct(x, 1), expected["drawn"], atol=1e-4)
    np.testing.assert_array_equal(model.losses_, expected["losses"])


def test_a_model_of_a_table_is_exported(tmp_path):
    names = slowmodes.export_model(FIXTURE_DIRECTORY / "from_files/vde.npz", tmp_path)[
        "coordinates"
    ]
    assert {"phi", "psi"} <= set(names)
    assert "mode1: " in (tmp_path / "plumed.dat").read_text(encoding="utf-8")


def test_a_stored_simulation_resumes(tmp_path):
    shutil.copytree(FIXTURE_DIRECTORY / "replica", tmp_path, dirs_exist_ok=True)
    replica = Replica(tmp_path)
    assert replica.count_frames() == 3
    simulate_replica(
        tmp_path, Protocol.from_stored(replica.read_segment(0)[0]["protocol"]), 5, device="cpu"
    )
    assert len(assert_one_unbroken_path(tmp_path, 5)) == 2


def test_the_protocol_fingerprint_is_unchanged(protocols):
    assert protocols.implicit.compute_fingerprint(0) == "74223b0987"


@pytest.mark.parametrize("table", ["work.dat", "legends.xvg"])
def test_a_model_keeps_columns_that_are_now_classified_or_named_differently(table):
    path = FIXTURE_DIRECTORY / "reclassified" / table
    (found,) = slowmodes.apply(path.with_suffix(".npz"), path)
    np.testing.assert_allclose(found, np.load(path.with_name("modes.npz"))[path.stem], atol=1e-5)
