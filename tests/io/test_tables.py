"""Tables as programs write them, and as people save them."""

import io

import numpy as np
import pandas as pd
import pytest

from helpers import decode_columns, read_test_dataset
from slowmodes import SlowmodesError
from slowmodes.features.columns import extract_table_features
from slowmodes.features.encoding import Encoding
from slowmodes.io.text import read_text_table
from slowmodes.systems.processes import sample_autoregressive

X = sample_autoregressive([0.9, 0.5], 300).round(4)
TIME = 0.5 * np.arange(len(X))
CSV = "time (ps),a,b\n" + "".join(f"{t},{a},{b}\n" for t, (a, b) in zip(TIME, X, strict=True))
HEAD, BODY = CSV.split("\n", 1)


def format_colvar(times, x, fields="time a b"):
    rows = (" ".join(f"{v:.6f}" for v in (t, *row)) for t, row in zip(times, x, strict=True))
    return f"#! FIELDS {fields}\n" + "".join(f" {row}\n" for row in rows)


def read_text(directory, text, encoding="utf-8", **settings):
    (directory / "table").write_bytes(text.encode(encoding))
    return read_test_dataset(directory, directory / "table", **settings)


def get_row_ranges(data):
    return [tuple(segment[1:3]) for segment in data.metadata.segments]


VARIANTS = {
    "clean": (CSV,),
    "windows": (CSV.replace("\n", "\r\n"), "utf-8-sig"),
    "old mac": (CSV.replace("\n", "\r"),),
    "unicode text": (CSV.replace(",", "\t"), "utf-16"),
    "continental": ("Größe;;\n;;\n" + CSV.replace(",", ";").replace(".", ","), "cp1252"),
    "spaces and commas": (CSV.replace(",", "  ").replace(".", ","),),
    "quoted": (
        "".join(
            '"' + '","'.join(s.replace(".", ";").split(",")) + '"\n' for s in CSV.split("\n")[:-1]
        ).replace(";", ","),
    ),
    "title": ("Run 3 of 2026,,\n\n" + CSV,),
    "empty rows": (CSV.replace("\n5.0,", "\n,,\n\n5.0,") + ",,\n\n",),
    "empty columns": (CSV.replace("\n", ",,\n"),),
    "typeset minus": (CSV.replace("-", "−"),),
    "dashes": (CSV.replace("-", "–"),),
    "padded": (CSV.replace(",", " , "),),
    "no last newline": (CSV.rstrip(),),
    "capitals": ("Time [PS],a,b\n" + BODY,),
    "units row": ("time,a,b\nps,,\n" + BODY,),
    "remark": (HEAD + "\n# first of three\n" + BODY,),
    "numpy": ("# time_ps a b\n" + BODY,),
    "pandas": (pd.read_csv(io.StringIO(CSV)).to_csv(),),
    "labels": (HEAD + ",state\n" + BODY.replace("\n", ",open\n"),),
    "joined": (CSV.replace("\n50.0,", f"\n{HEAD}\n50.0,"),),
    "plumed": (format_colvar(TIME, X),),
    "xvg": (
        '# gmx\n@ xaxis label "Time (ps)"\n@ s0 legend "a"\n@ s1 legend "b"\n'
        + BODY.replace(",", " ")
        + "&\n",
    ),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_however_it_is_saved_the_table_is_the_same(tmp_path, variant):
    data = read_text(tmp_path, *VARIANTS[variant], lag="1 ps")
    assert list(decode_columns(data)) == ["a", "b"]
    np.testing.assert_allclose(data.runs[0], X, atol=1e-6)
    assert (data.metadata.lag, data.metadata.frame_spacing_ps) == (2, 0.5)


@pytest.mark.parametrize("header", ["", "0,1,2\n", "step,a,b\n", "time,a,b\n"])
def test_a_time_column_without_a_unit_is_no_feature_and_no_picoseconds(tmp_path, header):
    data = read_text(tmp_path, header + BODY)
    np.testing.assert_allclose(data.runs[0], X, atol=1e-6)
    assert data.metadata.frame_spacing_ps is None
    with pytest.raises(SlowmodesError, match="does not say how far apart"):
        read_text(tmp_path, header + BODY, lag="1 ps")
    assert read_text(tmp_path, header + BODY, lag="1 ns", frame_spacing="100 ps").metadata.lag == 10


@pytest.mark.parametrize("times", [np.zeros(300), np.arange(300)])
def test_times_that_are_zero_or_count_frames_give_no_spacing(tmp_path, times):
    data = read_text(tmp_path, format_colvar(times, X))
    assert (data.metadata.frame_spacing_ps, get_row_ranges(data)) == (None, [(0, 300)])


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        (75, [(0, 300)]),  # it continues
        (74.5, [(0, 149), (150, 300)]),  # it repeats a frame
        (70, [(0, 140), (150, 300)]),  # from an earlier checkpoint
        (0, [(0, 150), (150, 300)]),  # the time is reset
        (90, [(0, 150), (150, 300)]),  # a gap
    ],
)
@pytest.mark.parametrize("cut", ["", " 75.0000", " 75.000000 1.234567 0.1"])
def test_restarts(tmp_path, start, expected, cut):
    text = (
        format_colvar(TIME[:150], X[:150])
        + cut
        + format_colvar(start + TIME[:150], X[150:, ::-1], "time b a")
    )
    data = read_text(tmp_path, text)
    assert get_row_ranges(data) == expected
    np.testing.assert_allclose(data.tables["trajectory_0"], X, atol=1e-6)


