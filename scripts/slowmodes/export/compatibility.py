"""Why a model cannot be exported. The rules ask before any job runs, so this imports little."""

from collections.abc import Iterable
from typing import Any

from slowmodes.config.dataset_settings import parse_feature_kind
from slowmodes.config.model_registry import read_capabilities

_UNSUPPORTED_FEATURES = {
    "contacts": "A contact is the minimum of many distances, so its force is discontinuous.",
    "function": "A simulation cannot run a feature's Python function.",
}


def describe_incompatibility(model: str, features: Iterable[Any], has_coordinates: bool) -> str:
    """Get the reason that a model cannot be exported, with the remedy; "" if it can.

    Parameters
    ----------
    model
        The model's registered name.
    features
        The dataset's setting of that name.
    has_coordinates
        Whether the dataset reads coordinates. In a table, a bare word names a column.
    """
    if not read_capabilities(model).is_differentiable:
        return "Its modes are not differentiable, so they give no force. Use another model."
    for item in features:
        kind = parse_feature_kind(item)[0]
        if kind in _UNSUPPORTED_FEATURES and (has_coordinates or isinstance(item, dict)):
            return (
                f"{_UNSUPPORTED_FEATURES[kind]} Train on torsions, distances or a table's columns."
            )
    return ""
