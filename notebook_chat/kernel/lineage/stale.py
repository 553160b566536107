"""The cells that ran before a change to something that they read."""

import bisect
import heapq
import itertools
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from ..chat_cells import chat_cells
from .history import History, Home, Step, Version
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
        is_same = seen and self._versions and seen.constant and seen.constant == self._versions[0].constant
        if is_same and name not in step.wrote:  # or else the cell's work on it is gone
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


class Marks:
    """For one order of the cells. A run costs only what it bears on, since the person may be about to run the next."""

    def __init__(self, history: History, order: Order, is_ignored: Callable[[str], bool]) -> None:
        self._history, self._order, self._is_ignored = history, order, is_ignored
        self._heard = 0  # of the history's news
        self._changes: dict[str, _Changes] = {}
        self._readers = defaultdict[str, set[str]](set)  # cells, by name
        self._heirs = defaultdict[str, set[str]](set)  # cells that have used a cell's result
        self._causes: dict[str, dict[str, Version]] = {}  # by cell, and by what it read
        self._stale: dict[str, Stale] = {}

    def stale(self) -> dict[str, Stale]:
        """By id, from the top."""
        news, self._heard = self._history.news[self._heard :], len(self._history.news)
        cells = {one.cell_id for one in news if isinstance(one, Home)}
        for name in {one for one in news if isinstance(one, str)}:
            self._changes.pop(name, None)
            cells |= self._readers[name]
        sources = {source for cell_id in cells if cell_id in self._order for source in self._examine(cell_id)}
        if any(cell_id in self._stale or cell_id in self._causes for cell_id in cells | sources):
            self._stale = self._spread()
        return self._stale

    def _examine(self, cell_id: str) -> set[str]:
        """Returns the cells whose results it used."""
        causes, sources = {}, set()
        for step, name, seen in self._inputs(cell_id):
            self._readers[name].add(cell_id)
            if source := _source_of(seen):
                sources.add(source)
                self._heirs[source].add(cell_id)
            is_outdated = seen is not self._history.current.get(name) and not self._is_ignored(name)
            if is_outdated and (cause := self._changes_of(name).cause(step, name, self._order[cell_id])):
                causes[name] = cause
        self._causes.pop(cell_id, None)
        if causes:
            self._causes[cell_id] = causes
        return sources

    def _spread(self) -> dict[str, Stale]:
        found: dict[str, Stale] = {}
        reached = set(self._causes)
        waiting = sorted((self._order[cell_id], cell_id) for cell_id in reached)
        while waiting:
            _, cell_id = heapq.heappop(waiting)
            if stale := self._mark(cell_id, found):
                found[cell_id] = stale
                for heir in self._heirs[cell_id] - reached:
                    reached.add(heir)
                    heapq.heappush(waiting, (self._order[heir], heir))
        return dict(sorted(found.items(), key=lambda pair: self._order[pair[0]]))

    def _mark(self, cell_id: str, above: Mapping[str, Stale]) -> Stale | None:
        causes = self._causes.get(cell_id, {})
        stale = Stale(set(causes), replies={reply for one in causes.values() if (reply := one.step.run.reply)})
        for _, name, seen in self._inputs(cell_id):
            source = _source_of(seen)
            if source in above and self._order[source] < self._order[cell_id] and not self._is_ignored(name):
                stale.inherited.add(name)
                stale.rests_on.add(source)
                stale.replies |= above[source].replies
        for step in self._history.homes[cell_id].steps:
            own = ((name, one) for name, one in step.wrote.items() if one.is_derived and not one.is_quiet)
            stale.repeats |= {name for name, one in own if self._changes_of(name).builds_on(one)}
        stale.repeats -= stale.inherited | stale.changed
        return stale if stale.changed or stale.inherited else None

    def _inputs(self, cell_id: str) -> Iterator[tuple[Step, str, Version | None]]:
        steps = self._history.homes[cell_id].steps
        for step in steps:
            if step.run not in chat_cells().runs:  # or another run would make its chat, or send its message, again
                known = ((name, seen) for name, seen in step.read.items() if not is_hidden(name))
                yield from ((step, name, seen) for name, seen in known if not (seen and seen.step in steps))

    def _changes_of(self, name: str) -> _Changes:
        if name not in self._changes:
            self._changes[name] = _Changes(self._history.current.get(name), self._order)
        return self._changes[name]


def _source_of(seen: Version | None) -> str:
    """The cell that worked it out, if any."""
    return seen.step.home.cell_id if seen and seen.step.home and not (seen.is_quiet or seen.constant) else ""