@pytest.mark.parametrize("truncated_length", [2, 5, 10, 14, 22])
def test_a_last_line_that_is_truncated_is_dropped(tmp_path, truncated_length):
    np.testing.assert_allclose(
        read_text(tmp_path, format_colvar(TIME, X)[:-truncated_length]).runs[0], X[:-1], atol=1e-6
    )


def test_a_spreadsheets_error_is_a_missing_value(tmp_path):
    data = read_text(
        tmp_path, CSV.replace("\n0.0,", "\n#N/A,").replace(f",{X[9, 0]},", ",#DIV/0!,")
    )
    assert list(decode_columns(data)) == ["a", "b"]
    assert [run for run in get_row_ranges(data) if run[1] > 1] == [(1, 9), (10, 300)]


def test_a_missing_value_or_another_replica_splits_segments(tmp_path):
    x = np.column_stack([X, np.arange(300) >= 200])
    x[100, 0] = np.nan
    data = read_text(tmp_path, format_colvar(TIME, x, "time a b replica"))
    assert get_row_ranges(data) == [(0, 100), (101, 200), (0, 100)]
    assert list(decode_columns(data)) == ["a", "b"]


@pytest.mark.parametrize(
    ("header", "scale", "settings"),
    [
        ("a b\n", 1, {}),
        ("a b\n", 180 / np.pi, {}),
        ("phi_2 PSI:3\n", 180 / np.pi, {}),
        ("a (°) b [deg]\n", 180 / np.pi, {}),
        (
            "#! FIELDS a b\n#! SET min_a -pi\n#! SET max_a pi\n#! SET min_b 0\n#! SET max_b 2*pi\n",
            1,
            {},
        ),
        ("a b\n", 180 / np.pi, {"angles": "Degrees"}),
    ],
)
def test_angles_enter_as_sine_and_cosine(tmp_path, header, scale, settings):
    wraps = header == "a b\n" and not settings
    angles = (0.3 * X + np.pi * (2 if wraps else 1.3)) % (2 * np.pi) - np.pi
    text = header + "".join(f"{a} {b}\n" for a, b in angles * scale)
    expected = np.hstack([np.sin(angles), np.cos(angles)])
    np.testing.assert_allclose(read_text(tmp_path, text, **settings).runs[0], expected, atol=1e-5)


