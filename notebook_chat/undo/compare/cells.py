"""Values as the short texts of a `Detail`."""

from bisect import bisect_left
from datetime import datetime
from itertools import islice
from typing import Any

from ...conversation.changes import Pair
from ...conversation.texts import encodable
from ...kernel import schema
from . import objects

ROWS = 20
COLUMNS = 8

_CHARS = 60
_LEAD_CHARS = 15  # before the place where two long texts part
_DIGITS = 8
_ITEMS = 8
_MORE_ITEMS = 1000  # to look for a difference in
_LONGEST_INT_BITS = 4000
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", dict: "{}"}


class Word(str):
    """Text that stands for a value of another type, and so never has quotes."""


def text(value: Any) -> str:
    return _cut(_short(value))


def literal(value: Any) -> str:
    """With quotes around text, as in code."""
    return _cut(_exact(value, _ITEMS))


def unchanged(value: Any) -> Pair:
    return Pair(old=(shown := text(value)), new=shown)


def changed(old: Any, new: Any) -> Pair:
    """The two sides never look alike."""
    was, now = _short(old), _short(new)
    if was == now:
        was, now = _exact(old, _MORE_ITEMS), _exact(new, _MORE_ITEMS)
    if was == now:
        if type(old) is type(new):
            return Pair(old=_cut(was), new=f"{_cut(now)} (another)")
        return Pair(old=f"{_cut(was)} ({type(old).__name__})", new=f"{_cut(now)} ({type(new).__name__})")
    shared = _shared_start(was, now)
    start = shared - _LEAD_CHARS if shared >= _CHARS - _LEAD_CHARS and max(len(was), len(now)) > _CHARS else 0
    return Pair(old=_cut(was, start), new=_cut(now, start))


def _shared_start(one: str, other: str) -> int:
    return bisect_left(range(min(len(one), len(other))), True, key=lambda end: one[: end + 1] != other[: end + 1])


def _cut(whole: str, start: int = 0) -> str:
    return encodable("…" * (start > 0) + whole[start : start + _CHARS] + "…" * (len(whole) > start + _CHARS))


def _short(value: Any) -> str:
    kind: Any = type(value)
    if objects.is_scalar(kind) and issubclass(kind, str):
        start = str(value[: _CHARS + 1])
        return str(value) if start and start.isprintable() and value == value.strip() else repr(str(value))
    if objects.is_scalar(kind) and kind.__name__.startswith("float"):
        if value != value:
            return "NaN"
        if abs(float(value)) < 10 ** (_DIGITS - 2):
            return repr(float(f"{float(str(value)):.{_DIGITS}g}"))
    if objects.is_scalar(kind) and issubclass(kind, datetime):
        return str(value).removesuffix(" 00:00:00")  # tables hold dates so
    return _exact(value, _ITEMS)


def _exact(value: Any, most: int, depth: int = 3) -> str:
    """Runs no `__repr__` of anyone's own class."""
    kind: Any = type(value)
    if kind is int and value.bit_length() > _LONGEST_INT_BITS:
        return f"<int of {value.bit_length():,} bits>"
    if kind is Word:
        return str(value)
    if objects.is_scalar(kind) or kind is bytearray:
        return repr(str(value)) if issubclass(kind, str) else str(value)
    is_array = objects.is_array(kind)
    if is_array and not value.ndim:
        return _exact(value[()], most, depth - 1) if depth else "…"
    if kind.__module__ == "numpy" and kind.__name__ in ("void", "record"):
        return _exact(value.item(), most, depth)
    if not (is_array or kind in _BRACKETS):
        return f"<{kind.__name__}>" if schema.family(value) == "container" else f"<{schema.headline(value)}>"
    if not depth:
        return "…"

    def inner(item: Any) -> str:
        return _exact(item, max(_ITEMS, most // len(value)), depth - 1)

    items = (f"{inner(key)}: {inner(item)}" for key, item in value.items()) if kind is dict else map(inner, value)
    brackets, rest = _BRACKETS.get(kind, "[]"), ["…"] * (len(value) > most)
    return f"{brackets[0]}{', '.join([*islice(items, most), *rest])}{brackets[1]}"
