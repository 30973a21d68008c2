"""`apply` refuses another unit and a changed function, and accepts a new state."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import slowmodes
from helpers import read_test_dataset
from slowmodes import SlowmodesError
from slowmodes.systems.processes import sample_autoregressive


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sample_table(seed, **means_and_deviations):
    noise = sample_autoregressive([0.8] * len(means_and_deviations), 1000, seed)
    means, deviations = np.transpose(list(means_and_deviations.values()))
    return pd.DataFrame(means + deviations * noise, columns=list(means_and_deviations))


def train_model(table, **settings):
    table.to_csv("train.csv", index=False)
    data = read_test_dataset(Path.cwd(), "train.csv", **settings)
    model = slowmodes.TICA(1).fit(data.runs)
    model.save("model.npz", data.metadata.recipe.model_dump())
    return model


def apply_model(table, **options):
    table.to_csv("new.csv", index=False)
    return slowmodes.apply("model.npz", "new.csv", **options)[0]


DISTANCES = {"a": (0.5, 0.03), "b": (1.2, 0.15), "c": (0.3, 0.01)}
DEGREES = 180 / np.pi


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("columns", "factors", "cause"),
    [
        (DISTANCES, 10, "in Å"),
        (DISTANCES, 0.1, "in nm"),
        (DISTANCES, 1000, "another quantity"),
        ({"d": (0.8, 0.2)}, 10, "in Å"),
        ({"projection": (0, 0.5)}, 10, "in Å"),
        ({"d": (0.5, 0.05), "energy": (-40, 5), "n": (3, 1)}, [10, 1, 1], "in Å"),
        ({"tilt": (1.5, 0.2)}, DEGREES, "in degrees"),
        ({"phi": (-1, 0.3), "d": (1, 0.1)}, [DEGREES, 1], "in degrees"),
        ({"phi": (-60, 20), "d": (1, 0.1)}, [1 / DEGREES, 1], "in radians"),
    ],
)
def test_another_unit_is_refused(columns, factors, cause, seed):
    train_model(sample_table(seed, **columns))
    table = sample_table(seed + 10, **columns)
    assert np.isfinite(apply_model(table)).all()
    with pytest.raises(SlowmodesError, match=f"new.csv is far outside.*seems to be {cause}"):
        apply_model(table * factors)
    assert len(apply_model(table * factors, check_input=False)) == len(table)


def test_one_frame_of_several_distances_in_angstroms_is_refused():
    train_model(table := sample_table(0, **DISTANCES))
    apply_model(table[:1])
    with pytest.raises(SlowmodesError, match="in Å"):
        apply_model(10 * table[:1])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("columns", "new_state"),
    [
        (DISTANCES, {"a": (1.0, 0.1), "b": (2.5, 0.3), "c": (0.6, 0.05)}),
        (DISTANCES, {"c": (3.0, 0.01)}),
        ({"d": (0.5, 0.04)}, {"d": (2.5, 0.5)}),
        ({"x": (0, 1), "y": (0, 1)}, {"x": (10, 1), "y": (-12, 1)}),
        ({"x": (0, 1)}, {"x": (0, 0.1)}),
        ({"phi": (-60, 20)}, {"phi": (0, 10)}),
        ({"phi": (-1, 0.2)}, {"phi": (4, 0.3)}),
    ],
)
def test_a_new_state_is_accepted(columns, new_state, seed):
    train_model(sample_table(seed, **columns))
    assert np.isfinite(apply_model(sample_table(seed + 10, **columns | new_state))).all()


def test_an_angle_whose_header_states_another_unit_is_converted():
    table = sample_table(0, phi=(-60, 20))
    train_model(table)
    header = "#! FIELDS phi\n#! SET min_phi -pi\n#! SET max_phi pi"
    np.savetxt("COLVAR", table / DEGREES, header=header, comments="")
    (found,) = slowmodes.apply("model.npz", "COLVAR")
    np.testing.assert_allclose(found, apply_model(table), atol=1e-3)


SOURCE = """import numpy as np
POWER = 2
def raise_to_power(table):
    return table**POWER
def compute(table):
    return raise_to_power(table) + np.loadtxt("offset.txt")
"""


@pytest.fixture
def table():
    Path("mine.py").write_text(SOURCE)
    Path("offset.txt").write_text("1")
    table = sample_table(0, **DISTANCES)
    train_model(table, features={"function": "mine.py:compute"}, function_files="offset.txt")
    return table


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mine.py", SOURCE.replace(" + np", " - np")),
        ("mine.py", SOURCE.replace("**POWER", "*POWER")),
        ("mine.py", SOURCE.replace("= 2", "= 3")),
        ("mine.py", SOURCE + "POWER += 1\n"),
        ("offset.txt", "2"),
    ],
    ids=["function", "helper", "constant", "statement", "file"],
)
def test_a_changed_function_is_refused(table, name, text):
    Path(name).write_text(text)
    with pytest.raises(SlowmodesError, match=f"{name}.* has changed since model.npz was trained"):
        apply_model(table)


def test_comments_and_unused_definitions_are_no_change(table):
    expected = apply_model(table)
    source = SOURCE.replace("compute(table):", 'compute( table ):  # x²\n    """Squares."""')
    Path("mine.py").write_text(f"import os\n{source}\nUNUSED = 1\ndef other(t):\n    return t\n")
    np.testing.assert_array_equal(apply_model(table), expected)
