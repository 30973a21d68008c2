"""Markov state models, on deeptime: the reference that the networks are compared with."""

from dataclasses import dataclass

import numpy as np
from deeptime.clustering import ClusterModel, KMeans
from deeptime.markov import TransitionCountEstimator, TransitionCountModel
from deeptime.markov.msm import MarkovStateModel, MaximumLikelihoodMSM
from scipy.sparse import coo_array

from slowmodes.config.model_registry import Capabilities
from slowmodes.config.parameters import validate_integer
from slowmodes.data.frames import Frames
from slowmodes.data.weights import compute_effective_size
from slowmodes.errors import SlowmodesError
from slowmodes.io.files import PathLike
from slowmodes.models.base import Estimator
from slowmodes.numerics.covariance import CovarianceModel, compute_implied_timescales

_CLUSTERING_FRAMES = 30_000
_FRAMES_PER_STATE = 20
_CHUNK_FRAMES = 1 << 16


def estimate_msm(
    state_trajectories: list[np.ndarray], lag: int, weights: np.ndarray | None = None
) -> MarkovStateModel:
    """Estimate the reversible maximum-likelihood MSM on the most visited connected set of states.

    Parameters
    ----------
    state_trajectories
        Each trajectory's state indices, of shape (n_frames,).
    lag
        Lag time in frames.
    weights : shape (total frames,)
        Frame weights of the concatenated trajectories. Transition counts are then weighted,
        symmetrized, and scaled to the effective number of pairs.
    """
    counts = TransitionCountEstimator(lag, "sliding").fit_fetch(
        [p for p in state_trajectories if len(p) > lag]
    )
    connected = max(counts.connected_sets(), key=lambda s: counts.state_histogram[s].sum())
    if weights is not None:
        states = np.concatenate(state_trajectories)
        frames = Frames(states, None, np.cumsum([0, *map(len, state_trajectories)]), weights)
        starts = np.concatenate([np.arange(*span) for span in frames.get_pair_spans(lag)])
        pair_weights = frames.compute_pair_weights(starts, lag)
        pair_weights *= compute_effective_size(pair_weights) / pair_weights.sum() / 2
        half_counts = coo_array(
            (pair_weights, (states[starts], states[starts + lag])), counts.count_matrix.shape
        )
        counts = TransitionCountModel((half_counts + half_counts.T).toarray(), "sliding", lag)
    return MaximumLikelihoodMSM(reversible=True).fit_fetch(counts.submodel(connected))


@dataclass(eq=False)
class MSM(Estimator):
    """k-means states and the eigenvectors of their reversible transition matrix.

    Parameters
    ----------
    n_states
        The maximum number of states. There is at most one per 20 frames.
    n_components
        More features than this are reduced to this many TICA components, each scaled by the square
        root of its timescale: k-means in many dimensions does not resolve the slow ones.

    Attributes
    ----------
    centres_ : shape (n_connected_states, n_dimensions)
        Cluster centres of the connected set. Every frame is assigned to the nearest.
    """

    n_states: int = 200
    n_components: int = 4

    capabilities = Capabilities(
        description="a reversible Markov state model (Prinz et al., J. Chem. Phys. 134, 174105, "
        "2011)",
        is_differentiable=False,
        is_clustering=True,
        selection_priority=3,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.n_states = validate_integer("n_states", self.n_states, self.n_modes + 1)
        self.n_components = validate_integer("n_components", self.n_components, 1)

    def assign_states(self, x: np.ndarray) -> np.ndarray:
        """Get the state index of each frame of `x`, which has shape (n_frames, n_features)."""
        return self._find_nearest_centres(self._validate_table(x))

    def _find_nearest_centres(self, x: np.ndarray) -> np.ndarray:
        clusters, chunks = (
            ClusterModel(self.centres_),
            np.array_split(x, len(x) // _CHUNK_FRAMES + 1),
        )
        projected = map(self._project_features, chunks)
        return np.concatenate([clusters.transform(chunk, n_jobs=1) for chunk in projected])

    def _project_features(self, x: np.ndarray) -> np.ndarray:
        return self.whitening_(x) @ self._basis

    def _choose_basis(self, frames: Frames) -> np.ndarray:
        dimensions, component_count = (
            self.whitening_.matrix.shape[1],
            max(self.n_components, self.n_modes + 1),
        )
        if dimensions <= component_count:
            return np.eye(dimensions)
        eigenvalues, vectors = CovarianceModel.from_pairs(
            self._iter_whitened_pairs(frames), frames.iter_lagged_weights(self.lag)
        ).solve_eigenproblem()
        timescales = compute_implied_timescales(
            np.clip(eigenvalues[:component_count], 0.05, 0.9999), 1
        )
        return vectors[:, :component_count] * np.maximum(np.sqrt(timescales / timescales[0]), 0.1)

    def _fit_frames(self, frames: Frames, checkpoint: PathLike | None) -> np.ndarray:
        rng = np.random.default_rng(self.seed)
        sample_indices = rng.choice(
            len(frames), min(len(frames), _CLUSTERING_FRAMES), replace=False
        )
        self._basis = self._choose_basis(frames)
        sample = self._project_features(frames.points[frames.get_point_indices(sample_indices)])
        supported_count = max(len(frames) // _FRAMES_PER_STATE, self.n_modes + 1)
        state_count = min(self.n_states, supported_count, len(np.unique(sample, axis=0)))
        clustering = KMeans(
            state_count, tolerance=1e-3, fixed_seed=int(rng.integers(2**31)), n_jobs=1
        )
        self.centres_ = clustering.fit_fetch(sample).cluster_centers

        states = frames.expand_to_frames(self._find_nearest_centres(frames.points))
        model = estimate_msm(np.split(states, frames.edges[1:-1]), self.lag, frames.weights)
        if model.n_states == 1:
            raise SlowmodesError(
                "The states never interconvert: no round trip between two states was sampled, so "
                "no timescale can be measured. Simulate for longer."
            )
        self._require_modes(model.n_states - 1)
        self.centres_ = self.centres_[model.count_model.state_symbols]
        # deeptime orders eigenvalues by modulus, but one near −1 is not a slow mode.
        eigenvalues = model.eigenvalues().real
        order = np.argsort(-eigenvalues, kind="stable")[1 : self.n_modes + 1]
        vectors = model.eigenvectors_right().real[:, order]
        self._vectors = vectors * np.where(model.stationary_distribution @ vectors**3 < 0, -1, 1)
        return eigenvalues[order]

    def _evaluate_modes(self, x: np.ndarray) -> np.ndarray:
        return self._vectors[self._find_nearest_centres(x)]

    def _get_state(self) -> dict[str, np.ndarray]:
        return {"centres": self.centres_, "vectors": self._vectors, "basis": self._basis}

    def _set_state(self, arrays: dict[str, np.ndarray]) -> None:
        self.centres_, self._vectors = arrays["centres"], arrays["vectors"]
        self._basis = arrays.get("basis", np.eye(self.centres_.shape[1]))
