"""The settings and the workflow's files that a study reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from slowmodes.data.dataset import Dataset
from slowmodes.data.frames import Trajectories
from slowmodes.experiments.chen2019.beltway import count_barrier_crossings
from slowmodes.experiments.claims import describe_too_few_events
from slowmodes.experiments.reference_system import ReferenceSystem
from slowmodes.features.torsions import count_phi_transitions, indicate_positive_phi
from slowmodes.io.files import PathLike, read_arrays
from slowmodes.io.torsions import Torsions
from slowmodes.models.loading import get_estimator_class
from slowmodes.systems import beltway

TEST_SEED_OFFSET = 2**41  # added to the seed of data that no model is trained on


@dataclass(frozen=True)
class StudySetup:
    """The inputs of one study. Its rule passes only those that the study uses.

    Attributes
    ----------
    seed, hidden, device
        Default arguments of every network.
    r0, msm_states, dpa_seeds
        The settings of these names in `config.yaml`.
    paths
        Input files: `states` (the beltway walk), `angles` and `source` (the torsions), and
        `<dataset>_features` and `<dataset>_metadata` of each dataset.
    """

    seed: int
    hidden: Sequence[int]
    device: str = "cpu"
    r0: float = 0.0
    msm_states: int = 0
    dpa_seeds: int = 0
    paths: Mapping[str, PathLike] = field(default_factory=dict)

    @cached_property
    def walk(self) -> np.ndarray:
        """The states of the workflow's beltway walk, shape (n_steps,)."""
        return read_arrays(self.paths["states"])["walk"]

    @cached_property
    def torsions(self) -> Torsions:
        """Alanine dipeptide's φ and ψ."""
        return Torsions.read(self.paths["angles"], self.paths["source"])

    def read_dataset(self, name: str) -> Dataset:
        """Read the workflow's dataset `name`, such as "ala2_eq18"."""
        return Dataset.read(self.paths[f"{name}_features"], self.paths[f"{name}_metadata"])

    def read_beltway(self) -> ReferenceSystem:
        """Read the beltway dataset, with its exact slowest mode, r and θ."""
        dataset, states = self.read_dataset("beltway"), self.walk
        r, theta = np.array(beltway.get_polar_coordinates(), np.float32)
        return ReferenceSystem(
            name="beltway",
            label=f"beltway walk, {len(states):,} steps",
            trajectories=dataset.runs,
            lag=dataset.metadata.lag,
            slowest_mode=beltway.compute_spectrum(1)[1][:, 0].astype(np.float32)[states],
            slow_coordinate=r[states],
            fast_coordinate=theta[states],
            caveat=describe_too_few_events(count_barrier_crossings(states), "barrier crossings"),
        )

    def read_ring(self, equation: int) -> ReferenceSystem:
        """Read the ring dataset of `equation` 18 or 19, with the φ > 0 indicator, φ and ψ."""
        dataset, replicas = self.read_dataset(f"ala2_eq{equation}"), self.torsions.replicas
        phi, psi = np.concatenate(replicas).T
        transition_count = sum(count_phi_transitions(angles[:, 0]) for angles in replicas)
        return ReferenceSystem(
            name=f"ring, Eq. {equation}",
            label=f"alanine dipeptide, {self.torsions.label}",
            trajectories=dataset.runs,
            lag=dataset.metadata.lag,
            slowest_mode=indicate_positive_phi(phi),
            slow_coordinate=phi,
            fast_coordinate=psi,
            caveat=describe_too_few_events(transition_count, "φ transitions"),
        )

    def fit_network(
        self, name: str, trajectories: Trajectories, lag: int, **parameters: Any
    ) -> Any:
        """Fit the model `name` to `trajectories` at `lag` frames, with extra `parameters`."""
        defaults: dict[str, object] = {
            "seed": self.seed,
            "hidden": self.hidden,
            "device": self.device,
        }
        return get_estimator_class(name)(lag, **{**defaults, **parameters}).fit(trajectories)
