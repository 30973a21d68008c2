"""A table of numbers from a user's file, and the reader of NPY and NPZ files."""

import bz2
import gzip
import lzma
import math
import os
import re
import zipfile
import zlib
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from slowmodes.errors import EmptyFileError, SlowmodesError, format_names

MAX_BYTES = 2**32
TIME_NAME = re.compile(
    r"(?:(?:sim(?:ulation)?|md)[\s_]?)?(?:times?|t)(?:[\s_/]*[(\[]?\s*"
    r"(?P<unit>[fpnuµμm]s|(?:femto|pico|nano|micro|milli)seconds?)\s*[)\]]?|\s*[(\[].*)?",
    re.IGNORECASE,
)
COUNTER_NAME = re.compile(
    r"((time|md)[\s_]?)?steps?|frames?([\s_]?(index|idx|id|number|no))?|index", re.IGNORECASE
)
_REPLICA = r"rep(?:l|lica|licate|eat)?|walker|run|tra?j(?:ectory)?|sim(?:ulation)?|clone|seed"
REPLICA_NAME = re.compile(
    rf"i?(?:{_REPLICA})(?:[\s_.-]?(?:id|idx|index|no|nr|num|number|name|label|#))?", re.IGNORECASE
)

_TRAJECTORY_NAME = re.compile(
    rf"(?i)\d+$|(.*[\W_])?({_REPLICA}|arr(ay)?|md|job|part|segment|trial|data)s?"
    r"([\W_]?\d.*|[\W_][a-z])?$"
)
_FEATURE_NAME = re.compile(
    r"(?i)(phi|psi|chi|omega|dihedral|torsion|dist(ance)?|contact|rmsd|cv)s?\d*"
)
_DECOMPRESSORS = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@dataclass
class Table:
    """A table as read from a file.

    Parameters
    ----------
    source
        The file's name, for messages.
    columns
        The numeric columns, with a row per frame.
    preamble
        The text above the first row.
    restarts
        Indices of the rows that follow a repeated header.
    notes
        Messages for the report.
    labels
        For a replica column of text, the labels that its numbers in `columns` index.
    """

    source: str
    columns: pd.DataFrame
    preamble: str = ""
    restarts: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    labels: dict[str, list[str]] = field(default_factory=dict)

    def encode_labels(self, name: str) -> None:
        """Replace the text of the replica column `name` by indices into `labels`."""
        self.columns[name], labels = pd.factorize(self.columns[name].ffill().bfill())
        self.labels[name] = list(map(str, labels))


def is_array_file(path: str) -> bool:
    """Whether the suffix of `path` is that of an NPY or NPZ file, compressed or not."""
    return bool(re.search(r"(?i)\.np[yz](\.(gz|bz2|xz))?$", path))


def read_bytes(path: str, limit: int) -> bytes:
    """Read the file `path`, decompressed by its suffix, unless that exceeds `limit` bytes."""
    _check_bytes(path, os.path.getsize(path), limit)
    decompressor = _DECOMPRESSORS.get(Path(path).suffix.lower())
    try:
        if not decompressor:
            return Path(path).read_bytes()
        with decompressor(path) as stream:  # type: ignore[operator]
            content: bytes = stream.read(limit + 1)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise SlowmodesError(
            f"{path} cannot be read ({error}). Check that it is complete, and that its suffix "
            "names its format."
        ) from None
    _check_bytes(f"{path}, decompressed,", len(content), limit)
    return content


def _check_bytes(path: str, size: int, limit: int) -> None:
    if size > limit:
        raise SlowmodesError(
            f"{path} exceeds the limit of {limit >> 30} GiB for one such file. Split it, or keep "
            "fewer frames or columns."
        )


def make_column_names(width: int) -> list[str]:
    """Make the default names of `width` columns: column1, column2 and so on."""
    return [f"column{i + 1}" for i in range(width)]


def make_unique(names: list[str]) -> list[str]:
    """Append its column number to each of `names` that repeats an earlier one."""
    first_indices = {name: i for i, name in reversed(list(enumerate(names)))}
    return [name if first_indices[name] == i else f"{name}_{i + 1}" for i, name in enumerate(names)]


