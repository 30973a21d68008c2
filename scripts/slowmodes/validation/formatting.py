"""Times, free energies and model names as text, for checks, conclusions and reports."""

import math

from slowmodes.config.units import format_picoseconds
from slowmodes.data.metadata import DatasetMetadata, Reweighting
from slowmodes.validation.results import TimescaleEstimate


class TimeFormatter:
    """Converts frames to the time unit of the dataset that `metadata` describes.

    A number of frames times `scale` is in `unit`: ps if the frame spacing is known, else frames,
    prefixed with "biased" for biased or replica-exchange data.
    """

    def __init__(self, metadata: DatasetMetadata) -> None:
        self._spacing_ps = metadata.frame_spacing_ps
        self.scale = self._spacing_ps or 1
        prefix = "" if metadata.has_physical_time else "biased "
        self.unit = prefix + ("ps" if self._spacing_ps else "frames")

    def format_time(self, frames: float) -> str:
        """Format a duration of `frames` to three significant digits, with a unit."""
        if math.isinf(frames):
            return "∞"
        rounded = float(f"{frames * self.scale:.3g}")
        if not self._spacing_ps:
            return f"{rounded:,g} frame" + "s" * (rounded != 1)
        return format_picoseconds(rounded) if rounded else "0"

    def format_interval(self, estimate: TimescaleEstimate, label: str = "") -> str:
        """Format `estimate` as "2 ns (1 ns to 4 ns)", with `label` after the opening bracket."""
        value, low, high = map(self.format_time, (estimate.timescale, estimate.low, estimate.high))
        return f"{value} ({label}{low} to {high})"


def format_free_energy(value: float, error: float, reweighting: Reweighting) -> str:
    """Format `value` ± `error`, given in kT, in the energy unit of `reweighting`."""
    return f"{value * reweighting.kt:.1f} ± {error * reweighting.kt:.1f} {reweighting.energy_unit}"


def format_model_name(model: str) -> str:
    """Convert the registered name `model` to its display name: modified_tae to "modified TAE"."""
    *words, acronym = model.split("_")
    return " ".join([*words, acronym.upper()])
