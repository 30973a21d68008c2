"""Every coordinate format against the frames that were written, and compressed tables."""

import bz2
import gzip
import lzma
import re
import struct

import mdtraj
import numpy as np
import pytest
from openmm import app, unit
from scipy.io import netcdf_file
from scipy.spatial.transform import Rotation

from helpers import read_test_dataset
from slowmodes import SlowmodesError, featurize
from slowmodes.io.coordinates import Coordinates

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FRAME_COUNT, ATOM_COUNT = 12, 7


@pytest.fixture
def run(tmp_path):
    """A zigzag of beads, 5 ps apart, in a box that changes in every frame."""
    topology, rng = mdtraj.Topology(), np.random.default_rng(0)
    chain = topology.add_chain()
    for number in range(1, ATOM_COUNT + 1):
        topology.add_atom("CA", mdtraj.element.carbon, topology.add_residue("ALA", chain, number))
    index = np.arange(ATOM_COUNT)
    zigzag = np.column_stack([0.3 * index, 0.23 * (index % 2), 0 * index])
    xyz = 1 + zigzag + rng.normal(0, 0.01, (FRAME_COUNT, ATOM_COUNT, 3))
    lengths, angles = rng.uniform(6, 7, (FRAME_COUNT, 3)), np.full((FRAME_COUNT, 3), 90)
    run = mdtraj.Trajectory(xyz, topology, 5.0 * np.arange(FRAME_COUNT), lengths, angles)
    run[0].save(str(tmp_path / "top.pdb"))
    return run


def read_frames(path, start=0, atoms=range(ATOM_COUNT), topology=None):
    file = Coordinates(str(path), str(topology or path.with_name("top.pdb")))
    return mdtraj.join(list(file.iter_chunks(np.array(atoms), 5, start)))


def read_segments(path, **settings):
    return featurize(path, path.with_name("top.pdb"), "distances", **settings)


def compute_all_distances(run):
    return mdtraj.compute_distances(run, np.transpose(np.triu_indices(ATOM_COUNT, 1)))


@pytest.mark.parametrize(
    ("suffix", "has_box", "spacing"),
    [
        *((suffix, True, 5) for suffix in ("xtc", "trr", "nc", "gro", "dtr")),
        *((suffix, True, None) for suffix in ("dcd", "mdcrd", "crd", "lammpstrj")),
        *((suffix, False, None) for suffix in ("xyz", "xyz.gz", "pdb", "pdb.gz", "cif")),
    ],
)
def test_each_format_gives_its_frames_boxes_and_spacing(tmp_path, run, suffix, has_box, spacing):
    path = tmp_path / f"run.{suffix}"
    run.save(str(path))
    (table,) = read_segments(path)
    np.testing.assert_allclose(table, compute_all_distances(run), atol=2e-3)
    assert table.attrs["frame_spacing_ps"] == spacing
    tail = read_frames(
        path / "timekeys" if path.is_dir() else path, 4, [1, 5], tmp_path / "top.pdb"
    )
    np.testing.assert_allclose(tail.xyz, run.xyz[4:, [1, 5]], atol=1e-3)
    if has_box:
        np.testing.assert_allclose(tail.unitcell_vectors, run.unitcell_vectors[4:], atol=1e-3)


@pytest.mark.parametrize("suffix", ["rst7", "ncrst"])
def test_a_restart_file_is_one_frame(tmp_path, run, suffix):
    run[3].save(str(tmp_path / f"run.{suffix}"))
    np.testing.assert_allclose(read_frames(tmp_path / f"run.{suffix}").xyz, run[3].xyz, atol=1e-4)


def test_tinker_archives(tmp_path, run):
    lines = (
        f"{ATOM_COUNT}\n" + "".join(f"{i + 1} C {x} {y} {z} 1\n" for i, (x, y, z) in enumerate(xyz))
        for xyz in 10 * run.xyz
    )
    (tmp_path / "run.arc").write_text("".join(lines))
    np.testing.assert_allclose(read_frames(tmp_path / "run.arc").xyz, run.xyz, atol=1e-4)


