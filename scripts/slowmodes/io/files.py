"""Atomic writes, and the container that every stored array uses: an NPZ with a JSON header."""

import csv
import errno
import json
import os
import shutil
import uuid
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from slowmodes.errors import SlowmodesError

PathLike = str | os.PathLike[str]
Header = dict[str, Any]  # a JSON object

FORMAT_VERSION = 1


@contextmanager
def write_atomically(path: PathLike, *, overwrite: bool = True) -> Iterator[Path]:
    """Yield a temporary path, which is synced and renamed to `path` if the block succeeds.

    With `overwrite=False`, an existing `path` is kept and `FileExistsError` is raised. An
    `OSError` names `path`.
    """
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = target.with_name(f".partial-{uuid.uuid4().hex}{target.suffix}")
    try:
        yield temporary_path
        with temporary_path.open("rb+") as written:
            os.fsync(written.fileno())
        (os.replace if overwrite else os.link)(temporary_path, target)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary_path)):
            raise OSError(error.errno, error.strerror, str(target)) from error
        raise
    except RuntimeError as error:  # torch's writer reports no errno
        if not shutil.disk_usage(target.parent).free:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(target)) from error
        raise
    finally:
        if temporary_path.exists():  # on a read-only disk, unlink fails even for a missing file
            temporary_path.unlink()


def write_text(path: PathLike, text: str) -> None:
    """Write `text` atomically to `path`, in UTF-8."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")


def write_json(path: PathLike, content: Mapping[str, object]) -> None:
    """Write `content` atomically to `path`, as indented JSON."""
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def write_csv(path: PathLike, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """Write the named `columns` of `rows` atomically to `path`. Other keys are ignored."""
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="") as stream,
    ):
        writer = csv.DictWriter(stream, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def write_columns(path: PathLike, columns: Mapping[str, Sequence[float]]) -> None:
    """Write numeric `columns` to `path` as CSV.

    A name that a spreadsheet would evaluate as a formula is prefixed with an apostrophe.
    """
    names = ["'" * name.lstrip().startswith(tuple("=+-@")) + name for name in columns]
    rows = zip(*columns.values(), strict=True)
    write_csv(path, names, (dict(zip(names, row, strict=True)) for row in rows))


def read_json(path: PathLike) -> Header:
    """Read the JSON object in the file `path`."""
    try:
        return dict(json.loads(Path(path).read_text(encoding="utf-8")))
    except (OSError, ValueError) as error:
        raise SlowmodesError(f"{path} cannot be read ({error}). Restore it from a copy.") from None


def write_arrays(
    path: PathLike,
    arrays: Mapping[str, ArrayLike],
    *,
    overwrite: bool = True,
    compress: bool = False,
) -> None:
    """Write `arrays` atomically to the NPZ file `path`, deflated if `compress` is set.

    `overwrite` is as for `write_atomically`.
    """
    save = np.savez_compressed if compress else np.savez
    with write_atomically(path, overwrite=overwrite) as temporary_path:
        save(temporary_path, allow_pickle=False, **arrays)


def read_arrays(path: PathLike, names: Iterable[str] | None = None) -> dict[str, np.ndarray]:
    """Read the arrays `names`, or all in order, from the NPZ file `path`. Nothing is unpickled."""
    try:
        with np.lib.npyio.NpzFile(Path(path).open("rb"), own_fid=True) as stored:
            return {name: stored[name] for name in (stored.files if names is None else names)}
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise SlowmodesError(
            f"{path} cannot be read as NumPy arrays ({error}). "
            "Check the name, or restore the file from a copy."
        ) from None


def write_stored(
    path: PathLike, kind: str, header: Header, arrays: Mapping[str, ArrayLike], **options: bool
) -> None:
    """Write an NPZ file with a versioned JSON header.

    Parameters
    ----------
    path
        The file, which is replaced atomically.
    kind
        The format's name, such as "model".
    header, arrays
        The metadata and the arrays, by name.
    **options
        `overwrite` and `compress`, as for `write_arrays`.
    """
    versioned = {"format": kind, "format_version": FORMAT_VERSION, **header}
    write_arrays(path, {"header": json.dumps(versioned).encode(), **arrays}, **options)


def read_stored(
    path: PathLike, kind: str, names: Iterable[str] | None = None
) -> tuple[Header, dict[str, np.ndarray]]:
    """Read the header and the arrays `names`, or all, from a file `path` of format `kind`."""
    arrays = read_arrays(path, None if names is None else ["header", *names])
    header = json.loads(arrays.pop("header").item()) if "header" in arrays else {}
    check_format(path, kind, header)
    return header, arrays


def check_format(path: PathLike, kind: str, header: Header) -> None:
    """Raise unless the `header` of the file `path` has format `kind` and a supported version."""
    if header.get("format") != kind:
        raise SlowmodesError(f"{path} is not a slowmodes {kind} file. Check the name.")
    if header["format_version"] > FORMAT_VERSION:
        raise SlowmodesError(
            f"{path} has format version {header['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade slowmodes."
        )
