"""Which columns of a table are replicas, angles, counters and bias, and `featurize`'s result."""

import numpy as np
import pandas as pd
import pytest

import slowmodes
from helpers import read_test_dataset
from slowmodes import SlowmodesError, featurize
from slowmodes.systems.processes import sample_autoregressive
from slowmodes.validation.formatting import TimeFormatter

X = sample_autoregressive([0.9, 0.5, 0.2], 600).round(4)
TIME = 2.0 * np.arange(len(X))


def write_csv(directory, columns, name="table.csv"):
    pd.DataFrame(columns).to_csv(directory / name, index=False)
    return directory / name


def write_rows(path, header, *columns):
    np.savetxt(path, np.column_stack(columns), "%.6f", header=header, comments="")
    return path


def test_featurize_gives_named_segments_in_radians_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    times = TIME + 50 * (TIME >= 400)
    write_csv(tmp_path, {"time (ns)": times, "phi": 30 * X[:, 0], "d": X[:, 1]})
    first, second = featurize("*.csv")
    assert list(first) == ["phi", "d"] and len(first) == second.attrs["first_frame"] == 200
    np.testing.assert_allclose(pd.concat([first, second]), X[:, :2] * [np.pi / 6, 1])
    assert first.attrs["frame_spacing_ps"] == 2000 and first.attrs["periods"] == {"phi": 2 * np.pi}
    (whole,) = featurize("table.csv", features="d", clock="ignore", frame_spacing="1 ps")
    assert (whole.shape, whole.attrs["frame_spacing_ps"]) == ((600, 1), 1)
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]
    with pytest.raises(SlowmodesError, match="angles is 'grad', but"):
        featurize("table.csv", angles="grad")


@pytest.mark.parametrize("name", ["replica", "Rep", "walker_id", "run", "traj_idx", "Simulation"])
@pytest.mark.parametrize("labels", [[3, 1, 2], ["r0", "r1", "r2"], ["1", "2", "wild type"]])
@pytest.mark.parametrize("layout", ["staggered", "interleaved", "no times"])
def test_a_replica_column_splits_trajectories(tmp_path, name, labels, layout):
    times = np.tile(TIME[:200], 3) + np.repeat([0, 100, 200], 200)
    table = pd.DataFrame({name: np.repeat(labels, 200), "time_ps": times, "d": X[:, 0]})
    if layout == "interleaved":
        table = table.sort_values("time_ps", kind="stable")
    tables = featurize(
        write_csv(tmp_path, table.drop(columns=["time_ps"] * (layout == "no times")))
    )
    np.testing.assert_allclose(tables, X[:, :1].reshape(3, 200, 1))
    assert tables[2].attrs["source"].endswith(f"table.csv[{name}={labels[2]}]")
    assert tables[0].attrs["frame_spacing_ps"] == (None if layout == "no times" else 2)


def test_replicas_by_two_columns_in_cycles_and_of_one_frame(tmp_path):
    columns = {"run": np.repeat([0, 1], 300), "clone": np.tile([0, 1, 2], 200), "d": X[:, 0]}
    expected = X[:, 0].reshape(2, 100, 3).transpose(0, 2, 1).reshape(6, 100, 1)
    np.testing.assert_allclose(featurize(write_csv(tmp_path, columns)), expected)
    columns = {"replica": TIME > 0, "time_ps": TIME, "d": X[:, 0]}
    assert list(map(len, featurize(write_csv(tmp_path, columns)))) == [1, 599]


def test_a_restart_within_a_replica_replaces_only_its_own_frames(tmp_path):
    times = np.r_[TIME[:300], TIME[:200], TIME[190:290]]
    columns = {"replica": np.repeat([0, 1], 300), "time": times, "d": X[:, 0]}
    assert list(map(len, featurize(write_csv(tmp_path, columns)))) == [300, 190, 100]


def sample_exchanges(seed):
    """The replica in the first of two ensembles, after an attempt in every fifth frame."""
    is_accepted = np.random.default_rng(seed).random(len(X)) < 0.4
    return np.cumsum(is_accepted & (np.arange(len(X)) % 5 == 0)) % 2


