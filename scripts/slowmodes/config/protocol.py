"""The physical settings of a simulation, whose fingerprint names the run directory."""

import hashlib
import json
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, model_validator

from slowmodes.config.units import Picoseconds, count_whole_steps

CELL_COPIES = 4  # solutes in the unit cell of a lattice
MAX_COPIES = 1000


class Section(BaseModel):
    """A section of the config: immutable, and an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Water(Section):
    """A cubic periodic box with particle-mesh Ewald and a Monte Carlo barostat.

    Parameters
    ----------
    box_nm
        Initial edge length.
    cutoff_nm, switch_nm
        Nonbonded cutoff, and where the Lennard-Jones switching function begins, if there is one.
    pme_spacing_nm
        Largest spacing of the PME grid.
    pressure_bar, barostat_steps
        Target pressure, and the integration steps between volume moves.
    """

    box_nm: float = Field(gt=0, le=20)
    cutoff_nm: PositiveFloat
    switch_nm: PositiveFloat | None
    pme_spacing_nm: float = Field(ge=0.02)
    pressure_bar: PositiveFloat
    barostat_steps: int = Field(ge=1)

    @model_validator(mode="after")
    def _check_cutoffs(self) -> Self:
        if self.box_nm < 2.1 * self.cutoff_nm:
            raise ValueError(
                f"box_nm must be at least {2.1 * self.cutoff_nm:.3g}: twice cutoff_nm, with room "
                "for the barostat"
            )
        if self.switch_nm is not None and self.switch_nm >= self.cutoff_nm:
            raise ValueError("switch_nm must be less than cutoff_nm")
        return self


class Protocol(Section):
    """A simulation protocol. Bonds to hydrogen are always constrained, and water is rigid.

    Parameters
    ----------
    force_field
        OpenMM's XML files.
    temperature_k, thermostat, coupling_per_ps
        Temperature, thermostat, and its collision rate or friction coefficient.
    time_step, frame_spacing, equilibration
        Integration step, interval between stored frames, and discarded initial time, in ps.
    hydrogen_mass
        Repartitioned mass in amu, or None for the force field's.
    water
        The solvent box, or None for implicit solvent.
    """

    force_field: tuple[str, ...] = Field(min_length=1)
    temperature_k: PositiveFloat
    thermostat: Literal["andersen", "langevin"]
    coupling_per_ps: PositiveFloat
    time_step: Picoseconds
    hydrogen_mass: float | None = Field(ge=1, le=4)
    frame_spacing: Picoseconds
    equilibration: Picoseconds
    water: Water | None

    @property
    def steps_per_frame(self) -> int:
        """Integration steps between stored frames."""
        return count_whole_steps(self.frame_spacing, self.time_step, "frame_spacing", "time_step")

    def count_frames(self, ps: float, name: str) -> int:
        """Count the frames in `ps` picoseconds. An error names the setting `name`."""
        return count_whole_steps(ps, self.frame_spacing, name, "the frame spacing")

    @model_validator(mode="after")
    def _check_time_multiples(self) -> Self:
        _ = self.steps_per_frame, self.count_frames(self.equilibration, "equilibration")
        return self

    @classmethod
    def from_stored(cls, settings: dict[str, Any]) -> Self:
        """Parse the JSON `settings` that `model_dump` gave, whose times are numbers in ps."""
        times = ("time_step", "frame_spacing", "equilibration")
        return cls.model_validate(settings | {name: f"{settings[name]!r} ps" for name in times})

    def format_description(self, name: str) -> str:
        """Format the protocol's `name`, solvent and force field for figures and claims."""
        files = " + ".join(name.removesuffix(".xml") for name in self.force_field)
        solvent = "explicit water" if self.water else "implicit solvent"
        return f"{name} protocol, {solvent} ({files}, {self.temperature_k:g} K)"

    def compute_fingerprint(self, seed: int, copies: int = 1) -> str:
        """Hash the settings, the random `seed` and the number of solute `copies`.

        A setting added later must default to None, so that existing runs keep their fingerprint.
        """
        settings = {**self.model_dump(mode="json", exclude_none=True), "seed": seed}
        settings |= {"copies": copies} if copies > 1 else {}
        return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:10]