def test_columns_are_chosen_by_name_number_and_pattern(tmp_path):
    x = np.column_stack([sample_autoregressive([0.5] * 5, 300), np.zeros(300)])
    text = format_colvar(TIME, x, "time d[1] d2 Ene metad.bias metad.rct wall.bias")

    def select_columns(*features):
        return list(decode_columns(read_text(tmp_path, text, features=features)))

    assert select_columns() == select_columns("*") == ["d[1]", "d2", "Ene"]
    assert (
        select_columns("d*")
        == select_columns("d[1]", 3)
        == select_columns("!ene")
        == ["d[1]", "d2"]
    )
    assert select_columns("ENE, metad.bias") == ["Ene", "metad.bias"]
    assert read_text(tmp_path, text).metadata.bias_columns == ["metad.bias"]
    assert read_text(tmp_path, text, bias="None").metadata.bias_columns == []


def test_a_bias_is_seen_under_a_header_that_begins_with_step(tmp_path):
    data = read_text(tmp_path, "# step a bias\n" + BODY.replace(",", " "))
    assert (list(decode_columns(data)), data.metadata.bias_columns) == (["a"], ["bias"])


def test_a_large_offset_loses_no_precision_and_copies_are_noted(tmp_path):
    data = read_text(
        tmp_path,
        format_colvar(TIME, np.column_stack([X + 1e8, X[:, 0], TIME * 0 + 7]), "time a b c d"),
    )
    np.testing.assert_allclose(data.runs[0][:, :2] - 1e8, X, atol=1e-6)
    assert data.metadata.rank == 2
    assert any("2 of 4 inputs" in note for note in data.metadata.notes)


