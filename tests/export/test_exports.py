"""Each export against `transform`, in PLUMED, OpenMM and torch themselves."""

import dataclasses
import shutil

import mdtraj
import numpy as np
import pandas as pd
import pytest
import torch
from mdtraj.utils import lengths_and_angles_to_box_vectors

import slowmodes
from export_helpers import (
    create_context,
    evaluate_in_openmm,
    evaluate_in_plumed,
    fit_and_save,
    needs_plumed,
    run_plumed_driver,
)
from helpers import decode_columns, read_test_dataset
from slowmodes import SlowmodesError, export_model, openmm_force
from slowmodes.experiments.metadynamics.variable import build_ring_variable
from slowmodes.export.openmm import create_force
from slowmodes.export.plumed import format_plumed_input
from slowmodes.features.rings import compute_ring_features
from slowmodes.features.torsions import compute_phi_psi
from slowmodes.systems import alanine
from slowmodes.systems.processes import sample_autoregressive

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit:DeprecationWarning")

HEAVY = {"distances": "not element H"}
MIXED = ["distances", "sidechain_torsions"]
CASES = {  # the first is split across the periodic boundary in half of its frames
    "distances": ("ala2-vacuum-bonati", "unbiased_A.xtc", "alanine.gro", [HEAVY], "tae"),
    "torsions": ("pentapeptide", "job1-protein.xtc", "init-ww-penta.pdb", [], "srv"),
    "both": ("pentapeptide", "job2-protein.xtc", "init-ww-penta.pdb", MIXED, "tica"),
}  # fmt: skip


@dataclasses.dataclass
class Case:
    directory: object
    frames: mdtraj.Trajectory
    expected: np.ndarray


def write_two_molecules(directory):
    """Two peptides that wander through a triclinic box, each atom wrapped into it on its own."""
    rng, count = np.random.default_rng(0), 600
    one = mdtraj.Topology.from_openmm(alanine.build_topology())
    shapes = alanine.build_positions() + 0.01 * sample_autoregressive([0.8] * 132, count).reshape(
        count, 2, 22, 3
    )
    xyz = (shapes + rng.normal(0, 0.3, (count, 2, 1, 3)).cumsum(axis=0)).reshape(count, 44, 3)
    box = np.array([[2.5, 0, 0], [0.7, 2.4, 0], [-0.9, 1.0, 2.3]])
    frames = mdtraj.Trajectory(xyz @ np.linalg.inv(box) % 1 @ box, one.join(one))
    frames.unitcell_vectors = np.tile(box, (count, 1, 1))
    frames.save_xtc(str(directory / "two.xtc"))
    mdtraj.Trajectory(xyz[0], frames.topology).save_pdb(str(directory / "two.pdb"))
    features = [{"distances": "name CB or name O"}, "backbone_torsions"]
    return directory, "two.xtc", "two.pdb", features, "vde"


