"""The cells that ran before a change to something that they read."""

import bisect
import itertools
import sys
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field

from .history import History, Step, Version
from .reading import is_hidden

Order = Mapping[str, int]  # each cell's index, by its id

_FROM_THE_CHAT, _NOWHERE = -1, sys.maxsize


@dataclass
class Stale:
    changed: set[str] = field(default_factory=set)  # what it read, and has changed since
    inherited: set[str] = field(default_factory=set)  # what it read from a cell that is out of date itself
    rests_on: set[str] = field(default_factory=set)  # those cells
    replies: set[str] = field(default_factory=set)  # that made the changes
    repeats: set[str] = field(default_factory=set)  # what it has changed, and would change a second time


class _Changes:
    """Those of one name that still stand. A change counts for the cells below the one that made it."""

    def __init__(self, current: Version | None, order: Order) -> None:
        self._order = order
        self._versions = list(current.lineage()) if current else []  # the newest first, as in all these lists
        self._ages = [-version.step.time for version in self._versions]
        self._highest = [self._highest_so_far(builds) for builds in (False, True)]
        self._unbroken = next((at for at, one in enumerate(self._versions) if not one.is_derived), len(self._versions))

    def cause(self, step: Step, name: str, index: int) -> Version | None:
        """Why that step of the cell at `index` would now read something else."""
        seen, newer = step.read[name], bisect.bisect_left(self._ages, -step.time)
        if seen and self._versions and seen.constant and seen.constant == self._versions[0].constant:
            return None
        if newer and (found := self._highest[name in step.wrote][newer - 1])[0] < index:
            return self._versions[found[1]]
        older = bisect.bisect_right(self._ages, -step.time)
        is_undone = seen and not seen.is_quiet and seen not in self._versions[older : older + 1]
        return seen if is_undone else None

    def builds_on(self, version: Version) -> bool:
        at = bisect.bisect_left(self._ages, -version.step.time)
        return at <= self._unbroken and version in self._versions[at : at + 1]

    def _highest_so_far(self, for_a_writer: bool) -> list[tuple[int, int]]:
        places = ((self._place(version, for_a_writer), at) for at, version in enumerate(self._versions))
        return list(itertools.accumulate(places, min))

    def _place(self, version: Version, for_a_writer: bool) -> int:
        step = version.step
        if version.is_quiet:
            return _NOWHERE
        if step.home and step.home.cell_id in self._order:
            return self._order[step.home.cell_id]
        # A cell that made the value which the chat went on from comes before that change by rights.
        return _FROM_THE_CHAT if step.run.reply and not (for_a_writer and version.is_derived) else _NOWHERE


def stale_cells(
    history: History, order: Order, is_ignored: Callable[[str], bool], exempt: Container[str | None]
) -> dict[str, Stale]:
    """By id, from the top. Some names do not count, and some cells are never marked."""
    found: dict[str, Stale] = {}
    changes: dict[str, _Changes] = {}

    def changes_of(name: str) -> _Changes:
        return changes.get(name) or changes.setdefault(name, _Changes(history.current.get(name), order))

    def check(step: Step, name: str, seen: Version | None, cell_id: str) -> None:
        source = seen.step.home.cell_id if seen and seen.step.home and not (seen.is_quiet or seen.constant) else None
        is_inherited = source in found and source != cell_id
        if not is_inherited and seen is history.current.get(name):
            return
        if is_hidden(name) or is_ignored(name):
            return
        if cause := changes_of(name).cause(step, name, order[cell_id]):
            stale = found.setdefault(cell_id, Stale())
            stale.changed.add(name)
            stale.replies.update(filter(None, [cause.step.run.reply]))
        if source and is_inherited:
            stale = found.setdefault(cell_id, Stale())
            stale.inherited.add(name)
            stale.rests_on.add(source)
            stale.replies |= found[source].replies

    for cell_id in order:
        steps = history.homes[cell_id].steps if cell_id in history.homes and cell_id not in exempt else []
        for step in steps:
            for name, seen in step.read.items():
                if not (seen and seen.step in steps):
                    check(step, name, seen, cell_id)
        if stale := found.get(cell_id):
            own = [(name, one) for step in steps for name, one in step.wrote.items() if one.is_derived]
            again = {name for name, one in own if not one.is_quiet and changes_of(name).builds_on(one)}
            stale.repeats = again - stale.inherited - stale.changed
    return found
