"""Timescales, important features and free energies of one model's modes on a dataset."""

import dataclasses
from typing import Any

import numpy as np

from slowmodes.analysis.explain import MIN_PAIRS, explain
from slowmodes.analysis.path import MIN_FRAMES, transition_path
from slowmodes.analysis.populations import free_energy
from slowmodes.analysis.results import (
    DimensionAnalysis,
    FeaturePath,
    FreeEnergySurface,
    ModeAssessment,
    ModelAssessment,
    ModeTrace,
    StatePopulation,
)
from slowmodes.data.dataset import Dataset
from slowmodes.data.folds import split_train_validation
from slowmodes.data.frames import compute_frame_weights, gather_rows
from slowmodes.data.weights import resample_by_weight
from slowmodes.errors import SlowmodesError
from slowmodes.features.encoding import Encoding
from slowmodes.models.base import Estimator
from slowmodes.numerics.correlation import compute_between_group_variance, compute_bin_edges
from slowmodes.validation.intervals import estimate_timescale
from slowmodes.validation.results import TimescaleEstimate
from slowmodes.validation.transitions import (
    are_states_disconnected,
    count_transitions,
    find_state_boundary,
)

_MAX_SAMPLE_FRAMES = 200_000
_MAX_SAMPLE_VALUES = 1 << 23
_TOP_FEATURE_COUNT = 5
_BIN_COUNT = 16
_EXTREME_QUANTILES = {"low": 0.002, "high": 0.998}
_MAX_SURFACE_BINS = 48
_MAX_TRACE_POINTS = 4000


