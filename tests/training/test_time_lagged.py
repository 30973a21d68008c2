import numpy as np
import pytest
import torch

from slowmodes.data.folds import sample_pair_starts, split_train_validation
from slowmodes.data.frames import Frames
from slowmodes.training.time_lagged import TimeLaggedDataset


@pytest.mark.parametrize("seed", range(20))
def test_no_pair_spans_two_trajectories_or_both_sides_of_the_split(seed):
    rng = np.random.default_rng(seed)
    lag, lengths = rng.integers(1, 40), [2000, *rng.integers(1, 3000, rng.integers(0, 8))]
    trajectory_index = np.repeat(np.arange(len(lengths)), lengths)
    frames = Frames.from_trajectories([rng.normal(size=(n, 1)) for n in lengths])
    used = []
    for spans in split_train_validation(frames.edges, lag):
        starts = sample_pair_starts(spans, 10**9, rng)
        np.testing.assert_array_equal(trajectory_index[starts], trajectory_index[starts + lag])
        assert set(sample_pair_starts(spans, 15, rng)) <= set(starts)
        used.append({*starts, *(starts + lag)})
    assert not used[0] & used[1]
    assert 0.1 < len(used[1]) / len(trajectory_index) < 0.3
    assert np.median(np.diff(spans)) >= 5 * lag  # held out in blocks, not frame by frame


def test_a_sample_keeps_every_rare_transition_at_its_true_weight(build_pairs):
    rng = np.random.default_rng(0)
    x = (np.arange(100_000) // 10_000 % 2.0)[:, None]

    def compute_steps(pairs):
        return abs(pairs.x[pairs.first] - pairs.x[pairs.second]).numpy().ravel()

    sample = build_pairs(x).draw_sample(500, rng, lambda pairs: 1 + 1e4 * compute_steps(pairs))
    assert abs(len(sample) - 500) <= 1
    assert compute_steps(sample).sum() == 9
    assert sample.weights @ compute_steps(sample) == pytest.approx(9e-5, rel=0.01)


def test_sums_over_points_equal_sums_over_pairs():
    rng = np.random.default_rng(0)
    points, path = rng.normal(size=(6, 2)), rng.integers(6, size=200)
    pairs = TimeLaggedDataset(
        lambda rows: torch.tensor(points[rows]), path[:-3], path[3:], np.ones(197)
    )
    now, later = points[path[:-3]], points[path[3:]]
    expected = (now.T @ later + later.T @ now) / 394
    np.testing.assert_allclose(pairs.x.T @ (pairs.count_matrix @ pairs.x), expected)
    averaged = pairs.average_successors()
    (x, successors, weights), residual_variance = averaged.pair_tensors, averaged.residual_variance
    error = weights @ (x.sin() - successors).square().sum(dim=1) + residual_variance
    assert error.item() == pytest.approx(((np.sin(now) - later) ** 2).sum(axis=1).mean())


@pytest.mark.parametrize("seed", range(10))
def test_a_pair_that_is_sampled_twice_is_no_repeated_state(seed):
    x = torch.tensor(np.random.default_rng(seed).normal(size=(1000, 2))).float()
    first = np.r_[0:999, 5, 70]
    pairs = TimeLaggedDataset(lambda rows: x[rows], first, first + 1, np.ones(len(first)))
    assert pairs.average_successors().residual_variance == 0
