"""Digests of the library code that a job can run, so that an edit makes only those jobs stale."""

import ast
import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from slowmodes.config.paths import get_workflow_root

_SOURCE_ROOT = Path(__file__).parents[2]


def compute_code_digest(script: str, dynamic_modules: Iterable[str] = ()) -> str:
    """Hash every library module that a job script imports, directly or not.

    Parameters
    ----------
    script
        The script's name in `scripts/`, without its suffix.
    dynamic_modules
        Modules or whole packages that the job imports by name, such as "slowmodes.models.srv".
    """
    pending = set(_find_imported_files(get_workflow_root() / "scripts" / f"{script}.py"))
    for module in dynamic_modules:
        path = _SOURCE_ROOT.joinpath(*module.split("."))
        pending |= set(path.rglob("*.py")) if path.is_dir() else {path.with_suffix(".py")}
    reached: set[Path] = set()
    while pending:
        reached.add(path := pending.pop())
        pending |= _find_imported_files(path) - reached
    digest = hashlib.sha256()
    for path in sorted(reached):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


@cache
def _find_imported_files(path: Path) -> frozenset[Path]:
    """The library files named by the `from` imports of `path`, those inside functions included."""
    candidates = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("slowmodes."):
            module = _SOURCE_ROOT.joinpath(*str(node.module).split("."))
            candidates |= {module, *(module / alias.name for alias in node.names)}
    return frozenset(filter(Path.is_file, (module.with_suffix(".py") for module in candidates)))
