"""A replica's last state in one small file, from which another machine continues its archive."""

from pathlib import Path

import numpy as np

from slowmodes.errors import SlowmodesError
from slowmodes.io.files import PathLike, read_stored, write_stored
from slowmodes.io.segments import CHECKPOINT, Replica


def get_checkpoint_path(archive: PathLike, seed: int, replica: int) -> Path:
    """Get the checkpoint's path for `replica` of md_seed `seed` in the directory `archive`."""
    return Path(archive, f"checkpoint_seed_{seed}_replica_{replica}.npz")


def write_checkpoint(path: PathLike, store: Replica) -> None:
    """Write the system, the last state in float32 and the diagnostics of `store` to `path`."""
    initial, system = store.read_segment(0, ["system"])
    last, state = store.read_segment(store.count_segments() - 1, CHECKPOINT)
    header = {
        "initial_segment": initial,
        "stop": last["stop"],
        "seconds": sum(header["seconds"] for header, _ in store.iter_segments()),
        "streams": store.read_streams(),
    }
    state |= {name: state[name].astype(np.float32) for name in ("positions", "velocities")}
    arrays = system | state | store.read_diagnostics()
    write_stored(path, "checkpoint", header, arrays, compress=True)


def restore_checkpoint(path: PathLike, torsions: np.ndarray, store: Replica) -> None:
    """Append to `store` the archived frames that it lacks, and the state after them.

    Parameters
    ----------
    path
        The checkpoint file.
    torsions : shape (copies, frames, 2)
        The replica's archived angles in radians. They are stored instead of its coordinates.
    store
        The replica on this machine. It may be empty, behind the archive or ahead of it.
    """
    header, arrays = read_stored(path, "checkpoint")
    stop, initial = header["stop"], header["initial_segment"]
    if max(stop, 0) != torsions.shape[1]:
        raise SlowmodesError(
            f"{path} follows frame {max(stop, 0):,}, but the archive beside it has "
            f"{torsions.shape[1]:,} frames. Copy the whole archive again."
        )
    system = arrays.pop("system")
    state = {name: arrays.pop(name).astype(float) for name in CHECKPOINT}
    if not store.count_segments():
        store.write_segment(0, initial, {"system": system, **state})

    shared_frames = min(store.count_frames(), torsions.shape[1])
    energies = store.read_diagnostics(shared_frames)["potential_energy"]
    if not np.array_equal(energies, arrays["potential_energy"][:shared_frames]):
        raise SlowmodesError(describe_divergence(store.directory, Path(path).parent))
    index = store.count_segments()
    start = store.read_segment(index - 1)[0]["stop"]
    if start >= stop:
        return
    restored = {
        "start": start,
        "stop": stop,
        "seconds": header["seconds"] * (stop - start) / (stop - initial["start"]),
        "stream": header["streams"][-1],
        "restored_streams": header["streams"],
    }
    arrays["torsions"] = torsions.swapaxes(0, 1)
    frames = {name: values[shared_frames:] for name, values in arrays.items()}
    store.write_segment(index, restored, frames | state)


def describe_divergence(run: PathLike, archive: PathLike) -> str:
    """Format the error for a `run` and an `archive` continued separately from one state."""
    return (
        f"{run} and {archive} have the same md_seed but different frames: they were simulated "
        "separately, so neither continues the other. Both are unchanged. Leave archive_folder out "
        "to continue the run, or move the run's directory away to continue the archive."
    )
