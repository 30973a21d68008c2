"""Spacing and segments, whatever the time origin and the format's rounding."""

import mdtraj
import numpy as np
import pandas as pd
import pytest

from helpers import read_test_dataset
from slowmodes import SlowmodesError, featurize

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SPACINGS_PS = [0.1, 0.2, 0.25, 0.5, 2, 2.5, 4, 5, 10, 20, 25, 100]
TIME_STEP_PS = 0.002
XVG_HEADER = '@ xaxis label "Time ({})"\n@ s0 legend "d"'
TABLE_FORMATS = {  # header, format of the time, its unit in ps, its type, its rounding at t
    "xvg %g": (
        XVG_HEADER.format("ps"),
        "%10g",
        1,
        np.float32,
        lambda t: 10 ** (len(f"{t:.0f}") - 6),
    ),
    "xvg %.3f": (
        XVG_HEADER.format("ps"),
        "%.3f",
        1,
        np.float32,
        lambda t: np.spacing(np.float32(t)),
    ),
    "xvg ns": (XVG_HEADER.format("ns"), "%.3f", 1000, float, lambda t: 1),
    "xvg ns %.7f": (XVG_HEADER.format("ns"), "%.7f", 1000, np.float32, lambda t: t / 2**23),
    "plumed": ("#! FIELDS time d", "%f", 1, float, lambda t: 0),
    "csv": ("time_ps,d", "%.18e", 1, float, lambda t: 0),
}
COORDINATE_FORMATS = ["xtc", "trr", "gro", "xtc without steps", "nc"]


def write_table(directory, name, times, x):
    header, time_format, unit_ps, dtype, _ = TABLE_FORMATS[name]
    rows = np.column_stack([times.astype(dtype).astype(float) / unit_ps, x])
    delimiter = "," if name == "csv" else " "
    np.savetxt(
        directory / "table", rows, [time_format, "%f"], delimiter, header=header, comments=""
    )
    return {"trajectories": directory / "table"}


def write_coordinates(directory, name, times, x):
    """Two beads that are `x` apart."""
    topology = mdtraj.Topology()
    residue = topology.add_residue("LIG", topology.add_chain())
    for atom in ("C1", "C2"):
        topology.add_atom(atom, mdtraj.element.carbon, residue)
    xyz = np.zeros((len(x), 2, 3), np.float32)
    xyz[:, 1, 0] = x
    run = mdtraj.Trajectory(xyz, topology, times.astype(np.float32))
    run[0].save(str(directory / "top.pdb"))
    path, steps = directory / f"run.{name[:3]}", np.rint(times / TIME_STEP_PS).astype(np.int64)
    if name in ("xtc", "trr"):
        with mdtraj.open(str(path), "w") as file:
            file.write(xyz, run.time, steps.astype(np.int32))  # overflows after 4.3 µs
    elif name == "gro":
        atoms = "    1LIG     C1    1   0.000   0.000   0.000\n"
        atoms += "    1LIG     C2    2{:8.3f}   0.000   0.000"
        frames = zip(run.time, steps, x, strict=True)
        path.write_text(
            "".join(f"t= {t:.5f} step= {n}\n2\n{atoms.format(d)}\n 0 0 0\n" for t, n, d in frames)
        )
    else:
        run.save(str(path))
    return {"trajectories": path, "topology": directory / "top.pdb", "features": "distances"}


def write_file(directory, name, times, x):
    return (write_table if name in TABLE_FORMATS else write_coordinates)(directory, name, times, x)


@pytest.mark.parametrize("name", [*TABLE_FORMATS, *COORDINATE_FORMATS])
@pytest.mark.parametrize("seed", range(4))
def test_a_shift_of_the_time_origin_changes_nothing(tmp_path, name, seed):
    rng = np.random.default_rng(seed)
    spacing, (first_count, second_count) = rng.choice(SPACINGS_PS), rng.integers(500, 900, 2)
    x = rng.uniform(0.14, 0.16, first_count + second_count).round(3)
    for origin in spacing * np.rint(
        np.r_[0, 10 ** rng.uniform(3, 7, 3)] * max(1, 1 / spacing / 10)
    ):
        rounding = np.spacing(np.float32(origin))
        if name in TABLE_FORMATS:
            rounding = TABLE_FORMATS[name][-1](origin + 3000 * spacing)
        has_steps = name in COORDINATE_FORMATS[:3]
        gap_length = 1 if has_steps else 1 + int(2 * rounding / spacing)  # else rounding hides it
        indices = np.r_[:first_count, first_count + gap_length + np.arange(second_count)]
        tables = featurize(**write_file(tmp_path, name, origin + spacing * indices, x))
        assert list(map(len, tables)) == [first_count, second_count], origin
        assert tables[0].attrs["frame_spacing_ps"] == spacing, origin
        np.testing.assert_allclose(np.concatenate(tables)[:, 0], x, atol=1e-6)


