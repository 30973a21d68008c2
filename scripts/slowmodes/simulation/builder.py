"""Build the OpenMM system of a protocol: one solute, or a lattice of copies in water."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import openmm
from openmm import app, unit

from slowmodes.config.protocol import CELL_COPIES, Protocol, Water
from slowmodes.errors import SlowmodesError
from slowmodes.simulation import lattice
from slowmodes.simulation.engine import Checkpoint
from slowmodes.systems import alanine

RESTRAINT_KJ_PER_MOL_NM2 = 500  # a centre of mass fluctuates by 0.07 nm along each axis at 300 K

# Sites are in units of the box's x edge, so they follow the barostat. An expression has no box
# variable, but the minimum image of a vector of length probe, between 1 and 1.5 edges, is
# probe - edge.
_RESTRAINT_ENERGY = (
    f"{RESTRAINT_KJ_PER_MOL_NM2 / 2} * pointdistance(x1, y1, z1, sx*edge, sy*edge, sz*edge)^2;"
    "edge = probe - pointdistance(0, 0, 0, probe, 0, 0)"
)
_PROBE_EDGES = 1.22  # allows the edge to change by about 20% in either direction


def build_system(protocol: Protocol) -> tuple[openmm.System, Checkpoint]:
    """Build one solute in the solvent of `protocol`, at rest. Its atoms come first."""
    model = app.Modeller(alanine.build_topology(), alanine.build_positions() * unit.nanometer)
    if protocol.water is None:
        return _add_rest_state(_create_system(protocol, model.topology), model)
    _add_solvent(protocol, model, protocol.water.box_nm)
    grid = [_count_grid_points(protocol.water, protocol.water.box_nm)] * 3
    return _add_rest_state(_create_system(protocol, model.topology, grid), model)


def build_cell(protocol: Protocol) -> tuple[openmm.System, Checkpoint]:
    """Build the unit cell of `protocol` at rest: four restrained solutes, then their water."""
    from scipy.spatial.transform import Rotation

    assert protocol.water is not None
    length = lattice.compute_cell_length(protocol.water.cutoff_nm)
    centres = (lattice.compute_sites(CELL_COPIES) - 0.5) * length
    rotations = Rotation.random(CELL_COPIES, rng=0).as_matrix()
    solutes = alanine.build_positions() @ rotations + centres[:, None]
    model = app.Modeller(
        alanine.build_topology(len(centres)), solutes.reshape(-1, 3) * unit.nanometer
    )
    _add_solvent(protocol, model, length)
    system = _create_lattice_system(protocol, model.topology, CELL_COPIES)
    system, state = _add_rest_state(system, model)
    return system, {**state, "positions": state["positions"] + length / 2}


def tile_cell(
    protocol: Protocol, cell: Checkpoint, copies: int
) -> tuple[openmm.System, Checkpoint]:
    """Repeat a unit cell periodically. The result is at rest, with all solutes first.

    Parameters
    ----------
    protocol
        The protocol that `cell` was built with.
    cell
        A state of the system of `build_cell`, with whole molecules.
    copies
        Number of solutes in the result, a multiple of 4.
    """
    length = cell["box"][0, 0]
    solutes, water = np.split(cell["positions"], [CELL_COPIES * alanine.N_ATOMS])
    # Take each solute's image at its own site, so that every tile lands on the right one.
    solutes = solutes.reshape(CELL_COPIES, alanine.N_ATOMS, 3)
    images = np.round(solutes.mean(axis=1) / length - lattice.compute_sites(CELL_COPIES))
    solutes = (solutes - length * images[:, None]).reshape(-1, 3)
    offsets = length * lattice.compute_cell_offsets(copies)[:, None]
    positions = np.vstack([(part + offsets).reshape(-1, 3) for part in (solutes, water)])
    box = np.diag(length * np.array(lattice.compute_lattice_shape(copies)))

    topology = alanine.build_topology(copies)
    _add_water(topology, len(offsets) * len(water) // 3)
    topology.setPeriodicBoxVectors(box)
    state = {"positions": positions, "velocities": np.zeros_like(positions), "box": box}
    return _create_lattice_system(protocol, topology, copies), state


def _create_lattice_system(
    protocol: Protocol, topology: app.Topology, copies: int
) -> openmm.System:
    """Every cell has the same PME grid, and every solute's centre of mass is restrained."""
    assert protocol.water is not None
    shape = lattice.compute_lattice_shape(copies)
    length = lattice.compute_cell_length(protocol.water.cutoff_nm)
    grid = [cells * _count_grid_points(protocol.water, length) for cells in shape]
    system = _create_system(protocol, topology, grid, remove_drift=False)

    # The force on each atom is proportional to its mass, so no internal coordinate is accelerated.
    restraint = openmm.CustomCentroidBondForce(1, _RESTRAINT_ENERGY)
    restraint.setUsesPeriodicBoundaryConditions(True)
    for name in ("sx", "sy", "sz", "probe"):
        restraint.addPerBondParameter(name)
    probe = _PROBE_EDGES * shape[0] * length
    for index, site in enumerate(lattice.compute_sites(copies) / shape[0]):
        atoms = list(range(index * alanine.N_ATOMS, (index + 1) * alanine.N_ATOMS))
        restraint.addBond([restraint.addGroup(atoms)], [*site, probe])
    system.addForce(restraint)
    return system


