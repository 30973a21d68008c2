"""One run: well-tempered metadynamics along a collective variable, or unbiased dynamics."""

import logging
import math
import time
from collections.abc import Callable

import mdtraj
import numpy as np
import openmm
from openmm import app
from scipy.special import logsumexp

from slowmodes.config.protocol import Protocol
from slowmodes.config.units import GAS_CONSTANT, format_picoseconds
from slowmodes.errors import SlowmodesError
from slowmodes.experiments.metadynamics.run import BIAS_COLUMN, TIME_COLUMN, SamplingRun
from slowmodes.experiments.metadynamics.variable import PHI_ATOMS
from slowmodes.export.collective_variable import CollectiveVariable
from slowmodes.export.openmm import create_force
from slowmodes.features.rings import EQUATIONS
from slowmodes.features.torsions import compute_phi_psi
from slowmodes.simulation import engine
from slowmodes.simulation.builder import build_system
from slowmodes.simulation.platforms import minimize_energy, select_fastest_platform
from slowmodes.systems import alanine

log = logging.getLogger(__name__)

EQUATION = 18
BIAS_FACTOR = 3
HILL_HEIGHT = 0.5  # kJ/mol; one hill is deposited per frame
RELATIVE_HILL_WIDTH = 0.1  # of the variable's range in the training data

_MAX_TIME_STEP = 0.002  # ps


def run_metadynamics(
    protocol: Protocol,
    variable: CollectiveVariable,
    value_range: tuple[float, float],
    frames: int,
    seed: int,
    device: str,
) -> SamplingRun:
    """Simulate `protocol` for `frames` frames with a bias along the first mode of `variable`.

    `value_range` is that mode's minimum and maximum in the training data. `seed` sets the velocities
    and the thermostat's random stream, and `device` is "auto", "gpu" or "cpu".
    """
    # The mode is steep outside the training data. At 4 fs the bias heats the molecule there, and the
    # population of the rare basin is underestimated several times.
    protocol = protocol.model_copy(
        update={"time_step": protocol.time_step / math.ceil(protocol.time_step / _MAX_TIME_STEP)}
    )
    system, start = build_system(protocol)
    # The ring's radius is discontinuous at one φ, where a bias would jump without exerting a force.
    wall = openmm.CustomTorsionForce(f"150*exp((cos(theta-{EQUATIONS[EQUATION][2]})-1)/0.1^2)")
    wall.addTorsion(*PHI_ATOMS)
    system.addForce(wall)
    (low, high), kt = value_range, GAS_CONSTANT * protocol.temperature_k
    span = high - low
    mode = app.BiasVariable(
        create_force(variable), low - 2 * span, high + 2 * span, RELATIVE_HILL_WIDTH * span
    )
    metadynamics = app.Metadynamics(
        system, [mode], protocol.temperature_k, BIAS_FACTOR, HILL_HEIGHT, protocol.steps_per_frame
    )
    group = system.getForce(system.getNumForces() - 1).getForceGroup()

    def advance_frame(simulation: app.Simulation) -> dict[str, float]:
        """The bias includes the frame's own hill, less c(t) of Tiwary and Parrinello (2015)."""
        metadynamics.step(simulation, protocol.steps_per_frame)
        bias = simulation.context.getState(energy=True, groups={group}).getPotentialEnergy()._value
        energy = metadynamics.getFreeEnergy()._value / kt
        offset = kt * (logsumexp(-energy) - logsumexp(-energy / BIAS_FACTOR))
        value = metadynamics.getCollectiveVariables(simulation)[0]
        return {"mode1": value, BIAS_COLUMN: bias - offset}

    simulation = _create_equilibrated_simulation(protocol, system, start, seed, device)
    return _record_run(protocol, simulation, advance_frame, frames)


def run_unbiased(protocol: Protocol, seconds: float, seed: int, device: str) -> SamplingRun:
    """Simulate `protocol` for `seconds` of wall-clock time; `seed` and `device` are as above."""

    def advance_frame(simulation: app.Simulation) -> dict[str, float]:
        simulation.step(protocol.steps_per_frame)
        return {}

    simulation = _create_equilibrated_simulation(protocol, *build_system(protocol), seed, device)
    return _record_run(protocol, simulation, advance_frame, max_seconds=seconds)


def _create_equilibrated_simulation(
    protocol: Protocol, system: openmm.System, start: engine.Checkpoint, seed: int, device: str
) -> app.Simulation:
    platform = select_fastest_platform(protocol, system, start, device, 1)[0]
    *seeds, velocity_seed = np.random.default_rng(seed).integers(1, 2**31, 3).tolist()
    simulation = app.Simulation(
        alanine.build_topology(),
        system,
        engine.create_integrator(protocol, system, seeds),
        openmm.Platform.getPlatformByName(platform.name),
        platform.properties,
    )
    minimized = minimize_energy(protocol, system, start, platform).getState(positions=True)
    simulation.context.setPositions(minimized.getPositions())
    simulation.context.setVelocitiesToTemperature(protocol.temperature_k, velocity_seed)
    simulation.step(
        protocol.steps_per_frame * protocol.count_frames(protocol.equilibration, "equilibration")
    )
    return simulation


def _record_run(
    protocol: Protocol,
    simulation: app.Simulation,
    advance_frame: Callable[[app.Simulation], dict[str, float]],
    max_frames: float = math.inf,
    max_seconds: float = math.inf,
) -> SamplingRun:
    rows: list[dict[str, float]] = []
    positions, start_time = [], time.monotonic()
    while len(rows) < max_frames and time.monotonic() - start_time < max_seconds:
        rows.append(advance_frame(simulation))
        state = simulation.context.getState(positions=True)
        positions.append(state.getPositions(True)._value[: alanine.N_ATOMS].copy())
        simulated = format_picoseconds(len(rows) * protocol.frame_spacing)
        if not np.isfinite(positions[-1]).all():
            raise SlowmodesError(
                f"The run blew up at {simulated}. Try another md_seed, or a shorter time_step."
            )
        if not len(rows) % 1000:
            log.info("%s simulated", simulated)
    seconds = time.monotonic() - start_time
    topology = mdtraj.Topology.from_openmm(alanine.build_topology())
    phi, psi = compute_phi_psi(np.array(positions), topology).T
    times = protocol.frame_spacing * np.arange(1, len(rows) + 1)
    series = {TIME_COLUMN: times, "phi": phi, "psi": psi}
    series |= {name: np.array([row[name] for row in rows]) for name in rows[0]}
    columns = {name: values.astype(float).round(5).tolist() for name, values in series.items()}
    return SamplingRun(columns=columns, seconds=seconds, temperature_k=protocol.temperature_k)
