"""Switch off each heuristic of the trainer in turn, and tabulate quality and CPU time.

SLOWMODES_TEST_DATA=... .venv/bin/python tests/benchmarks/ablation.py RESULTS.jsonl [HEURISTIC ...]

Each fit is appended to RESULTS.jsonl, and a later run skips those that are there.
"""

import argparse
import json
import time
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from ablation_cases import CASES
from threadpoolctl import threadpool_limits

from slowmodes.training.config import DEFAULT_CONFIG

BASELINE = "baseline"

# Name: the settings that switch it off, and the cases on which it can act.
HEURISTICS = {
    "rollback": ({"loop.rollback": False}, "ring-among-30 thin-ring"),
    "rollback-decay": ({"soap.rollback_decay_rounds": 0}, "swiss-roll curved"),
    "round-decay": ({"soap.round_decay": 1}, "curved"),
    "sample-growth": ({"loop.sample_growth": 1}, "ring-among-30 thin-ring"),
    "convergence-stop": ({"loop.stop_at_convergence": False}, "beltway"),
    "probe": ({"loop.max_probe_size": 0}, "pentapeptide"),
    "probe-tolerance": ({"loop.probe_tolerance_fraction": 1}, "curved"),
    "overfitting-penalty": (
        {"srv.stopping.overfitting_penalty": 0, "vde.stopping.overfitting_penalty": 0},
        "short-vde short-gaussian short-metastable wide-gaussian",
    ),
    "short-first-round": ({"minibatch.min_first_round_fraction": 1}, "short-gaussian curved"),
    "input-preconditioner": ({"lbfgs.precondition_inputs": False}, "thin-ring"),
    "gradient-preconditioner": ({"lbfgs.precondition_gradients": False}, "thin-ring"),
    "soap-eigenbasis": ({"soap.max_basis_size": 0}, "square curved"),
    "early-eigenbasis": ({"soap.early_basis_steps": 0}, "two-state curved"),
    "warm-up": ({"soap.warmup_steps": 1}, "distances-lag-2 curved"),
    "annealing": ({"soap.annealing_fraction": 1e-9}, "curved"),
    "transition-importance": ({"importance.transition_weight": 0}, "thin-ring"),
    "amplitude-importance": ({"importance.amplitude_weight": 0}, "thin-ring"),
    "norm-importance": ({"importance.norm_weight": 0}, "short-vde vde"),
    "separating-units": ({"sampled_units.enabled": False}, "pentapeptide"),
    "axis-shrinkage": ({"sampled_units.shrinkage_exponent": 0}, "pentapeptide"),
    "random-units": ({"srv.minibatch_initialization.random_unit_fraction": 0}, "product-70"),
    "lbfgs-candidate": ({"srv.max_lbfgs_inputs": 0}, "thin-ring"),
    "gradient-candidate": ({"quadratic.steep_threshold": inf}, "ring-among-others"),
    "curvature-units": ({"quadratic.max_unit_fraction": 0}, "curved product-12 product-30"),
    "slope-units": ({"quadratic.max_slope_fraction": 0}, "square curved"),
    "flatness-attenuation": ({"quadratic.flatness_exponent": 0}, "pentapeptide"),
    "extra-quadratics": ({"quadratic.extra_functions": 0}, "ring-among-30"),
    "lanczos": ({"quadratic.max_exact_inputs": 1000}, "product-30"),
    "input-screening": ({"quadratic.screened_pairs_per_term": inf}, "ring-and-noise"),
    "auxiliary-outputs": ({"srv.auxiliary_outputs": 0}, "square"),
    "srv-weight-decay": ({"srv.weight_decay": 0}, "product-70"),
    "output-ridge": ({"srv.ridge_factor": 0}, "pentapeptide"),
    "tica-fallback": ({"fallback.enabled": False}, "short-gaussian"),
    "gaussian-margin": ({"fallback.gaussian_margin_errors": 0}, "short-gaussian"),
    "kurtosis-test": ({"fallback.kurtosis_errors": inf}, "distances"),
    "tae-candidates": ({"tae.candidate_count": 1}, "noisy-tae"),
    "tae-weight-decay": ({"tae.weight_decay": 0}, "beltway-tae"),
    "vde-srv-candidate": ({"vde.srv_initialization.pretrain_encoder": False}, "vde"),
    "vde-random-candidates": ({"vde.random_candidate_count": 0}, "short-vde vde-0.9"),
    "isomap": ({"dpa.initialization.pretrain_encoder": False}, "swiss-roll"),
    "decoder-pretraining": ({"dpa.decoder_pretraining_steps": 0}, "swiss-roll"),
    "small-initial-noise": ({"dpa.initial_noise_scale": 1}, "swiss-roll"),
    "score-smoothing": ({"dpa.smoothing": 1e-12}, "swiss-roll"),
    "dpa-weight-decay": ({"stochastic.weight_decay": 0}, "swiss-roll"),
    "lagged-random-candidate": ({"dpa.lagged_random_candidates": 0}, "lagged-dpa"),
    "density-weights": ({"distillation.density_exponent": 0.0}, "distillation"),
}