def test_files_of_different_spacing_are_subsampled_to_one(tmp_path):
    for name, step in (("run2", 0.5), ("run10", 1.5)):
        (tmp_path / name).write_text(format_colvar(step * np.arange(300), X))
    (tmp_path / "run11").write_text(format_colvar([0, 1.5], X[:2]))
    data = read_test_dataset(tmp_path, f"{tmp_path}/run*", lag="3 ps")
    assert (data.metadata.lag, [len(run) for run in data.runs]) == (2, [100, 300])
    assert data.locate_frame(99) == (0, 297) and data.locate_frame(100) == (1, 0)
    with pytest.raises(SlowmodesError, match="is ambiguous"):
        read_test_dataset(tmp_path, f"{tmp_path}/run*")
    (tmp_path / "run12").write_text(format_colvar(0.4 * np.arange(300), X))
    with pytest.raises(SlowmodesError, match="run12 has a frame every 400 fs"):
        read_test_dataset(tmp_path, f"{tmp_path}/run*", lag="3 ps")


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (CSV, {"lag": "0.7 ps"}, 'no multiple of the 500 fs .* nearest is "0.5 ps"'),
        (CSV, {"lag": "400 frames"}, "longest trajectory has 300"),
        (CSV, {"frame_spacing": "2 ps"}, "says 500 fs"),
        (CSV, {"features": "aa"}, "no column 'aa'.* Did you mean a"),
        (CSV, {"features": {"distances": "all"}}, "needs coordinates"),
        (CSV + "Mean,0.1,0.2\n", {}, "line 302: 'Mean' in the column time"),
        ("run," + CSV.replace("\n", "\nr1,")[:-3] + "Total,1,2,3\n", {}, "marks a summary"),
        (CSV.replace("\n5.0,", "\n5.0,1,"), {}, "line 12 does not have the 3 fields"),
        (
            HEAD + "".join(f"\n{t},nan,{a}" for t, (a, _) in zip(TIME, X, strict=True)),
            {},
            "a is missing",
        ),
        (format_colvar(np.repeat(TIME[:150], 2), X), {}, "not evenly spaced"),
        (format_colvar(TIME, X * 0), {}, "constant"),
        (
            format_colvar(
                TIME,
                sample_autoregressive([0.5] * 40, 300),
                "time " + " ".join(f"x{i}" for i in range(40)),
            ),
            {},
            "too few for 40",
        ),
        ("1,5\n2,25\n" * 100, {}, "is one number or two"),
        ("0 1\n1 2\n&\n0 3\n2 4\n", {}, "several data sets"),
        ("time wall bias a\n" + BODY.replace(",", " "), {}, "does not name each of the 3"),
        ("", {}, "no frame in"),
        (HEAD, {}, "no frame in"),
        ("Some notes\non this run\n", {}, "holds no table"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_a_bad_table_is_refused_by_name(tmp_path, text, settings, message):
    with pytest.raises(SlowmodesError, match=message) as error:
        read_text(tmp_path, text, **settings)
    assert str(tmp_path / "table") in str(error.value)


def test_arrays(tmp_path):
    np.savez(tmp_path / "runs.npz", X, X[::-1])
    np.savez(tmp_path / "named.npz", time_ps=TIME, a=X[:, 0], b=X[:, 1])
    np.save(tmp_path / "objects.npy", np.array([{}]), allow_pickle=True)
    np.testing.assert_allclose(
        read_test_dataset(tmp_path, tmp_path / "runs.npz").runs, [X, X[::-1]], atol=1e-6
    )
    np.testing.assert_allclose(
        read_test_dataset(tmp_path, tmp_path / "named.npz", lag="1 ps").runs, [X], atol=1e-6
    )
    with pytest.raises(SlowmodesError, match="pickled objects"):
        read_test_dataset(tmp_path, tmp_path / "objects.npy")
    with pytest.raises(SlowmodesError, match="No file matches"):
        read_test_dataset(tmp_path, f"{tmp_path}/*.csv")


def test_too_many_values_are_refused_from_the_first_file(tmp_path, monkeypatch):
    monkeypatch.setattr("slowmodes.io.feature_trajectory.MAX_VALUES", 1000)
    for i in range(3):
        np.save(tmp_path / f"{i}.npy", X)
    with pytest.raises(
        SlowmodesError, match="about 900 frames of 2 features, and the limit is 1,000"
    ):
        read_test_dataset(tmp_path, f"{tmp_path}/*.npy")
    assert len(list((tmp_path / "cache").iterdir())) == 1


def test_rama_output_has_a_row_per_residue(tmp_path):
    angles = 30 * sample_autoregressive([0.5] * 4, 300)
    rows = (f"{a} {b} ALA-2\n{c} {d} GLY-3\n" for a, b, c, d in angles)
    text = '@ title "Ramachandran Plot"\n@ xaxis label "Phi"\n' + "".join(rows)
    np.testing.assert_allclose(
        decode_columns(read_text(tmp_path, text))["psi GLY-3 (deg)"],
        np.radians(angles[:, 3]),
        atol=1e-5,
    )


@pytest.mark.parametrize(
    ("name", "shape", "angles", "tick", "biases"),
    [
        ("ala2-vacuum-bonati/COLVAR_unbiased_A", (5001, 50), 4, 1.0, []),
        (
            "muller-brown/COLVAR_unbiased_high-temp",
            (5001, 4),
            0,
            None,
            ["pot.bias", "pot.ene_bias", "lwall.bias", "uwall.bias"],
        ),
        ("gromacs-ala2-water/rama.xvg", (5001, 2), 2, None, []),
        ("cpptraj/multidihedral.dat", (10, 11), 11, None, []),
        ("colvars/test.restart.colvars.traj", (21, 1), 0, None, ["fa_one"]),
        ("plumed-restart/COLVAR_rt-fametad-2-restart", (201, 1), 0, None, ["MetaD.bias"]),
    ],
)
def test_other_programs_tables(data, name, shape, angles, tick, biases):
    (found,) = extract_table_features(read_text_table(str(data / name)), ())
    periods = Encoding.from_trajectories([found], "auto").periods
    assert (found.values.shape, len(periods), found.tick_ps) == (shape, angles, tick)
    assert found.biases == biases


def test_negatives_in_brackets_are_no_column_of_text(tmp_path):
    rows = "".join(f"{np.sin(i):.3f},({2 + np.cos(i):.3f})\n" for i in range(300))
    (tmp_path / "a.csv").write_text(f"x,y\n{rows}")
    with pytest.raises(SlowmodesError, match=r"'\(3.000\)' in the column y is not a plain number"):
        read_test_dataset(tmp_path, tmp_path / "a.csv")
