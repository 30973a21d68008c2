"""The exceptions that the workflow reports without a traceback."""

from collections.abc import Iterable


class SlowmodesError(ValueError):
    """Invalid input or configuration. The message names the cause and the remedy."""


class TooFewFrames(SlowmodesError):
    """Too few frames for a validation split, or too small an effective sample size."""


class UnknownUnit(SlowmodesError):
    """An export needs the unit of a table's column, and no header or setting gives it."""


class EmptyFileError(SlowmodesError):
    """The file `path` holds no frame. A dataset skips it if its other files do."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path} holds no frame. Remove it from trajectories.")


def format_names(names: Iterable[str]) -> str:
    """Join the first ten distinct `names` for a message, and count the others."""
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:10]) + f" and {len(distinct) - 10:,} more" * (len(distinct) > 10)
