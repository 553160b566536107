"""Functions and classes: their signatures, and whether they were imported."""

import contextlib
import functools
import inspect
import sys
import types
from collections.abc import Callable
from typing import Any

from .fields import package_of

if sys.version_info >= (3, 14):
    from annotationlib import Format

    _UNEVALUATED: dict[str, Any] = {"annotation_format": Format.STRING}
else:
    _UNEVALUATED: dict[str, Any] = {}

_KINDS = (type, types.FunctionType, types.BuiltinFunctionType, types.MethodType, functools.partial)
_WRAPPERS = ("_lru_cache_wrapper", "ufunc", "_ArrayFunctionDispatcher", "cython_function_or_method")


class _Text(str):
    __repr__ = str.__str__


def is_one(value: Any) -> bool:
    """An object that can be called, such as a neural network, is not."""
    kind = type(value)
    return issubclass(kind, _KINDS) or kind.__name__ in _WRAPPERS


def is_imported(value: Any) -> bool:
    """Whether a module other than the person's notebook or script has it under its own name."""
    if not (is_one(value) or package_of(type(value)) == "typing"):
        return False
    with contextlib.suppress(Exception):
        home = getattr(value, "__module__", None) or type(getattr(value, "__self__", value)).__module__
        return home != "__main__" and vars(sys.modules[home]).get(value.__name__) is value
    return False


def signature(value: Any, show: Callable[[Any], str] | None = None) -> str:
    """Defaults are values and annotations are source, so without `show` it has only names."""
    name = getattr(value.func if isinstance(value, functools.partial) else value, "__name__", "")
    try:
        whole = inspect.signature(value, **_UNEVALUATED)
    except (ValueError, TypeError):
        return f"{name}, whose signature is not known"

    def annotation(given: Any) -> Any:
        return whole.empty if not show else _Text(given) if isinstance(given, str) else given

    def default(given: Any) -> Any:
        return given if given is whole.empty else _Text(show(given) if show else "…")

    shown = [
        p.replace(default=default(p.default), annotation=annotation(p.annotation)) for p in whole.parameters.values()
    ]
    text = f"{name}{whole.replace(parameters=shown, return_annotation=annotation(whole.return_annotation))}"
    return f"async {text}" if inspect.iscoroutinefunction(value) else text


def docstring(value: Any) -> str:
    return inspect.getdoc(value.func if isinstance(value, functools.partial) else value) or "It has no docstring."
