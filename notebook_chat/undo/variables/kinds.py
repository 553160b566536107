"""How to read an object's own state and write it back. What it holds has states of its own, so identities last.

Nothing here calls a method that the object's class may have overridden.
"""

import gc
import operator
import sys
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

PLAIN: frozenset[type] = frozenset({str, bytes, int, float, complex, bool, type(None)})

_RECORD_BYTES = 400  # a small object, and what is noted of it
_SAMPLED = 16


class Contents(NamedTuple):
    """A state, laid out for comparing."""

    form: Literal["sequence", "set", "mapping", "fields"]
    values: Sequence[Any]
    keys: Sequence[Any] = ()


def alike(one: Any, other: Any) -> bool:
    """The same object, or plain values that nothing tells apart."""
    if one is other:
        return True
    kind = type(one)
    if kind is not type(other):
        return False
    if kind is tuple:
        return all_alike(one, other)
    if kind in (str, bytes, int):
        return bool(one == other)
    is_scalar = kind in PLAIN or kind.__module__ in ("datetime", "decimal") or _is_numpy_scalar(kind)
    return is_scalar and repr(one) == repr(other)  # which is right for NaN and for -0.0


def all_alike(these: Sequence[Any], those: Sequence[Any]) -> bool:
    return len(these) == len(those) and (all(map(operator.is_, these, those)) or all(map(alike, these, those)))


def _is_numpy_scalar(kind: type) -> bool:
    return (numpy := sys.modules.get("numpy")) is not None and issubclass(kind, numpy.number | numpy.datetime64)


def token(value: Any) -> Any:
    return value if type(value) in PLAIN else id(value)


class Kind:
    """As it stands, it is for an object that cannot change, but may hold some that can."""

    order = 0  # of writing: what hashes its keys goes after the keys
    is_costly = False  # its state is complete only after `secure`
    weighs_what_it_drops = False  # in `kept_size`
    word = ""  # for a change that has no contents to compare

    def read(self, value: Any) -> Any:
        return ()

    def secure(self, value: Any, state: Any, copy: bool) -> None:
        """Do the slow part of reading. Without `copy`, the state need only serve to tell a change."""

    def drop_copy(self, state: Any) -> None:
        """It is now the live state, so it need only serve to tell a change."""

    def copy_size(self, state: Any) -> int:
        return 0

    def held(self, state: Any) -> Sequence[Any]:
        held: Sequence[Any] = state
        return held

    def same(self, old: Any, new: Any) -> bool:
        return all_alike(old, new)

    def mark(self, state: Any) -> Any:
        """Plain values that differ when the state does, and keep nothing alive."""
        return tuple(map(token, self.held(state)))

    def write(self, value: Any, state: Any) -> None:
        pass

    def size(self, state: Any) -> int:
        """About the bytes that the object takes, with its plain values and our record of it."""
        return size_of(state)

    def kept_size(self, old: Any, new: Any) -> int:
        """What it costs to keep `old` while the object stands at `new`."""
        return self.size(old)

    def obstacle(self, old: Any, new: Any) -> str:
        """Why the object cannot go back from `new` to `old`."""
        return ""

    def is_unsure(self, state: Any) -> bool:
        """Whether it could change with no sign of that in its state."""
        return False

    def is_beyond_undo(self, state: Any) -> bool:
        """Whether merely using it is likely to change it for good."""
        return self.is_unsure(state)

    def contents(self, state: Any) -> Contents | None:
        return None


def size_of(items: Sequence[Any]) -> int:
    if len(items) <= 4 * _SAMPLED:
        return _RECORD_BYTES + 16 * len(items)
    sample = items[:: len(items) // _SAMPLED]
    return len(items) * (16 + sum(sys.getsizeof(item) for item in sample if type(item) in PLAIN) // len(sample))


class Holder(Kind):
    def __init__(self, read: Callable[[Any], Iterable[Any]] = gc.get_referents, word: str = "") -> None:
        self._read, self.word = read, word

    def read(self, value: Any) -> Any:
        return tuple(self._read(value))

    def same(self, old: Any, new: Any) -> bool:
        return True

    def mark(self, state: Any) -> Any:
        return None


class Bulk(Kind):
    """Cannot change, but takes memory when it is kept."""

    def __init__(self, measure: Callable[[Any], int]) -> None:
        self._measure = measure

    def read(self, value: Any) -> Any:
        return (self._measure(value),)

    def size(self, state: Any) -> int:
        return int(state[0])


class Items(Kind):
    def __init__(self, base: Any) -> None:
        self._base = base

    def read(self, value: Any) -> Any:
        return tuple(value) if type(value) is self._base else (*self._base.__iter__(value),)

    def write(self, value: Any, state: Any) -> None:
        if self._base is not tuple:
            self._base.clear(value)
            self._base.extend(value, state)

    def contents(self, state: Any) -> Contents:
        return Contents("sequence", state)


class Members(Items):
    order = 1

    def same(self, old: Any, new: Any) -> bool:
        return all_alike(old, new) or _by_type(old) == _by_type(new)

    def write(self, value: Any, state: Any) -> None:
        if self._base is set:
            set.clear(value)
            set.update(value, state)

    def contents(self, state: Any) -> Contents:
        return Contents("set", state)


def _by_type(items: Iterable[Any]) -> set[tuple[int, Any]]:
    return {(id(type(item)), token(item)) for item in items}


class Entries(Kind):
    """Its state is the keys, and then the values."""

    order = 1

    def __init__(self, base: Any) -> None:
        self._base = base

    def read(self, value: Any) -> Any:
        return (*self._base.keys(value), *self._base.values(value))

    def write(self, value: Any, state: Any) -> None:
        put, half = self._base.__setitem__, len(state) // 2
        self._base.clear(value)
        for key, item in zip(state[:half], state[half:], strict=True):
            put(value, key, item)

    def contents(self, state: Any) -> Contents:
        half = len(state) // 2
        return Contents("mapping", state[half:], state[:half])


class ByValue(Kind):
    """A library's object that gives and takes its state as plain values."""

    def __init__(self, get: Callable[[Any], Any], put: Callable[[Any, Any], object], word: str = "") -> None:
        self._get, self._put, self.word = get, put, word

    def read(self, value: Any) -> Any:
        return self._get(value)

    def held(self, state: Any) -> Sequence[Any]:
        return ()

    def same(self, old: Any, new: Any) -> bool:
        return bool(old == new)

    def mark(self, state: Any) -> Any:
        return state

    def write(self, value: Any, state: Any) -> None:
        self._put(value, state)

    def size(self, state: Any) -> int:
        return _RECORD_BYTES + sum(map(sys.getsizeof, state if type(state) is tuple else [state]))


CONTAINERS: dict[type, Kind] = {
    **{base: Items(base) for base in (list, tuple, deque)},
    **{base: Members(base) for base in (set, frozenset)},
    **{base: Entries(base) for base in (dict, OrderedDict)},
}
