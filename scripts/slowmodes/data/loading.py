"""The dataset source for a user's files."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from slowmodes.config.dataset_settings import DatasetSettings, SourceSettings, is_coordinate_file
from slowmodes.data.bias import compute_log_weights, pair_bias_tables, summarize_reweighting
from slowmodes.data.dataset import (
    LOG_WEIGHTS_PREFIX,
    Dataset,
    SourceRequest,
    estimate_rank,
    extract_segments,
    number_arrays,
)
from slowmodes.data.folds import split_train_validation
from slowmodes.data.metadata import DatasetMetadata, Reweighting, Segment
from slowmodes.data.recipe import ColumnRange, FeatureGeometry, FeatureRecipe, compute_column_ranges
from slowmodes.data.segmentation import split_into_segments
from slowmodes.data.spacing import convert_lag_to_frames
from slowmodes.errors import SlowmodesError, format_names
from slowmodes.features.encoding import Encoding
from slowmodes.features.fingerprint import hash_file, hash_function
from slowmodes.features.graph import MoleculeGraph
from slowmodes.features.reading import describe_empty_files, read_file, read_trajectories
from slowmodes.features.replicas import describe_replica_exchange, format_exchange_notes
from slowmodes.features.units import merge_column_units, resolve_unit_setting
from slowmodes.io.atom_identity import identify_atoms, list_mdtraj_residues
from slowmodes.io.feature_trajectory import FeatureTrajectory

MIN_PAIRS_PER_INPUT = 10  # with fewer, even white noise shows an autocorrelation of 0.4

_DEFAULT_MODE_COUNT = 3


def build_dataset(request: SourceRequest) -> Dataset:
    """Read the dataset whose `DatasetSettings` are in `request`."""
    settings = DatasetSettings.model_validate(request.settings)
    return read_dataset(
        settings, request.cache_directory, request.worker_count, request.code_digest
    )


def read_dataset(
    settings: DatasetSettings, cache_directory: Path, worker_count: int, code_digest: str = ""
) -> Dataset:
    """Featurize a user's files. Every automatic decision becomes a note in the metadata.

    Parameters
    ----------
    settings
        The dataset's section of the config.
    cache_directory
        Keeps each file's features, so that only new or changed files are read.
    worker_count
        The number of processes that read files.
    code_digest
        Part of the cache key.
    """
    read = read_trajectories(settings, cache_directory, worker_count, code_digest)
    trajectories, files = read.trajectories, read.files
    sources = [trajectory.source for trajectory in trajectories]
    label = format_names(sources)

    detected_biases = sorted({name for trajectory in trajectories for name in trajectory.biases})
    bias_columns = [] if settings.bias else detected_biases
    log_weights, skipped_fraction = [], 0.0
    if settings.bias and (bias_source := settings.bias_source):
        bias_cache = cache_directory.with_name(f"{cache_directory.name}_of_bias")
        bias_files = read_trajectories(bias_source, bias_cache, worker_count, code_digest)
        energies = pair_bias_tables(settings, read, bias_files)
        log_weights = compute_log_weights(settings.bias, trajectories, energies, settings.features)
        bias_columns, skipped_fraction = energies[0].columns, settings.bias.skip

    is_unbiased = settings.bias is not None and not settings.bias.column
    exchange_evidence = None if is_unbiased else describe_replica_exchange(trajectories)
    encoding = Encoding.from_trajectories(trajectories, settings.angles)
    ranges, spacing_ps, strides, notes = split_into_segments(trajectories, settings)
    lag = convert_lag_to_frames(settings, spacing_ps, strides, sources[0])
    candidates = [
        Segment(index, max(start, first_row), stop, stride)
        for index, start, stop, stride in ranges
        if stop > (first_row := int(skipped_fraction * len(trajectories[index].values)))
    ]
    segments = [segment for segment in candidates if segment.frame_count > lag]

    notes += [*read.notes, *format_exchange_notes(exchange_evidence)]
    if short := [sources[s.trajectory] for s in candidates if s.frame_count <= lag]:
        notes.append(
            f"Segments no longer than the lag time are not trained on: {len(short):,}, in "
            f"{format_names(short)}."
        )
    notes += encoding.describe_periods()
    if log_weights and (others := [name for name in detected_biases if name not in bias_columns]):
        notes.append(f"Taken as part of the potential, and not reweighted: {format_names(others)}.")

    units = merge_column_units(trajectory.units for trajectory in trajectories)
    column_ranges = (
        compute_column_ranges(trajectories, encoding) if trajectories[0].is_table else {}
    )
    tables, reweighting = _encode_and_release(trajectories, encoding), None
    try:
        # Refuses data that is too short for the networks' validation split.
        split_train_validation(np.cumsum([0, *(s.frame_count for s in candidates), 0]), lag)
        if settings.bias and log_weights:
            segment_weights = extract_segments(log_weights, segments)
            reweighting = summarize_reweighting(settings.bias, segment_weights)
        rank = estimate_rank(extract_segments(tables, segments))
        _check_pair_count(sum(s.frame_count - lag for s in segments), rank, reweighting)
    except SlowmodesError as error:
        raise SlowmodesError(f"{label}: {error}") from None
    if rank < (input_count := tables[0].shape[1]):
        notes.append(
            f"{input_count - rank:,} of {input_count:,} inputs are constant or linearly "
            "dependent, and are dropped."
        )

    metadata = DatasetMetadata(
        label=label,
        sources=sources,
        files=files,
        segments=segments,
        frame_spacing_ps=spacing_ps,
        lag=lag,
        mode_count=settings.modes or min(_DEFAULT_MODE_COUNT, rank),
        rank=rank,
        recipe=_build_recipe(settings, files[0], read.graph, encoding, units, column_ranges),
        bias_columns=bias_columns,
        exchange_evidence=exchange_evidence,
        reweighting=reweighting,
        notes=notes,
    )
    return Dataset(number_arrays(tables), metadata, number_arrays(log_weights, LOG_WEIGHTS_PREFIX))


def read_with_recipe(recipe: FeatureRecipe, source: SourceSettings) -> Iterator[FeatureTrajectory]:
    """Compute the features of each trajectory in `source` by `recipe`, one file at a time."""
    settings = recipe.model_dump(include={"features", "angles"})
    files = source.find_files()
    has_coordinates = any(map(is_coordinate_file, files))
    topology = source.topology or (recipe.topology if has_coordinates else None)
    source = SourceSettings(trajectories=source.trajectories, topology=topology, **settings)
    source.compute_stamp(files)  # raises if the topology or a function's file is missing
    empty_files = []
    for path in files:
        trajectories = read_file(
            source, path, recipe.graph, not recipe.graph, recipe.encoding.columns
        )
        empty_files += [path] * (not trajectories)
        yield from trajectories
    for note in describe_empty_files(empty_files, len(files)):
        warnings.warn(note, stacklevel=3)


def _build_recipe(
    settings: DatasetSettings,
    first_file: str,
    graph: MoleculeGraph | None,
    encoding: Encoding,
    units: dict[str, list[str]],
    column_ranges: dict[str, ColumnRange],
) -> FeatureRecipe:
    geometry, fragments = None, []
    if is_coordinate_file(first_file, settings.topology):
        from slowmodes.features.molecular import Featurizer
        from slowmodes.io.coordinates import Coordinates
        from slowmodes.io.topology import read_topology

        featurizer = Featurizer(
            Coordinates(first_file, settings.topology), settings.features, graph
        )
        geometry = FeatureGeometry.model_validate(featurizer.describe_geometry(settings.system))
        topology = read_topology(settings.system) if settings.system else featurizer.file.topology
        fragments = identify_atoms(list_mdtraj_residues(topology), geometry.list_atoms())
    return FeatureRecipe(
        features=settings.features,
        angles=settings.angles,
        topology=settings.topology and str(Path(settings.topology).resolve()),
        geometry=geometry,
        encoding=encoding,
        units=units | resolve_unit_setting(settings.units, encoding.columns, encoding.periods),
        ranges=column_ranges,
        function_digests={r: hash_function(r) for r in settings.get_function_references()},
        file_digests={path: hash_file(path) for path in settings.function_files},
        fragments=fragments,
        graph=graph,
    )


def _check_pair_count(pair_count: int, rank: int, reweighting: Reweighting | None) -> None:
    if reweighting:
        pair_count = min(pair_count, int(reweighting.effective_sample_size))
    if pair_count < MIN_PAIRS_PER_INPUT * rank:
        raise SlowmodesError(
            f"{pair_count:,} {'effective ' * bool(reweighting)}pairs of frames are too few for "
            f"{rank:,} independent inputs, which need {MIN_PAIRS_PER_INPUT} each. Choose fewer "
            "features, or give more frames."
        )


def _encode_and_release(
    trajectories: list[FeatureTrajectory], encoding: Encoding
) -> list[np.ndarray]:
    """Encode as float32 where that keeps enough precision. Empties `trajectories`."""
    tables = []
    while trajectories:
        table = encoding(trajectories.pop(0))
        rows = table[:: max(len(table) >> 10, 1)]
        rows = rows[np.isfinite(rows).all(axis=1)]
        spread = np.ptp(rows, axis=0) if len(rows) else np.zeros(0)
        needs_float64 = (
            len(rows) and ((abs(rows[0]) > 100 * spread) & (spread > 0) | (spread > 1e30)).any()
        )
        tables.append(table if needs_float64 else table.astype(np.float32, copy=False))
    return tables
