"""Tells plain analysis from code that could write a file, so that a kernel that sees only the first needs no hook."""

import ast
import builtins
import re
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

_LIBRARIES = {"numpy", "pandas", "polars", "scipy", "sklearn", "statsmodels", "matplotlib", "seaborn", "math", "random"}
_DOORS = {"open", "exec", "eval", "__import__", "getattr", "globals", "locals", "vars", "get_ipython"}
_SUSPECT = re.compile(r"writ|save|store|pdf|file|path|memmap|memory|cache|^print_|^os$", re.IGNORECASE)


def is_harmless(tree: ast.Module, namespace: dict[str, Any]) -> bool:
    """It calls nothing, or uses only numbers, texts and the well-known libraries, with no word of files."""
    nodes = list(ast.walk(tree))
    if not any(
        isinstance(node, ast.Call | ast.Import | ast.ImportFrom | ast.With | ast.For | ast.Await) for node in nodes
    ):
        return True
    return all(_is_harmless(node, namespace) for node in nodes)


def _is_harmless(node: ast.AST, namespace: dict[str, Any]) -> bool:
    match node:
        case ast.Import(names):
            return all(_is_known(alias.name) for alias in names)
        case ast.ImportFrom(module, names):
            return _is_known(module) and not any(_SUSPECT.search(alias.name) for alias in names)
        case ast.Attribute(_, name) | ast.keyword(str(name)):
            return not _SUSPECT.search(name)
        case ast.Name(name, ast.Load()):
            value = namespace.get(name, vars(builtins).get(name))
            return name not in _DOORS and not _SUSPECT.search(name) and _is_plain(value)
    return True


def _is_plain(value: Any) -> bool:
    kind = type(value)
    if kind is ModuleType:
        return _is_known(vars(value).get("__name__"))
    if kind in (FunctionType, BuiltinFunctionType) or issubclass(kind, type):
        return value.__module__ == "builtins" or _is_known(value.__module__)
    return value is None or kind in (bool, int, float, str) or _is_known(kind.__module__)


def _is_known(module: object) -> bool:
    return isinstance(module, str) and module.partition(".")[0] in _LIBRARIES
