"""φ and ψ of a run that this workflow simulated."""

import mdtraj
import numpy as np

from slowmodes.config.protocol import Protocol
from slowmodes.features.torsions import compute_phi_psi
from slowmodes.io.segments import Replica
from slowmodes.io.torsions import Torsions
from slowmodes.simulation.plan import get_replica_directory
from slowmodes.systems import alanine


def read_replica_torsions(store: Replica, frames: int) -> np.ndarray:
    """Read φ and ψ of the first `frames` of `store` in radians, shape (copies, frames, 2).

    One segment's coordinates are in memory at a time.
    """
    topology, copies = mdtraj.Topology.from_openmm(alanine.build_topology()), store.get_copy_count()
    parts = [np.empty((0, copies, 2), dtype=np.float32)]
    for index, (header, _) in enumerate(store.iter_segments((), frames), start=1):
        if "restored_streams" in header:
            parts.append(store.read_segment(index, ["torsions"])[1]["torsions"])
        elif header["stop"] > 0:
            xyz = store.read_segment(index, ["xyz"])[1]["xyz"].reshape(-1, alanine.N_ATOMS, 3)
            parts.append(compute_phi_psi(xyz, topology).reshape(-1, copies, 2))
    return np.concatenate(parts)[:frames].swapaxes(0, 1)


def read_run_torsions(
    run: str, name: str, replicas: int, frames: int, allow_fewer: bool = False
) -> Torsions:
    """Read one trajectory per copy of each replica, with every seed and version that made them.

    Parameters
    ----------
    run
        The run's directory.
    name
        The protocol's name.
    replicas, frames
        How many replicas to read, and how many frames of each copy.
    allow_fewer
        Whether to accept a replica that has not reached `frames`.
    """
    trajectories, records = [], []
    for replica in range(replicas):
        store = Replica(get_replica_directory(run, replica))
        frame_count = min(frames, store.count_frames()) if allow_fewer else frames
        trajectories += list(read_replica_torsions(store, frame_count))
        first = store.read_segment(0)[0]
        records.append(
            {
                "md_seed": first["seed"],
                "replica": replica,
                "copies": store.get_copy_count(),
                "velocity_seed": first["velocity_seed"],
                "mdtraj": mdtraj.__version__,
                "streams": store.read_streams(frame_count),
            }
        )
    provenance = {"protocol": name, "settings": first["protocol"], "replicas": records}
    protocol = Protocol.from_stored(first["protocol"])
    return Torsions(
        trajectories, protocol.frame_spacing, protocol.format_description(name), provenance
    )
