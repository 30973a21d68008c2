"""A model is one file and one line of the registry."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import slowmodes
from slowmodes.config.model_registry import MODELS, read_capabilities
from slowmodes.models.loading import get_estimator_class
from slowmodes.systems.processes import sample_autoregressive

NEW_MODEL = """
import numpy as np

from slowmodes.config.model_registry import Capabilities
from slowmodes.models.projection import ProjectingEstimator


class Whitened(ProjectingEstimator):
    capabilities = Capabilities(description="the whitened features", is_linear=True)

    def _fit_frames(self, frames, checkpoint):
        x = self.whitening_(frames.points)
        self._set_modes(x, x.mean(axis=0), np.eye(x.shape[1]))
        return frames.compute_covariances(x, self.lag).compute_autocorrelations()[: self.n_modes]
"""
USER_CODE = """
import numpy as np
import slowmodes
from slowmodes import Whitened
from slowmodes.config.dataset_settings import DatasetSettings
from slowmodes.config.model_registry import read_capabilities

x = np.random.default_rng(0).normal(size=(100, 2))
model = Whitened(lag=1).fit(x)
model.save("model.npz")
assert np.array_equal(slowmodes.load("model.npz").transform(x), model.transform(x))
assert "Whitened" in slowmodes.__all__ and "Whitened" in dir(slowmodes)
assert read_capabilities("whitened") == Whitened.capabilities
assert "whitened" in DatasetSettings(trajectories="x.csv", lag="1 frame", models="whitened").models
"""


@pytest.mark.parametrize("name", MODELS)
def test_the_parsed_capabilities_are_the_declared_ones(name):
    estimator_class, capabilities = get_estimator_class(name), read_capabilities(name)
    assert capabilities == estimator_class.capabilities
    assert getattr(slowmodes, estimator_class.__name__) is estimator_class
    parameters = estimator_class(lag=1).get_params()
    assert capabilities.is_neural == ({"hidden", "device"} <= set(parameters))
    assert capabilities.is_clustering == ("n_states" in parameters)
    assert capabilities.is_differentiable == hasattr(estimator_class, "to_formula")


def test_a_new_model_needs_one_file_and_one_line(tmp_path):
    package = shutil.copytree(Path(slowmodes.__file__).parent, tmp_path / "slowmodes")
    (package / "models/whitened.py").write_text(NEW_MODEL)
    registry = package / "config/model_registry.py"
    line = b'    "whitened": "whitened.Whitened",\n'
    registry.write_bytes(registry.read_bytes().replace(b"MODELS = {\n", b"MODELS = {\n" + line))
    subprocess.run([sys.executable, "-c", USER_CODE], cwd=tmp_path, check=True)


def test_an_unregistered_model_cannot_be_saved(tmp_path):
    class Unregistered(slowmodes.LinearTAE):
        pass

    with pytest.raises(slowmodes.SlowmodesError, match="Unregistered is not a registered model"):
        Unregistered(lag=1).fit(sample_autoregressive([0.9], 100)).save(tmp_path / "model.npz")
