"""The dataset source for the paper's systems: the beltway, and alanine dipeptide's feature sets."""

import math
from typing import Literal

import numpy as np

from slowmodes.config.protocol import Section
from slowmodes.data.dataset import Dataset, SourceRequest, estimate_rank
from slowmodes.data.metadata import DatasetMetadata, Segment
from slowmodes.data.recipe import FeatureRecipe
from slowmodes.features.encoding import Encoding
from slowmodes.features.rings import compute_ring_features
from slowmodes.features.torsions import encode_angles
from slowmodes.io.files import read_arrays, read_json
from slowmodes.systems import beltway


class PaperDatasetSettings(Section):
    """One of the paper's datasets.

    Parameters
    ----------
    features
        "beltway": the walker's position. "ring": φ and ψ mapped to a plane. "torsions": their
        sines and cosines.
    lag
        The lag time in frames.
    equation, r0, delta_r
        For a ring: 18 or 19, its radius, and the radius's growth per radian.
    """

    features: Literal["beltway", "ring", "torsions"]
    lag: int
    equation: int = 18
    r0: float = 1.0
    delta_r: float = 0.02


def build_dataset(request: SourceRequest) -> Dataset:
    """Featurize the input "states" of `request`, or its torsions "angles" and their "source"."""
    settings = PaperDatasetSettings.model_validate(request.settings)
    encoding = Encoding(["x1", "x2"], {})
    if settings.features == "beltway":
        positions = beltway.coordinates().astype(np.float32)
        tables = {name: positions[s] for name, s in read_arrays(request.inputs["states"]).items()}
        label, spacing_ps = "Washington beltway", None
    else:
        torsions, source = (
            read_arrays(request.inputs["angles"]),
            read_json(request.inputs["source"]),
        )
        label, spacing_ps = f"Alanine dipeptide: {source['label']}", source["frame_spacing_ps"]
        if settings.features == "ring":
            ring = settings.equation, settings.r0, settings.delta_r
            tables = {name: compute_ring_features(a, *ring) for name, a in torsions.items()}
        else:
            tables = {name: encode_angles(angles) for name, angles in torsions.items()}
            encoding = Encoding(["phi", "psi"], dict.fromkeys(["phi", "psi"], math.tau))
    metadata = DatasetMetadata(
        label=label,
        sources=list(tables),
        segments=[Segment(index, 0, len(table)) for index, table in enumerate(tables.values())],
        frame_spacing_ps=spacing_ps,
        lag=settings.lag,
        mode_count=1,
        rank=estimate_rank(list(tables.values())),
        recipe=FeatureRecipe(encoding=encoding),
    )
    return Dataset(tables, metadata)