@pytest.mark.parametrize("suffix", ["gro", "mdcrd", "lammpstrj", "xyz", "xtc"])
@pytest.mark.parametrize("byte_count", [4, 70])
def test_a_truncated_last_frame_is_dropped(tmp_path, run, suffix, byte_count):
    path = tmp_path / f"run.{suffix}"
    run.save(str(path))
    path.write_bytes(path.read_bytes()[:-byte_count])
    (table,) = read_segments(path)
    np.testing.assert_allclose(table, compute_all_distances(run)[:-1], atol=2e-3)


def test_each_model_of_a_pdb_file_has_its_own_box(tmp_path, run):
    models = []
    for frame in run:
        frame.save(str(tmp_path / "frame.pdb"))
        models.append(re.sub(r"(?m)^(END|CONECT).*\n", "", (tmp_path / "frame.pdb").read_text()))
    (tmp_path / "run.pdb").write_text(
        "".join(f"MODEL        1\n{model}ENDMDL\n" for model in models)
    )
    actual = read_frames(tmp_path / "run.pdb").unitcell_lengths
    np.testing.assert_allclose(actual, run.unitcell_lengths, atol=1e-4)


@pytest.mark.parametrize("real", ["f", "d"])
def test_trr_frames_without_positions_are_skipped(tmp_path, run, real):
    def encode_frame(index):
        blocks = [6 * np.eye(3), run.xyz[index // 3][: ATOM_COUNT * (index % 3 == 1)], run.xyz[0]]
        box, x, v = (np.asarray(block, f">{real}").tobytes() for block in blocks)
        sizes = 0, 0, len(box), 0, 0, 0, 0, len(x), len(v), 0
        numbers = struct.pack(f">13i2{real}", *sizes, ATOM_COUNT, 1000 * index, 0, 2 * index, 0)
        return struct.pack(">3i12s", 1993, 13, 12, b"GMX_trn_file") + numbers + box + x + v

    path = tmp_path / "run.trr"
    path.write_bytes(b"".join(map(encode_frame, range(3 * FRAME_COUNT))))
    (table,) = read_segments(path)
    np.testing.assert_allclose(table, compute_all_distances(run), atol=1e-5)
    assert table.attrs["frame_spacing_ps"] == 6
    np.testing.assert_array_equal(read_frames(path, 7).xyz, run.xyz[7:])


def write_dcd(path, run, time_step_ps, interval):
    with path.open("wb") as stream:
        file = app.DCDFile(stream, run.topology.to_openmm(), time_step_ps, 0, interval)
        for xyz in run.xyz:
            file.writeModel(xyz * unit.nanometer)


@pytest.mark.parametrize(
    ("time_step_ps", "interval", "expected"),
    [
        (0.002, 500, 1),
        (0.004, 25_000, 100),
        (0.0025, 80, 0.2),
        (10, 1, 10),  # as OpenMM rewrites the header of a long run
        (0.002, 1, None),  # no interval was given
        (2 * 0.04888821, 1000, None),  # LAMMPS writes 2 for 2 fs
        (0.001 * 0.04888821, 1, None),  # cpptraj's placeholder
        (0, 100, None),
    ],
)
def test_a_dcd_header_gives_a_plausible_spacing(tmp_path, run, time_step_ps, interval, expected):
    write_dcd(path := tmp_path / "run.dcd", run, time_step_ps, interval)
    assert read_segments(path)[0].attrs["frame_spacing_ps"] == expected
    assert read_segments(path, clock="ignore")[0].attrs["frame_spacing_ps"] is None
    assert read_segments(path, frame_spacing="7 ps")[0].attrs["frame_spacing_ps"] == 7


@pytest.mark.parametrize("style", ["xs ys zs", "xu yu zu"])
def test_lammps_dumps_are_unscaled_sorted_and_split_by_step(tmp_path, run, style):
    vectors, origin = np.array([[60, 0, 0], [-10, 65, 0], [5, 8, 70.0]]), np.array([-3, 2, 1])
    text = ""
    for step, xyz in zip([0, 1, 2, 3, 4, 5, 6, 6, 7, 8, 9, 10], 10 * run.xyz, strict=True):
        rows = (xyz - origin) @ np.linalg.inv(vectors) if "xs" in style else xyz
        text += (
            f"ITEM: TIMESTEP\n{500 * step}\nITEM: NUMBER OF ATOMS\n{ATOM_COUNT}\n"
            f"ITEM: BOX BOUNDS xy xz yz pp pp pp\n-13 62 -10\n2 75 5\n1 71 8\n"
            f"ITEM: ATOMS id {style}\n"
        )
        text += "".join(f"{i + 1} {x} {y} {z}\n" for i, (x, y, z) in [*enumerate(rows)][::-1])
    (path := tmp_path / "dump.atom").write_text(text)
    frames = read_frames(path)
    np.testing.assert_allclose(frames.xyz, run.xyz, atol=1e-5)
    np.testing.assert_allclose(frames.unitcell_vectors[3], vectors / 10, atol=1e-5)
    assert list(map(len, read_segments(path))) == [6, 5]


def test_the_box_of_extended_xyz_may_have_any_orientation(tmp_path, run):
    rotation, text = Rotation.random(rng=0).as_matrix(), ""
    for xyz, box in zip(10 * run.xyz @ rotation, 10 * run.unitcell_vectors @ rotation, strict=True):
        text += f'{ATOM_COUNT}\nLattice="{" ".join(map(str, box.ravel()))}"\n'
        text += "".join(f"C {x} {y} {z}\n" for x, y, z in xyz)
    (tmp_path / "run.xyz").write_text(text)
    frames = read_frames(tmp_path / "run.xyz")
    np.testing.assert_allclose(frames.xyz, run.xyz, atol=1e-5)
    np.testing.assert_allclose(frames.unitcell_vectors, run.unitcell_vectors, atol=1e-5)


def test_amber_ascii_with_touching_fields_exchanges_and_the_topologys_box_angles(tmp_path, run):
    run.xyz -= 20
    run.unitcell_angles[:] = 109.47
    run[0].save(str(tmp_path / "top.pdb"))
    text = "title\n"
    for xyz in 10 * run.xyz:
        fields = [f"{value:8.3f}" for value in xyz.ravel()]
        text += "REMD         1        1      500  300.00\n"
        text += "".join("".join(fields[i : i + 10]) + "\n" for i in range(0, len(fields), 10))
        text += "  60.000  60.000  60.000\n"
    (path := tmp_path / "mdcrd").write_text(text)
    frames = read_frames(path)
    np.testing.assert_allclose(frames.xyz, run.xyz, atol=1e-4)
    np.testing.assert_allclose(frames.unitcell_angles, 109.47, atol=1e-3)
    assert "replica exchange" in " ".join(read_segments(path)[0].attrs["notes"])


def test_amber_ascii_takes_an_octahedrons_angles_from_the_prmtop(data, tmp_path):
    run = mdtraj.load(data / "cpptraj/tz2.nc", top=data / "cpptraj/tz2.parm7")[:3]
    run.unitcell_vectors = np.tile(5 * np.eye(3), (3, 1, 1))
    run.save(str(tmp_path / "run.mdcrd"))
    box = "%FLAG BOX_DIMENSIONS\n%FORMAT(5E16.8)\n" + "  1.09471219E+02" + "  5.00000000E+01" * 3
    (tmp_path / "top.parm7").write_text((data / "cpptraj/tz2.parm7").read_text() + box + "\n")
    frames = read_frames(tmp_path / "run.mdcrd", topology=tmp_path / "top.parm7")
    np.testing.assert_allclose(frames.unitcell_angles, 109.4712, atol=1e-3)


def test_netcdf_is_recognized_under_any_name_and_records_replica_exchange(tmp_path, run):
    run.save_netcdf(str(path := tmp_path / "run.crd"))
    assert "replica exchange" not in " ".join(read_segments(path)[0].attrs["notes"])
    with netcdf_file(path, "a") as stored:
        stored.createVariable("temp0", "d", ("frame",))[:] = np.resize([300, 310], FRAME_COUNT)
    (table,) = read_segments(path)
    np.testing.assert_allclose(table, compute_all_distances(run), atol=1e-5)
    assert "replica exchange" in " ".join(table.attrs["notes"])


@pytest.mark.parametrize("suffix", ["mdcrd", "gro", "xyz", "lammpstrj"])
def test_a_topology_of_other_atoms_is_refused(tmp_path, run, suffix):
    run.atom_slice(range(5)).save(str(tmp_path / f"run.{suffix}"))
    with pytest.raises(SlowmodesError, match=f"run.{suffix} .* atoms .*top.pdb"):
        read_segments(tmp_path / f"run.{suffix}")


@pytest.mark.parametrize("name", ["run.tng", "run.dat", "run.xtc.gz"])
def test_a_file_with_a_topology_is_never_a_table(tmp_path, run, name):
    np.savetxt(tmp_path / name, run.xyz[:, 0])
    with pytest.raises(SlowmodesError, match=f"{name} is in an unsupported coordinate format"):
        read_segments(tmp_path / name)


def test_a_binary_file_is_named_as_unsupported(tmp_path):
    (tmp_path / "energy.edr").write_bytes(np.arange(-50, 500, dtype=">i4").tobytes())
    with pytest.raises(SlowmodesError, match="energy.edr is in an unsupported format"):
        featurize(tmp_path / "energy.edr")


def test_an_xtc_file_that_ends_in_its_first_frame_is_empty(tmp_path, run):
    run.save(str(tmp_path / "run1.xtc"))
    (tmp_path / "run2.xtc").write_bytes((tmp_path / "run1.xtc").read_bytes()[:100])
    with pytest.warns(UserWarning, match="no frame: .*run2.xtc"):
        assert list(map(len, read_segments(tmp_path / "run*.xtc"))) == [FRAME_COUNT]


def test_empty_coordinate_files_are_skipped_and_named(tmp_path, run):
    write_dcd(tmp_path / "run1.dcd", run[:0], 0.002, 500)
    write_dcd(tmp_path / "run2.dcd", run, 0.002, 500)
    (tmp_path / "run3.dcd").touch()
    (table,) = read_segments(tmp_path / "run*.dcd")
    assert len(table) == FRAME_COUNT
    assert f"{tmp_path}/run1.dcd, {tmp_path}/run3.dcd" in " ".join(table.attrs["notes"])


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_tables(tmp_path, monkeypatch, suffix, module):
    x = np.random.default_rng(0).integers(0, 9, (300, 2))
    np.savetxt(tmp_path / "x.csv", x, "%d", ",", header="a,b")
    np.save(tmp_path / "x.npy", x)
    for name in ("x.npy", "x.csv"):
        path = tmp_path / f"{name}.{suffix}"
        path.write_bytes(content := module.compress((tmp_path / name).read_bytes()))
        np.testing.assert_array_equal(read_test_dataset(tmp_path, path).runs, [x])
    monkeypatch.setattr("slowmodes.io.text.MAX_BYTES", len(content))
    with pytest.raises(SlowmodesError, match="decompressed, exceeds the limit"):
        featurize(path)
    path.write_bytes(content[:100])
    with pytest.raises(SlowmodesError, match=f"x.csv.{suffix} cannot be read"):
        featurize(path)
