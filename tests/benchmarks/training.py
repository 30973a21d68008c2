"""Time to equal quality, slowmodes beside its peers. Run it on an idle machine.

SLOWMODES_TEST_DATA=... .venv/bin/python tests/benchmarks/training.py [TASK ...]
"""

import argparse
import itertools
import os
import time

import numpy as np
from measure import in_own_process
from peers import MODELS, SETTINGS, Peer
from tasks import TASKS

CORES = len(os.sched_getaffinity(0))
# For the search, and then for the measurement. A TAE's time varies sixfold by seed.
PEER_SEEDS = {"srv": (range(1), range(1, 4)), "tae": (range(5), range(5, 14))}


def time_fit(task, seed, device):
    model = task.build_model(seed, device)
    started_at = time.perf_counter()
    model.fit(task.trajectories)
    return time.perf_counter() - started_at, task.score_model(model)


def measure_slowmodes(task, seeds, device):
    """Each fit's seconds and quality. The first fit, which loads code, is left out."""
    time_fit(task, seeds, device)
    folds = itertools.cycle([task, *task.other_folds])
    return np.array([time_fit(next(folds), seed, device) for seed in range(seeds)]).T


def time_fixed_quality(name, task, limit):
    """The median seconds of the setting that was first to the quality."""
    peer = Peer(name, task, CORES)

    def run_trial(setting, seed, limit):
        curve = peer.record_learning_curve(*setting, seed, limit, task.peer_margin)
        margin = max((quality for _, quality in curve), default=-np.inf) - task.peer_margin
        return (curve[-1][0] if margin >= 0 else np.inf), -margin

    def compute_median(setting, seeds, limit):
        return tuple(np.median([run_trial(setting, seed, limit) for seed in seeds], axis=0))

    search, (searched, measured) = {}, PEER_SEEDS[task.kind]
    for setting in SETTINGS:
        search[setting] = compute_median(
            setting, searched, min([limit, *(t for t, _ in search.values())])
        )
    best = min(search, key=search.get)
    seconds, short = compute_median(best, measured, limit)
    return seconds, best, "reached" if seconds < np.inf else f"{short:.3f} short after {limit:g} s"


def time_held_out_score(name, task, limit, target):
    """Seconds to our score, or else to its own best, on the mean over folds and seeds.

    Its setting and its moment to stop are both chosen by that score, which we never see.
    """
    folds = [task, *task.other_folds]
    peers, time_grid = [Peer(name, fold, CORES) for fold in folds], np.geomspace(0.005, limit, 100)
    scores = {}
    for setting in SETTINGS:
        runs = enumerate(peers * len(PEER_SEEDS[task.kind][1]))
        curves = [peer.record_learning_curve(*setting, seed, limit) for seed, peer in runs]
        scores[setting] = np.mean(
            [np.interp(time_grid, *np.transpose(c), left=0) for c in curves], 0
        )
    best = max(score.max() for score in scores.values())
    times = {k: time_grid[v >= min(target, best)].min(initial=np.inf) for k, v in scores.items()}
    setting = min(times, key=times.get)
    return times[setting], setting, f"VAMP-2 {best:.3f} at best"


def compare_trainers(label, peers, seeds, limit, device):
    task = TASKS[label]()
    (seconds, quality), memory = in_own_process(measure_slowmodes, task, seeds, device)
    our_seconds = np.median(seconds)
    passed = f"{(quality >= 0).sum()} of {seeds} seeds, least margin {quality.min():.4f}"
    summary = f"VAMP-2 {quality.mean():.3f}" if task.other_folds else passed
    print(f"| {label} | slowmodes | {our_seconds:.3f} | | {memory:.0f} | {summary} |", flush=True)
    for name in peers:
        if name == "mlcolvar" and task.kind != "srv":
            continue
        job = (time_fixed_quality, name, task, limit)
        if task.other_folds:
            job = (time_held_out_score, name, task, limit / 20, quality.mean())
        (peer_seconds, (batch, rate), summary), memory = in_own_process(*job)
        bound, peer_seconds = (">", limit) if peer_seconds == np.inf else ("", peer_seconds)
        print(
            f"| {label} | {name}, batch {batch}, rate {rate} | {bound}{peer_seconds:.2f} "
            f"| {bound}{peer_seconds / our_seconds:.1f} | {memory:.0f} | {summary} |",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", help=f"of {', '.join(TASKS)}; all by default")
    parser.add_argument("--peers", nargs="*", choices=MODELS, default=["deeptime"])
    parser.add_argument("--seeds", type=int, default=20, help="ours; a peer gets fewer")
    parser.add_argument("--limit", type=float, default=20, help="seconds for one run of a peer")
    parser.add_argument("--device", default="cpu", help="ours; the peers stay on the CPU")
    options = parser.parse_args()
    print(f"Cores: {CORES}\n\n| Task | Trainer | Seconds | Ratio | Peak MB | Quality |")
    print("|---|---|---|---|---|---|")
    for label in options.tasks or TASKS:
        compare_trainers(label, options.peers, options.seeds, options.limit, options.device)
