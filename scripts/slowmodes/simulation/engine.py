"""OpenMM integrators and contexts for a protocol, and their state as plain arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import openmm
from openmm import unit

from slowmodes.config.protocol import Protocol
from slowmodes.io.segments import CHECKPOINT

Checkpoint = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Platform:
    """An OpenMM platform by `name`, with its `properties`."""

    name: str
    properties: dict[str, str] = field(default_factory=dict)


def create_integrator(
    protocol: Protocol, system: openmm.System, seeds: Sequence[int]
) -> openmm.Integrator:
    """Create the integrator of `protocol`, and seed the stochastic forces of `system` in place.

    `seeds` are those of the thermostat and the barostat. OpenMM treats 0 as unseeded.
    """
    if protocol.thermostat == "langevin":
        integrator = openmm.LangevinMiddleIntegrator(
            protocol.temperature_k, protocol.coupling_per_ps, protocol.time_step
        )
        integrator.setRandomNumberSeed(seeds[0])
    else:
        integrator = openmm.VerletIntegrator(protocol.time_step)
    for force in system.getForces():
        if isinstance(force, openmm.AndersenThermostat):
            force.setRandomNumberSeed(seeds[0])
        elif isinstance(force, openmm.MonteCarloBarostat):
            force.setRandomNumberSeed(seeds[1])
    return integrator


def create_context(
    protocol: Protocol,
    system: openmm.System,
    start: Checkpoint,
    platform: Platform,
    seeds: tuple[int, int] = (1, 2),
) -> openmm.Context:
    """Create a context of `system` on `platform`, in the state `start`.

    `protocol` and `seeds` are as in `create_integrator`.
    """
    integrator = create_integrator(protocol, system, seeds)
    context = openmm.Context(
        system, integrator, openmm.Platform.getPlatformByName(platform.name), platform.properties
    )
    context.setPeriodicBoxVectors(*start["box"])
    context.setPositions(start["positions"])
    context.setVelocities(start["velocities"])
    return context


def get_full_state(context: openmm.Context, periodic: bool) -> openmm.State:
    """Get the positions, velocities and energies of `context`; wrap molecules if `periodic`."""
    return context.getState(
        positions=True, velocities=True, energy=True, enforcePeriodicBox=periodic
    )


def extract_checkpoint(state: openmm.State) -> Checkpoint:
    """Convert `state` to float64 arrays in nm and ps, from which any platform can start."""
    values = state.getPositions(True), state.getVelocities(True), state.getPeriodicBoxVectors(True)
    return {
        name: value.value_in_unit_system(unit.md_unit_system)
        for name, value in zip(CHECKPOINT, values, strict=True)
    }
