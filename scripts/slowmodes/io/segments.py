"""One replica on disk: a chain of segments, each holding its frames and the state at its end.

Frames and checkpoint share a file that appears atomically and is never rewritten, so they stay
consistent if the process is killed. Frame indices are negative during equilibration.
"""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from slowmodes.errors import SlowmodesError
from slowmodes.io.files import Header, PathLike, read_stored, write_stored

CHECKPOINT = ("positions", "velocities", "box")
DIAGNOSTICS = ("temperature", "density", "potential_energy")

Segment = tuple[Header, dict[str, np.ndarray]]


class Replica:
    """The segments in one `directory`. Segment 0 holds the system and the initial state."""

    def __init__(self, directory: PathLike) -> None:
        self.directory = Path(directory)
        self.blow_up_path = self.directory / "blow-up.txt"

    def read_blow_up(self) -> str:
        """Read the message of an earlier numerical instability; empty if there was none."""
        return self.blow_up_path.read_text(encoding="utf-8") if self.blow_up_path.exists() else ""

    def get_segment_path(self, index: int) -> Path:
        """Get the path of segment `index`. It need not exist."""
        return self.directory / f"segment_{index:06d}.npz"

    def count_segments(self) -> int:
        """Count the segments. A gap in their indices raises `SlowmodesError`."""
        paths = set(self.directory.glob("segment_" + "[0-9]" * 6 + ".npz"))
        for index in range(len(paths)):
            if self.get_segment_path(index) not in paths:
                raise SlowmodesError(
                    f"{self.get_segment_path(index)} is missing, but later segments exist. "
                    "Restore it, or move the later ones elsewhere to simulate again from here."
                )
        return len(paths)

    def count_frames(self) -> int:
        """Count the saved frames of each copy, without equilibration."""
        count = self.count_segments()
        return max(int(self.read_segment(count - 1)[0]["stop"]), 0) if count else 0

    def get_cell(self) -> "Replica":
        """Get the run that equilibrates a lattice's unit cell before this replica starts."""
        return Replica(self.directory / "cell")

    def get_copy_count(self) -> int:
        """Get the number of solutes in the box."""
        return int(self.read_segment(0)[0].get("copies", 1))

    def read_diagnostics(self, frames: int | None = None) -> dict[str, np.ndarray]:
        """Read each per-frame diagnostic, of the first `frames` frames or of all."""
        names = [*DIAGNOSTICS, *["closest_approach"] * (self.get_copy_count() > 1)]
        parts = [arrays for _, arrays in self.iter_segments(names, frames)]
        return {name: np.concatenate([[], *(part[name] for part in parts)]) for name in names}

    def read_streams(self, frames: int | None = None) -> list[Header]:
        """Read the seeds, platform and versions of each random stream in the first `frames`."""
        streams: dict[int, Header] = {}
        for header, _ in self.iter_segments((), frames):
            if "restored_streams" in header:
                streams = {s["first_segment"]: s for s in header["restored_streams"]}
            streams[header["stream"]["first_segment"]] = header["stream"]
        return list(streams.values())

    def read_segment(self, index: int, names: Iterable[str] = ()) -> Segment:
        """Read the header of segment `index`, and the arrays in `names`."""
        return read_stored(self.get_segment_path(index), "segment", names)

    def write_segment(self, index: int, header: Header, arrays: Mapping[str, np.ndarray]) -> None:
        """Write segment `index` atomically from `header` and `arrays`, never overwriting."""
        path = self.get_segment_path(index)
        try:
            write_stored(path, "segment", header, arrays, overwrite=False, compress=index == 0)
        except FileExistsError:
            raise SlowmodesError(
                f"{path} was written by another job while this one ran. That job's frames are "
                "kept; let it finish."
            ) from None
        except OSError as error:
            raise SlowmodesError(
                f"{path} cannot be written ({error.strerror}). Earlier segments are safe: free "
                "disk space, and run the same command to resume from the last of them."
            ) from None

    def iter_segments(
        self, names: Iterable[str] = (), frames: int | None = None
    ) -> Iterator[Segment]:
        """Yield each segment after the initial one, with its arrays `names`, up to `frames`."""
        frame_index = None
        for index in range(self.count_segments()):
            header, arrays = self.read_segment(index, names if index else ())
            if frame_index not in (None, header["start"]):
                raise SlowmodesError(
                    f"{self.get_segment_path(index)} does not start where the segment before it "
                    "ends. Move it and the later ones elsewhere to simulate again from this point."
                )
            frame_index = header["stop"]
            if index:
                row_count = None if frames is None else frames - max(header["start"], 0)
                yield header, {name: values[:row_count] for name, values in arrays.items()}
            if frames is not None and frame_index >= frames:
                return
        if frames:
            raise SlowmodesError(
                f"{self.directory} holds {max(frame_index or 0, 0):,} of the {frames:,} frames "
                "requested. Restore its segments, or delete the jobs directory beside it to "
                "simulate the rest."
            )
