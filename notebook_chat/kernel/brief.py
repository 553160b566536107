"""Values as short text. Numbers keep every digit, and each cut says how much is missing."""

import datetime
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ..limits import shorten
from . import fields, limits, schema

_ITEMS = 20  # of a container
_LEVELS = 3
_WHOLE_ARRAY = 100  # elements
_ARRAY_AXES = 5
_LONGEST_INT_BITS = 4000
_BRACKETS = {list: ("[", "]"), tuple: ("(", ")"), dict: ("{", "}"), set: ("{", "}")}


class Verbatim(str):
    """Text that stands for a value of another type, and so has no quotes."""


def end_positions(count: int, each: int) -> list[int]:
    return sorted({*range(min(count, each)), *range(max(0, count - each), count)})


class Brief:
    """Once it has written `room` characters, it only counts what is left."""

    def __init__(self, text_chars: int = 2000, room: int = limits.DESCRIPTION_CHARS) -> None:
        self._text_chars, self._room = text_chars, room

    def whole(self, value: Any) -> str:
        """For the object that is being looked at, whose type has been said."""
        family = schema.family(value)
        if family == "record":
            return "\n".join(f"  {line}" for line in self._fields(value, " = ", _LEVELS, limits.COLUMNS))
        if family in ("xarray", "array") and not is_numpy(value):
            return f"As its library prints it, which may round and shorten:\n{self._plain(value)}"
        return self._container(value, _LEVELS) if family == "container" else self.of(value)

    def of(self, value: Any, level: int = _LEVELS) -> str:
        family, kind = schema.family(value), type(value)
        if family in ("other", "callable", "estimator"):
            return self._spent(self._plain(value))
        if fields.descends_from(value, "numpy", "MaskedConstant"):
            return self._spent("masked")
        if level > 0 and is_numpy(value):
            return f"array({self._array(value, level - 1)})"
        if level > 0 and family == "record" and not fields.is_opaque(value):
            return f"{kind.__name__}({', '.join(self._fields(value, '=', level - 1, _ITEMS))})"
        if level > 0 and family == "container":
            inside = self._container(value, level)
            return inside if kind in _BRACKETS or not value else f"{kind.__name__}({inside})"
        return self._spent(f"<{schema.headline(value)}>")

    def _plain(self, value: Any) -> str:
        kind, most = type(value), self._text_chars
        if kind is Verbatim:
            return str(value)
        if fields.descends_from(value, "numpy", "generic"):
            if value.dtype.names:
                return self._row(value, 1)
            if value.dtype.kind not in "SU":
                return str(value)
            value = value.item()
            kind = type(value)
        if kind in (str, bytes, bytearray):
            unit = "characters" if kind is str else "bytes"
            return repr(value[:most]) + (f"… ({len(value):,} {unit})" if len(value) > most else "")
        if kind is int and value.bit_length() > _LONGEST_INT_BITS:
            return f"<int of {value.bit_length():,} bits>"
        if issubclass(kind, datetime.date | datetime.time | datetime.timedelta):
            return str(value)
        try:
            return shorten(repr(value), 2 * most)
        except Exception as error:
            return f"<{kind.__name__}, whose repr failed with {type(error).__name__}>"

    def _container(self, value: Any, level: int) -> str:
        if not value:
            return repr(value) if type(value) in _BRACKETS else f"{type(value).__name__}()"
        if isinstance(value, dict):
            items = (f"{self.of(key, level - 1)}: {self.of(item, level - 1)}" for key, item in value.items())
        else:
            items = (self.of(item, level - 1) for item in value)
        opening, closing = next((pair for kind, pair in _BRACKETS.items() if isinstance(value, kind)), ("[", "]"))
        comma = "," if isinstance(value, tuple) and len(value) == 1 else ""
        return f"{opening}{', '.join(self._some(items, len(value), _ITEMS))}{comma}{closing}"

    def _fields(self, value: Any, equals: str, level: int, most: int) -> Iterator[str]:
        def shown(name: str, item: Any) -> str:
            why = fields.withheld(value, name)
            return self._spent(f"{name}{equals}") + (f"<{why}>" if why else self.of(item, level))

        held = fields.stored(value)
        return self._some((shown(name, item) for name, item in held.items()), len(held), most)

    def _some(self, items: Iterable[str], count: int, most: int) -> Iterator[str]:
        for item in islice(items, most):
            yield item
            count -= 1
            if self._room <= 0:
                break
        if count > 0:
            yield f"… {count:,} more"

    def _array(self, array: Any, level: int, at: tuple[int, ...] = ()) -> str:
        """By indexing, which keeps a mask and heeds no print options."""
        if len(at) == array.ndim:
            element = array[at]
            return self._row(element, level) if array.dtype.names else self.of(element, level)
        count = array.shape[len(at)]
        if self._room <= 0:
            return f"[… {count:,} more]"
        each = limits.PREVIEW_ROWS if array.ndim == 1 else 3 if array.ndim < _ARRAY_AXES else 1
        positions = end_positions(count, count if 0 < array.size <= _WHOLE_ARRAY else each)
        items = [self._array(array, level, (*at, position)) for position in positions]
        if len(items) < count:
            items.insert(each, f"… {count - len(items):,} more …")
        return f"[{', '.join(items)}]"

    def _row(self, row: Any, level: int) -> str:
        names = row.dtype.names
        items = (f"{schema.label(name)}={self.of(row[name], max(level, 1))}" for name in names)
        return f"({', '.join(self._some(items, len(names), limits.PREVIEW_COLUMNS))})"

    def _spent(self, text: str) -> str:
        self._room -= len(text) + 2
        return text


def is_numpy(value: Any) -> bool:
    """Not another library's subclass, which may have units."""
    return schema.family(value) == "array" and fields.package_of(type(value)) == "numpy"
