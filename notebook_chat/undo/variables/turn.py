"""All that one turn did to the variables, and what it takes to go back and forth. It is for the main thread."""

import contextlib
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from ...conversation.changes import Change, Fact
from ...conversation.texts import encodable
from ...kernel import schema
from ..compare.comparison import Comparison
from ..source import CannotUndo
from . import summary
from .graph import look
from .kinds import Kind, alike
from .natives import is_any_on_gpu
from .past import Past
from .step import ABSENT, Step, Touched, Unheld, is_resource

TOO_LARGE = "It is too large to keep a copy of."

_LET_GO: Any = object()
_NOTE_BYTES = 250  # of an object that the turn made
_COMPARING_SECONDS = 3.0  # for one step. Past it, summaries give types and shapes alone


@dataclass(slots=True)
class Kept:
    value: Any
    kind: Kind
    here: Any  # the state in which it should be now
    there: Any = None  # the one that an exchange would give it. None for an object that the turn made

    @property
    def differs(self) -> bool:
        return self.there is not None and not self.kind.same(self.there, self.here)

    def is_as_left(self) -> bool:
        try:
            return self.kind.same(self.here, look(self.value, self.kind))
        except Exception:
            return False


@dataclass
class Entry:
    name: str
    there: Any
    here: Any
    was: str  # its type and shape before the turn
    path: dict[int, Kept] = field(default_factory=dict)  # what changed under it, and what leads there
    made: dict[int, Kept] = field(default_factory=dict)  # what Undo would take away
    dropped: set[int] = field(default_factory=set)  # what Undo would bring back
    size: int = 0
    obstacle: str = ""
    doubt: str = ""
    is_mixed: bool = False  # someone else changed it between two steps
    undone: bool = False
    comparison: Comparison | None = None  # None while the turn has left it as it was

    def give_up(self, why: str) -> None:
        self.obstacle, self.there, self.here, self.size = self.obstacle or why, _LET_GO, _LET_GO, 0
        self.path, self.made, self.dropped = {}, {}, set()

    def as_change(self) -> Change:
        facts, detail = self.comparison or Comparison([])
        name, obstacle = encodable(self.name), self.obstacle
        return Change(
            id=f"variable:{name}",
            kind="variable",
            name=name,
            facts=facts,
            obstacle=obstacle,
            undone=self.undone,
            has_detail=bool(detail),
        )


