"""The one metadata record, from either source, and the recipes of stored models."""

import numpy as np
import pytest

from helpers import decode_columns, read_test_dataset
from slowmodes import SlowmodesError
from slowmodes.data.dataset import Dataset, SourceRequest
from slowmodes.data.metadata import DatasetMetadata
from slowmodes.data.recipe import FeatureRecipe
from slowmodes.experiments.chen2019.features import build_dataset
from slowmodes.io.torsions import Torsions

ANGLES = list(np.random.default_rng(0).uniform(-np.pi, np.pi, (2, 500, 2)))


def test_the_papers_torsions_are_the_dataset_that_a_user_gets_from_their_file(tmp_path):
    inputs = {"angles": tmp_path / "torsions.npz", "source": tmp_path / "source.json"}
    Torsions(ANGLES, 2.0, "test", {}).write(**inputs)
    paper = build_dataset(
        SourceRequest({"features": "torsions", "lag": 5}, inputs, tmp_path, 1, "")
    )
    user = read_test_dataset(tmp_path, inputs["angles"], frame_spacing="2 ps", lag="10 ps", modes=1)
    shared = {"segments", "frame_spacing_ps", "lag", "mode_count", "rank", "reweighting"}
    assert paper.metadata.model_dump(include=shared) == user.metadata.model_dump(include=shared)
    np.testing.assert_allclose(paper.runs, user.runs, atol=1e-6)
    np.testing.assert_allclose(decode_columns(paper)["psi"], np.concatenate(ANGLES)[:, 1])

    files = tmp_path / "features.npz", tmp_path / "dataset.json"
    for written in (paper, user):
        written.write(*files)
        assert Dataset.read(*files).metadata.model_dump() == written.metadata.model_dump()


def test_metadata_of_an_earlier_release_is_refused_with_a_remedy(tmp_path):
    (tmp_path / "dataset.json").write_text('{"pieces": [[0, 0, 10, 1]]}')
    with pytest.raises(SlowmodesError, match="dataset.json is not a DatasetMetadata.*Delete it"):
        DatasetMetadata.read(tmp_path / "dataset.json")


@pytest.mark.parametrize(
    ("stored", "has_coordinates"),
    [
        ({"topology": None}, False),
        ({"topology": "a.pdb"}, True),  # stored before recipes had a geometry
        ({"topology": "a.pdb", "geometry": None}, False),
        ({"geometry": {"measured": {"d": [0, 1]}, "molecules": [[0, 1]], "periodic": True}}, True),
    ],
)
def test_a_stored_recipe_says_whether_it_reads_coordinates(stored, has_coordinates):
    recipe = FeatureRecipe.model_validate(stored | {"encoding": {"columns": ["d"], "periods": {}}})
    assert recipe.has_coordinates is has_coordinates
