"""A simulation's progress and physical diagnostics, from the segments saved so far."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.stats import linregress

from slowmodes.config.protocol import Protocol
from slowmodes.features.torsions import count_phi_transitions
from slowmodes.io.segments import Replica
from slowmodes.simulation.independence import Independence, assess_independence
from slowmodes.simulation.plan import GOAL, RunGoal, open_replicas
from slowmodes.simulation.runner import describe_progress
from slowmodes.simulation.torsions import read_replica_torsions

_PLOT_POINTS = 400
_DRIFT_BLOCKS = 30
_RECENT_SEGMENTS = 5


@dataclass(frozen=True)
class ReplicaStatistics:
    """Statistics of a replica's frames after equilibration.

    Attributes
    ----------
    target_temperature, temperature
        The thermostat's and the mean measured temperature in K.
    density
        Mean in g/mL; None in implicit solvent.
    drift
        Slope of the potential energy and its standard error in kJ/mol/ns; None with too few frames.
    transitions
        Number of φ transitions of all copies.
    independence
        None for a single copy.
    block_means : each of shape (n_blocks,)
        Each per-frame diagnostic by name, and the time under "ns".
    phi_samples
        Times in ns and φ in radians of every copy, at evenly spaced frames.
    """

    target_temperature: float
    temperature: float
    density: float | None
    drift: tuple[float, float] | None
    transitions: int
    independence: Independence | None
    block_means: dict[str, np.ndarray]
    phi_samples: tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class ReplicaHealth:
    """A replica's `progress` text, its `blow_up` message if any, and `statistics` of any frames."""

    progress: str
    blow_up: str
    statistics: ReplicaStatistics | None = None


@dataclass(frozen=True)
class RunHealth:
    """The health of the `replicas` of the run in `directory`; `origin` describes its protocol."""

    directory: Path
    origin: str
    replicas: list[ReplicaHealth]


def assess_run_health(directory: Path) -> RunHealth:
    """Assess each replica that the run in `directory` was last asked for."""
    goal = RunGoal.read(directory / GOAL)
    stores = open_replicas(directory, range(goal.replicas)).values()
    return RunHealth(directory, goal.origin, [_assess_replica(s, goal.frames) for s in stores])


def format_health_summary(health: RunHealth) -> str:
    """Format `health` for the terminal, one line per replica."""
    lines = [f"{health.directory}: {health.origin}"]
    for index, replica in enumerate(health.replicas):
        statistics = replica.statistics
        transitions = f", {statistics.transitions} φ transitions" if statistics else ""
        lines.append(f"  replica {index}: {replica.progress}{transitions}")
        lines += [f"    {replica.blow_up}"] if replica.blow_up else []
    return "\n".join(lines)


def estimate_drift(times: np.ndarray, values: np.ndarray) -> tuple[float, float] | None:
    """Estimate the slope of `values` over `times`, each (n_frames,), and its standard error.

    The regression is on block means, to account for autocorrelation. None with under 30 frames.
    """
    if len(values) < _DRIFT_BLOCKS:
        return None
    fit = linregress(*(_compute_block_means(a, _DRIFT_BLOCKS) for a in (times, values)))
    return float(fit.slope), float(fit.stderr)


def _assess_replica(store: Replica, goal_frames: int) -> ReplicaHealth:
    cell = store.get_cell()
    blow_up = store.read_blow_up() or cell.read_blow_up()
    recent = [header for header, _ in store.iter_segments()][-_RECENT_SEGMENTS:]
    if not recent:
        has_started = cell.count_segments() or store.count_segments()
        return ReplicaHealth("equilibrating" if has_started else "not started", blow_up)
    protocol, frames = (
        Protocol.from_stored(store.read_segment(0)[0]["protocol"]),
        recent[-1]["stop"],
    )
    seconds_per_frame = sum(header["seconds"] for header in recent) / (frames - recent[0]["start"])
    progress = describe_progress(
        protocol, frames, goal_frames, seconds_per_frame, store.get_copy_count()
    )
    return ReplicaHealth(
        f"{progress} ({recent[-1]['stream']['platform']} platform)",
        blow_up,
        _compute_statistics(store, protocol, frames) if frames > 0 else None,
    )


def _compute_statistics(store: Replica, protocol: Protocol, frames: int) -> ReplicaStatistics:
    series, angles = store.read_diagnostics(frames), read_replica_torsions(store, frames)
    copies, phi = len(angles), angles[:, :, 0]
    series["ns"] = np.arange(1, frames + 1) * protocol.frame_spacing / 1000
    stride = max(frames // max(10 * _PLOT_POINTS // copies, _PLOT_POINTS), 1)
    independence = assess_independence(angles, series["closest_approach"]) if copies > 1 else None
    return ReplicaStatistics(
        target_temperature=protocol.temperature_k,
        temperature=float(series["temperature"].mean()),
        density=float(series["density"].mean()) if protocol.water else None,
        drift=estimate_drift(series["ns"], series["potential_energy"]),
        transitions=sum(map(count_phi_transitions, phi)),
        independence=independence,
        block_means={name: _compute_block_means(a, _PLOT_POINTS) for name, a in series.items()},
        phi_samples=(np.tile(series["ns"][::stride], copies), phi[:, ::stride].ravel()),
    )


def _compute_block_means(values: np.ndarray, block_count: int) -> np.ndarray:
    blocks = np.array_split(values, min(block_count, len(values)))
    return np.array([block.mean() for block in blocks])