@pytest.mark.parametrize("name", ["replica", "Temperature (K)"])
def test_a_column_that_keeps_hopping_marks_replica_exchange(tmp_path, name):
    path = write_csv(tmp_path, {"time_ps": TIME, name: 300 + 8 * sample_exchanges(0), "d": X[:, 0]})
    metadata = read_test_dataset(tmp_path, path).metadata
    assert name in metadata.exchange_evidence and metadata.recipe.encoding.columns == ["d"]
    assert TimeFormatter(metadata).unit == "biased ps"
    assert read_test_dataset(tmp_path, path, bias="none").metadata.has_physical_time


@pytest.mark.parametrize("temperature", [300 + 3 * X[:, 1], np.rint(300 + 3 * X[:, 1])])
def test_an_instantaneous_temperature_is_a_feature(tmp_path, temperature):
    metadata = read_test_dataset(tmp_path, write_csv(tmp_path, {"T": temperature})).metadata
    assert metadata.has_physical_time and metadata.recipe.encoding.columns == ["T"]


@pytest.mark.parametrize("seed", range(5))
def test_files_that_swap_configurations_are_replica_exchange(tmp_path, seed):
    rng = np.random.default_rng(seed)
    walkers = np.cumsum(rng.normal(size=(2, len(X), 3)), axis=1)
    two_states = np.cumsum(rng.random((2, len(X), 1)) < 0.2, axis=1) % 2 + 0.01 * walkers
    swapped = np.where(sample_exchanges(seed)[:, None], walkers[::-1], walkers)
    noise = rng.normal(size=walkers.shape)
    for runs in swapped, walkers, two_states, noise, [walkers[0], -walkers[0]]:
        np.savez(tmp_path / "runs.npz", *runs)
        notes = " ".join(featurize(tmp_path / "runs.npz")[0].attrs["notes"])
        assert ("replica exchange" in notes) == (runs is swapped)


def write_data_sets(path, headers, separator):
    sets = ("".join(f"{t} {v}\n" for t, v in zip(TIME, x, strict=True)) for x in X.T)
    path.write_text("".join(h + s + separator for h, s in zip(headers, sets, strict=True)))
    return path


def test_stacked_data_sets_become_columns(tmp_path):
    headers = [f'@ with g{i}\n@ yaxis label "vec {i + 1}"\n' for i in range(3)]
    headers[2] += '@ xaxis label "Time (ps)"\n'
    (table,) = featurize(write_data_sets(tmp_path / "proj.xvg", headers, "&\n"))
    assert (list(table), table.attrs["frame_spacing_ps"]) == (["vec 1", "vec 2", "vec 3"], 2)
    np.testing.assert_allclose(table, X)
    np.testing.assert_allclose(featurize(write_data_sets(tmp_path / "a.xvg", [""] * 3, "\n")), [X])
    with pytest.raises(SlowmodesError, match="a.dat is ambiguous.* features or trajectories"):
        featurize(write_data_sets(tmp_path / "a.dat", [""] * 3, "\n"))


def test_concatenated_xvg_files_stay_trajectories(tmp_path):
    path = write_data_sets(tmp_path / "all.xvg", ['@ title "RMSD"\n'] * 3, "&\n")
    np.testing.assert_allclose(featurize(path), X.T[:, :, None])


@pytest.mark.parametrize(
    ("names", "are_columns"),
    [
        *((names, True) for names in ("cv1 cv2", "x0 x1", "md_rg md_rmsd", "tic_1 tic_2")),
        *((names, False) for names in ("arr_0 arr_1", "run1 run2", "traj_a traj_b", "0 1")),
    ],
)
def test_the_names_of_npz_arrays_tell_columns_from_trajectories(tmp_path, names, are_columns):
    np.savez(tmp_path / "x.npz", **dict(zip(names.split(), X.T, strict=False)), dt=0.2)
    expected = [X[:, :2]] if are_columns else X.T[:2, :, None]
    np.testing.assert_allclose(featurize(tmp_path / "x.npz"), expected)


