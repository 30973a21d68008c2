"""A transition path from samples in any order: the mean frame at each value of a latent."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks
from scipy.sparse import coo_array

from slowmodes.data.frames import Trajectories, as_tables, gather_rows, require_same_lengths
from slowmodes.errors import SlowmodesError
from slowmodes.numerics.curves import compute_arc_lengths, resample_curve

MIN_FRAMES = 200

_POINT_COUNT = 100
_SLICE_COUNT = 50
_MAX_VALUES = 1 << 23
_MIN_BASIN_DEPTH_KT = 0.5


class TransitionPath(NamedTuple):
    """A curve in feature space.

    Parameters
    ----------
    points : shape (100, n_features)
        Evenly spaced in arc length.
    free_energy : shape (100,)
        In kT, with a minimum of 0.
    basins
        The number of minima. With two or more, the curve runs from the first to the last.
    """

    points: np.ndarray
    free_energy: np.ndarray
    basins: int


def transition_path(latents: Trajectories, features: Trajectories) -> TransitionPath:
    """Compute the mean frame at each value of a latent, and the free energy along that curve.

    Where two routes share the latent's values, the curve runs between them.

    Parameters
    ----------
    latents : shape (n_frames,) or (n_frames, n_latents), or a list of such
        Only the first column is used. The frames may be in any order.
    features : shape (n_frames, n_features), or a list of such
        The space in which the path lies.
    """
    tables = as_tables(latents), as_tables(features)
    require_same_lengths("the latents", *(map(len, part) for part in tables))
    frame_count = sum(map(len, tables[1]))
    if frame_count < MIN_FRAMES:
        raise SlowmodesError(f"A path needs {MIN_FRAMES} frames, and there are {frame_count}.")
    rows = np.arange(0, frame_count, 1 + frame_count * tables[1][0].shape[1] // _MAX_VALUES)
    z, x = (gather_rows(part, rows).astype(float) for part in tables)
    x = x[np.argsort(z[:, 0], kind="stable")]

    # The latent's own spacing is arbitrary, so frames are sliced by their distance along the curve.
    curve, group_indices = _build_coarse_curve(x)
    tangents = np.gradient(curve, axis=0)
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True) + 1e-300
    offsets = np.einsum("ij,ij->i", x - curve[group_indices], tangents[group_indices])
    curve, counts = _average_slices(x, compute_arc_lengths(curve)[group_indices] + offsets)

    log_density = np.pad(
        np.log(counts), 1, constant_values=np.log(counts.min()) - _MIN_BASIN_DEPTH_KT
    )
    peaks, properties = find_peaks(log_density, prominence=_MIN_BASIN_DEPTH_KT)
    # A peak counts if it exceeds four standard errors of the log-density.
    basins = peaks[properties["prominences"] * np.sqrt(counts[peaks - 1]) > 4] - 1
    if len(basins) > 1:
        curve, counts = (part[basins[0] : basins[-1] + 1] for part in (curve, counts))
    lengths = compute_arc_lengths(curve)
    energy = -np.interp(np.linspace(0, lengths[-1], _POINT_COUNT), lengths, np.log(counts))
    return TransitionPath(resample_curve(curve, _POINT_COUNT), energy - energy.min(), len(basins))


def _build_coarse_curve(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Merge adjacent groups until their means differ significantly; return means and labels."""
    group_count = min(len(x) // 10, 1000)
    starts = np.arange(group_count) * len(x) // group_count
    sizes, sums = np.diff(starts, append=len(x)), np.add.reduceat(x, starts)
    noise_variance = np.square(np.diff(x, axis=0)).sum(axis=1).mean() / 2
    while len(sizes) > 2:
        steps = np.square(np.diff(sums / sizes[:, None], axis=0)).sum(axis=1)
        significance = steps / (1 / sizes[1:] + 1 / sizes[:-1])
        if significance[i := int(np.argmin(significance))] > 50 * noise_variance:
            break
        sizes[i + 1], sums[i + 1] = sizes[i + 1] + sizes[i], sums[i + 1] + sums[i]
        sizes, sums = np.delete(sizes, i), np.delete(sums, i, axis=0)
    return sums / sizes[:, None], np.repeat(np.arange(len(sizes)), sizes)


def _average_slices(x: np.ndarray, arc_lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the smoothed mean frame and frame count in equal slices of `arc_lengths`."""
    slices = np.digitize(
        arc_lengths, np.linspace(arc_lengths.min(), arc_lengths.max(), _SLICE_COUNT + 1)[1:-1]
    )
    membership = coo_array((np.ones(len(x)), (slices, np.arange(len(x)))), (_SLICE_COUNT, len(x)))
    sums = gaussian_filter1d(membership @ np.pad(x, ((0, 0), (1, 0)), constant_values=1), 1, axis=0)
    sums = sums[sums[:, 0] > 0]
    return sums[:, 1:] / sums[:, :1], sums[:, 0]
