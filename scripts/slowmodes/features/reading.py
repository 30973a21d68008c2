"""Featurization of a dataset's files: in parallel, and cached per file."""

import logging
import multiprocessing
import os
from collections.abc import Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from slowmodes.config.dataset_settings import SourceSettings, is_coordinate_file
from slowmodes.errors import EmptyFileError, SlowmodesError, format_names
from slowmodes.features.graph import MoleculeGraph
from slowmodes.io.feature_trajectory import FeatureTrajectory, check_size
from slowmodes.io.files import read_stored, write_stored

log = logging.getLogger(__name__)


class DatasetFiles(NamedTuple):
    """A dataset's `trajectories`, the file of each in `files`, and the skipped `empty_files`.

    `notes` are for the report. Coordinates also have their molecule `graph`.
    """

    trajectories: list[FeatureTrajectory]
    files: list[str]
    empty_files: list[str]
    notes: list[str]
    graph: MoleculeGraph | None = None


def read_file(
    source: SourceSettings,
    path: str,
    graph: MoleculeGraph | None = None,
    is_legacy: bool = False,
    model_columns: Sequence[str] = (),
) -> list[FeatureTrajectory]:
    """Featurize the file `path` by the settings `source`. A table can hold several replicas.

    `graph` and `is_legacy` apply to coordinates, as in `Featurizer`, and `model_columns` to tables,
    as in `extract_table_features`. An empty file gives nothing.
    """
    with suppress(EmptyFileError):
        if os.path.getsize(path):
            return _featurize_file(source, path, graph, is_legacy, model_columns)
    return []


def describe_empty_files(empty_files: list[str], file_count: int) -> list[str]:
    """Name the skipped `empty_files` in a note, or raise if all `file_count` files are empty."""
    if len(empty_files) == file_count:
        raise SlowmodesError(
            f"There is no frame in {format_names(empty_files)}. Check that the run has written its "
            "output, and that trajectories names it."
        )
    return [f"Skipped, since they hold no frame: {format_names(empty_files)}."] * bool(empty_files)


def _featurize_file(
    source: SourceSettings,
    path: str,
    graph: MoleculeGraph | None,
    is_legacy: bool,
    model_columns: Sequence[str],
) -> list[FeatureTrajectory]:
    if is_coordinate_file(path, source.topology):
        from slowmodes.features.molecular import Featurizer
        from slowmodes.io.coordinates import Coordinates

        file = Coordinates(path, source.topology)
        return [Featurizer(file, source.features, graph, is_legacy).compute_features()]
    from slowmodes.features.columns import extract_table_features
    from slowmodes.io.tables import is_array_file, read_array_tables
    from slowmodes.io.text import read_text_table

    tables = read_array_tables(path) if is_array_file(path) else [read_text_table(path)]
    return [
        t for table in tables for t in extract_table_features(table, source.features, model_columns)
    ]


def read_trajectories(
    source: SourceSettings,
    cache_directory: Path | None = None,
    worker_count: int = 1,
    code_digest: str = "",
) -> DatasetFiles:
    """Featurize all files of a dataset. An empty file is skipped, unless all are empty.

    Parameters
    ----------
    source
        The files and their features.
    cache_directory
        Holds an entry per file. All stale entries are deleted. With None, nothing is written.
    worker_count
        The maximum number of processes that fill the cache.
    code_digest
        The digest of the featurization code, which is part of each entry's key.
    """
    files = source.find_files()
    if not source.topology and len(set(map(is_coordinate_file, files))) > 1:
        table = next(path for path in files if not is_coordinate_file(path))
        raise SlowmodesError(
            f"{table} is not a coordinate file, as the dataset's others are. Narrow trajectories."
        )
    stamps = {path: source.compute_stamp([path]) for path in files}  # raises if an input is missing
    graph = None
    if is_coordinate_file(files[0], source.topology):
        from slowmodes.features.graph_inference import infer_system

        if system := infer_system(files, source.topology):
            graph, code_digest = system.graph, code_digest + system.compute_digest()
    contents = map(partial(read_file, source, graph=graph), files)
    if cache_directory:
        cache_paths = {p: cache_directory / f"{stamps[p]}-{code_digest}.npz" for p in files}
        _update_cache(source, graph, cache_directory, cache_paths, worker_count)
        contents = map(_read_cache_entry, cache_paths.values())
    result, frame_count = DatasetFiles([], [], [], [], graph), 0
    for path, trajectories in zip(files, contents, strict=True):
        if not trajectories:
            result.empty_files.append(path)
        for trajectory in trajectories:
            result.files.append(path)
            result.trajectories.append(trajectory)
            frame_count += len(trajectory.values)
            check_size(f"{path}, with the files before it,", frame_count, len(trajectory.columns))
    result.notes.extend(describe_empty_files(result.empty_files, len(files)))
    return result