@pytest.fixture(scope="module", params=[*CASES, "two molecules"])
def case(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("export")
    if request.param in CASES:
        source_directory, trajectory, topology, features, name = CASES[request.param]
        source_directory = request.getfixturevalue("data") / source_directory
    else:
        source_directory, trajectory, topology, features, name = write_two_molecules(directory)
    data = read_test_dataset(
        directory,
        source_directory / trajectory,
        topology=source_directory / topology,
        features=features,
    )
    model = fit_and_save(directory, data, name)
    export_model(directory / "model.npz", directory)
    frames = mdtraj.load(source_directory / trajectory, top=source_directory / topology)[:300]
    (directory / "frames.xtc").symlink_to(source_directory / trajectory)
    x = data.tables["trajectory_0"][:300]
    if request.param == "distances":  # whitening magnifies their rounding to float32 10,000 times
        xyz = frames.xyz[:, frames.topology.select(HEAVY["distances"])].astype(float)
        steps, side = (
            np.subtract(*xyz.swapaxes(0, 1)[[*np.triu_indices(10, 1)],]),
            get_box_vectors(frames, 0)[0, 0],
        )
        rounded, x = x, np.linalg.norm(steps - side * np.rint(steps / side), axis=2).T
        np.testing.assert_allclose(rounded, x, atol=1e-7)
    return Case(directory, frames, model.transform(x))


def get_box_vectors(frames, i):
    if frames.unitcell_lengths is None:
        return None
    shape = *frames.unitcell_lengths[i], *frames.unitcell_angles[i]
    return np.array(lengths_and_angles_to_box_vectors(*shape), dtype=float)


@needs_plumed
def test_plumed_gives_the_modes(case):
    found = evaluate_in_plumed(case.directory, "plumed.dat", "--ixtc", "frames.xtc")
    np.testing.assert_allclose(found[:300], case.expected, atol=1e-4)


@needs_plumed
def test_plumeds_forces_are_those_of_finite_differences(case):
    case.frames[:2].save_xtc(str(case.directory / "short.xtc"))
    text = "INCLUDE FILE=plumed.dat\nBIASVALUE ARG=mode2\n"
    run_plumed_driver(
        case.directory,
        text,
        "--ixtc",
        "short.xtc",
        "--debug-forces",
        "forces",
        "--dump-forces-fmt",
        "%.9f",
    )
    rows = [line.split() for line in (case.directory / "forces").read_text().splitlines()]
    _, analytic, numeric = np.array(
        [
            row
            for row in rows
            if len(row) == 3 and row[0].isdigit() and int(row[0]) < 3 * case.frames.n_atoms
        ],
        float,
    ).T
    assert abs(analytic).max() > 0.1
    np.testing.assert_allclose(analytic, numeric, atol=1e-4 * abs(analytic).max())


@pytest.mark.parametrize("platform", ["Reference", "CPU"])
@pytest.mark.slow
def test_openmm_gives_the_modes_and_their_forces(case, platform):
    frames, rng = case.frames, np.random.default_rng(0)
    for mode in (1, 2):
        context = create_context(
            openmm_force(case.directory / "model.npz", mode), frames.n_atoms, platform
        )
        found = [
            evaluate_in_openmm(context, x, get_box_vectors(frames, i))[0]
            for i, x in enumerate(frames.xyz)
        ]
        np.testing.assert_allclose(found, case.expected[:, mode - 1], atol=1e-4)
        for i in range(10):
            x, step = frames.xyz[i].astype(float), 1e-6 * rng.normal(size=(frames.n_atoms, 3))
            force = evaluate_in_openmm(context, x, get_box_vectors(frames, i))[1]
            change = (
                evaluate_in_openmm(context, x + step)[0] - evaluate_in_openmm(context, x - step)[0]
            ) / 2
            assert -np.vdot(force, step) == pytest.approx(change, abs=1e-10 * abs(force).max())


@pytest.mark.slow
def test_torchscript_gives_the_modes_and_openmms_forces(case):
    module, frames = torch.jit.load(case.directory / "mode2.pt"), case.frames
    context = create_context(openmm_force(case.directory / "model.npz", 2), frames.n_atoms)
    for i in range(0, 300, 5):
        x, box = torch.tensor(frames.xyz[i], requires_grad=True), get_box_vectors(frames, i)
        value = module(x) if box is None else module(x, torch.tensor(box).float())
        assert value.shape == () and value.item() == pytest.approx(case.expected[i, 1], abs=1e-4)
        value.backward()
        force = evaluate_in_openmm(context, frames.xyz[i], box)[1]
        np.testing.assert_allclose(-x.grad, force, atol=1e-4 * abs(force).max())


HOSTILE = "a b\nPRINT FILE=stolen #@x{"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    directory, x = tmp_path_factory.mktemp("table"), sample_autoregressive([0.95, 0.8, 0.3], 4000)
    columns = {
        "phi (deg)": (80 * x[:, 0] + 180) % 360 - 180,
        "p.x": x[:, 1] + x[:, 0] ** 2,
        HOSTILE: 100 + x[:, 2],
    }
    pd.DataFrame(columns).rename(columns=lambda name: name.replace("\n", " ")).to_csv(
        directory / "table.csv", index=False
    )
    data = read_test_dataset(directory, directory / "table.csv")
    data.metadata.recipe.encoding.columns[2] = HOSTILE
    model = fit_and_save(directory, data, "srv")
    summary = export_model(directory / "model.npz", directory, data.runs)
    values = np.column_stack([decode_columns(data)[name] for name in columns])
    return directory, values, model.transform(data.runs[0]), summary


def test_torchscript_takes_a_tables_columns_in_order(table):
    directory, values, expected, _ = table
    found = torch.jit.load(directory / "model.pt")(torch.tensor(values).float())
    assert found.dtype == torch.float32
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert (
        "ARG=phi_deg,p.x,a_b_PRINT_FILE_stolen_x\n" in (directory / "plumed_torch.dat").read_text()
    )


@needs_plumed
def test_plumed_takes_a_tables_columns_by_name_and_the_small_network_is_as_good_as_it_says(table):
    directory, values, expected, summary = table
    names = ["phi_deg", "p.x", "a_b_PRINT_FILE_stolen_x"]
    rows = np.column_stack([np.arange(len(values)), values])
    np.savetxt(directory / "COLVAR", rows, header=f"#! FIELDS time {' '.join(names)}", comments="")
    before = "".join(
        f"{n.split('.')[0]}: READ FILE=COLVAR VALUES={n} IGNORE_FORCES\n" for n in names
    )
    exact, small = (
        evaluate_in_plumed(directory, file, "--noatoms", before=before)
        for file in ("plumed.dat", "plumed_small.dat")
    )
    np.testing.assert_allclose(exact, expected, atol=1e-4)
    errors = np.sqrt(np.square(small - expected).mean(axis=0))
    assert (errors < 1.2 * np.array(summary["small"]["typical"])).all() and errors.max() < 0.05
    assert not (directory / "stolen").exists()


@pytest.mark.slow
def test_a_tables_columns_become_atoms_in_openmm(tmp_path, data):
    source_directory = data / "ala2-vacuum-bonati"
    source = read_test_dataset(
        tmp_path, source_directory / "COLVAR_unbiased_A", features="phi, d_2_19, psi"
    )
    model = fit_and_save(tmp_path, source, "linear_tae")
    with pytest.raises(
        SlowmodesError,
        match="give the atoms of phi, d_2_19",
    ):
        openmm_force(tmp_path / "model.npz")
    atoms = {"phi": (4, 6, 8, 14), "psi": (6, 8, 14, 16), "d_2_19": (1, 18)}
    x = mdtraj.load(source_directory / "input.ala2.pdb")
    angles, distance = (
        compute_phi_psi(x.xyz, x.topology),
        mdtraj.compute_distances(x, [(1, 18)], False),
    )
    expected = model.transform(np.hstack([distance, np.sin(angles), np.cos(angles)]))[0, 0]
    context = create_context(openmm_force(tmp_path / "model.npz", atoms=atoms), 22)
    assert evaluate_in_openmm(context, x.xyz[0])[0] == pytest.approx(expected, abs=1e-4)
    with pytest.raises(SlowmodesError, match="mode is 3, but the model has 2"):
        openmm_force(tmp_path / "model.npz", 3, atoms)


@pytest.mark.parametrize("equation", [18, 19])
@pytest.mark.slow
def test_the_rings_of_the_paper(equation, tmp_path):
    xyz = np.random.default_rng(0).uniform(0, 1, (400, 22, 3)).round(3)
    topology = mdtraj.Topology.from_openmm(alanine.build_topology())
    x = compute_ring_features(compute_phi_psi(xyz, topology), equation, 1.5, 0.1)
    model = slowmodes.TAE(1, hidden=(5,)).fit(x)
    variable, expected = (
        build_ring_variable(model.to_formula(), equation, 1.5, 0.1),
        model.transform(x),
    )
    context = create_context(create_force(variable), 22)
    np.testing.assert_allclose(
        [evaluate_in_openmm(context, x)[0] for x in xyz], expected[:, 0], atol=1e-4
    )
    if shutil.which("plumed"):
        (tmp_path / "ring.dat").write_text(format_plumed_input(variable))
        mdtraj.Trajectory(xyz, topology).save_xtc(str(tmp_path / "x.xtc"))
        found = evaluate_in_plumed(tmp_path, "ring.dat", "--ixtc", "x.xtc", modes="mode1")
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_atoms_are_numbered_as_in_the_full_system(tmp_path, data):
    source_directory = data / "pentapeptide"
    peptide = mdtraj.load(source_directory / "init-ww-penta.pdb")
    others = mdtraj.Trajectory(
        alanine.build_positions(), mdtraj.Topology.from_openmm(alanine.build_topology())
    )
    for residue in others.topology.residues:
        residue.resSeq += 100
    others.stack(peptide).save_pdb(str(tmp_path / "full.pdb"))
    files = {
        "trajectories": source_directory / "job1-protein.xtc",
        "topology": source_directory / "init-ww-penta.pdb",
    }
    plain, full = (
        read_test_dataset(tmp_path, **files, system=s).metadata.recipe.geometry.model_dump()
        for s in (None, tmp_path / "full.pdb")
    )
    assert {k: [i + 22 for i in row] for k, row in plain["measured"].items()} == full["measured"]
    others.save_pdb(str(tmp_path / "other.pdb"))
    with pytest.raises(SlowmodesError, match="other.pdb has 0 atoms named"):
        read_test_dataset(tmp_path, **files, system=tmp_path / "other.pdb")


@pytest.mark.parametrize(
    ("name", "features", "reason"),
    [("msm", [], "not differentiable"), ("tica", ["Contacts"], "minimum of many distances")],
)
def test_what_cannot_be_exported_says_why(name, features, reason, tmp_path, data):
    source_directory = data / "pentapeptide"
    source = read_test_dataset(
        tmp_path,
        source_directory / "job1-protein.xtc",
        topology=source_directory / "init-ww-penta.pdb",
        features=features,
    )
    fit_and_save(tmp_path, source, name)
    with pytest.raises(SlowmodesError, match=f"model.npz cannot be exported.*{reason}"):
        export_model(tmp_path / "model.npz", tmp_path / "out")
    assert not (tmp_path / "out").exists()
