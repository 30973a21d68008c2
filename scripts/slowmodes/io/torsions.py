"""Alanine dipeptide's φ and ψ from any source, with the record of where they came from."""

import math
from dataclasses import dataclass
from itertools import islice

import numpy as np

from slowmodes.config.units import format_picoseconds
from slowmodes.io.files import Header, PathLike, read_arrays, read_json, write_arrays, write_json


@dataclass(frozen=True)
class Torsions:
    """Trajectories of φ and ψ.

    Attributes
    ----------
    replicas : each of shape (n_frames, 2)
        Angles in radians. A simulated replica contributes one trajectory per copy, consecutively.
    frame_spacing
        Time between frames in ps.
    origin
        Description of the protocol or the file.
    provenance
        The stored JSON record of settings, seeds and versions.
    """

    replicas: list[np.ndarray]
    frame_spacing: float
    origin: str
    provenance: Header

    @property
    def label(self) -> str:
        """The protocol, the total length and the copies, as every figure and claim states them."""
        total = format_picoseconds(sum(map(len, self.replicas)) * self.frame_spacing)
        groups = [trajectories for _, trajectories in self.group_by_replica()]
        if len(groups) == len(self.replicas):
            return f"{self.origin}, {total}" + f" in {len(groups)} runs" * (len(groups) > 1)
        lengths = sorted(map(len, self.replicas))
        ends = dict.fromkeys(format_picoseconds(lengths[i] * self.frame_spacing) for i in (0, -1))
        boxes = f"{len(groups)} boxes" if len(groups) > 1 else "one box"
        return (
            f"{self.origin}, {total} from {len(lengths)} copies of {' to '.join(ends)} in {boxes}"
        )

    def group_by_replica(self) -> list[tuple[Header, list[np.ndarray]]]:
        """Pair each replica's provenance record with the trajectories of its copies."""
        remaining = iter(self.replicas)
        records = self.provenance.get("replicas") or [{}] * len(self.replicas)
        return [(record, list(islice(remaining, record.get("copies", 1)))) for record in records]

    def truncate_to(self, ps: float) -> "Torsions":
        """Keep at most `ps` of each replica, shared among its copies and rounded up."""
        frames = max(int(ps / self.frame_spacing + 1e-9), 1)
        truncated = [
            angles[: math.ceil(frames / len(trajectories))]
            for _, trajectories in self.group_by_replica()
            for angles in trajectories
        ]
        return Torsions(truncated, self.frame_spacing, self.origin, self.provenance)

    def write(self, angles: PathLike, source: PathLike) -> None:
        """Write the arrays to the NPZ file `angles`, and the rest to the JSON file `source`."""
        write_arrays(angles, {f"replica_{i}": a for i, a in enumerate(self.replicas)})
        record = {
            "label": self.label,
            "origin": self.origin,
            "frame_spacing_ps": self.frame_spacing,
        }
        write_json(source, record | {"provenance": self.provenance})

    @classmethod
    def read(cls, angles: PathLike, source: PathLike) -> "Torsions":
        """Read the files `angles` and `source` that `write` wrote."""
        record = read_json(source)
        replicas = list(read_arrays(angles).values())
        return cls(replicas, record["frame_spacing_ps"], record["origin"], record["provenance"])
