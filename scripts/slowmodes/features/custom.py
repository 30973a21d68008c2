"""A user's own feature function, named in the config as file.py:name."""

import runpy
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from slowmodes.config.dataset_settings import parse_function_reference
from slowmodes.errors import SlowmodesError


def load_feature_function(reference: str) -> Callable[[Any], pd.DataFrame]:
    """Load the function that `reference` names, wrapped to return a validated DataFrame.

    It takes a table or an MDTraj trajectory, and returns an array, a dict of arrays or a DataFrame.
    """
    path, name = parse_function_reference(reference)
    if not path:
        raise SlowmodesError(f"function is {reference!r}. Write it as in features.py:helicity.")
    namespace = cache(runpy.run_path)

    def compute_features(frames: Any) -> pd.DataFrame:
        try:
            if name not in namespace(path):
                raise SlowmodesError(f"{path} defines no {name}. Check the name.")
            result = namespace(path)[name](frames)
            if not isinstance(result, dict | pd.DataFrame):
                values = np.asarray(result, dtype=float)
                columns = values.reshape(len(values), -1).T
                result = {f"{name} {i + 1}": column for i, column in enumerate(columns)}
            table = pd.DataFrame(result).astype(float).rename(columns=str).reset_index(drop=True)
        except SlowmodesError:
            raise
        except Exception as error:
            raise SlowmodesError(
                f"{reference} failed with {type(error).__name__}: {error}. Correct the function."
            ) from None
        if len(table) != len(frames):
            raise SlowmodesError(
                f"{reference} gave {len(table):,} rows for {len(frames):,} frames. Return one row "
                "per frame."
            )
        return table

    return compute_features
