"""The cost of a simulation protocol on this machine, extrapolated from one second."""

import time

from slowmodes.config.protocol import Protocol
from slowmodes.config.units import format_picoseconds, format_seconds
from slowmodes.experiments.chen2019.measurements import SimulationCost
from slowmodes.simulation import engine
from slowmodes.simulation.builder import build_system
from slowmodes.simulation.platforms import minimize_energy, select_fastest_platform

_PAPER_PS = 2e6
_TIMED_SECONDS = 1.0
_MINIMIZER_ITERATIONS = 10  # removes the clashes that would blow up the first steps


def measure_cost(protocol: Protocol, device: str, threads: int) -> SimulationCost:
    """Time whole barostat periods of `protocol` with one solute, and scale that to 2 µs.

    `device` is "auto", "gpu" or "cpu", and `threads` is the thread count of the CPU platform.
    """
    system, start = build_system(protocol)
    platform = select_fastest_platform(protocol, system, start, device, threads)[0]
    minimized = minimize_energy(protocol, system, start, platform, _MINIMIZER_ITERATIONS)
    start = engine.extract_checkpoint(engine.get_full_state(minimized, periodic=False))
    context = engine.create_context(protocol, system, start, platform)
    context.setVelocitiesToTemperature(protocol.temperature_k, 1)
    context.getIntegrator().step(1)  # loads a GPU's kernels

    batch_steps = protocol.water.barostat_steps if protocol.water else protocol.steps_per_frame
    ps, start_time = 0.0, time.perf_counter()
    while time.perf_counter() - start_time < _TIMED_SECONDS:
        context.getIntegrator().step(batch_steps)
        ps += batch_steps * protocol.time_step
    context.getState(positions=True)  # waits for a GPU
    seconds = time.perf_counter() - start_time
    hardware = f"OpenMM's {platform.name} platform"
    if platform.name == "CPU":
        hardware += f", threads: {threads}"
    ns_per_day = 86.4 * ps / seconds
    return SimulationCost(
        ns_per_day=ns_per_day,
        sentence=(
            f"{format_picoseconds(ps)} of the paper protocol (one copy, "
            f"{system.getNumParticles():,} atoms) ran at {ns_per_day:,.1f} ns/day on this machine "
            f"({hardware}), so 2 µs would take {format_seconds(seconds * _PAPER_PS / ps)}."
        ),
    )