def read_array_tables(path: str) -> list[Table]:
    """Read one table per trajectory from the NPY or NPZ file `path`."""
    arrays = _read_arrays(path)
    notes = []
    if len(arrays) > 1 and (unused := [n for n, a in arrays.items() if not a.ndim or not len(a)]):
        notes.append(f"Arrays without frames are left out: {format_names(unused)}.")
        arrays = {name: array for name, array in arrays.items() if name not in unused}
    if all(array.ndim and not len(array) for array in arrays.values()):
        raise EmptyFileError(path)
    sources = {name: f"{path}[{name}]" if name else path for name in arrays}
    if not _are_columns(path, arrays):
        return [
            _build_table(sources[name], _convert_array(sources[name], array), list(notes))
            for name, array in arrays.items()
        ]
    notes.append(
        f"The arrays {format_names(arrays)} are read as columns of one trajectory. Arrays with "
        "names such as run1 and run2 are read as trajectories."
    )
    frames = []
    for name, array in arrays.items():
        frame = _convert_array(sources[name], array, name)
        if array.ndim > 1:
            width = frame.shape[1]
            frame.columns = [f"{name}_{i + 1}" for i in range(width)] if width > 1 else [name]
        frames.append(frame)
    return [_build_table(path, pd.concat(frames, axis=1), notes)]


def _read_arrays(path: str) -> dict[str, np.ndarray]:
    """Read the arrays by name, which is "" for an NPY file."""
    _check_bytes(path, os.path.getsize(path), MAX_BYTES)
    is_compressed = Path(path).suffix.lower() in _DECOMPRESSORS
    try:
        stored = np.load(BytesIO(read_bytes(path, MAX_BYTES)) if is_compressed else path)
        if isinstance(stored, np.ndarray):
            return {"": stored}
        with stored:
            _check_bytes(path, sum(part.file_size for part in stored.zip.infolist()), MAX_BYTES)
            return {name: np.asarray(stored[name]) for name in stored.files}
    except SlowmodesError:
        raise
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = "it holds pickled objects" if "pickle" in str(error) else error
        raise SlowmodesError(
            f"{path} cannot be read as NumPy arrays: {cause}. Save arrays of numbers with "
            "numpy.save, or several with numpy.savez."
        ) from None


def _are_columns(path: str, arrays: dict[str, np.ndarray]) -> bool:
    """Whether an NPZ file's arrays are the columns of one trajectory, or else trajectories."""
    if len(arrays) < 2 or all(map(_TRAJECTORY_NAME.match, arrays)):
        return False
    has_feature_names = any(map(TIME_NAME.fullmatch, arrays)) or all(
        map(_FEATURE_NAME.fullmatch, arrays)
    )
    widths = {math.prod(array.shape[1:]) for array in arrays.values()}
    lengths = {len(array) for array in arrays.values()}
    is_tabular = has_feature_names or len(widths) > 1
    run_count = sum(bool(_TRAJECTORY_NAME.match(n) and re.search(r"\d", n)) for n in arrays)
    if is_tabular and len(lengths) > 1 or run_count > 1:
        shapes = format_names(f"{name} {array.shape}" for name, array in arrays.items())
        raise SlowmodesError(
            f"{path} is ambiguous: its arrays {shapes} are neither the columns of one trajectory "
            "nor trajectories of the same features. Save columns of one length, or one "
            "(frames, features) array for each trajectory."
        )
    is_structured = any(array.dtype.names for array in arrays.values())
    return is_tabular or widths == {1} and len(lengths) == 1 and not is_structured


def _convert_array(source: str, array: np.ndarray, name: str = "") -> pd.DataFrame:
    dtypes = {n: array.dtype[n] for n in array.dtype.names or ()} or {name: array.dtype}
    is_valid = all(
        dtype.kind in ("fiubUS" if REPLICA_NAME.fullmatch(n) else "fiub")
        for n, dtype in dtypes.items()
    )
    if not is_valid or array.ndim not in (1, 2) or not array.size:
        raise SlowmodesError(
            f"{source} has shape {array.shape} and type {array.dtype}. Save each trajectory as "
            "one (frames, features) array of real numbers."
        )
    frame = pd.DataFrame(array, copy=False)
    if not array.dtype.names:
        frame.columns = [name] if name and array.ndim == 1 else make_column_names(frame.shape[1])
    return frame


def _build_table(source: str, frame: pd.DataFrame, notes: list[str]) -> Table:
    table = Table(source, frame, notes=notes)
    for name in filter(REPLICA_NAME.fullmatch, frame.columns):
        if not pd.api.types.is_numeric_dtype(frame[name]):
            table.encode_labels(name)
    return table
