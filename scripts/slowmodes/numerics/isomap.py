"""Standardized Isomap coordinates (Tenenbaum et al. 2000), by scikit-learn."""

import warnings

import numpy as np
from scipy.sparse import SparseEfficiencyWarning


def compute_isomap_embedding(
    x: np.ndarray, dimension_count: int, neighbor_count: int
) -> np.ndarray:
    """Embed points by their geodesic distances.

    Parameters
    ----------
    x : shape (n_points, n_features)
        Distinct points, a few thousand at most.
    dimension_count
        The number of coordinates.
    neighbor_count
        Edges from each point. Disconnected components are joined at their closest points.

    Returns
    -------
    shape (n_points, dimension_count)
        Each column has unit variance, or is zero if the points have no such dimension.
    """
    from sklearn.manifold import Isomap  # takes half a second, which loading a DPA should not

    embedding = np.zeros((len(x), dimension_count))
    if len(x) < 2:
        return embedding
    # The trailing eigenvalues of a geodesic kernel are negative, which scikit-learn refuses.
    component_count = min(dimension_count, max(len(x) // 3, 1))
    isomap = Isomap(
        n_neighbors=min(neighbor_count, len(x) - 1),
        n_components=component_count,
        eigen_solver="dense",  # ARPACK would start from NumPy's global random state
    )
    with warnings.catch_warnings(action="ignore", category=SparseEfficiencyWarning):
        warnings.filterwarnings("ignore", "The number of connected components")
        embedding[:, :component_count] = isomap.fit_transform(x.astype(float))
    return embedding / (embedding.std(axis=0) + 1e-6 * embedding.std() + 1e-30)