@pytest.mark.parametrize("name", ["xvg %g", "xvg %.3f", "xtc", "xtc without steps"])
@pytest.mark.parametrize(
    ("origin", "spacing"),
    [(3e6, 0.2), (2**24 - 1990, 1), (999_000, 0.5), (1_000_005, 10), (2**25 + 2, 4), (4e7, 5)],
)
def test_rounding_alone_never_splits_a_run(tmp_path, name, origin, spacing):
    times = origin + spacing * np.arange(2000)
    (table,) = featurize(**write_file(tmp_path, name, times, np.full(2000, 0.15)))
    assert (len(table), table.attrs["frame_spacing_ps"]) == (2000, spacing)


@pytest.mark.parametrize(
    ("name", "origin", "spacing"),
    [("xtc", 3e7, 0.2), ("plumed", 3e7, 0.2), ("plumed", 2e6, 10), ("xvg %g", 2e6, 10)],
)
def test_a_late_restart_that_repeats_one_frame_is_found(tmp_path, name, origin, spacing):
    indices = np.r_[:301, 300:601, 600:900]
    tables = featurize(**write_file(tmp_path, name, origin + spacing * indices, np.full(902, 0.15)))
    assert list(map(len, tables)) == [300, 300, 300]
    assert tables[0].attrs["frame_spacing_ps"] == spacing


@pytest.mark.parametrize("unit", ["ps", "ns"])
@pytest.mark.parametrize(
    ("origin", "spacing"), [(3e6, 0.2), (4e6, 0.3), (4e7, 3), (8.7e7, 1), (2e5, 0.05)]
)
def test_float32_times_that_are_rounded_again(tmp_path, unit, origin, spacing):
    times = np.float32(origin + spacing * np.arange(2000)) * np.float32(1 if unit == "ps" else 1e-3)
    pd.DataFrame({f"time_{unit}": times, "d": np.sin(np.arange(2000))}).to_csv(tmp_path / "table")
    (table,) = featurize(tmp_path / "table")
    assert (table.shape, table.attrs["frame_spacing_ps"]) == ((2000, 1), spacing)


def test_a_step_column_makes_rounded_times_exact(tmp_path):
    steps = 1_500_000_000 + 100 * np.r_[:400, 401:900]
    rows = np.column_stack([TIME_STEP_PS * steps, steps, np.sin(steps)])
    np.savetxt(tmp_path / "table", rows, ["%g", "%d", "%f"], header="time(ps) step d")
    tables = featurize(tmp_path / "table")
    assert (list(map(len, tables)), tables[0].attrs["frame_spacing_ps"]) == ([400, 499], 0.2)


def test_an_unnamed_column_of_rounded_times_is_no_feature(tmp_path):
    x = np.random.default_rng(0).normal(size=900)
    np.savetxt(tmp_path / "table", np.column_stack([3e6 + 2 * np.arange(900), x]), "%g")
    assert [table.shape for table in featurize(tmp_path / "table")] == [(900, 1)]


@pytest.mark.parametrize("spacing", [0.1, 1, 10])
def test_unlabelled_walkers_are_not_taken_for_rounding(tmp_path, spacing):
    times = np.repeat(spacing * np.arange(5, 305), 2)
    with pytest.raises(SlowmodesError, match="not evenly spaced"):
        featurize(**write_file(tmp_path, "plumed", times, np.sin(times)))


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("plumed", {}, "assumed to be in ps"),
        ("xvg ns", {}, "read in ns"),
        ("xtc", {}, "read in ps"),
        ("xtc", {"clock": "ignore", "frame_spacing": "3 ns"}, "taken to be 3 ns apart"),
    ],
)
def test_the_notes_name_the_time_unit(tmp_path, name, settings, expected):
    x = np.random.default_rng(0).uniform(0.14, 0.16, 300)
    files = write_file(tmp_path, name, 2.0 * np.arange(300), x)
    assert expected in " ".join(read_test_dataset(tmp_path, **files, **settings).metadata.notes)


def test_a_bias_is_matched_to_frames_with_rounded_times(tmp_path):
    rng = np.random.default_rng(0)
    times, energy = 3e6 + 0.1 * np.arange(1200), rng.uniform(0, 1, 1200)
    files = write_file(tmp_path, "xtc", times[::2], rng.uniform(0.14, 0.16, 600))
    write_table(tmp_path, "plumed", times, energy)
    bias = {"column": "d", "unit": "kT", "files": tmp_path / "table", "skip": 0}
    (log_weights,) = read_test_dataset(tmp_path, **files, bias=bias).log_weights
    np.testing.assert_allclose(log_weights, energy[::2], atol=1e-6)
