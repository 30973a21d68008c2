import errno

import numpy as np
import pytest

from helpers import assert_one_unbroken_path, hash_segments
from slowmodes import SlowmodesError
from slowmodes.io.segments import Replica
from slowmodes.simulation import engine, runner
from slowmodes.simulation.runner import derive_stream_seeds, simulate_replica


def read_series(directory, name):
    return np.concatenate([arrays[name] for _, arrays in Replica(directory).iter_segments([name])])


@pytest.fixture(autouse=True)
def platform(monkeypatch):
    """Skips the timed trials. Tests move a run by changing the name in this list."""
    name = ["Reference"]
    monkeypatch.setattr(
        runner, "select_fastest_platform", lambda *_: (engine.Platform(name[0]), {})
    )
    return name


def test_extending_a_run_adds_only_new_frames(tmp_path, brief):
    simulate_replica(tmp_path, brief, 30, checkpoint_seconds=0.002)
    before = hash_segments(tmp_path)
    simulate_replica(tmp_path, brief, 20)
    assert hash_segments(tmp_path) == before
    simulate_replica(tmp_path, brief, 75, checkpoint_seconds=0.002)
    assert before.items() < hash_segments(tmp_path).items()
    assert len(assert_one_unbroken_path(tmp_path, 75)) == 2


@pytest.mark.slow
def test_replicas_differ_and_hold_their_temperature(tmp_path, brief):
    for replica in (0, 1):
        simulate_replica(tmp_path / str(replica), brief, 1500, replica=replica)
        assert read_series(tmp_path / str(replica), "temperature")[100:].mean() == pytest.approx(
            300, abs=20
        )
    assert (
        abs(read_series(tmp_path / "0", "xyz")[0] - read_series(tmp_path / "1", "xyz")[0]).max()
        > 0.01
    )


def test_no_two_streams_share_a_seed():
    seeds = [
        s
        for r in (0, 1, 2, 999)
        for n in (*range(500), 999_999)
        for s in derive_stream_seeds(0, r, n)
    ]
    assert len(set(seeds)) == len(seeds)
    assert min(seeds) > 0 and max(seeds) < 2**31


def test_a_run_moves_to_another_platform(tmp_path, brief, platform):
    one_step = brief.model_copy(update={"frame_spacing": 0.004})
    simulate_replica(tmp_path, one_step, 20)
    platform[0] = "CPU"
    simulate_replica(tmp_path, one_step, 40)
    assert Replica(tmp_path).read_segment(2)[0]["stream"]["platform"] == "CPU"
    # Over one step, velocities persist: the displacement across the restart is like the last one.
    moves = np.diff(read_series(tmp_path, "xyz"), axis=0).reshape(39, -1)
    assert np.corrcoef(moves[18], moves[19])[0, 1] > 0.5
    assert 0.7 < np.linalg.norm(moves[19]) / np.linalg.norm(moves[18]) < 1.4


def test_a_full_disk_loses_nothing_that_was_saved(tmp_path, brief, monkeypatch):
    simulate_replica(tmp_path, brief, 10)
    before = hash_segments(tmp_path)

    def raise_disk_full(path, **arrays):
        path.write_bytes(b"half a file")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(SlowmodesError, match="No space left"):
        patch.setattr(np, "savez", raise_disk_full)
        simulate_replica(tmp_path, brief, 20)
    assert hash_segments(tmp_path) == before
    assert set(tmp_path.iterdir()) == set(before)
    simulate_replica(tmp_path, brief, 20)
    assert_one_unbroken_path(tmp_path, 20)


def test_a_blow_up_keeps_the_good_frames_and_is_not_retried(tmp_path, brief, monkeypatch):
    get_full_state, calls = engine.get_full_state, []

    def destabilize_integrator(context, periodic):
        calls.append(get_full_state(context, periodic))
        if len(calls) == 1 + 10 + 7:  # the start, equilibration, seven frames
            context.getIntegrator().setStepSize(0.05)
        return calls[-1]

    with monkeypatch.context() as patch, pytest.raises(SlowmodesError, match="blew up.*7 frames"):
        patch.setattr(engine, "get_full_state", destabilize_integrator)
        simulate_replica(tmp_path, brief, 50)
    assert_one_unbroken_path(tmp_path, 7)
    with pytest.raises(SlowmodesError, match="blew up"):
        simulate_replica(tmp_path, brief, 50)
    (tmp_path / "blow-up.txt").unlink()
    simulate_replica(tmp_path, brief, 50)
    assert_one_unbroken_path(tmp_path, 50)


def test_a_segment_is_never_overwritten(tmp_path, brief):
    simulate_replica(tmp_path, brief, 5)
    before = hash_segments(tmp_path)
    with pytest.raises(SlowmodesError, match="another job"):
        Replica(tmp_path).write_segment(1, {}, {})
    assert hash_segments(tmp_path) == before


def test_a_missing_or_damaged_segment_is_named(tmp_path, brief):
    simulate_replica(tmp_path, brief, 5, checkpoint_seconds=1e-9)
    store = Replica(tmp_path)
    store.get_segment_path(3).write_bytes(store.get_segment_path(3).read_bytes()[:500])
    with pytest.raises(SlowmodesError, match="segment_000003.npz cannot be read"):
        read_series(tmp_path, "xyz")
    store.get_segment_path(3).unlink()
    with pytest.raises(SlowmodesError, match="segment_000003.npz is missing"):
        simulate_replica(tmp_path, brief, 10)


def test_run_directories_keep_their_names(protocols):
    """Runs on users' disks are found by this name; another would start them again from zero."""
    assert protocols.implicit.compute_fingerprint(0) == "74223b0987"
    assert protocols.fast.compute_fingerprint(0, copies=1) == "f4d3076706"
    assert len({protocols.fast.compute_fingerprint(0, copies) for copies in (1, 4, 8)}) == 3
    warmer = protocols.implicit.model_copy(update={"temperature_k": 310.0})
    assert (
        len({p.compute_fingerprint(s) for p in (protocols.implicit, warmer) for s in (0, 1)}) == 4
    )