def assess_model(model: Estimator, dataset: Dataset, modes: list[np.ndarray]) -> ModelAssessment:
    """Assess each mode of a fitted model.

    Parameters
    ----------
    model
        Fitted to `dataset`. A copy is fitted again for the held-out timescales.
    dataset
        The features and their metadata.
    modes
        The model's output: one array of shape (n_frames, n_modes) for each of `dataset.runs`.
    """
    all_modes, lag, log_weights = np.concatenate(modes), dataset.metadata.lag, dataset.log_weights
    weights = compute_frame_weights(log_weights, map(len, modes))
    sample_size = min(_MAX_SAMPLE_FRAMES, _MAX_SAMPLE_VALUES // dataset.runs[0].shape[1])
    sample = np.arange(0, len(all_modes), 1 + len(all_modes) // sample_size)
    if weights is not None:
        sample = resample_by_weight(weights, min(len(all_modes), sample_size))
    x, z = gather_rows(dataset.runs, sample), all_modes[sample]
    encoding = dataset.metadata.recipe.encoding
    features, whitened = encoding.decode_columns(x), model.whitening_(x)

    assessments = []
    for index, held_out in enumerate(_estimate_held_out_timescales(model, dataset)):
        mode = [run[:, index] for run in modes]
        eigenvalue = float(model.eigenvalues_[index]) if model.lag else None
        estimate = estimate_timescale(mode, lag, eigenvalue, log_weights)
        extreme_frames = {
            end: int(np.argmin(abs(all_modes[:, index] - np.quantile(z[:, index], [quantile]))))
            for end, quantile in _EXTREME_QUANTILES.items()
        }
        assessments.append(
            ModeAssessment(
                number=index + 1,
                autocorrelation=estimate.autocorrelation,
                estimate=estimate,
                held_out=held_out,
                transition_count=count_transitions(mode, lag),
                is_disconnected=are_states_disconnected(mode, lag),
                variance_explained=_compute_explained_fraction(z[:, index], whitened),
                high_state=_estimate_high_state(mode, lag, log_weights) if log_weights else None,
                top_features=_rank_features(z[:, index], features),
                extreme_frames={end: dataset.locate_frame(i) for end, i in extreme_frames.items()},
            )
        )
    stride = 1 + len(all_modes) // _MAX_TRACE_POINTS
    has_ordered_latents = hasattr(model, "losses_")
    return ModelAssessment(
        modes=assessments,
        surface=_compute_surface(all_modes, weights),
        trace=ModeTrace(stride=stride, values=all_modes[::stride].round(3).tolist()),
        dimension_analysis=_analyze_dimension(model, z, x, encoding)
        if has_ordered_latents
        else None,
    )


def _analyze_dimension(
    model: Any, z: np.ndarray, x: np.ndarray, encoding: Encoding
) -> DimensionAnalysis:
    path = None
    if len(x) >= MIN_FRAMES:
        curve = transition_path(z, x)
        path = FeaturePath(
            features={k: v.tolist() for k, v in encoding.decode_columns(curve.points).items()},
            free_energy=curve.free_energy.round(3).tolist(),
            basin_count=curve.basins,
        )
    return DimensionAnalysis(
        losses=model.losses_.tolist(), intrinsic_dimension=model.dimension_, path=path
    )


def _estimate_held_out_timescales(
    model: Estimator, dataset: Dataset
) -> list[TimescaleEstimate | None]:
    """Fit a copy of `model` to the training blocks, and measure it on the validation blocks."""
    runs, lag, log_weights = dataset.runs, dataset.metadata.lag, dataset.log_weights
    edges = np.cumsum([0, *map(len, runs)])

    def extract_blocks(arrays: list[np.ndarray], spans: np.ndarray) -> list[np.ndarray]:
        run_indices = np.searchsorted(edges, spans[:, 0], side="right") - 1
        return [
            arrays[i][start - edges[i] : stop + lag - edges[i]]
            for i, (start, stop) in zip(run_indices, spans, strict=True)
        ]

    try:
        training, validation = split_train_validation(edges, lag)
        refitted = dataclasses.replace(model).fit(
            extract_blocks(runs, training),
            log_weights=log_weights and extract_blocks(log_weights, training),
        )
    except SlowmodesError:  # too few frames, or too few states among them
        return [None] * model.n_modes
    blocks = extract_blocks(runs, validation)
    block_weights = log_weights and extract_blocks(log_weights, validation)
    block_starts = np.cumsum([len(block) for block in blocks])[:-1]
    modes = np.split(refitted.transform(np.concatenate(blocks)), block_starts)
    return [
        estimate_timescale([z[:, index] for z in modes], lag, None, block_weights)
        for index in range(model.n_modes)
    ]


def _estimate_high_state(
    mode: list[np.ndarray], lag: int, log_weights: list[np.ndarray]
) -> StatePopulation | None:
    boundary = find_state_boundary(mode, lag)
    try:
        state = free_energy([z > boundary for z in mode], log_weights)
    except SlowmodesError:  # the mode is constant
        return None
    return StatePopulation(
        boundary=boundary,
        population=state.population,
        population_error=state.population_error,
        free_energy=state.difference,
        free_energy_error=state.error,
    )


def _compute_explained_fraction(z: np.ndarray, whitened: np.ndarray) -> float | None:
    if len(z) <= MIN_PAIRS:
        return None
    # Coarse bins, since the exact value of any mode of an MSM would identify its state.
    decomposition = explain(np.searchsorted(compute_bin_edges(z, _BIN_COUNT), z), whitened, 1)
    return decomposition.variance_explained / decomposition.total_variance


def _rank_features(z: np.ndarray, features: dict[str, np.ndarray]) -> dict[str, float]:
    """The features with the largest squared correlation ratio of `z`, in descending order."""
    centred, ratios = z - z.mean(dtype=float), {}
    variance = max(centred.var(), 1e-300)
    for name, values in features.items():
        if value_range := np.ptp(values):
            scaled = (values - values.min()) * (_BIN_COUNT / value_range)
            bins = scaled.astype(int).clip(max=_BIN_COUNT - 1)
            ratios[name] = float(compute_between_group_variance(bins, centred) / variance)
    return dict(sorted(ratios.items(), key=lambda item: -item[1])[:_TOP_FEATURE_COUNT])


def _compute_surface(modes: np.ndarray, weights: np.ndarray | None) -> FreeEnergySurface:
    rows = np.s_[:: 1 + (len(modes) >> 21)]
    sample, weights = modes[rows, :2], None if weights is None else weights[rows]
    bin_count = int(np.clip(np.sqrt(len(sample)) / 3, 10, _MAX_SURFACE_BINS))
    counts, edges = np.histogramdd(sample, bin_count, weights=weights)
    energy = np.log(counts.max() / np.where(counts, counts, np.nan)).round(3)
    return FreeEnergySurface(bin_edges=[e.tolist() for e in edges], free_energy=energy.tolist())
