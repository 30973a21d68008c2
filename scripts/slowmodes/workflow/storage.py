"""Detection of a full or read-only file system, and the one message for each."""

import errno
import os
import shutil
from pathlib import Path

from slowmodes.errors import SlowmodesError

_MIN_FREE_BYTES = 1 << 18
_CAUSES = {
    errno.ENOSPC: "the disk is full. Free some space, and run the same command again",
    errno.EDQUOT: "the disk quota is exceeded. Free some space, and run the same command again",
    errno.EROFS: "the file system is read-only. Run in a writable directory",
    errno.EACCES: "permission is denied. Change its permissions, or run in a writable directory",
}


def describe_storage_error(error: BaseException | None, default_path: str) -> str:
    """Describe an `error` that the file system caused, with the remedy; "" for any other.

    `default_path` is named if the error has no file name.
    """
    while error:
        if isinstance(error, OSError) and error.errno in _CAUSES:
            return _format_message(error.filename or default_path, error.errno)
        error = error.__cause__ or error.__context__
    return ""


def check_writable(directory: Path) -> None:
    """Raise if `directory`, or else its nearest existing parent, is read-only or full."""
    directory = directory.absolute()
    directory = next(filter(Path.exists, [directory, *directory.parents]))
    if not os.access(directory, os.W_OK):
        is_read_only = os.statvfs(directory).f_flag & os.ST_RDONLY
        raise SlowmodesError(
            _format_message(directory, errno.EROFS if is_read_only else errno.EACCES)
        )
    usage = shutil.disk_usage(directory)
    if usage.total and usage.free < _MIN_FREE_BYTES:  # some network file systems report no size
        raise SlowmodesError(_format_message(directory, errno.ENOSPC))


def _format_message(path: object, code: int) -> str:
    return f"Cannot {'access' if code == errno.EACCES else 'write'} {path}: {_CAUSES[code]}."
