"""A run small enough for git: φ and ψ as 16-bit integers, with checksums and provenance."""

import hashlib
import shutil
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from slowmodes.errors import SlowmodesError
from slowmodes.io.checkpoint import (
    describe_divergence,
    get_checkpoint_path,
    restore_checkpoint,
    write_checkpoint,
)
from slowmodes.io.files import (
    FORMAT_VERSION,
    Header,
    PathLike,
    check_format,
    read_json,
    read_stored,
    write_atomically,
    write_json,
)
from slowmodes.io.segments import Replica
from slowmodes.io.torsions import Torsions

INDEX = "provenance.json"
STEP = 2 * np.pi / 2**16  # radians; rounding moves an angle by at most half of this
FRAMES_PER_FILE = 500_000  # 2 MB


def write_archive(directory: PathLike, torsions: Torsions) -> None:
    """Write `torsions` to `directory` as 16-bit integers, with an index of checksums."""
    replicas = []
    for replica, angles in enumerate(torsions.replicas):
        # π wraps to −π.
        steps = np.round(angles.astype(float) / STEP).astype(np.int32).astype("<i2")
        checksums = {}
        for part, start in enumerate(range(0, len(steps), FRAMES_PER_FILE)):
            path = Path(directory, f"replica_{replica}_part_{part}.npy")
            with write_atomically(path) as temporary_path:
                np.save(temporary_path, steps[start : start + FRAMES_PER_FILE])
            checksums[path.name] = _compute_sha256(path)
        replicas.append({"frames": len(steps), "sha256": checksums})
    index = {
        "format": "archive",
        "format_version": FORMAT_VERSION,
        "origin": torsions.origin,
        "frame_spacing_ps": torsions.frame_spacing,
        "radians_per_unit": STEP,
        "replicas": replicas,
        "provenance": torsions.provenance,
    }
    write_json(Path(directory, INDEX), index)


def read_index(directory: PathLike) -> Header:
    """Read the JSON index of the archive in `directory`."""
    path = Path(directory, INDEX)
    if not path.is_file():
        raise SlowmodesError(
            f"{directory} has no {INDEX}. Name a directory made by `snakemake archive`."
        )
    index = read_json(path)
    check_format(path, "archive", index)
    return index


def read_archive(directory: PathLike) -> Torsions:
    """Read the archive in `directory`, and verify its checksums."""
    index = read_index(directory)
    replicas = []
    for replica in index["replicas"]:
        parts = [np.empty((0, 2), dtype=np.int16)]
        for name, checksum in replica["sha256"].items():
            path = Path(directory, name)
            if not path.is_file() or _compute_sha256(path) != checksum:
                raise SlowmodesError(
                    f"{path} is missing or does not match its checksum in {INDEX}. "
                    "Restore it from a copy, or from git."
                )
            parts.append(np.load(path))
        replicas.append((np.concatenate(parts) * index["radians_per_unit"]).astype(np.float32))
    provenance = index["provenance"] | {"archive": index["replicas"]}
    return Torsions(replicas, index["frame_spacing_ps"], index["origin"], provenance)


def add_to_archive(directory: PathLike, new: Torsions) -> Torsions:
    """Join the replicas of the archive in `directory` with those of `new`, in memory.

    `new` must have passed `check_addition`. Of a replica that is in both, the longer one is kept.
    """
    groups = read_archive(directory).group_by_replica()
    keys = [_get_replica_key(record) for record, _ in groups]
    for record, trajectories in new.group_by_replica():
        if _get_replica_key(record) not in keys:
            groups.append((record, trajectories))
            continue
        index = keys.index(_get_replica_key(record))
        archived, simulated = groups[index][1][0], trajectories[0]
        shared_frames = min(len(archived), len(simulated))
        difference = archived[:shared_frames] - simulated[:shared_frames]
        if (abs(np.sin(difference / 2)) > STEP).any():
            raise SlowmodesError(describe_divergence("The run in results/md", directory))
        if len(simulated) >= len(archived):
            groups[index] = record, trajectories
    provenance = new.provenance | {"replicas": [record for record, _ in groups]}
    joined = [angles for _, trajectories in groups for angles in trajectories]
    return Torsions(joined, new.frame_spacing, new.origin, provenance)


def check_addition(directory: PathLike, settings: Header, seed: int, copies: int) -> None:
    """Reject a run of another protocol, or one that would repeat the archive's random streams.

    `directory` is the archive, and `settings` the run's serialized protocol. A run with an archived
    `seed` and the same `copies` is accepted if checkpoints continue it.
    """
    provenance = read_index(directory)["provenance"]
    if provenance.get("settings") != settings:
        raise SlowmodesError(
            f"{directory} was made with another protocol, so this run cannot be added to it. "
            "Leave archive_folder out to make a separate archive."
        )
    records = provenance["replicas"]
    for record in (record for record in records if record["md_seed"] == seed):
        if not get_checkpoint_path(directory, *_get_replica_key(record)).is_file():
            cause = "and no checkpoint to continue it from"
        elif record["copies"] != copies:
            cause = f"which continues only with md_copies={record['copies']}"
        else:
            continue
        raise SlowmodesError(
            f"{directory} already holds a run with md_seed={seed}, {cause}. To add an independent "
            f"one, set md_seed={max(record['md_seed'] for record in records) + 1}."
        )


def restore_replicas(directory: PathLike, seed: int, stores: Mapping[int, Replica]) -> None:
    """Bring `stores`, by replica index, up to the replicas of `seed` archived in `directory`."""
    for record, trajectories in read_archive(directory).group_by_replica():
        key = _get_replica_key(record)
        if key[0] == seed and key[1] in stores:
            path = get_checkpoint_path(directory, *key)
            restore_checkpoint(path, np.array(trajectories), stores[key[1]])


def write_checkpoints(
    directory: PathLike,
    torsions: Torsions,
    seed: int,
    stores: Mapping[int, Replica],
    earlier: PathLike | None,
) -> None:
    """Give each archived replica the checkpoint that follows its last frame, if there is one.

    Parameters
    ----------
    directory
        The archive's directory.
    torsions
        Its content.
    seed, stores
        The run on this machine: its `md_seed`, and its replicas by index.
    earlier
        The archive that the run was added to, if any.
    """
    for record, trajectories in torsions.group_by_replica():
        key, frames = _get_replica_key(record), len(trajectories[0])
        path = get_checkpoint_path(directory, *key)
        if key[0] == seed and key[1] in stores and stores[key[1]].count_frames() == frames:
            write_checkpoint(path, stores[key[1]])
        elif earlier and _count_checkpoint_frames(Path(earlier, path.name)) == frames:
            with write_atomically(path) as temporary_path:
                shutil.copyfile(Path(earlier, path.name), temporary_path)


def _count_checkpoint_frames(path: Path) -> int | None:
    return max(read_stored(path, "checkpoint", ())[0]["stop"], 0) if path.is_file() else None


def _get_replica_key(record: Header) -> tuple[int, int]:
    """Archives without checkpoints may lack the replica index."""
    return record["md_seed"], record.get("replica", -1)


def _compute_sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
