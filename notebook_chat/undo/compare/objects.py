"""Compares Python objects in cells. An object of a class that we do not know equals only itself, so none of its
methods is run."""

import sys
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from typing import Any

import xxhash

from .clock import Clock

_DEPTH = 12
_MISSING = object()
_PLAIN = frozenset({str, bytes, int, bool})
_VALUE_MODULES = ("datetime", "decimal", "fractions", "uuid", "pathlib", "ipaddress")
_PANDAS_VALUES = ("Timestamp", "Timedelta", "Period", "Interval", "NaTType", "NAType")


@lru_cache(maxsize=256)
def is_scalar(kind: Any) -> bool:
    """Whether it is a value whose equality, hash and text can be relied on."""
    package = str(kind.__module__).partition(".")[0]
    if package == "numpy":
        numpy = sys.modules["numpy"]
        return issubclass(kind, numpy.generic) and kind not in (numpy.void, numpy.record)
    if package == "pandas":
        return kind.__name__ in _PANDAS_VALUES
    return kind in _PLAIN or kind in (float, complex, type(None)) or package in _VALUE_MODULES


def is_array(kind: type) -> bool:
    return kind is getattr(sys.modules.get("numpy"), "ndarray", None)


def is_missing(value: Any) -> bool:
    kind: Any = type(value)
    if kind in _PLAIN or not is_scalar(kind):
        return False
    if kind.__name__ == "Decimal":
        return bool(value.is_nan())
    return value is None or kind.__name__ == "NAType" or bool(value != value)


def token(value: Any, clock: Clock, depth: int = _DEPTH) -> Hashable:
    """Equal for equal values, of whatever type."""
    kind: Any = type(value)
    if kind in _PLAIN or is_scalar(kind):
        return _MISSING if is_missing(value) else value
    if kind is bytearray:
        return bytes(value)
    if depth and (kind in (list, tuple, set, frozenset, dict) or is_array(kind)):
        clock.check()
        if kind is dict:
            return "dict", frozenset(token(item, clock, depth - 1) for item in value.items())
        if is_array(kind):
            if value.dtype.hasobject:
                return "array", token(value.tolist(), clock, depth - 1)
            return value.shape, value.dtype.str, xxhash.xxh3_128_digest(value.tobytes())
        items = (token(item, clock, depth - 1) for item in value)
        return ("set", frozenset(items)) if kind in (set, frozenset) else ("list", tuple(items))
    return "object", id(value)


def differences(these: Iterable[Any], those: Iterable[Any], clock: Clock, *, strict: bool) -> list[bool]:
    """If `strict`, a value of another type differs, as 1 does from True and None from NaN."""
    return [
        one is not other
        and ((strict and type(one) is not type(other)) or not _equal(token(one, clock), token(other, clock)))
        for one, other in zip(_timed(these, clock), those, strict=True)
    ]


def _equal(one: Any, other: Any) -> bool:
    """A NumPy scalar would be broadcast over a tuple."""
    return (type(one) is tuple) == (type(other) is tuple) and bool(one == other)


def codes(these: Iterable[Any], those: Iterable[Any], clock: Clock) -> tuple[list[int], list[int]]:
    """A number for each value, the same for equal ones."""
    seen: dict[Hashable, int] = {}

    def numbered(values: Iterable[Any]) -> list[int]:
        return [seen.setdefault(token(value, clock), len(seen)) for value in _timed(values, clock)]

    return numbered(these), numbered(those)


def _timed(values: Iterable[Any], clock: Clock) -> Iterator[Any]:
    for position, value in enumerate(values):
        if not position % 4096:
            clock.check()
        yield value
