"""Every estimator by the name that configs, directories and stored models use.

The rules need each model's capabilities before any job runs, and importing a model imports torch.
So `read_capabilities` reads the declaration from the model's source.
"""

import ast
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from slowmodes.errors import SlowmodesError

# name: module under slowmodes.models, and class
MODELS = {
    "srv": "srv.SRV",
    "tae": "tae.TAE",
    "modified_tae": "modified_tae.ModifiedTAE",
    "vde": "vde.VDE",
    "dpa": "dpa.DPA",
    "linear_tae": "linear_tae.LinearTAE",
    "tica": "tica.TICA",
    "msm": "msm.MSM",
}


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    """What the workflow may assume of a model. Its class declares them with literal keywords.

    Parameters
    ----------
    description
        The method and its citation, as a noun phrase for a report's methods paragraph.
    is_neural
        Whether it takes `hidden` and `device`, and so can use a GPU.
    is_linear
        Whether it has at most as many modes as there are independent features.
    is_differentiable
        Whether `to_formula` gives its modes, so that they can be exported as a force.
    is_clustering
        Whether it takes `n_states`.
    uses_lag
        Whether a dataset's lag is passed to it. Otherwise its lag is 0.
    selection_priority
        Its rank, from 1, among the models that maximize autocorrelation. A report's conclusion
        uses the first that no other clearly outperforms. None for any other objective.
    """

    description: str
    is_neural: bool = False
    is_linear: bool = False
    is_differentiable: bool = True
    is_clustering: bool = False
    uses_lag: bool = True
    selection_priority: int | None = None


def locate_model(name: str) -> tuple[str, str]:
    """Get the module and the class name of the model that is registered as `name`."""
    if name not in MODELS:
        raise SlowmodesError(f"There is no model {name!r}. Choose from {', '.join(MODELS)}.")
    module, class_name = MODELS[name].split(".")
    return f"slowmodes.models.{module}", class_name


def get_model_name(class_name: str) -> str:
    """Get the name under which the estimator class `class_name` is registered."""
    for name in MODELS:
        if locate_model(name)[1] == class_name:
            return name
    raise SlowmodesError(
        f"{class_name} is not a registered model, so a saved file could not be loaded. Add it to "
        "MODELS in slowmodes/config/model_registry.py."
    )


@cache
def read_capabilities(name: str) -> Capabilities:
    """Read the `capabilities` of the model that is registered as `name`, without importing it."""
    module, _ = locate_model(name)
    source = Path(__file__).parents[2].joinpath(*module.split(".")).with_suffix(".py")
    (declaration,) = (
        node
        for node in ast.walk(ast.parse(source.read_bytes()))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == Capabilities.__name__
    )
    return Capabilities(**{str(k.arg): ast.literal_eval(k.value) for k in declaration.keywords})
