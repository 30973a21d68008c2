"""Removal of an earlier model's exports, which would bias the wrong collective variable."""

import re
from pathlib import Path

_EXPORT_FILE_NAMES = re.compile(r"plumed(_small|_torch)?\.dat|model\.pt|mode\d+\.pt|export\.json")


def remove_exports(directory: Path) -> None:
    """Delete every export file in `directory`."""
    for path in directory.glob("*"):
        if _EXPORT_FILE_NAMES.fullmatch(path.name):
            path.unlink()
