"""Piecewise linear curves, as arrays of shape (n_points, n_dimensions)."""

import numpy as np


def compute_arc_lengths(curve: np.ndarray) -> np.ndarray:
    """Compute the cumulative arc length at each point of `curve`."""
    return np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(curve, axis=0), axis=1))])


def resample_curve(curve: np.ndarray, point_count: int) -> np.ndarray:
    """Resample `curve` at `point_count` points, evenly spaced in arc length."""
    arc_lengths = compute_arc_lengths(curve)
    targets = np.linspace(0, arc_lengths[-1], point_count)
    return np.column_stack([np.interp(targets, arc_lengths, column) for column in curve.T])
