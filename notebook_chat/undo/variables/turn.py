"""Adds up what a turn's steps did to the variables. It is for the main thread."""

import contextlib
import time
from collections.abc import Sequence
from typing import Any

from ...conversation.changes import Change, Fact
from ...kernel import schema
from ..compare.comparison import Comparison
from . import catalog, summary
from .entries import LET_GO, TOO_LARGE, Entry, Kept, with_aliases
from .kinds import alike
from .natives import is_any_on_gpu
from .past import Past
from .step import ABSENT, Step, Touched, Unheld, UnusedBackups

_NOTE_BYTES = 250  # of an object that the turn made
_COMPARING_SECONDS = 3.0  # for one step. Past it, summaries give types and shapes alone


class TurnVariables:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.entries: dict[str, Entry] = {}
        self.unused_backups: UnusedBackups = {}
        self._steps = 0

    @property
    def size(self) -> int:
        return sum(entry.size for entry in list(self.entries.values()))

    def listed(self) -> list[Change]:
        """Losses first, and new names last."""
        pairs = [(entry.as_change(), not entry.was) for entry in self.entries.values() if entry.comparison]
        pairs.sort(key=lambda pair: (not any(fact.loss for fact in pair[0].facts), pair[1]))
        return [change for change, _ in pairs]

    def kept(self) -> dict[int, Kept]:
        kept: dict[int, Kept] = {}
        for entry in self.entries.values():
            kept |= entry.made
            kept |= entry.path
        return kept

    def give_up(self, entry: Entry, why: str) -> int:
        """Returns the bytes that this frees."""
        entries = with_aliases([entry], self.entries.values())
        size = sum(one.size for one in entries)
        for one in entries:
            one.give_up(why)
        return size

    def let_go(self, others: set[int]) -> None:
        """Of values that the person has since deleted or replaced, unless they are among `others` that are kept."""
        for entry in self.entries.values():
            is_gone = entry.here is not self.namespace.get(entry.name, ABSENT) and id(entry.here) not in others
            if is_gone and not entry.undone:
                entry.is_orphaned = True
                if entry.made:
                    entry.here, entry.made = LET_GO, {}

    def absorb(self, step: Step, kept: dict[int, Kept]) -> bool:
        """Whether the step changed anything."""

        def earlier(key: int) -> Any:
            return kept[key].there if key in kept else None

        touched, nodes = step.finish(earlier), step.graph.nodes
        self.unused_backups = step.unused_backups()
        if not touched:
            return False
        self._steps += 1
        involved = {key for one in touched.values() for key in one.path}
        for entry in self.entries.values():  # what it held before the turn may since have changed under another name
            if inherited := involved & entry.dropped:
                touched.setdefault(entry.name, Touched(entry.here, entry.here)).path |= inherited
        again = step.changed.keys() & kept.keys()
        mixed = {key for key in again if not kept[key].kind.same(kept[key].here, nodes[key][2])}
        for key in involved:
            value, kind, state, _ = nodes[key]
            if key not in kept:
                kind.secure(value, state, True)  # for one that only the search for aliases has found
                kept[key] = Kept(value, kind, state, state, self._steps)
            kept[key].here = step.changed.get(key, kept[key].here)
        unweighed, entries = step.changed.keys() - again, dict[Entry, Touched]()
        has_shed = False
        for name, one in touched.items():
            entries[entry := self._enter(name, one, kept, mixed)] = one
            if not entry.obstacle:
                has_shed |= _weigh(entry, one, step, kept, unweighed)
        past, deadline = Past(earlier), time.monotonic() + _COMPARING_SECONDS
        for entry, one in entries.items():
            entry.comparison = _described(entry, one, past if time.monotonic() < deadline else None)
            if entry.obstacle:
                entry.give_up(entry.obstacle)
        if has_shed:
            self._sort_made(kept)
        return True

    def _sort_made(self, kept: dict[int, Kept]) -> None:
        """What one step made, a later one may have moved to another name, or let go of."""
        unclaimed = dict(kept)
        for entry in self.entries.values():
            had, entry.made = entry.made, {}
            stack: list[Sequence[Any]] = [[entry.here]]
            while stack:
                for key in unclaimed.keys() & map(id, stack.pop()):
                    one = unclaimed.pop(key)
                    stack.append(one.kind.held(one.here))
                    if one.there is None:
                        entry.made[key] = one
            if had.keys() != entry.made.keys():
                entry.made_size = sum(one.kind.size(one.here) for one in entry.made.values())
                entry.copied_size = max(0, entry.copied_size + _NOTE_BYTES * (len(entry.made) - len(had)))

    def _enter(self, name: str, touched: Touched, kept: dict[int, Kept], mixed: set[int]) -> Entry:
        old = touched.old
        if (entry := self.entries.get(name)) is None or not (entry.comparison or entry.path):
            entry = self.entries[name] = Entry(name, old, old, _headline(touched, kept))
        if entry.obstacle:
            return entry
        if type(old) is Unheld:  # nothing more is known of what it holds
            entry.is_mixed, entry.made = entry.is_mixed or old.address != id(entry.here), {}
        else:
            entry.is_mixed |= not alike(entry.here, old) or not mixed.isdisjoint(touched.path)
        entry.here = touched.new
        entry.path |= {key: kept[key] for key in touched.path if kept[key].there is not None}
        entry.obstacle = _obstacle(entry, touched)
        return entry


