"""Models on datasets: their parameters for a fit, and their application to new files."""

from collections.abc import Sequence

import numpy as np

from slowmodes.config.dataset_settings import SourceSettings
from slowmodes.config.model_registry import read_capabilities
from slowmodes.data.loading import read_with_recipe
from slowmodes.data.metadata import DatasetMetadata
from slowmodes.data.range_check import check_training_range
from slowmodes.data.recipe import FeatureRecipe
from slowmodes.errors import SlowmodesError, format_names
from slowmodes.features.fingerprint import hash_file, hash_function
from slowmodes.io.files import PathLike
from slowmodes.models.base import Estimator
from slowmodes.models.loading import load


def get_dataset_parameters(model_name: str, metadata: DatasetMetadata) -> dict[str, int]:
    """Get the `lag` and `n_modes` with which `model_name` is fitted to a dataset's `metadata`."""
    capabilities, mode_count = read_capabilities(model_name), metadata.mode_count
    return {
        "lag": metadata.lag if capabilities.uses_lag else 0,
        "n_modes": min(mode_count, metadata.rank) if capabilities.is_linear else mode_count,
    }


def transform_finite_frames(model: Estimator, table: np.ndarray) -> np.ndarray:
    """Apply the fitted `model` to `table`, of shape (n_frames, n_inputs).

    Returns
    -------
    shape (n_frames, n_modes), float32
        NaN for a frame with a non-finite input.
    """
    finite = np.isfinite(table).all(axis=1)
    modes = np.full((len(table), model.n_modes), np.nan, dtype=np.float32)
    modes[finite] = model.transform(table if finite.all() else table[finite])
    return modes


def apply(
    model: PathLike,
    trajectories: PathLike | Sequence[PathLike],
    topology: PathLike | None = None,
    *,
    check_input: bool = True,
) -> list[np.ndarray]:
    """Compute the modes of new files, with the features that a stored model was trained on.

    Parameters
    ----------
    model
        A `model.npz` that the workflow wrote.
    trajectories
        A file, a glob pattern, or a list of either.
    topology
        For coordinates; by default the one that the model was trained with.
    check_input
        Whether to refuse a table far outside the training range, and a changed feature function.

    Returns
    -------
    One array of shape (n_frames, n_modes) per trajectory, with NaN where a feature is missing.
    """
    recipe = FeatureRecipe.from_model(model)
    if recipe is None:
        raise SlowmodesError(
            f"{model} was not trained from the files of a dataset, so it does not know its "
            "features. Use slowmodes.load, and give arrays to transform."
        )
    source = SourceSettings.model_validate({"trajectories": trajectories, "topology": topology})
    fitted, modes = load(model), []
    if check_input:
        _check_functions_unchanged(model, recipe)
    for trajectory in read_with_recipe(recipe, source):
        if check_input:
            check_training_range(recipe, trajectory)
        modes.append(transform_finite_frames(fitted, recipe.encoding(trajectory)))
    return modes


def _check_functions_unchanged(model: PathLike, recipe: FeatureRecipe) -> None:
    changed = [name for name, old in recipe.function_digests.items() if hash_function(name) != old]
    changed += [path for path, old in recipe.file_digests.items() if hash_file(path) != old]
    if changed:
        raise SlowmodesError(
            f"{format_names(changed)} has changed since {model} was trained. Restore it, or train "
            "again; or, if the features are the same, set check_input to false."
        )
