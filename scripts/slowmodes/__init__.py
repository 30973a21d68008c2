"""Slow modes of molecular trajectories. Names are imported on first use, because torch is slow."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from slowmodes.config.model_registry import MODELS, locate_model
from slowmodes.errors import SlowmodesError

if TYPE_CHECKING:  # for editors and type checkers; an unlisted name has the type Any
    from slowmodes.analysis.explain import explain as explain
    from slowmodes.analysis.path import transition_path as transition_path
    from slowmodes.analysis.populations import free_energy as free_energy
    from slowmodes.data.featurization import featurize as featurize
    from slowmodes.export.directory import export_model as export_model
    from slowmodes.export.openmm import openmm_force as openmm_force
    from slowmodes.models.application import apply as apply
    from slowmodes.models.dpa import DPA as DPA
    from slowmodes.models.linear_tae import LinearTAE as LinearTAE
    from slowmodes.models.loading import load as load
    from slowmodes.models.modified_tae import ModifiedTAE as ModifiedTAE
    from slowmodes.models.msm import MSM as MSM
    from slowmodes.models.srv import SRV as SRV
    from slowmodes.models.tae import TAE as TAE
    from slowmodes.models.tica import TICA as TICA
    from slowmodes.models.vde import VDE as VDE
    from slowmodes.validation.verdict import judge as judge

__version__ = "0.5.0"

_MODULE_BY_NAME = {class_name: module for module, class_name in map(locate_model, MODELS)} | {
    "apply": "slowmodes.models.application",
    "explain": "slowmodes.analysis.explain",
    "export_model": "slowmodes.export.directory",
    "featurize": "slowmodes.data.featurization",
    "free_energy": "slowmodes.analysis.populations",
    "judge": "slowmodes.validation.verdict",
    "load": "slowmodes.models.loading",
    "openmm_force": "slowmodes.export.openmm",
    "transition_path": "slowmodes.analysis.path",
}
__all__ = ["SlowmodesError", *_MODULE_BY_NAME]


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module 'slowmodes' has no attribute {name!r}")
    return getattr(import_module(_MODULE_BY_NAME[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
