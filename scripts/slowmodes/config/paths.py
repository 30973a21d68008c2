"""The location of the workflow's own files."""

from pathlib import Path


def get_workflow_root() -> Path:
    """Get the Snakefile's directory: inside an installed package, or at the top of a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "_workflow" if (package / "_workflow").is_dir() else package.parents[1]
