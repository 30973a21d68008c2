"""Integrate frame by frame, recording the solutes and the diagnostics of each frame."""

import math
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import openmm

from slowmodes.config.protocol import Protocol
from slowmodes.config.units import GAS_CONSTANT
from slowmodes.simulation import engine
from slowmodes.simulation.lattice import compute_closest_approach
from slowmodes.systems.alanine import HEAVY_ATOMS, N_ATOMS

_GRAMS_PER_ML = 1.66053907e-3  # one dalton per nm³
_MAX_TEMPERATURE_FACTOR = (
    5  # times the thermostat's temperature; over 20 standard deviations for 22 atoms
)


class BlowUp(Exception):
    """The integration has become unstable."""


class FrameRecorder:
    """Integrates one `context` of `protocol` with `copies` solutes, and buffers its frames.

    `frame_index` counts frames; those up to 0 are equilibration, and are not recorded.
    """

    def __init__(
        self, protocol: Protocol, context: openmm.Context, frame_index: int, copies: int = 1
    ) -> None:
        self.frame_index = frame_index
        self._protocol = protocol
        self._steps = protocol.steps_per_frame
        self._context = context
        self._copies = copies
        self._frames: list[tuple[np.ndarray, float, float, float]] = []
        # The neighbour search takes milliseconds, so it overlaps with the next frame's steps.
        self._executor = ThreadPoolExecutor(1)
        self._approaches: list[Future[float]] = []
        system = context.getSystem()
        atoms = system.getNumParticles()
        fixed_momenta = 3 * any(isinstance(f, openmm.CMMotionRemover) for f in system.getForces())
        self._degrees_of_freedom = 3 * atoms - system.getNumConstraints() - fixed_momenta
        self._mass = sum(system.getParticleMass(i)._value for i in range(atoms))

    def advance_frame(self) -> None:
        """Simulate one frame. After `BlowUp`, the recorder still holds the frames before it."""
        periodic = self._protocol.water is not None
        try:
            self._context.getIntegrator().step(self._steps)
            state = engine.get_full_state(self._context, periodic)
        except openmm.OpenMMException as error:
            if "nan" not in str(error).lower() and "box size" not in str(error):
                raise
            raise BlowUp(str(error).split(".")[0]) from None
        # State's quantities are in kJ/mol and nm; converting them would cost 1% of a small run.
        potential = state.getPotentialEnergy()._value
        temperature = (
            2 * state.getKineticEnergy()._value / (self._degrees_of_freedom * GAS_CONSTANT)
        )
        if not (
            math.isfinite(potential)
            and temperature < _MAX_TEMPERATURE_FACTOR * self._protocol.temperature_k
        ):
            raise BlowUp(f"the temperature is {temperature:.3g} K and the energy {potential:.3g}")
        self._last_state = state
        self.frame_index += 1
        if self.frame_index <= 0:
            return
        volume = state.getPeriodicBoxVolume()._value if periodic else math.nan
        positions = state.getPositions(asNumpy=True)._value
        solutes = positions[: self._copies * N_ATOMS].reshape(self._copies, N_ATOMS, 3)
        centred = (solutes - solutes.mean(axis=1, keepdims=True)).astype(np.float32)
        self._frames.append((centred, potential, temperature, volume))
        if self._copies > 1:
            box_lengths = np.diag(state.getPeriodicBoxVectors(asNumpy=True)._value)
            self._approaches.append(
                self._executor.submit(
                    compute_closest_approach, solutes[:, HEAVY_ATOMS], box_lengths
                )
            )

    def take_segment(self) -> dict[str, np.ndarray]:
        """Remove and return the frames since the last call, with the state after them."""
        frames, self._frames = self._frames, []
        approaches, self._approaches = self._approaches, []
        xyz = np.array([frame[0] for frame in frames], dtype=np.float32)
        potential, temperature, volume = np.array([frame[1:] for frame in frames]).reshape(-1, 3).T
        arrays = {
            "xyz": xyz.reshape(-1, self._copies * N_ATOMS, 3),
            "potential_energy": potential,
            "temperature": temperature,
            "density": self._mass * _GRAMS_PER_ML / volume,
            **engine.extract_checkpoint(self._last_state),
        }
        if self._copies > 1:
            arrays["closest_approach"] = np.array([future.result() for future in approaches])
        return arrays
