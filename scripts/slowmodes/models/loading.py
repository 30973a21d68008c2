"""Estimator classes by name, and fitted models from their files."""

from importlib import import_module
from typing import Any

from slowmodes.config.model_registry import locate_model
from slowmodes.io.files import PathLike, read_stored
from slowmodes.models.base import Estimator


def get_estimator_class(name: str) -> type[Estimator]:
    """Import the estimator that is registered as `name`, such as "srv"."""
    module, class_name = locate_model(name)
    return getattr(import_module(module), class_name)


def load(path: PathLike, **placement: Any) -> Any:
    """Load a fitted model. The file holds arrays and JSON, never code.

    Parameters
    ----------
    path
        A file that an estimator's `save` wrote.
    **placement
        For a network, `device` says where it runs: "auto", "gpu" or "cpu".
    """
    header, arrays = read_stored(path, "model")
    estimator = get_estimator_class(header["model"])(**header["settings"], **placement)
    return estimator.restore_fit(arrays, header.get("feature_names"))
