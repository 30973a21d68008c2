"""Which of a user's files Snakemake can take as declared inputs."""

import os
import time
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

# Snakemake hashes, locks and prints every input of a job, which takes minutes for 100,000.
MAX_DECLARED_INPUTS = 1000


def select_declared_inputs(paths: Iterable[str]) -> list[str]:
    """Select the first `paths` that Snakemake accepts. The dataset's stamp tracks all of them.

    Snakemake takes braces for wildcards, and fails a job whose input is dated in the future.
    A path under results/ is made absolute, so that it matches no rule and reruns no simulation.
    """
    now = time.time()
    normalized = (
        str(path.absolute() if path.parts[0] == "results" else path) for path in map(Path, paths)
    )
    accepted = (
        path
        for path in normalized
        if "{" not in path and max(os.stat(path).st_mtime, os.lstat(path).st_mtime) <= now
    )
    return list(dict.fromkeys(islice(accepted, MAX_DECLARED_INPUTS)))
