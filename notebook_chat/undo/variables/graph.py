"""The objects that some values reach, each with its state, and what holds each."""

import contextlib
import marshal
import math
import sys
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import Any

import xxhash

from . import arrays, catalog, frames
from .instances import Function, Instance
from .kinds import PLAIN, Kind

MOST_OBJECTS = 3_000_000

_ALWAYS_COPIED_BYTES = 4_000_000
_MANY = 64

Holder = int | str | None  # an object's id, or a variable's name
Node = tuple[Any, Kind, Any, Holder]  # an object, its kind, its state, and the first holder that was found


class TooLarge(Exception):
    def __init__(self, size: int) -> None:
        self.size = size  # at least


class Graph:
    def __init__(self, namespace: dict[str, Any], known: Container[int] = (), also: Container[int] = ()) -> None:
        """It does not go into the objects that are `known`, or `also` known."""
        self.nodes: dict[int, Node] = {}
        self.functions: list[Any] = []  # whose globals are the namespace
        self.holds_namespace = False
        self._namespace, self._known, self._also = namespace, known, also
        self._other_holders: defaultdict[int, list[Holder]] = defaultdict(list)
        self._inert: set[type] = set(PLAIN)
        self._kinds: dict[type, Kind | None] = {}

    def add(self, value: Any, holder: Holder, room: float = math.inf, most: int = MOST_OBJECTS) -> int:
        """Returns about the bytes that this adds. Past `room`, or `most` objects in all, nothing is added."""
        return self.add_all([value], holder, room, most) + (sys.getsizeof(value) if type(value) in PLAIN else 0)

    def add_all(self, values: Sequence[Any], holder: Holder, room: float = math.inf, most: int = MOST_OBJECTS) -> int:
        nodes, inert, kinds, known, others = self.nodes, self._inert, self._kinds, self._known, self._other_holders
        count, size, stack = len(nodes), 0, [(values, holder)]
        while stack:
            values, holder = stack.pop()
            if len(values) > _MANY and inert.issuperset(map(type, values)):
                continue
            for value in values:
                if (cls := type(value)) in inert:
                    continue
                if (key := id(value)) in nodes:
                    others[key].append(holder)
                    continue
                if key in known or key in self._also or not (kind := kinds.get(cls) or self._first_of(value, stack)):
                    continue
                if value is self._namespace:
                    self.holds_namespace = True
                    continue
                try:
                    state = kind.read(value)
                    held, size = kind.held(state), size + kind.size(state)
                except Exception:
                    kind, state, held = catalog.SEALED, (), ()
                nodes[key] = value, kind, state, holder
                if size > room or len(nodes) > most:
                    while len(nodes) > count:
                        nodes.popitem()
                    raise TooLarge(size)
                if type(kind) is Function and value.__globals__ is self._namespace:
                    self.functions.append(value)
                if len(held) > _MANY or not inert.issuperset(map(type, held)):
                    stack.append((held, key))
        return size

    def _first_of(self, value: Any, stack: list[tuple[Sequence[Any], Holder]]) -> Kind | None:
        cls = type(value)
        try:
            kind = self._kinds[cls] = catalog.kind_of(value)
        except Exception:  # its class does something unusual
            kind = self._kinds[cls] = catalog.SEALED
        if kind is None:
            self._inert.add(cls)
        elif isinstance(kind, Instance) and kind.is_own:
            stack.append(([cls], None))  # its methods can be called, but a change to it is not one to its instances
        return kind

    def value_of(self, name: str) -> Any:
        return self._namespace.get(name)

    def holders(self, key: int) -> list[Holder]:
        found = [self.nodes[key][3], *self._other_holders.get(key, ())]
        return [holder for holder in found if type(holder) is str or holder in self.nodes]

    def above(
        self, keys: Iterable[int], passes: Callable[[int, int], bool] = lambda *_: True
    ) -> dict[Holder, list[int]]:
        """Each name and object from which one of these is reached, with those that it holds on the way."""
        ways: dict[Holder, list[int]] = {key: [] for key in keys}
        stack = [key for key in ways if type(key) is int]
        while stack:
            for holder in self.holders(key := stack.pop()):
                if type(holder) is int and not passes(key, holder):
                    continue
                if holder not in ways and type(holder) is int:
                    stack.append(holder)
                ways.setdefault(holder, []).append(key)
        return ways

    def below(self, values: Iterable[Any]) -> set[int]:
        """The objects that these reached when their states were read."""
        found, stack = set[int](), [values]
        while stack:
            for key in self.nodes.keys() & map(id, stack.pop()):
                if key not in found:
                    found.add(key)
                    _, kind, state, _ = self.nodes[key]
                    if len(held := kind.held(state)) > _MANY or not self._inert.issuperset(map(type, held)):
                        stack.append(held)
        return found

    def costly(self) -> Iterator[tuple[int, Node]]:
        return ((key, node) for key, node in self.nodes.items() if node[1].is_costly)

    def needs_copy(self, key: int) -> bool:
        _, kind, state, _ = self.nodes[key]
        return kind.copy_size(state) <= _ALWAYS_COPIED_BYTES or not self._is_shielded(key)

    def _is_shielded(self, key: int) -> bool:
        """Whether it can be reached only through frames that copy before they write."""
        for holder in self.holders(key):
            if type(holder) is not int:
                return False
            value, kind, _, _ = self.nodes[holder]
            if type(kind) is frames.Frame:
                if not frames.copies_on_write():
                    return False
            elif not (_is_column(value, kind) and self._is_shielded(holder)):
                return False
        return True


def _is_column(value: Any, kind: Kind) -> bool:
    if type(kind) is arrays.Array:
        return bool(value.dtype.kind != "O" or value.base is not None)
    return any(owner.__name__ == "ExtensionArray" for owner in type(value).__mro__)


def look(value: Any, kind: Kind, *, copy: bool = False) -> Any:
    """An object's whole state now."""
    state = kind.read(value)
    if kind.is_costly:
        kind.secure(value, state, copy)
    return state


def reached(ways: dict[Holder, list[int]], start: Holder) -> set[int]:
    """The objects on the ways down from there."""
    found, stack = set[int](), [start]
    while stack:
        fresh = set(ways[stack.pop()]) - found
        found |= fresh
        stack += fresh
    return found


def fingerprint(value: Any, namespace: dict[str, Any]) -> bytes | None:
    """Tells whether it has changed, and keeps nothing alive. None if there is too much to look at."""
    graph, digest = Graph(namespace), xxhash.xxh3_128()
    with contextlib.suppress(TooLarge):
        graph.add(value, None)
        for item, kind, state, _ in graph.nodes.values():
            if kind.is_costly:
                kind.secure(item, state, False)
            digest.update(marshal.dumps(kind.mark(state), 2))
        return digest.digest()
    return None
