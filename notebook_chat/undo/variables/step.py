"""What one stretch of an agent's code changed. It is all done on the main thread, just before and just after."""

import contextlib
import gc
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...hosts.runs.execution import Effects
from ...kernel import callables, estimators, schema
from . import arrays, frames
from .graph import Graph, Holder, Node, TooLarge, fingerprint, look, reached
from .instances import Instance
from .kinds import CONTAINERS, PLAIN, alike
from .reach import Reach, is_listed, reach_of

ABSENT: Any = type("Absent", (), {})()

# Copies that a step turned out not to need. The turn's next step is likely to read the same data.
UnusedBackups = dict[arrays.Layout, arrays.ArrayState]

_SEARCHED_FOR_ALIASES = 100_000  # objects, beyond those that the code reaches
_FIRST_LOOK = 200  # for each name, so that a large one does not use up the search


@dataclass(frozen=True)
class Unheld:
    """Stands for a value that is too large to keep alive."""

    address: int
    headline: str
    fingerprint: bytes | None


@dataclass
class Touched:
    """A name that the step changed, or may have."""

    old: Any
    new: Any
    path: set[int] = field(default_factory=set)  # the objects under it that changed, and those that lead to them
    doubt: str = ""  # the type of something under it that may have changed unseen
    obstacle: str = ""

    @property
    def is_only_doubted(self) -> bool:
        return bool(self.doubt) and not self.path and (self.old is self.new or type(self.old) is Unheld)