def _create_system(
    protocol: Protocol, topology: app.Topology, grid: Sequence[int] = (), remove_drift: bool = True
) -> openmm.System:
    """Apply the force field, barostat and thermostat. `grid` has the PME points per axis."""
    water = protocol.water
    options: dict[str, object] = {"constraints": app.HBonds, "removeCMMotion": remove_drift}
    if protocol.hydrogen_mass is not None:
        options["hydrogenMass"] = protocol.hydrogen_mass * unit.amu
    if water is not None:
        options |= {"nonbondedMethod": app.PME, "nonbondedCutoff": water.cutoff_nm}
        options["switchDistance"] = water.switch_nm
    with _load_force_field(protocol) as force_field:
        system = force_field.createSystem(topology, **options)

    if water is not None:
        (nonbonded,) = (f for f in system.getForces() if isinstance(f, openmm.NonbondedForce))
        alpha = math.sqrt(-math.log(2 * nonbonded.getEwaldErrorTolerance())) / water.cutoff_nm
        nonbonded.setPMEParameters(alpha, *grid)
        system.addForce(
            openmm.MonteCarloBarostat(
                water.pressure_bar, protocol.temperature_k, water.barostat_steps
            )
        )
    if protocol.thermostat == "andersen":
        system.addForce(openmm.AndersenThermostat(protocol.temperature_k, protocol.coupling_per_ps))
    return system


@contextmanager
def _load_force_field(protocol: Protocol) -> Iterator[app.ForceField]:
    """Yield the force field, and report a missing file or template as a user error."""
    try:
        yield app.ForceField(*protocol.force_field)
    except ValueError as error:
        raise SlowmodesError(
            f"force_field {list(protocol.force_field)} cannot describe the system: {error} "
            "Name OpenMM force field files that cover the peptide and its solvent."
        ) from None


def _add_solvent(protocol: Protocol, model: app.Modeller, box_nm: float) -> None:
    with _load_force_field(protocol) as force_field:
        model.addSolvent(force_field, boxSize=openmm.Vec3(box_nm, box_nm, box_nm))


def _add_water(topology: app.Topology, water_count: int) -> None:
    """Append three-site water in the atom order of `Modeller.addSolvent`."""
    chain = topology.addChain()
    for _ in range(water_count):
        residue = topology.addResidue("HOH", chain)
        oxygen = topology.addAtom("O", app.element.oxygen, residue)
        for name in ("H1", "H2"):
            topology.addBond(oxygen, topology.addAtom(name, app.element.hydrogen, residue))


def _count_grid_points(water: Water, length_nm: float) -> int:
    return math.ceil(round(length_nm / water.pme_spacing_nm, 6))


def _add_rest_state(system: openmm.System, model: app.Modeller) -> tuple[openmm.System, Checkpoint]:
    positions = np.array(model.positions.value_in_unit(unit.nanometer))
    box = np.array([v.value_in_unit(unit.nanometer) for v in system.getDefaultPeriodicBoxVectors()])
    return system, {"positions": positions, "velocities": np.zeros_like(positions), "box": box}
