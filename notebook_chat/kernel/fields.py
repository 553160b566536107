"""What an object holds under names, read without running its properties."""

import contextlib
from types import MemberDescriptorType, SimpleNamespace
from typing import Any

_UNSET = object()


def package_of(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]


def descends_from(value: Any, package: str, *names: str) -> bool:
    return any(kind.__name__ in names and package_of(kind) == package for kind in type(value).__mro__)


def is_record(value: Any) -> bool:
    """Whether its fields say more than its repr. One that a class wrote for itself may be hiding a password."""
    kind = type(value)
    if issubclass(kind, tuple):
        return hasattr(kind, "_fields")
    if package_of(kind) == "scipy" and (issubclass(kind, dict) or kind.__name__.endswith("Result")):
        return True
    if descends_from(value, "pandas", "BaseGroupBy"):  # its repr is only an address
        return True
    generated = hasattr(kind, "__dataclass_fields__") and hasattr(kind.__repr__, "__wrapped__")
    return generated or _writer_of_repr(kind) in (object, SimpleNamespace)


def is_opaque(value: Any) -> bool:
    """Its class made no choice of what to show, so it is opened only when it is itself what was asked for."""
    return _writer_of_repr(type(value)) is object


def _writer_of_repr(kind: type) -> type:
    return next(owner for owner in kind.__mro__ if "__repr__" in vars(owner))


def stored(value: Any) -> dict[str, Any]:
    kind = type(value)
    if issubclass(kind, dict):  # a SciPy result
        return {str(name): item for name, item in dict.items(value)}
    found = dict(zip(getattr(kind, "_fields", ()), value, strict=False)) if issubclass(kind, tuple) else {}
    for name in getattr(kind, "__dataclass_fields__", ()):  # in their order, which slots lose
        found[name] = _UNSET
    for owner in reversed(kind.__mro__):
        for name, slot in vars(owner).items() if "__slots__" in vars(owner) else ():
            if isinstance(slot, MemberDescriptorType):
                with contextlib.suppress(AttributeError):  # never set
                    found[name] = slot.__get__(value)
    with contextlib.suppress(AttributeError):
        found |= object.__getattribute__(value, "__dict__")
    return {name: item for name, item in found.items() if isinstance(name, str) and item is not _UNSET}


def names(value: Any) -> list[str]:
    """Those that code chose. A namespace's are the keys of a dictionary, and those count as values."""
    if issubclass(type(value), SimpleNamespace) or (issubclass(type(value), dict) and not is_record(value)):
        return []
    return [name for name in stored(value) if name.isidentifier() and not name.startswith("__")]


def withheld(value: Any, name: str) -> str:
    """Why the field's value is not shown, if it is not."""
    if not getattr(getattr(type(value), "__dataclass_fields__", {}).get(name), "repr", True):
        return "hidden by repr=False"
    return "private" if name.startswith("_") and name not in getattr(type(value), "_fields", ()) else ""


def members(kind: type, *sorts: type) -> list[str]:
    """The public names in a class and its bases that are of those sorts."""
    found = {name: member for owner in reversed(kind.__mro__) for name, member in vars(owner).items()}
    return [name for name, member in found.items() if not name.startswith("_") and issubclass(type(member), sorts)]