def test_npz_columns_of_several_widths_and_ambiguous_arrays(tmp_path):
    labels = np.repeat(["a", "b"], 300)
    np.savez(tmp_path / "x.npz", time_ns=TIME, cv=X, replica=labels)
    tables = featurize(tmp_path / "x.npz")
    np.testing.assert_allclose(tables, X.reshape(2, 300, 3))
    assert (list(tables[0]), tables[0].attrs["frame_spacing_ps"]) == (
        ["cv_1", "cv_2", "cv_3"],
        2000,
    )
    for arrays in {"time": TIME[1:], "d": X[:, 0]}, {"run1": X, "run2": X, "time": TIME}:
        np.savez(tmp_path / "x.npz", **arrays)
        with pytest.raises(SlowmodesError, match="x.npz is ambiguous"):
            featurize(tmp_path / "x.npz")


@pytest.mark.parametrize(
    "name",
    [
        "dihedral_energy",
        "E_torsion",
        "dihedral_E",
        "phi_force",
        "chi_squared",
        "psi_rmsd",
        "sin_phi",
        "n_dihedral",
        "gyr_rad",
        "node_degree",
        "helix_bias",
        "r_gyr",
        "run",
        "index",
        "step",
        "weight",
        "t",
    ]
    + ["T (°C)", "omega (rad/ps)", "Dihedral (kJ/mol)"],
)
def test_a_name_alone_is_no_angle_counter_or_bias(tmp_path, name):
    values = (90 if name != "weight" else 0) + 15 * X[:, 0]
    (table,) = featurize(write_csv(tmp_path, {"a": X[:, 1], name: values}))
    np.testing.assert_allclose(table[name], values)
    assert not table.attrs["periods"]


@pytest.mark.parametrize(
    "name", ["phi", "PSI:3", "chi1_TRP12", "ala2_phi", "cv.psi", "Dih_00001", "theta_deg", "a (°)"]
)
def test_a_torsions_name_or_a_unit_makes_an_angle(tmp_path, name):
    (table,) = featurize(write_csv(tmp_path, {name: 90 + 15 * X[:, 0]}))
    np.testing.assert_allclose(table[name], np.radians(90 + 15 * X[:, 0]))


def test_a_first_column_that_rarely_changes_is_no_rounded_time(tmp_path):
    contact = 0.001 * (X[:, 0] > 1.5)
    (table,) = featurize(write_rows(tmp_path / "table", "", contact, X[:, 1]))
    np.testing.assert_allclose(table["column1"], contact)
    pulled = np.cumsum(1 + 0.05 * X[:, 2])
    assert list(featurize(write_csv(tmp_path, {"pulled": pulled}))[0]) == ["pulled"]


def test_a_dihedral_among_energy_terms_is_an_energy(tmp_path):
    (table,) = featurize(write_csv(tmp_path, {"BOND": X[:, 1], "DIHED": 90 + X[:, 0]}))
    assert not table.attrs["periods"]


@pytest.mark.parametrize(
    ("header", "features", "biases"),
    [
        ("r_gyr v_box E_elec", ["r_gyr", "v_box", "E_elec"], []),
        ("d r_d v_d", ["d"], []),
        ("d fa_d E_pull", ["d"], ["E_pull", "fa_d"]),
        ("d r_ee E_harmonic1", ["d", "r_ee"], ["E_harmonic1"]),
        ("d opes_bias bias_score", ["d", "bias_score"], ["opes_bias"]),
    ],
)
def test_colvars_prefixes_need_their_variable(tmp_path, header, features, biases):
    path = write_rows(tmp_path / "run.colvars.traj", f"# step {header}", 50 * TIME, X)
    metadata = read_test_dataset(tmp_path, path).metadata
    assert (metadata.recipe.encoding.columns, metadata.bias_columns) == (features, biases)


def train_model(directory, path, **settings):
    data = read_test_dataset(directory, path, **settings)
    model = slowmodes.TICA(1).fit(data.runs)
    model.save(directory / "model.npz", data.metadata.recipe.model_dump())
    return model.transform(data.runs[0])


