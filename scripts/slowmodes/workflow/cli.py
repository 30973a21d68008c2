"""The `slowmodes` command: Snakemake with the packaged workflow, in the current directory."""

import os
import re
import sys
from pathlib import Path

from slowmodes.config.paths import get_workflow_root
from slowmodes.errors import SlowmodesError
from slowmodes.workflow.storage import check_writable


def main() -> None:
    """Replace this process by Snakemake, with the packaged workflow and the command line."""
    """Replace this process by Snakemake, with the command line's arguments."""
    # Snakemake creates its own directory before it reads the Snakefile, which checks again.
    if not any(re.match(r"-[dhv]|--(dir|help|version)", argument) for argument in sys.argv[1:]):
        try:
            check_writable(Path.cwd())
        except SlowmodesError as error:
            sys.exit(f"Error: {error}")
    root = get_workflow_root()
    arguments = []
    for argument in sys.argv[1:]:
        # The manual's profile paths are relative to a checkout; here they mean the packaged ones.
        option, equals, value = argument.rpartition("=")
        packaged = value.startswith("workflow/profiles/") and not Path(value).exists()
        arguments.append(f"{option}{equals}{root / value}" if packaged else argument)
    os.environ.setdefault("SNAKEMAKE_PROFILE", str(root / "workflow/profiles/default"))
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(root / "Snakefile")]
    os.execv(sys.executable, command + arguments)
