"""Exports convert a table's units, find their atoms in another topology, and take a prefix."""

import json

import mdtraj
import numpy as np
import pytest
import torch
from openmm import app

from export_helpers import (
    create_context,
    evaluate_in_openmm,
    evaluate_in_plumed,
    fit_and_save,
    needs_plumed,
)
from helpers import read_test_dataset
from slowmodes import SlowmodesError, export_model, openmm_force
from slowmodes.features.units import find_stated_units
from slowmodes.io.files import read_arrays, write_arrays
from slowmodes.systems import alanine
from slowmodes.systems.processes import sample_autoregressive

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit:DeprecationWarning")

PAIR, QUADRUPLE = (1, 18), (4, 6, 8, 14)
DEFINITIONS = "{}: DISTANCE ATOMS=2,19 NOPBC\n{}: TORSION ATOMS=5,7,9,15 NOPBC\n"


def sample_peptides(copy_count=1, frame_count=300):
    topology = single = mdtraj.Topology.from_openmm(alanine.build_topology())
    for _ in range(copy_count - 1):
        topology = topology.join(single)
    for chain in topology.chains:
        chain.chain_id = "AB"[chain.index]
    noise = sample_autoregressive([0.8] * 66 * copy_count, frame_count).reshape(frame_count, -1, 3)
    start = np.vstack([alanine.build_positions() + [0, 0, 0.6 * i] for i in range(copy_count)])
    return mdtraj.Trajectory((start + 0.01 * noise).round(3), topology)


def train_on_table(directory, header, length_scale=10, **settings):
    """A distance, and a torsion in degrees from 0 to 360 that is not treated as periodic."""
    frames = sample_peptides()
    distance = mdtraj.compute_distances(frames, [PAIR]) * length_scale
    torsion = np.degrees(mdtraj.compute_dihedrals(frames, [QUADRUPLE])) % 360
    assert torsion.max() > 180  # where OpenMM and PLUMED give a negative angle
    rows = np.column_stack([np.arange(1, 301), distance, torsion])
    np.savetxt(directory / "table.dat", rows, "%.7f", header=header, comments="", encoding="utf-8")
    data = read_test_dataset(directory, directory / "table.dat", angles="none", **settings)
    frames.save_xtc(str(directory / "frames.xtc"))
    expected = fit_and_save(directory, data, "tica").transform(rows[:, 1:])
    return frames, data.metadata.recipe.encoding.columns, expected


def evaluate_frames(force, xyz):
    context = create_context(force, xyz.shape[1])
    return [evaluate_in_openmm(context, x)[0] for x in xyz]


@pytest.mark.parametrize(
    ("header", "length_scale", "settings"),
    [
        ("#Frame d t1", 10, {}),
        ("# step d t1", 10, {}),
        ("frame d(Å) t1(deg)", 10, {}),
        ("frame d_nm t1_deg", 1, {}),
        ("frame d t1", 10, {"units": {"*": "Å", "t1": "degrees"}}),
        ("#! FIELDS time d t1", 1, {"units": {"t*": "deg"}}),
        ("#! FIELDS time d t1", 10, {"units": {"d": "angstrom", "t1": "degrees"}}),
    ],
)
def test_openmm_converts_to_the_units_of_the_table(header, length_scale, settings, tmp_path):
    frames, names, expected = train_on_table(tmp_path, header, length_scale, **settings)
    atoms = dict(zip(names, (PAIR, QUADRUPLE), strict=True))
    force = openmm_force(tmp_path / "model.npz", atoms=atoms)
    np.testing.assert_allclose(evaluate_frames(force, frames.xyz), expected[:, 0], atol=1e-3)


@pytest.mark.parametrize("header", ["frame d t1", "# step d t1"])
def test_openmm_refuses_an_unknown_unit_until_it_is_given(header, tmp_path):
    frames, _, expected = train_on_table(tmp_path, header, length_scale=1)
    model, atoms = tmp_path / "model.npz", {"d": PAIR, "t1": QUADRUPLE}
    with pytest.raises(SlowmodesError, match="unit of d.*Set units"):
        openmm_force(model, atoms=atoms)
    with pytest.raises(SlowmodesError, match="t1 is in nm, and its 4 atoms define a torsion"):
        openmm_force(model, atoms=atoms, units="nm")
    with pytest.raises(SlowmodesError, match="'e', which matches no feature"):
        openmm_force(model, atoms=atoms, units={"e": "nm"})
    force = openmm_force(model, atoms=atoms, units={"d": "nm", "t1": "degrees"})
    np.testing.assert_allclose(evaluate_frames(force, frames.xyz), expected[:, 0], atol=1e-3)


@needs_plumed
def test_plumed_and_torchscript_convert_or_refuse_a_cpptraj_table(tmp_path):
    frames, names, expected = train_on_table(tmp_path, "#Frame Dis_00001 t1")
    with pytest.raises(SlowmodesError, match="unit of t1, and"):
        export_model(tmp_path / "model.npz", tmp_path / "out")
    assert not (tmp_path / "out").exists()
    export_model(tmp_path / "model.npz", tmp_path, units={"t1": "degrees"})
    before = DEFINITIONS.format(*names)
    found = evaluate_in_plumed(tmp_path, "plumed.dat", "--ixtc", "frames.xtc", before=before)
    np.testing.assert_allclose(found, expected, atol=1e-3)
    q = [mdtraj.compute_distances(frames, [PAIR]), mdtraj.compute_dihedrals(frames, [QUADRUPLE])]
    found = torch.jit.load(tmp_path / "model.pt")(torch.tensor(np.hstack(q)))
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("name", ["d_A", "area (nm^2)", "v (nm/ps)", "ang", "gyr_radius", "d(a)"])
def test_other_names_state_no_unit(name):
    assert find_stated_units(name) == []