@pytest.mark.parametrize("header", ["phi", "#! FIELDS a\n#! SET min_a -pi\n#! SET max_a pi"])
def test_the_angles_setting_always_wins(tmp_path, header):
    path = write_rows(tmp_path / "table", header, X[:, 0])
    np.testing.assert_allclose(featurize(path, angles="degrees"), [np.radians(X[:, :1])])
    assert not featurize(path, angles="none")[0].attrs["periods"]
    expected = train_model(tmp_path, path, angles="degrees")
    np.testing.assert_allclose(slowmodes.apply(tmp_path / "model.npz", path), [expected], atol=1e-2)


@pytest.mark.parametrize(("low", "high", "period"), [("0", "3.5", 3.5), ("-pi/2", "pi/2", np.pi)])
def test_a_headers_period_is_honoured(tmp_path, low, high, period):
    header = f"#! FIELDS phi\n#! SET min_phi {low}\n#! SET max_phi {high}"
    path = write_rows(tmp_path / "table", header, X[:, 0])
    phase = 2 * np.pi * X[:, :1] / period
    expected = np.hstack([np.sin(phase), np.cos(phase)])
    np.testing.assert_allclose(read_test_dataset(tmp_path, path).runs[0], expected, atol=1e-5)
    assert featurize(path)[0].attrs["periods"] == {"phi": period}


def test_angle_units_are_decided_once(tmp_path):
    degrees = 20 * X[:, 0]
    modes = train_model(tmp_path, write_csv(tmp_path, {"phi": degrees}, "run1.csv"))
    rows = abs(degrees) < 6
    write_csv(tmp_path, {"phi": degrees[rows]}, "run2.csv")
    header = "#! FIELDS phi\n#! SET min_phi -pi\n#! SET max_phi pi"
    write_rows(tmp_path / "run3", header, np.radians(degrees[rows]))
    actual = slowmodes.apply(tmp_path / "model.npz", tmp_path / "run[23]*")
    np.testing.assert_allclose(actual, [modes[rows]] * 2, atol=1e-4)
    for table in featurize(tmp_path / "run*")[1:]:
        np.testing.assert_allclose(table["phi"], np.radians(degrees[rows]), atol=1e-6)
    write_csv(tmp_path, {"phi": X[:, 0] % (2 * np.pi)}, "run4.csv")
    with pytest.raises(SlowmodesError, match="radians in .*run4.csv and in degrees in .*run1.csv"):
        featurize(tmp_path / "run*")


@pytest.mark.parametrize("line", ["# atom {} of group 2", "Reading the atom {} of group 2"])
def test_a_header_may_have_thousands_of_lines(tmp_path, line):
    header = "\n".join(map(line.format, range(5000))) + "\ntime_ps a b c"
    (table,) = featurize(write_rows(tmp_path / "table", header, TIME, X))
    assert (list(table), table.attrs["frame_spacing_ps"]) == (["a", "b", "c"], 2)
    np.testing.assert_allclose(table, X)


def test_rows_with_wordy_labels_are_no_header(tmp_path):
    labels = np.repeat(["the wild type run", "mutant"], 300)
    tables = featurize(write_csv(tmp_path, {"run": labels, "a": X[:, 0], "b": X[:, 1]}))
    np.testing.assert_allclose(tables, X[:, :2].reshape(2, 300, 2))


@pytest.mark.parametrize("content", ["", "\n", "#! FIELDS time a\n#! SET min_a 0\n", "time,d1\n"])
def test_an_empty_file_among_others_is_skipped_and_named(tmp_path, content):
    (tmp_path / "run1").write_text(content)
    write_rows(tmp_path / "run2", "#! FIELDS time a opes.bias", TIME, X[:, :2])
    bias = {"column": "opes.bias", "temperature": 300}
    metadata = read_test_dataset(tmp_path, tmp_path / "run*", bias=bias).metadata
    assert metadata.files == [str(tmp_path / "run2")]
    assert f"no frame: {tmp_path}/run1" in " ".join(metadata.notes)
    expected = train_model(tmp_path, tmp_path / "run2")
    with pytest.warns(UserWarning, match="no frame: .*run1"):
        actual = slowmodes.apply(tmp_path / "model.npz", tmp_path / "run*")
    np.testing.assert_allclose(actual, [expected], atol=1e-4)
