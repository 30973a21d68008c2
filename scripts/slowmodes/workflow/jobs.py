"""What every job script does around its work, and what the rules need to know to plan one."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from slowmodes.errors import SlowmodesError
from slowmodes.workflow.storage import describe_storage_error

log = logging.getLogger("slowmodes")


@contextmanager
def run_job(log_file: str, echo: bool = False, subject: str = "") -> Iterator[None]:
    """Log to `log_file`, and with `echo` to the terminal too.

    Invalid input, or a full or read-only disk, ends the job with one message that names `subject`.
    """
    to_terminal = logging.StreamHandler()
    to_terminal.setLevel("INFO" if echo else "WARNING")
    log.handlers, log.propagate = [to_terminal], False
    log.setLevel("INFO")
    logging.raiseExceptions = False  # on a full disk, each record would print a traceback
    try:
        to_file = logging.FileHandler(log_file, encoding="utf-8")
        to_file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        log.addHandler(to_file)
        yield
    except Exception as error:
        is_expected = isinstance(error, SlowmodesError)
        if message := str(error) if is_expected else describe_storage_error(error, "results/"):
            log.error("\nError%s: %s\n", subject and f" in {subject}", message)
        else:
            log.exception("The job failed.")
        sys.exit(1)


def has_gpu_driver() -> bool:
    """Whether this machine has NVIDIA's, AMD's or WSL's GPU device. No GPU library is loaded."""
    return any(Path("/dev", name).exists() for name in ("nvidiactl", "kfd", "dxg"))
