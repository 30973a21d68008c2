"""The variance decomposition of Chen et al. (2019; Eqs. 13, 14, 26 and 33) for any latent."""

import numpy as np
from scipy.sparse import csc_array

from slowmodes.analysis.decomposition import Decomposition
from slowmodes.config.parameters import validate_integer
from slowmodes.data.frames import Frames, Trajectories, require_same_lengths, split_equal_blocks
from slowmodes.errors import SlowmodesError
from slowmodes.numerics.correlation import compute_bin_edges

MAX_DIMENSIONS = 3
MIN_PAIRS = 200

_BLOCK_COUNT = 20
_MAX_CELLS = 10_000
_PAIRS_PER_CELL = 50
_MAX_BINS = 400


def explain(latents: Trajectories, features: Trajectories, lag: int) -> Decomposition:
    """Decompose the features' variance into what a latent explains, and what it predicts.

    Conditional means are taken over cells of the latent. To remove the bias from squaring a noisy
    mean, only means from different contiguous blocks are multiplied. A cell that only one block
    visits explains nothing.

    Parameters
    ----------
    latents : shape (n_frames,) or (n_frames, n_dimensions), or a list of such
        Discrete, or continuous in up to three dimensions.
    features : shape (n_frames, n_features), or a list of such
        Used as given: pass `model.whitening_(x)` to compare `loss_bound` with a TAE's `loss_`.
    lag
        Lag time in frames.
    """
    lag = validate_integer("lag", lag, 1)
    z, x = Frames.from_trajectories(latents), Frames.from_trajectories(features)
    require_same_lengths("the latents", np.diff(z.edges), np.diff(x.edges))
    spans = x.get_pair_spans(lag)
    pair_count = int(np.diff(spans).sum())
    if pair_count < MIN_PAIRS:
        raise SlowmodesError(
            f"A lag of {lag:,} leaves {pair_count} pairs, and at least {MIN_PAIRS} are needed. "
            "Choose a shorter lag, or give more frames."
        )
    cells = _assign_cells(z, pair_count)
    cell_count, centred = cells.max() + 1, x.points - x.points.mean(axis=0, dtype=float)
    instantaneous, lagged = _CellMeans(), _CellMeans()
    sum_of_squares = 0.0
    for block in split_equal_blocks(spans, _BLOCK_COUNT):
        counts, sums = np.zeros(cell_count), np.zeros((2, cell_count, centred.shape[1]))
        chunks = zip(
            z.iter_lagged(cells, lag, block), x.iter_lagged(centred, lag, block), strict=True
        )
        for (labels, _), pair in chunks:
            ones, columns = np.ones(len(labels)), np.arange(len(labels) + 1)
            membership = csc_array((ones, labels, columns), (cell_count, len(labels)))
            counts += np.bincount(labels, minlength=cell_count)
            sums += [membership @ values for values in pair]
            sum_of_squares += np.vdot(pair[1], pair[1])
        instantaneous.add_block(counts, sums[0])
        lagged.add_block(counts, sums[1])
    total = float(sum_of_squares / pair_count - ((lagged.sums.sum(axis=0) / pair_count) ** 2).sum())
    explained = min(instantaneous.compute_variance(), total)
    return Decomposition(total, explained, min(lagged.compute_variance(), total))


class _CellMeans:
    """The variance of E[values | cell], from products of sums over different blocks."""

    def __init__(self) -> None:
        self._parts: list[tuple[np.ndarray, np.ndarray]] = []
        self.sums = np.zeros((1, 1))

    def add_block(self, counts: np.ndarray, sums: np.ndarray) -> None:
        self._parts.append((counts, (sums**2).sum(axis=1)))
        self.sums = self.sums + sums

    def compute_variance(self) -> float:
        counts, squares = np.transpose(self._parts, (1, 0, 2))
        visits = counts.sum(axis=0)
        products = (self.sums**2).sum(axis=1) - squares.sum(axis=0)
        product_counts = visits**2 - (counts**2).sum(axis=0)
        shared = product_counts > 0
        return max(
            float(visits[shared] @ (products[shared] / product_counts[shared]) / visits.sum()), 0.0
        )


def _assign_cells(z: Frames, pair_count: int) -> np.ndarray:
    """A cell for each row of `z.points`: its own if the latent is discrete, else one of a grid."""
    max_cells, dimension_count = min(pair_count // _PAIRS_PER_CELL, _MAX_CELLS), z.points.shape[1]
    if z.codes is not None and len(z.points) <= max_cells:
        return np.arange(len(z.points))
    if dimension_count > MAX_DIMENSIONS:
        raise SlowmodesError(
            f"The latent has {dimension_count} continuous dimensions, and conditional means need "
            f"{MAX_DIMENSIONS} or fewer. Explain them a few at a time, or give cluster numbers."
        )
    bin_count = min(round(max_cells ** (1 / dimension_count)), _MAX_BINS)
    sample = z.points[z.get_point_indices(np.arange(0, len(z), max(len(z) >> 18, 1)))]
    cells = np.zeros(len(z.points), dtype=np.intp)
    for column, sampled in zip(z.points.T, sample.T, strict=True):
        edges = compute_bin_edges(sampled, max(bin_count // 2, 1))
        cells = cells * (len(edges) + 1) + np.searchsorted(edges, column)
    return cells
