"""A CUDA device against the CPU. Without one, these are skipped."""

import numpy as np
import openmm
import pytest
import torch

import slowmodes
from helpers import read_test_dataset
from slowmodes import DPA, SRV, TAE, VDE, ModifiedTAE
from slowmodes.features.rings import compute_ring_features
from slowmodes.simulation import engine
from slowmodes.simulation.builder import build_cell, build_system, tile_cell
from slowmodes.systems.processes import sample_autoregressive

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
needs_plugin = pytest.mark.skipif(
    not any("OpenMMCUDA" in name for name in openmm.pluginLoadedLibNames),
    reason="OpenMM's CUDA plugin is not installed",
)

CUDA = engine.Platform("CUDA", {"Precision": "mixed"})
HIDDEN = sample_autoregressive([0.95, 0.6], 20_000)
X = np.sinh(HIDDEN @ [[1.0, 0.4], [-0.5, 0.6]])  # bent, so that a network has work to do


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", [SRV, TAE, ModifiedTAE, VDE, DPA])
def test_a_fit_agrees_with_the_cpus_and_moves_to_it(kind, weighted, tmp_path):
    bias = 0.3 * HIDDEN[:, 1] if weighted else None
    cpu, gpu = (kind(2, 1, device=device).fit(X, log_weights=bias) for device in ("cpu", "gpu"))
    assert next(gpu.network_.parameters()).is_cuda
    assert gpu.eigenvalues_ == pytest.approx(cpu.eigenvalues_, abs=0.02)
    gpu.save(tmp_path / "model.npz")
    moved = slowmodes.load(tmp_path / "model.npz", device="cpu")
    np.testing.assert_allclose(moved.transform(X), gpu.transform(X), atol=1e-6)


@pytest.mark.parametrize("kind", [SRV, TAE, VDE, DPA])
def test_the_seed_alone_decides_the_result(kind):
    x = compute_ring_features(sample_autoregressive([0.99, 0.6], 4000), 18, dr=0.1)
    first, second = (kind(2, 1, device="gpu").fit(x).transform(x) for _ in range(2))
    np.testing.assert_array_equal(first, second)


def assert_same_forces(protocol, system, start):
    exact, found = (
        engine.create_context(protocol, system, start, platform).getState(forces=True, energy=True)
        for platform in (engine.Platform("Reference"), CUDA)
    )
    forces = exact.getForces(True)._value
    assert np.linalg.norm(found.getForces(True)._value - forces) < 1e-4 * np.linalg.norm(forces)
    energy = exact.getPotentialEnergy()._value
    assert found.getPotentialEnergy()._value == pytest.approx(energy, rel=1e-4)


@needs_plugin
@pytest.mark.parametrize("name", ["paper", "fast", "implicit"])
def test_forces_are_those_of_the_reference_platform(protocols, name):
    protocol = getattr(protocols, name)
    assert_same_forces(protocol, *build_system(protocol))


@needs_plugin
def test_an_exported_mode_exerts_the_reference_platforms_forces(protocols, tmp_path):
    np.savetxt(tmp_path / "table.csv", X, delimiter=",", header="a,b", comments="")
    data = read_test_dataset(tmp_path, tmp_path / "table.csv")
    SRV(2).fit(data.runs).save(tmp_path / "model.npz", data.metadata.recipe.model_dump())
    system, start = build_system(protocols.fast)
    while system.getNumForces():
        system.removeForce(0)
    bias = openmm.CustomCVForce("z")
    atoms = {"a": (1, 8), "b": (4, 16)}
    bias.addCollectiveVariable(
        "z", slowmodes.openmm_force(tmp_path / "model.npz", atoms=atoms, units="nm")
    )
    system.addForce(bias)
    assert_same_forces(protocols.fast, system, start)


@needs_plugin
def test_a_lattices_forces_are_those_of_the_reference_platform(protocols):
    system, start = tile_cell(protocols.fast, build_cell(protocols.fast)[1], 24)
    compressed = {name: 0.97 * values for name, values in start.items()}
    while system.getNumForces() > 1:  # the restraint is last
        system.removeForce(0)
    assert_same_forces(protocols.fast, system, compressed)