class TurnVariables:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.entries: dict[str, Entry] = {}
        self._namespace = namespace

    @property
    def size(self) -> int:
        return sum(entry.size for entry in list(self.entries.values()))

    def listed(self) -> list[Change]:
        """Losses first, and new names last."""
        entries = [entry for entry in self.entries.values() if entry.comparison]
        pairs = [(entry.as_change(), not entry.was) for entry in entries]
        pairs.sort(key=lambda pair: (not any(fact.loss for fact in pair[0].facts), pair[1]))
        return [change for change, _ in pairs]

    def kept(self) -> dict[int, Kept]:
        kept: dict[int, Kept] = {}
        for entry in self.entries.values():
            kept |= entry.made
            kept |= entry.path
        return kept

    # A step

    def absorb(self, step: Step, kept: dict[int, Kept]) -> bool:
        """Whether the step changed anything."""

        def earlier(key: int) -> Any:
            return kept[key].there if key in kept else None

        touched = step.finish(earlier)
        if not touched:
            return False
        involved = {key for one in touched.values() for key in one.path}
        for entry in self.entries.values():  # what it held before the turn may since have changed under another name
            if inherited := involved & entry.dropped:
                touched.setdefault(entry.name, Touched(entry.here, entry.here)).path |= inherited
        mixed = {
            key
            for key in step.changed.keys() & kept.keys()
            if not kept[key].kind.same(kept[key].here, step.graph.nodes[key][2])
        }
        unweighed = step.changed.keys() - kept.keys()
        for key in involved:
            value, kind, state, _ = step.graph.nodes[key]
            if key not in kept:
                kind.secure(value, state, True)  # for one that only the search for aliases has found
                kept[key] = Kept(value, kind, step.changed.get(key, state), state)
            elif key in step.changed:
                kept[key].here = step.changed[key]
        entries = [self._enter(name, one, kept, mixed) for name, one in touched.items()]
        for entry in entries:
            if not entry.obstacle:
                self._weigh(entry, touched[entry.name], step, kept, unweighed)
        past, deadline = Past(earlier), time.monotonic() + _COMPARING_SECONDS
        for entry in entries:
            self._describe(entry, touched[entry.name], past if time.monotonic() < deadline else None)
        return True

    def _enter(self, name: str, touched: Touched, kept: dict[int, Kept], mixed: set[int]) -> Entry:
        old, new = touched.old, touched.new
        if (entry := self.entries.get(name)) is None or not (entry.comparison or entry.path):
            entry = self.entries[name] = Entry(name, old, old, self._headline(old, touched, kept))
        entry.is_mixed |= not alike(entry.here, old) or not mixed.isdisjoint(touched.path)
        entry.doubt = touched.doubt or entry.doubt
        if entry.obstacle:
            return entry
        entry.here = new
        entry.path |= {key: kept[key] for key in touched.path if kept[key].there is not None}
        obstacles = [one.kind.obstacle(one.there, one.here) for one in entry.path.values() if one.differs]
        if entry.there is not ABSENT:
            obstacles += [touched.obstacle, TOO_LARGE * (type(entry.there) is Unheld)]
            if entry.there is not new and is_resource(entry.there):
                obstacles.append("What it had open is not kept open.")
        entry.obstacle = next(filter(None, obstacles), "")
        return entry

    def _headline(self, old: Any, touched: Touched, kept: dict[int, Kept]) -> str:
        if type(old) is Unheld:
            return old.headline
        if old is ABSENT:
            return ""
        past = Past(lambda key: kept[key].there if key in touched.path else None)
        with contextlib.suppress(Exception):
            if schema.family(old) == "container" and (contents := past.contents(old)):
                return f"{type(old).__name__} of {len(contents.values):,}"
            return schema.headline(past.former(old))
        return type(old).__name__

    def _weigh(self, entry: Entry, touched: Touched, step: Step, kept: dict[int, Kept], unweighed: set[int]) -> None:
        """Notes what the step made under that name, and what it let go of."""
        gained, lost = list[Any](), list[Any]()
        if touched.old is not touched.new:
            gained, lost = [touched.new], [touched.old] * (touched.old is entry.there)
        for key in touched.path & step.changed.keys():
            new, old = step.swapped(key)
            gained += new
            if key in unweighed:  # aliases share one copy
                unweighed.remove(key)
                _, kind, state, _ = step.graph.nodes[key]
                entry.size += kind.kept_size(state, step.changed[key])
                lost += old * (not kind.weighs_what_it_drops)
        for key, (value, kind, state, _) in step.made(gained, kept).items():
            entry.made[key] = kept[key] = Kept(value, kind, state)
            entry.size += _NOTE_BYTES
        dropped, size = step.dropped(lost)
        entry.dropped |= dropped.keys()
        entry.size += size
        if is_any_on_gpu(dropped.values()):
            entry.obstacle = "Nothing is kept on a GPU."

    def _describe(self, entry: Entry, touched: Touched, past: Past | None) -> None:
        old, new = entry.there, touched.new
        is_lost = old is _LET_GO or type(old) is Unheld
        if (entry.doubt and touched.old is new and not touched.path and not entry.comparison) or (
            type(old) is Unheld and touched.doubt
        ):
            facts = [Fact(text="may have changed"), Fact(text=entry.was)]
            entry.comparison = Comparison(facts)
            entry.give_up(f"Undo cannot see into a {entry.doubt}.")
        elif is_lost:
            entry.comparison = summary.outline(entry.was, new, "changed") if entry.was or new is not ABSENT else None
        elif not alike(old, new) or any(one.differs for one in entry.path.values()):
            is_passing = old is ABSENT and new is ABSENT
            entry.comparison = (
                None
                if is_passing
                else summary.compare(old, new, entry.was, past)
                if past
                else summary.outline(entry.was, new, "changed")
            )
        else:
            entry.comparison = None
        if entry.obstacle:
            entry.give_up(entry.obstacle)

    # Undo and Redo

    def with_aliases(self, names: Collection[str]) -> list[Entry]:
        """Names that share an object which changed can only go back together."""
        chosen = {name: self.entries[name] for name in names}
        left = [
            entry for entry in self.entries.values() if entry.comparison and entry.path and entry.name not in chosen
        ]
        keys = {key for entry in chosen.values() for key in entry.path}
        while joining := [entry for entry in left if entry.name not in chosen and not keys.isdisjoint(entry.path)]:
            chosen |= {entry.name: entry for entry in joining}
            keys.update(key for entry in joining for key in entry.path)
        return list(chosen.values())

    def conflicts(self, entries: Iterable[Entry]) -> list[Entry]:
        verdicts: dict[int, bool] = {}

        def are_as_left(objects: dict[int, Kept]) -> bool:
            return all(
                verdicts[key] if key in verdicts else verdicts.setdefault(key, one.is_as_left())
                for key, one in objects.items()
            )

        return [
            entry
            for entry in entries
            if entry.is_mixed
            or not alike(entry.here, self._namespace.get(entry.name, ABSENT))
            or not are_as_left(entry.path)
            or not (entry.undone or are_as_left(entry.made))
        ]

    def exchange(self, entries: Collection[Entry]) -> None:
        """All is read before anything is written, so a failure to copy changes nothing."""
        objects = {key: one for entry in entries for key, one in entry.path.items()}
        present = {key: look(one.value, one.kind, copy=True) for key, one in objects.items()}
        for key, one in objects.items():
            if (
                obstacle := one.kind.obstacle(one.there, present[key])
                if not one.kind.same(one.there, present[key])
                else ""
            ):
                raise CannotUndo(
                    f"A {type(one.value).__name__} cannot go back, after what was done to it since. {obstacle}"
                )
        for key, one in sorted(objects.items(), key=lambda pair: pair[1].kind.order):
            one.kind.write(one.value, one.there)
            one.here, one.there = one.there, present[key]
            one.kind.drop_copy(one.here)
        for entry in entries:
            entry.here, entry.there = entry.there, self._namespace.get(entry.name, ABSENT)
            entry.undone, entry.is_mixed = not entry.undone, False
            if entry.here is ABSENT:
                self._namespace.pop(entry.name, None)
            else:
                self._namespace[entry.name] = entry.here

    def give_up(self, entry: Entry, why: str) -> int:
        """Returns the bytes that this frees."""
        entries = self.with_aliases([entry.name])
        size = sum(one.size for one in entries)
        for one in entries:
            one.give_up(why)
        return size

    def let_go(self, others: set[int]) -> None:
        """Of values that the person has since deleted or replaced, unless they are among `others` that are kept."""
        for entry in self.entries.values():
            is_replaced = entry.here is not self._namespace.get(entry.name, ABSENT)
            if is_replaced and entry.made and not entry.undone and id(entry.here) not in others:
                entry.here, entry.made = _LET_GO, {}
