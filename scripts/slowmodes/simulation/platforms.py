"""Select the fastest allowed OpenMM platform by timing each."""

import logging
import os
import time

import openmm

from slowmodes.config.protocol import Protocol
from slowmodes.errors import SlowmodesError
from slowmodes.simulation.engine import Checkpoint, Platform, create_context

log = logging.getLogger(__name__)

_NATIVE_GPU_PLATFORMS = ("CUDA", "HIP")  # always a GPU, which OpenCL need not be
GPU_PLATFORMS = (*_NATIVE_GPU_PLATFORMS, "OpenCL")
CPU_PLATFORMS = ("CPU", "Reference")
_PLATFORMS_BY_DEVICE = {
    "auto": GPU_PLATFORMS + CPU_PLATFORMS,
    "gpu": GPU_PLATFORMS,
    "cpu": CPU_PLATFORMS,
}
_TRIAL_SECONDS = 0.25


def select_fastest_platform(
    protocol: Protocol, system: openmm.System, start: Checkpoint, device: str, threads: int
) -> tuple[Platform, dict[str, float]]:
    """Time `system` from `start` under `protocol`; return the fastest platform, and ns/day by name.

    `device` is "auto", "gpu" or "cpu", and `threads` is the thread count of the CPU platform.
    """
    os.environ["OPENMM_CPU_THREADS"] = str(threads)  # PME ignores the platform's Threads
    speeds: dict[str, float] = {}
    failures = []
    for name in _PLATFORMS_BY_DEVICE[device]:
        try:
            context = create_context(protocol, system, start, _configure_platform(name, threads))
        except openmm.OpenMMException as error:
            failures.append(f"{name}: {error}")
            continue
        speeds[name] = _measure_steps_per_second(context) * protocol.time_step * 86.4
        del context
        # A GPU that is busy for a moment can lose a trial, and water on a CPU takes months.
        # The Reference platform is ten times slower than the CPU platform for water.
        if protocol.water and name in (*_NATIVE_GPU_PLATFORMS, "CPU"):
            break
    if not speeds:
        raise SlowmodesError(
            f"device is '{device}', but OpenMM can use none here ({'; '.join(failures)}). Run on a "
            "node with a GPU and the CUDA environment, or set device=cpu."
        )
    if protocol.water and failures and not speeds.keys() & GPU_PLATFORMS:
        log.info("OpenMM can use no GPU here (%s)", "; ".join(failures))
    return _configure_platform(max(speeds, key=speeds.__getitem__), threads), speeds


def minimize_energy(
    protocol: Protocol,
    system: openmm.System,
    start: Checkpoint,
    platform: Platform,
    max_iterations: int = 100,
) -> openmm.Context:
    """Minimize `system` of `protocol` from `start` for `max_iterations`, and return the context.

    A GPU `platform` is replaced by the CPU: OpenMM 8.6's minimizer fails under NVIDIA's Multi-
    Process Service.
    """
    cpu_platform = platform if platform.name in CPU_PLATFORMS else Platform("CPU")
    context = create_context(protocol, system, start, cpu_platform)
    openmm.LocalEnergyMinimizer.minimize(context, maxIterations=max_iterations)
    return context


def _configure_platform(name: str, threads: int) -> Platform:
    if name in GPU_PLATFORMS:
        return Platform(name, {"Precision": "mixed"})
    return Platform(name, {"Threads": str(threads)} if name == "CPU" else {})


def _measure_steps_per_second(context: openmm.Context) -> float:
    """Steps per second, in batches that double until one takes long enough to time."""
    integrator = context.getIntegrator()
    integrator.setStepSize(1e-6)  # the start may not be minimised, and must not blow up here
    steps = 1
    integrator.step(steps)  # compiles kernels
    context.getState(positions=True)  # waits for a GPU
    while True:
        start_time = time.perf_counter()
        integrator.step(steps)
        context.getState(positions=True)
        elapsed = time.perf_counter() - start_time
        if elapsed > _TRIAL_SECONDS / 2:
            return steps / elapsed
        steps *= 2
