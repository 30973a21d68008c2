"""Features of coordinates, against PLUMED's, MDTraj's and known geometry."""

import itertools
import pickle

import h5py
import mdtraj
import numpy as np
import pandas as pd
import pytest

from helpers import decode_columns, read_test_dataset
from slowmodes import SlowmodesError
from slowmodes.config.dataset_settings import SourceSettings
from slowmodes.features.reading import read_file


def read_trajectory(path, topology=None, features=()):
    source = SourceSettings(trajectories=path, topology=topology, features=features)
    return read_file(source, str(path))[0]


@pytest.fixture(scope="module")
def chain():
    """Two straight chains of 12 beads, 4.2 nm long, that drift together in a triclinic 5 nm box."""
    topology, rng = mdtraj.Topology(), np.random.default_rng(0)
    for _ in range(2):
        parent = topology.add_chain()
        for i in range(12):
            topology.add_atom(
                "CA", mdtraj.element.carbon, topology.add_residue("ALA", parent, i + 1)
            )
    line = np.outer(0.38 * np.arange(12), [1, 0, 0])
    xyz = np.vstack([line, line + [0, 1, 0]]) + rng.normal(0, 0.01, (200, 24, 3))
    xyz += rng.uniform(0, 5, (200, 1, 3))
    box = np.full((200, 3), 5.0), np.tile([90, 90, 75.0], (200, 1))
    whole = mdtraj.Trajectory(xyz, topology, 2.0 * np.arange(200), *box)
    wrapped = whole[:]
    wrapped.xyz = (whole.xyz @ np.linalg.inv(whole.unitcell_vectors) % 1) @ whole.unitcell_vectors
    return whole, wrapped


def write_chain(directory, chain, suffix):
    chain[0][0].save(str(directory / "top.pdb"))
    chain[1].save(str(directory / f"run.{suffix}"))
    return directory / f"run.{suffix}", directory / "top.pdb"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", ["xtc", "trr", "dcd", "nc", "pdb"])
def test_a_complex_longer_than_half_the_box_is_made_whole(tmp_path, chain, suffix):
    path, topology = write_chain(tmp_path, chain, suffix)
    found = read_trajectory(path, topology, "distances")
    pairs = np.array(list(itertools.combinations(range(24), 2)))
    plain, nearest = (mdtraj.compute_distances(chain[0], pairs, periodic=p) for p in (False, True))
    np.testing.assert_allclose(found.values, plain, atol=0.003)
    assert abs(plain - nearest).max() > 1
    assert found.columns[11] == "distance ALA1 CA – ALA1#2 CA"
    assert (found.clock is None) == (suffix in ("dcd", "pdb"))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", ["xtc", "trr", "dcd"])
def test_a_last_frame_that_is_truncated_is_dropped(tmp_path, chain, suffix):
    path, topology = write_chain(tmp_path, chain, suffix)
    expected = read_trajectory(path, topology, "distances").values
    path.write_bytes(path.read_bytes()[:-30])
    np.testing.assert_array_equal(
        read_trajectory(path, topology, "distances").values, expected[:-1]
    )


def test_an_xtc_whose_times_count_frames_has_no_clock(tmp_path, chain):
    path, topology = write_chain(tmp_path, chain, "xtc")
    mdtraj.Trajectory(chain[0].xyz, chain[0].topology).save(str(path))
    assert read_trajectory(path, topology, "distances").clock is None


def test_a_users_function_gets_whole_molecules(tmp_path, chain):
    path, topology = write_chain(tmp_path, chain, "xtc")
    code = tmp_path / "mine.py"
    code.write_text(
        "def span(t):\n    return {'span': t.xyz[:, 11, 0] - t.xyz[:, 0, 0]}\n"
        "def bad(t):\n    1 / 0\n"
    )
    found = decode_columns(
        read_test_dataset(tmp_path, path, topology=topology, features={"function": f"{code}:span"})
    )
    np.testing.assert_allclose(found["span"], 11 * 0.38, atol=0.06)
    with pytest.raises(SlowmodesError, match="mine.py:bad failed with ZeroDivisionError"):
        read_trajectory(path, topology, {"function": f"{code}:bad"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"topology": None}, "holds no topology"),
        ({"features": "torsions"}, "Choose from backbone_torsions"),
        ({"features": "backbone_torsions"}, "has no backbone_torsions"),
        ({"features": {"distances": "name ((("}}, "cannot parse"),
        ({"features": {"distances": "name XX"}}, "has no distances in name XX"),
    ],
)
def test_bad_settings(tmp_path, chain, settings, message):
    path, topology = write_chain(tmp_path, chain, "xtc")
    with pytest.raises(SlowmodesError, match=message):
        read_trajectory(path, **{"topology": topology} | settings)


