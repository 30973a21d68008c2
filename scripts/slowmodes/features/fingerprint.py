"""Hashes of a feature function and its files, by which a stored model detects a change."""

import ast
import hashlib
from pathlib import Path

from slowmodes.config.dataset_settings import parse_function_reference
from slowmodes.errors import SlowmodesError

_Definition = ast.FunctionDef | ast.ClassDef


def hash_file(path: str) -> str:
    """Hash the content of the file `path`."""
    try:
        with open(path, "rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise SlowmodesError(f"{path}: {error.strerror}. A feature function reads it.") from None


def hash_function(reference: str) -> str:
    """Hash the code that the function `reference`, file.py:name, can run, without running it.

    Comments, docstrings, formatting and the file's unused definitions do not count.
    """
    path, name = parse_function_reference(reference)
    try:
        module = ast.parse(Path(path).read_bytes())
    except (OSError, SyntaxError) as error:
        raise SlowmodesError(f"{reference} cannot be read ({error}). Check the file.") from None
    for node in ast.walk(module):
        if isinstance(node, ast.Module | _Definition) and ast.get_docstring(node) is not None:
            del node.body[0]
    used_names, used = {name}, list[ast.stmt]()
    while len(used) < len(reached := [s for s in module.body if _is_used(s, used_names)]):
        used = reached
        used_names |= {n.id for s in used for n in ast.walk(s) if isinstance(n, ast.Name)}
    return hashlib.sha256("\n".join(map(ast.unparse, used)).encode()).hexdigest()


def _is_used(statement: ast.stmt, used_names: set[str]) -> bool:
    """Any statement that does more than bind names counts as used."""
    match statement:
        case ast.FunctionDef(name=name, decorator_list=[]) | ast.ClassDef(name=name):
            return name in used_names
        case ast.Assign(targets=[ast.Name(id=name)], value=value):
            return name in used_names or any(isinstance(n, ast.Call) for n in ast.walk(value))
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            bound = {(alias.asname or alias.name).partition(".")[0] for alias in aliases}
            return bool(bound & (used_names | {"*"}))
    return True
