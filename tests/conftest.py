import os
from pathlib import Path

import pytest

from helpers import read_default_config
from slowmodes.config.settings import validate_settings
from slowmodes.systems import beltway


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "workflow":
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def data():
    """The directory of other groups' files. Tests that need it are skipped without it."""
    if "SLOWMODES_TEST_DATA" not in os.environ:
        pytest.skip("SLOWMODES_TEST_DATA is not set")
    return Path(os.environ["SLOWMODES_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def protocols():
    return validate_settings(read_default_config(), "config.yaml").protocols


@pytest.fixture(scope="session")
def brief(protocols):
    """Implicit solvent with frames of 25 steps, so that thousands take a second or two."""
    return protocols.implicit.model_copy(update={"frame_spacing": 0.1, "equilibration": 1.0})


@pytest.fixture(scope="session")
def walk():
    return beltway.walk(5_000_000, seed=1)
