"""An archive's checkpoint moves a run between machines, here two directories."""

import time

import numpy as np
import pytest

from helpers import hash_segments
from slowmodes import SlowmodesError
from slowmodes.io import archive
from slowmodes.simulation import engine, runner
from slowmodes.simulation.plan import open_replicas
from slowmodes.simulation.torsions import read_run_torsions


@pytest.fixture(autouse=True)
def skip_platform_trials(monkeypatch):
    platform = engine.Platform("Reference")
    monkeypatch.setattr(runner, "select_fastest_platform", lambda *_: (platform, {}))


def advance_run(run, protocol, frames, earlier=None, seed=0, **options):
    """Do what `snakemake archive` does, and return the new archive's directory."""
    stores = open_replicas(run, [0])
    if earlier:
        archive.check_addition(earlier, protocol.model_dump(mode="json"), seed, 1)
        archive.restore_replicas(earlier, seed, stores)
    runner.simulate_replica(stores[0].directory, protocol, frames, seed=seed, **options)
    torsions = read_run_torsions(run, "implicit", 1, frames, allow_fewer=True)
    if earlier:
        torsions = archive.add_to_archive(earlier, torsions)
    directory = run / f"archive_{len(list(run.glob('archive_*')))}"
    archive.write_archive(directory, torsions)
    archive.write_checkpoints(directory, torsions, seed, stores, earlier)
    return directory


def read_angles(directory):
    return archive.read_archive(directory).replicas[0]


def test_a_run_moves_back_and_forth_without_a_gap_or_a_repeated_seed(tmp_path, brief):
    one_step = brief.model_copy(update={"frame_spacing": 0.004, "equilibration": 0.4})
    latest, earlier_angles = None, np.empty((0, 2))
    for frames, machine in [(20, "a"), (40, "b"), (60, "c"), (80, "a")]:
        before = hash_segments(tmp_path)
        latest = advance_run(tmp_path / machine, one_step, frames, latest)
        assert before.items() < hash_segments(tmp_path).items()
        angles = read_angles(latest)
        assert len(angles) == frames
        np.testing.assert_array_equal(angles[: len(earlier_angles)], earlier_angles)
        earlier_angles = angles
    streams = archive.read_archive(latest).provenance["replicas"][0]["streams"]
    assert [stream["start"] for stream in streams] == [-100, 20, 40, 60]
    assert len({seed for stream in streams for seed in stream["seeds"]}) == 8
    # Over one step, velocities persist: the second difference at a restart is like any other.
    curvature = abs(np.diff(np.unwrap(angles, axis=0), 2, axis=0)).sum(axis=1)
    at_restarts = np.isin(np.arange(78) % 20, [18, 19])
    assert curvature[at_restarts].max() < 1.5 * curvature[~at_restarts].max()


def test_a_run_that_stops_before_its_first_frame_resumes_elsewhere(tmp_path, brief):
    first = advance_run(tmp_path / "a", brief, 10, deadline=time.monotonic())
    assert len(read_angles(first)) == 0
    assert len(read_angles(advance_run(tmp_path / "b", brief, 10, first))) == 10


def test_a_shorter_request_and_another_seed_keep_the_archived_frames(tmp_path, brief):
    first = advance_run(tmp_path / "a", brief, 20)
    shorter = advance_run(tmp_path / "b", brief, 5, first)
    pooled = advance_run(tmp_path / "c", brief, 7, shorter, seed=1)
    extended = archive.read_archive(advance_run(tmp_path / "d", brief, 30, pooled))
    assert [len(angles) for angles in extended.replicas] == [30, 7]
    np.testing.assert_array_equal(extended.replicas[0][:20], read_angles(first))


def test_runs_that_diverged_are_never_joined(tmp_path, brief):
    first = advance_run(tmp_path / "a", brief, 10)
    elsewhere = advance_run(tmp_path / "b", brief, 40, first)
    advance_run(tmp_path / "a", brief, 12)
    diverged = archive.read_archive(advance_run(tmp_path / "a", brief, 30))
    before = hash_segments(tmp_path)
    with pytest.raises(SlowmodesError, match="neither continues the other"):
        advance_run(tmp_path / "a", brief, 50, elsewhere)
    with pytest.raises(SlowmodesError, match="neither continues the other"):
        archive.add_to_archive(elsewhere, diverged)
    assert hash_segments(tmp_path) == before


def test_a_checkpoint_of_another_archive_is_refused(tmp_path, brief):
    first, second = (advance_run(tmp_path / "a", brief, frames) for frames in (10, 20))
    next(first.glob("checkpoint_*")).replace(next(second.glob("checkpoint_*")))
    with pytest.raises(SlowmodesError, match="follows frame 10, but the archive beside it has 20"):
        advance_run(tmp_path / "b", brief, 30, second)


def test_a_seed_continues_only_with_its_own_copies(tmp_path, brief):
    first = advance_run(tmp_path, brief, 5)
    with pytest.raises(SlowmodesError, match="only with md_copies=1.*md_seed=1"):
        archive.check_addition(first, brief.model_dump(mode="json"), 0, 4)
