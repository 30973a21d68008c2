"""Each side of a benchmark runs in a fresh process, so that its peak memory is its own."""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def _call_with_peak_memory(function, *arguments):
    result = function(*arguments)
    # getrusage would count the parent's peak as well.
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return result, int(peak[1]) / 1024


def in_own_process(function, *arguments):
    """The function's result, and the process's peak memory in MB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_call_with_peak_memory, function, *arguments).result()