@contextlib.contextmanager
def uncollected() -> Iterator[None]:
    """The collector would go over a large graph again and again while it grows."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def survey(source: str, namespace: dict[str, Any], room: int) -> Reach:
    """With the sizes of the values that the code only replaces."""
    reach = reach_of(source, namespace, room)
    replaced = Graph(namespace, reach.graph.nodes)
    for name in reach.uses.stored - reach.sizes.keys() - reach.oversized.keys():
        try:
            replaced.add(namespace.get(name), name, room)
        except TooLarge as large:
            reach.oversized[name] = large.size
    return reach


class Step:
    def __init__(self, source: str, namespace: dict[str, Any], room: int) -> None:
        self.reach, self._namespace = survey(source, namespace, room), namespace
        self.graph = self.reach.graph
        self.changed: dict[int, Any] = {}  # the new states
        self.touched: dict[str, Touched] = {}
        self._bindings = namespace.copy()
        for name in self.reach.oversized:
            value = self._bindings[name]
            is_used = name in self.reach.uses.loaded or self.reach.uses.everything
            self._bindings[name] = Unheld(
                id(value), schema.headline(value), fingerprint(value, namespace) if is_used else b""
            )

    def secure(self, kept: Container[int], unused: UnusedBackups, make_room: Callable[[int], None]) -> None:
        """Copy what must be. The turn has already `kept` some, and `unused` is used up."""
        costly = [(node, key not in kept and self.graph.needs_copy(key)) for key, node in self.graph.costly()]
        make_room(sum(kind.copy_size(state) for (_, kind, state, _), copy in costly if copy))
        for (_, _, state, _), copy in costly if unused else ():
            if copy and (array := arrays.state_in(state)) and array.layout in unused:
                arrays.reuse(array, unused[array.layout])
        unused.clear()
        for (value, kind, state, _), copy in costly:
            kind.secure(value, state, copy)

    def unused_backups(self) -> UnusedBackups:
        unchanged = (arrays.state_in(node[2]) for key, node in self.graph.costly() if key not in self.changed)
        return {array.layout: array for array in unchanged if array and array.copy is not None}

    def finish(self, earlier: Callable[[int], Any]) -> dict[str, Touched]:
        """`earlier` gives an object's state at the start of the turn, if that was kept."""
        graph, now = self.graph, self._namespace.copy()
        unsure = self._find_changes()
        touched = {name: one for name in self._bindings | now if (one := self._compare_binding(name, now))}

        def entry(name: str) -> Touched:
            return touched.setdefault(name, Touched(self._bindings[name], now.get(name, ABSENT)))

        for key in unsure:
            is_inside, what = self._is_inside_changed(key), type(graph.nodes[key][0]).__name__
            for name in graph.above([key]):
                if type(name) is str and name in self.reach.uses.loaded and is_listed(name):
                    if is_inside:
                        entry(name).obstacle = f"It holds a {what}, which cannot be put back."
                    if schema.family(self._bindings[name]) != "estimator":  # fitting one shows in its attributes
                        entry(name).doubt = what
        if self.changed:
            self._find_aliases()
            ways = graph.above(self.changed, lambda key, holder: self._shows_in(key, holder, earlier))
            for name in ways:
                if type(name) is str and is_listed(name):
                    entry(name).path = reached(ways, name)
        self._untie_frames(touched, now)
        self.touched = dict(touched)
        return touched

    def report(self, effects: Effects) -> None:
        effects.read.update(self.reach.uses.loaded)
        for name, one in self.touched.items():
            is_same = one.old is one.new or (type(one.old) is Unheld and one.old.address == id(one.new))
            (effects.doubted if one.is_only_doubted else effects.changed if is_same else effects.rebound).add(name)

    def _untie_frames(self, touched: dict[str, Touched], now: dict[str, Any]) -> None:
        def is_gone(frame: Any) -> bool:
            return any(one.old is frame for one in touched.values()) and all(one is not frame for one in now.values())

        for one in touched.values():
            if one.new is not one.old and type(one.new).__name__ in ("DataFrame", "Series"):
                frames.untie(one.new, is_gone)

    def _find_changes(self) -> list[int]:
        """Returns the objects of which it cannot tell."""
        unsure = []
        for key, (value, kind, state, _) in self.graph.nodes.items():
            try:
                new = look(value, kind) if kind.is_costly else kind.read(value)
                if not kind.same(state, new):
                    self.changed[key] = new
                elif kind.is_unsure(state):
                    unsure.append(key)
            except Exception:
                unsure.append(key)
        return unsure

    def _compare_binding(self, name: str, now: dict[str, Any]) -> Touched | None:
        old, new = self._bindings.get(name, ABSENT), now.get(name, ABSENT)
        if old is new or not is_listed(name):
            return None
        if type(old) is Unheld and old.address == id(new):
            if old.fingerprint is None:
                return Touched(old, new, doubt=type(new).__name__)
            if old.fingerprint in (b"", old.fingerprint and fingerprint(new, self._namespace)):
                return None
        return None if alike(old, new) or (old is ABSENT and _is_import(new)) else Touched(old, new)

    def _is_inside_changed(self, key: int) -> bool:
        """Whether it is part of an instance that changed, which then would not be whole without it."""
        nodes, stack, seen = self.graph.nodes, [key], {key}
        while stack:
            for holder in self.graph.holders(stack.pop()):
                if type(holder) is int and holder not in seen:
                    seen.add(holder)
                    if (
                        isinstance(nodes[holder][1], Instance)
                        and holder in self.changed
                        and not self._is_refit(holder, key)
                    ):
                        return True
                    if type(nodes[holder][0]) in CONTAINERS:
                        stack.append(holder)
        return False

    def _is_refit(self, holder: int, key: int) -> bool:
        """XGBoost and LightGBM put a new native model in the old one's place. New parameters are written into it."""
        value, kind, state, _ = self.graph.nodes[holder]
        if not isinstance(kind, Instance) or schema.family(value) != "estimator":
            return False
        old, new = kind.fields(state), kind.fields(self.changed[holder])
        is_replaced = key in set(map(id, old.values())) - set(map(id, new.values()))
        given = [name for name in old | new if estimators.is_given(str(name))]
        return is_replaced and all(alike(old.get(name, ABSENT), new.get(name, ABSENT)) for name in given)

    def _find_aliases(self) -> None:
        """Other names for what changed go back with it anyway. This is only to list them."""
        graph, reach = self.graph, self.reach
        most = len(graph.nodes) + _SEARCHED_FOR_ALIASES
        names = [n for n in self._bindings if n not in reach.sizes and n not in reach.oversized and is_listed(n)]
        larger = [name for name in names if not self._add(name, min(most, len(graph.nodes) + _FIRST_LOOK))]
        for name in larger:
            self._add(name, len(graph.nodes) + (most - len(graph.nodes)) // len(larger))

    def _add(self, name: str, most: int) -> bool:
        value = self._bindings[name]
        if type(value) in CONTAINERS and len(value) > _SEARCHED_FOR_ALIASES:
            return True
        with contextlib.suppress(TooLarge):
            self.graph.add(value, name, most=most)
            return True
        return False

    def _shows_in(self, key: int, holder: Holder, earlier: Callable[[int], Any]) -> bool:
        """A view may not cover the part of an array that changed."""
        if key not in self.changed or type(holder) is not int:
            return True
        owner = arrays.state_in(earlier(key) or self.graph.nodes[key][2])
        view = arrays.state_in(self.graph.nodes[holder][2])
        if not (owner and view and view.owner is not None and arrays.has_former(view.layout, owner)):
            return True
        return not arrays.same_values(arrays.former(view.layout, owner), arrays.plain(self.graph.nodes[holder][0]))

    def swapped(self, key: int) -> tuple[list[Any], list[Any]]:
        """What an object that changed has gained, and what it has let go of."""
        _, kind, state, _ = self.graph.nodes[key]
        had, has = (
            {id(item): item for item in kind.held(one) if type(item) not in PLAIN} for one in (state, self.changed[key])
        )
        return [has[key] for key in has.keys() - had.keys()], [had[key] for key in had.keys() - has.keys()]

    def made(self, values: list[Any], kept: Mapping[int, Any]) -> tuple[dict[int, Node], int]:
        """The objects under these that were not there before, and about their bytes."""
        made = Graph(self._namespace, self.graph.nodes, kept)
        try:
            size = made.add_all(values, None)
        except TooLarge as large:  # then later work on them goes unnoticed
            return {}, large.size
        for _, (value, kind, state, _) in made.costly():
            kind.secure(value, state, False)
        return made.nodes, size

    def dropped(self, values: list[Any]) -> tuple[dict[int, Any], int]:
        """The objects that were under these, and about their bytes."""
        nodes, unreached = self.graph.nodes, Graph(self._namespace, self.graph.nodes)
        found = [nodes[key] for key in self.graph.below(values)]
        size = sum(kind.size(state) for _, kind, state, _ in found) + sum(unreached.add(one, None) for one in values)
        return {id(node[0]): node[0] for node in (*found, *unreached.nodes.values())}, size


def _is_import(value: Any) -> bool:
    return issubclass(type(value), type(gc)) or callables.is_imported(value)