def _update_cache(
    source: SourceSettings,
    graph: MoleculeGraph | None,
    directory: Path,
    cache_paths: dict[str, Path],
    worker_count: int,
) -> None:
    uncached = [path for path, entry in cache_paths.items() if not entry.exists()]
    if uncached:
        with _create_executor(min(worker_count, len(uncached))) as pool:
            pool.submit(_check_size, source, graph, cache_paths).result()
            uncached = [path for path in uncached if not cache_paths[path].exists()]
            targets, batch = [cache_paths[path] for path in uncached], len(uncached) // 100 + 1
            list(
                pool.map(
                    partial(_write_cache_entry, source, graph), uncached, targets, chunksize=batch
                )
            )
    for stale in set(directory.iterdir()) - set(cache_paths.values()):
        stale.unlink()


def _create_executor(worker_count: int) -> Executor:
    """Workers fork at the first task, and must do so before MDTraj has started its threads."""
    if worker_count == 1:
        return ThreadPoolExecutor(1)
    return ProcessPoolExecutor(worker_count, multiprocessing.get_context("fork"))


def _check_size(
    source: SourceSettings, graph: MoleculeGraph | None, cache_paths: dict[str, Path]
) -> None:
    """Reject an oversized dataset early, by extrapolating from its first file with frames."""
    total_bytes = sum(map(os.path.getsize, cache_paths))
    for path in filter(os.path.getsize, cache_paths):
        with suppress(EmptyFileError):
            frame_count, feature_count = _read_shape(source, graph, path, cache_paths[path])
            scale = total_bytes / os.path.getsize(path)
            check_size(f"{path}, with the files like it,", frame_count * scale, feature_count)
            return


def _read_shape(
    source: SourceSettings, graph: MoleculeGraph | None, path: str, cache_path: Path
) -> tuple[int, int]:
    if is_coordinate_file(path, source.topology):
        from slowmodes.features.molecular import Featurizer
        from slowmodes.io.coordinates import Coordinates

        file = Coordinates(path, source.topology)
        return file.frames, len(Featurizer(file, source.features, graph).names)
    if not cache_path.exists():
        _write_cache_entry(source, graph, path, cache_path)
    if not (trajectories := _read_cache_entry(cache_path)):
        raise EmptyFileError(path)
    return sum(len(t.values) for t in trajectories), len(trajectories[0].columns)


def _write_cache_entry(
    source: SourceSettings, graph: MoleculeGraph | None, path: str, target: Path
) -> None:
    headers = []
    arrays: dict[str, np.ndarray] = {}
    for i, trajectory in enumerate(read_file(source, path, graph)):
        fields = dict(vars(trajectory))
        arrays |= {
            f"{name}_{i}": a for name in ("values", "clock") if (a := fields.pop(name)) is not None
        }
        headers.append(fields)
    write_stored(target, "recordings", {"recordings": headers}, arrays)
    log.info("featurized %s", path)


def _read_cache_entry(path: Path) -> list[FeatureTrajectory]:
    header, arrays = read_stored(path, "recordings")
    return [
        FeatureTrajectory(values=arrays[f"values_{i}"], clock=arrays.get(f"clock_{i}"), **fields)
        for i, fields in enumerate(header["recordings"])
    ]
