"""Each distance and torsion of a complex, in `featurize`, PLUMED, OpenMM and TorchScript."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import slowmodes
from export_helpers import create_context, evaluate_in_openmm, evaluate_in_plumed, needs_plumed
from helpers import read_test_dataset
from molecule_builders import TRICLINIC, build_complex, build_small_molecule
from slowmodes.export.collective_variable import CollectiveVariable, Input
from slowmodes.export.openmm import create_force
from slowmodes.export.torchscript import OfPositions
from slowmodes.models.formula import Formula

FRAME_COUNT = 400
FEATURES = [
    {"distances": "(name CB and resSeq 1 8 16 24) or name C1"},
    {"backbone_torsions": "resSeq 8 9 17"},
]


@pytest.fixture(scope="module")
def trimer(tmp_path_factory):
    """A free ligand, and a tumbling trimer longer than the box that loses a chain in 5 frames."""
    directory, rng = tmp_path_factory.mktemp("complex"), np.random.default_rng(0)
    chains = build_complex(3, rng, FRAME_COUNT).select_atoms(
        np.r_[40:80, :40, 80:120]
    )  # middle first
    chains.xyz[2:7, 80:] += rng.uniform(-10, 10, (5, 1, 3))
    ligand = build_small_molecule(25, "LIG", ["C1", "O1"], FRAME_COUNT)
    system = chains.rotate_frames(rng).scatter_frames(rng) + ligand.scatter_frames(rng)
    path, topology = system.wrap_atoms(TRICLINIC).write_files(directory, TRICLINIC)
    dataset = read_test_dataset(directory, path, topology=topology, features=FEATURES)
    model = slowmodes.TICA(1, 1).fit(dataset.runs)
    model.save(directory / "model.npz", dataset.metadata.recipe.model_dump())
    (table,) = slowmodes.featurize(path, topology, FEATURES)
    span = table["distance ALA1 CB – ALA24 CB"].drop(range(2, 7))
    assert span.min() > 6 and span.std() < 0.1
    return directory, system.wrap_atoms(TRICLINIC).xyz.astype(np.float32), table


def assert_features_equal(found, table):
    assert abs(np.exp(1j * np.asarray(found)) - np.exp(1j * table.to_numpy())).max() < 1e-4
    is_distance = table.columns.str.startswith("distance")
    np.testing.assert_allclose(np.asarray(found)[:, is_distance], table.loc[:, is_distance], 1e-4)


def build_identity_variable(directory):
    """The stored model's collective variable, with each feature as a mode."""
    variable = CollectiveVariable.from_model(directory / "model.npz")
    count = len(variable.names)
    inputs = [Input(i, 0.0, 1.0) for i in range(count)]
    return replace(variable, inputs=inputs, formula=Formula([np.eye(count, count + 1)]))


@needs_plumed
def test_plumeds_driver_gives_the_features(trimer):
    directory, _, table = trimer
    slowmodes.export_model(directory / "model.npz", directory)
    labels = ",".join(f"sm_q{i + 1}" for i in range(table.shape[1]))
    found = evaluate_in_plumed(directory, "plumed.dat", "--itrr", "run.trr", modes=labels)
    assert_features_equal(found, table)


@pytest.mark.slow
def test_openmm_and_torchscript_give_the_features_and_the_same_forces(trimer):
    directory, xyz, table = trimer
    variable, frames = build_identity_variable(directory), range(20)
    in_openmm, in_torch = np.empty((2, len(frames), variable.modes))
    assert any(len(set(walk)) < len(walk) for walk in variable.atoms.molecules)
    for mode in range(variable.modes):
        context = create_context(create_force(variable, mode + 1), xyz.shape[1])
        module = OfPositions(variable, variable.atoms, mode + 1)
        for i in frames:
            in_openmm[i, mode], force = evaluate_in_openmm(context, xyz[i], TRICLINIC)
            x = torch.tensor(xyz[i], requires_grad=True)
            value = module(x, torch.tensor(TRICLINIC))
            value.backward()
            in_torch[i, mode] = value.item()
            np.testing.assert_allclose(-x.grad, force, atol=1e-4)
    assert_features_equal(in_openmm, table[: len(frames)])
    assert_features_equal(in_torch, table[: len(frames)])