def test_distances_of_a_molecule_split_across_the_boundary_match_plumeds(data):
    directory = data / "ala2-vacuum-bonati"
    found = read_trajectory(
        directory / "unbiased_A.xtc", directory / "alanine.gro", ["backbone_torsions", "distances"]
    )
    names = (directory / "COLVAR_unbiased_A").read_text().split("\n")[0].split()[2:]
    table = pd.DataFrame(np.loadtxt(directory / "COLVAR_unbiased_A")[::5], columns=names)
    np.testing.assert_allclose(found.values[:, 2:], table.filter(like="d_"), atol=0.002)
    assert (
        abs(np.exp(1j * found.values[:, :2]) - np.exp(1j * table[["phi", "psi"]].to_numpy())).max()
        < 0.03
    )
    np.testing.assert_allclose(found.clock, table["time"])


def test_side_chains_and_contacts_match_mdtrajs(data):
    path, topology = data / "cpptraj/tz2.nc", data / "cpptraj/tz2.parm7"
    run = mdtraj.load(path, top=topology)
    chi = read_trajectory(path, topology, "sidechain_torsions")
    expected = mdtraj.compute_chi1(run)[1]
    np.testing.assert_allclose(chi.values[:, : expected.shape[1]], expected, atol=1e-4)
    assert chi.columns[1].startswith("chi1 TRP")
    distances = mdtraj.compute_contacts(run, "all", "closest-heavy")[0]
    contacts = read_trajectory(path, topology, {"contacts": "name CA or resid 0 to 11"})
    np.testing.assert_allclose(contacts.values, 1 / (1 + (distances / 0.5) ** 6), atol=1e-4)


def test_a_false_bond_and_water_change_nothing(data):
    for path, topology in [
        (data / "pentapeptide/job1-protein.xtc", data / "pentapeptide/init-ww-penta.pdb"),
        (data / "gromacs-ala2-water/md_long_corr.xtc", data / "gromacs-ala2-water/md_long.gro"),
    ]:
        run = mdtraj.load(path, top=topology)
        expected = np.hstack([mdtraj.compute_phi(run)[1], mdtraj.compute_psi(run)[1]])
        assert (
            abs(np.exp(1j * read_trajectory(path, topology).values) - np.exp(1j * expected)).max()
            < 1e-3
        )


def test_a_topology_that_does_not_fit(data, tmp_path):
    path = data / "pentapeptide/job1-protein.xtc"
    with pytest.raises(SlowmodesError, match="has 94 atoms and .* has 22"):
        read_trajectory(path, data / "mdtraj-formats/native.pdb")
    run = mdtraj.load(path, top=data / "pentapeptide/init-ww-penta.pdb")[:5]
    run.xyz = run.xyz[:, ::-1]
    run.save(str(tmp_path / "reversed.xtc"))
    with pytest.raises(SlowmodesError, match="in another order"):
        read_trajectory(tmp_path / "reversed.xtc", data / "pentapeptide/init-ww-penta.pdb")


def test_too_many_distances_are_refused(data):
    directory = data / "gromacs-ala2-water"
    with pytest.raises(SlowmodesError, match="features, and the limit is 5,000"):
        read_trajectory(
            directory / "md_long_corr.xtc", directory / "md_long.gro", {"distances": "all"}
        )


def test_hdf5_equals_trr_and_is_never_unpickled(data, tmp_path):
    class Payload:
        def __reduce__(self):
            return open, (str(tmp_path / "unpickled"), "w")

    directory, path = data / "mdtraj-formats", tmp_path / "run.h5"
    path.write_bytes((directory / "frame0.h5").read_bytes())
    with h5py.File(path, "r+") as stored:
        stored["coordinates"].attrs["units"] = np.bytes_(pickle.dumps(Payload(), 0))
    from_hdf5, from_trr = (
        read_trajectory(path),
        read_trajectory(directory / "frame0.trr", directory / "native.pdb"),
    )
    np.testing.assert_allclose(np.cos(from_hdf5.values), np.cos(from_trr.values), atol=1e-4)
    np.testing.assert_allclose(from_hdf5.clock, from_trr.clock)
    assert not (tmp_path / "unpickled").exists()
