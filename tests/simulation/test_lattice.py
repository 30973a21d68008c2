import itertools

import mdtraj
import numpy as np
import openmm
import pytest

from slowmodes.features.torsions import compute_phi_psi
from slowmodes.simulation import engine, lattice
from slowmodes.simulation.builder import RESTRAINT_KJ_PER_MOL_NM2, build_cell, tile_cell
from slowmodes.systems import alanine


def compute_state(protocol, system, start, platform="CPU"):
    context = engine.create_context(protocol, system, start, engine.Platform(platform))
    return context.getState(energy=True, forces=True)


def isolate_restraint(system):
    while not isinstance(system.getForce(0), openmm.CustomCentroidBondForce):
        system.removeForce(0)
    assert system.getNumForces() == 1


@pytest.mark.parametrize(
    ("copies", "shape"), [(4, (1, 1, 1)), (28, (7, 1, 1)), (108, (3, 3, 3)), (200, (5, 5, 2))]
)
def test_the_box_is_as_cubic_as_the_count_allows(copies, shape):
    assert lattice.compute_lattice_shape(copies) == shape
    assert len(np.unique(lattice.compute_sites(copies), axis=0)) == copies


@pytest.mark.parametrize(("copies", "neighbour_count"), [(4, 3), (32, 12), (200, 12)])
def test_every_copy_has_its_nearest_neighbours(copies, neighbour_count):
    pairs = lattice.find_neighbour_pairs(copies)
    assert set(np.bincount(pairs.ravel())) == {neighbour_count}


@pytest.mark.parametrize("seed", range(5))
def test_the_closest_approach_is_mdtrajs_smallest_distance_between_solutes(seed):
    rng = np.random.default_rng(seed)
    box_lengths = rng.uniform(3, 6, 3)
    solutes = rng.uniform(-8, 8, (6, 1, 3)) + rng.normal(0, 0.1, (6, 5, 3))
    frame = mdtraj.Trajectory(solutes.reshape(1, 30, 3), None, None, [box_lengths], [[90] * 3])
    pairs = [(i, j) for i, j in itertools.combinations(range(30), 2) if i // 5 != j // 5]
    expected = mdtraj.compute_distances(frame, pairs).min()
    assert lattice.compute_closest_approach(solutes, box_lengths) == pytest.approx(expected, 1e-4)


@pytest.mark.parametrize(("name", "copies"), [("fast", 24), ("paper", 8)])
@pytest.mark.slow
def test_a_lattices_energy_per_cell_is_one_cells(protocols, name, copies):
    protocol = getattr(protocols, name)
    system, cell = build_cell(protocol)
    cell["positions"][22:44, 0] -= cell["box"][0, 0]  # another periodic image of the second solute
    expected = compute_state(protocol, system, cell).getPotentialEnergy()._value
    found = compute_state(protocol, *tile_cell(protocol, cell, copies)).getPotentialEnergy()._value
    assert found / (copies // 4) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("box_scale", [0.9, 1, 1.1])
def test_the_restraint_follows_the_box_and_exerts_no_force_on_phi_or_psi(protocols, box_scale):
    system, start = tile_cell(protocols.fast, build_cell(protocols.fast)[1], 8)
    isolate_restraint(system)
    solutes = start["positions"][: 8 * 22].reshape(8, 22, 3)
    solutes += np.random.default_rng(0).normal(0, 0.2, (8, 1, 3))
    start["box"] = box_scale * start["box"]
    state = compute_state(protocols.fast, system, start, "Reference")

    masses = np.array([system.getParticleMass(i)._value for i in range(22)])
    offsets = masses @ solutes / masses.sum() - lattice.compute_sites(8) * start["box"][1, 1]
    expected_energy = RESTRAINT_KJ_PER_MOL_NM2 / 2 * (offsets**2).sum()
    assert state.getPotentialEnergy()._value == pytest.approx(expected_energy)

    forces = state.getForces(True)._value
    assert not forces[8 * 22 :].any()
    accelerations = forces[: 8 * 22].reshape(8, 22, 3) / masses[:, None]
    displaced = solutes + 0.1 * accelerations / abs(accelerations).max()
    topology = mdtraj.Topology.from_openmm(alanine.build_topology())
    np.testing.assert_allclose(
        compute_phi_psi(displaced, topology), compute_phi_psi(solutes, topology), atol=1e-4
    )