def _obstacle(entry: Entry, touched: Touched) -> str:
    found = [one.kind.obstacle(one.there, one.here) for one in entry.path.values() if one.differs]
    if entry.there is not ABSENT:
        found += [TOO_LARGE * (type(touched.old) is Unheld), touched.obstacle]
        if entry.there is not entry.here and catalog.is_resource(entry.there):
            found.append("What it had open is not kept open.")
        if touched.is_only_doubted and not entry.comparison:
            found.append(f"Undo cannot see into a {touched.doubt}.")
    return next(filter(None, found), "")


def _headline(touched: Touched, kept: dict[int, Kept]) -> str:
    if type(old := touched.old) is Unheld:
        return old.headline
    if old is ABSENT:
        return ""
    past = Past(lambda key: kept[key].there if key in touched.path else None)
    with contextlib.suppress(Exception):
        if schema.family(old) == "container" and (contents := past.contents(old)):
            return f"{type(old).__name__} of {len(contents.values):,}"
        return schema.headline(past.former(old))
    return type(old).__name__


def _weigh(entry: Entry, touched: Touched, step: Step, kept: dict[int, Kept], unweighed: set[int]) -> bool:
    """Notes what the step made under that name, and what it let go of. Returns whether the turn had made that."""
    gained, lost, shed = list[Any](), list[Any](), list[Any]()
    if touched.old is not touched.new:
        shed.append(touched.old)
        gained, lost = [touched.new], [touched.old] * (touched.old is entry.there)
    elif entry.there is touched.old:
        entry.changed_size = step.reach.sizes.get(entry.name, 0)
    for key in touched.path & step.changed.keys():
        new, old = step.swapped(key)
        gained += new
        shed += old
        if key in unweighed:  # aliases share one copy
            unweighed.remove(key)
            _, kind, state, _ = step.graph.nodes[key]
            entry.copied_size += kind.kept_size(state, step.changed[key])
            lost += old * (not kind.weighs_what_it_drops)
    made, made_size = step.made(gained, kept)
    for key, (value, kind, state, _) in made.items():
        entry.made[key] = kept[key] = Kept(value, kind, state)
    dropped, dropped_size = step.dropped(lost)
    entry.dropped |= dropped.keys()
    entry.made_size += made_size
    entry.copied_size += dropped_size + _NOTE_BYTES * len(made)
    if is_any_on_gpu(dropped.values()):
        entry.obstacle = "Nothing is kept on a GPU."
    return any(id(one) in kept and kept[id(one)].there is None for one in shed)


def _described(entry: Entry, touched: Touched, past: Past | None) -> Comparison | None:
    old, new = entry.there, touched.new
    if touched.is_only_doubted and entry.obstacle:
        return entry.comparison or Comparison([Fact(text="may have changed"), Fact(text=entry.was)])
    if new is ABSENT and not entry.was:
        return None
    is_known = old is not LET_GO and type(touched.old) is not Unheld
    if is_known and alike(old, new) and not any(one.differs for one in entry.path.values()):
        return None
    if not (is_known and past):
        return summary.outline(entry.was, new, "changed")
    facts, detail = summary.compare(old, new, entry.was, past)
    if touched.doubt and old is new and not entry.obstacle:
        facts = [*facts, Fact(text=f"Undo leaves the {touched.doubt} in it as it is")]
    return Comparison(facts, detail)