def train_on_coordinates(directory, frames, features, name="tica", **settings):
    directory.mkdir(exist_ok=True)
    frames.save_xtc(str(directory / "frames.xtc"))
    frames[0].save_pdb(str(directory / "top.pdb"))
    data = read_test_dataset(
        directory, directory / "frames.xtc", topology=directory / "top.pdb", features=features
    )
    return fit_and_save(directory, data, name, **settings).transform(data.runs[0])


@needs_plumed
@pytest.mark.slow
def test_two_prefixed_exports_share_a_plumed_input(tmp_path):
    frames, expected = sample_peptides(), []
    for prefix, features in (("a_", "backbone_torsions"), ("b_", {"distances": "element O N"})):
        directory = tmp_path / prefix
        expected.append(train_on_coordinates(directory, frames, features, "tae", hidden=(3,)))
        export_model(directory / "model.npz", directory, label_prefix=prefix)
    found = evaluate_in_plumed(
        tmp_path,
        "b_/plumed.dat",
        *("--ixtc", "a_/frames.xtc"),
        before="INCLUDE FILE=a_/plumed.dat\n",
        modes="a_mode1,a_mode2,b_mode1,b_mode2",
    )
    np.testing.assert_allclose(found, np.hstack(expected), atol=1e-3)
    with pytest.raises(SlowmodesError, match="label prefix"):
        export_model(tmp_path / "a_/model.npz", tmp_path, label_prefix="a b\nPRINT")


@pytest.fixture(scope="module")
def dimer(tmp_path_factory):
    directory, frames = tmp_path_factory.mktemp("dimer"), sample_peptides(2)
    features = [{"distances": "name CB or name O"}, "backbone_torsions"]
    expected = train_on_coordinates(directory, frames, features)
    return directory / "model.npz", frames, expected[:20, 0]


def rebuild_dimer(frames, chains, first_number=1, renamed=None, seed=0):
    """Put water before each of `chains`, given as (copy index, ID), and shuffle residues' atoms."""
    topology, order, rng = app.Topology(), [], np.random.default_rng(seed)
    for copy_index, chain_id in chains:
        topology.addAtom("O", None, topology.addResidue("HOH", topology.addChain("W"), "2"))
        order.append(0)
        chain = topology.addChain(chain_id)
        for number, source in enumerate(frames.topology.chain(copy_index).residues, first_number):
            name = (renamed or {}).get(source.name, source.name)
            residue = topology.addResidue(name, chain, str(number))
            for atom in map(source.atom, rng.permutation(source.n_atoms).tolist()):
                topology.addAtom((renamed or {}).get(atom.name, atom.name), None, residue)
                order.append(atom.index)
    return topology, frames.xyz[:20, order]


@pytest.mark.parametrize(
    ("chains", "first_number"),
    [
        ([(0, "A"), (1, "B")], 1),
        ([(1, "B"), (0, "A")], 1),
        ([(1, "B"), (0, "A")], 101),
        ([(0, "B"), (1, "C")], 7),
        ([(1, "C"), (1, "B"), (0, "A")], 1),
    ],
)
def test_atoms_are_matched_to_the_given_topology(dimer, chains, first_number):
    model, frames, expected = dimer
    topology, xyz = rebuild_dimer(frames, chains, first_number, seed=first_number)
    found = evaluate_frames(openmm_force(model, topology=topology), xyz)
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("chains", "renamed", "message"),
    [
        ([(0, "A")], {}, "match the same molecule"),
        ([(0, "X"), (1, "Y"), (1, "Z")], {}, "3 copies of the molecule"),
        ([(0, "A"), (1, "B")], {"CB": "CX"}, "ALA2 of chain A in topology has 0 atoms named CB"),
        ([(0, "A"), (1, "B")], {"ALA": "GLY"}, "0 residues ALA2"),
    ],
)
def test_a_missing_or_ambiguous_atom_is_an_error(dimer, chains, renamed, message):
    topology, _ = rebuild_dimer(dimer[1], chains, renamed=renamed)
    with pytest.raises(SlowmodesError, match=message):
        openmm_force(dimer[0], topology=topology)


def test_a_model_without_atom_identities_keeps_its_indices(dimer, tmp_path):
    model, frames, expected = dimer
    arrays = read_arrays(model)
    header = json.loads(arrays["header"].item())
    for key in ("units", "ranges", "fragments"):
        del header["recipe"][key]
    write_arrays(tmp_path / "model.npz", arrays | {"header": json.dumps(header).encode()})
    found = evaluate_frames(openmm_force(tmp_path / "model.npz"), frames.xyz[:20])
    np.testing.assert_allclose(found, expected, atol=1e-3)
    with pytest.raises(SlowmodesError, match="does not record the names of its atoms"):
        openmm_force(tmp_path / "model.npz", topology=frames.topology.to_openmm())