class Result(NamedTuple):
    score: float
    threshold: float | None
    seconds: float


def replace_setting(config, path, value):
    name, _, rest = path.partition(".")
    value = replace_setting(getattr(config, name), rest, value) if rest else value
    return replace(config, **{name: value})


def build_config(heuristic):
    config = DEFAULT_CONFIG
    if heuristic != BASELINE:
        for path, value in HEURISTICS[heuristic][0].items():
            config = replace_setting(config, path, value)
    return config


def measure_fit(case, heuristic):
    started_at = time.process_time()
    fitted = case.fit(build_config(heuristic))
    seconds = time.process_time() - started_at
    return Result(float(case.score(fitted)), case.threshold, seconds)


def read_results(path):
    rows = map(json.loads, path.read_text().splitlines()) if path.exists() else []
    return {tuple(row[:3]): Result(*row[3:]) for row in rows}


def run_missing_fits(path, comparisons, seed_count):
    """Seeds are the outer loop, so that an interrupted run has a nearly balanced table."""
    completed = read_results(path)
    measure_fit(CASES["short-gaussian"](0), BASELINE)  # loads code
    for seed in range(seed_count):
        for name in dict.fromkeys(name for _, name in comparisons):
            heuristics = [BASELINE, *(heuristic for heuristic, on in comparisons if on == name)]
            missing = [h for h in heuristics if (h, name, seed) not in completed]
            case = CASES[name](seed) if missing else None
            for heuristic in missing:
                row = [heuristic, name, seed, *measure_fit(case, heuristic)]
                with path.open("a") as stream:
                    print(json.dumps(row), file=stream)


def format_row(results, heuristic, name):
    seeds = [seed for h, case, seed in results if (h, case) == (heuristic, name)]
    on, off = ([results[h, name, seed] for seed in seeds] for h in (BASELINE, heuristic))
    changes = [b.score - a.score for a, b in zip(on, off, strict=True)]
    error = np.std(changes, ddof=1) / np.sqrt(len(seeds)) if len(seeds) > 1 else np.nan
    successes = ""
    if on[0].threshold is not None:
        successes = " → ".join(str(sum(r.score >= r.threshold for r in side)) for side in (on, off))
    ratio = sum(r.seconds for r in off) / sum(r.seconds for r in on)
    change = f"{np.mean(changes):+.4f} ± {error:.4f}" if any(changes) else "identical"
    return f"| {heuristic} | {name} | {len(seeds)} | {successes} | {change} | {ratio:.2f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("heuristics", nargs="*", help=f"of {', '.join(HEURISTICS)}; all by default")
    parser.add_argument("--cases", nargs="+", choices=CASES, help="in place of each one's own")
    parser.add_argument("--seeds", type=int, default=5, help="0 only prints the table")
    options = parser.parse_args()
    heuristics = options.heuristics or list(HEURISTICS)
    comparisons = [
        (h, name) for h in heuristics for name in options.cases or HEURISTICS[h][1].split()
    ]
    torch.set_num_threads(1)
    with threadpool_limits(1):
        run_missing_fits(options.results, comparisons, options.seeds)
    results = read_results(options.results)
    print("| Switched off | Case | Seeds | Successes | Change of score | Time ratio |")
    print("|---|---|---|---|---|---|")
    for heuristic in heuristics:
        for name in dict.fromkeys(name for h, name, _ in results if h == heuristic):
            print(format_row(results, heuristic, name))
