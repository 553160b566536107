"""Every variable's type and shape at one moment. Unlike `schema`, this runs for each message, so it is quick, it
calls nothing that the user wrote, and what it returns holds neither their objects nor their classes."""

import sys
from collections.abc import Callable
from operator import attrgetter
from typing import Any

from . import callables, modules, schema, variables

Shape = tuple[str, tuple[int, ...] | int | None]  # the type's name, and its shape or length
_Measure = Callable[[Any], Any]

# Read past the metaclass, which may be the user's.
_name, _module, _bases = (vars(type)[name].__get__ for name in ("__name__", "__module__", "__mro__"))
_LEFT_OUT = object()


def of_variables() -> dict[str, Shape]:
    """Without imports, and without chats and their messages."""
    found: dict[str, Shape] = {}
    ways: dict[int, tuple[type, Shape, _Measure | None]] = {}  # by id, since hashing a class asks its metaclass
    for name, value in variables.variables().items():
        if not name.isidentifier():  # it was a dictionary's key
            continue
        kind = type(value)
        try:
            _, bare, measure = ways[id(kind)]
        except KeyError:
            _, bare, measure = ways[id(kind)] = kind, (_name(kind), None), _measure(value)
        try:
            if measure is None:
                found[name] = bare
            elif (size := measure(value)) is not _LEFT_OUT:
                found[name] = bare[0], size
        except Exception:  # a running cell may be half way through changing it
            found[name] = bare
    return found


def _measure(value: Any) -> _Measure | None:
    kind = type(value)
    if container := next((base for base in schema.CONTAINERS if issubclass(kind, base)), None):
        return container.__len__
    if any(map(_is_users, (*_bases(kind), type(kind)))):
        return None
    if _module(kind).partition(".")[0] == "notebook_chat":
        return lambda _: _LEFT_OUT
    if callables.is_one(value) or _module(kind) == "typing":
        return lambda each: _LEFT_OUT if callables.is_imported(each) else None
    match schema.family_of(kind):
        case "xarray":
            return lambda each: tuple(each.sizes.values())
        case "pandas" | "polars" | "arrow" | "array":
            return _whole_numbers(attrgetter("shape")) if hasattr(kind, "shape") else len
    return None


def _whole_numbers(shape_of: _Measure) -> _Measure:
    return lambda value: shape if type(shape := shape_of(value)) is tuple else tuple(map(int, shape))


def _is_users(kind: type) -> bool:
    try:
        home = _module(kind)
        file = object.__getattribute__(sys.modules[home], "__dict__").get("__file__")  # wakes no lazy module
    except (AttributeError, KeyError, TypeError):
        return True
    return home == "__main__" or modules.is_own_file(file if isinstance(file, str) else "")
