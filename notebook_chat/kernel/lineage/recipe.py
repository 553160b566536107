"""The chat's steps that a variable rests on, and where in the notebook they give the same value."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass

from .history import History, Home, Step, Version
from .reading import is_hidden


@dataclass(frozen=True)
class Piece:
    """A new cell, or one that was kept before and gains steps."""

    steps: list[Step]
    under: str | None  # the notebook's cell above it. None is the top
    replaces: Home | None = None

    @property
    def source(self) -> str:
        return source_of(self.steps)


def source_of(steps: Sequence[Step]) -> str:
    whole = {step.run for step in steps if not step.is_import}
    source, last = "", None
    for step in steps:
        if step.is_import and (step.run in whole or (last and last.source == step.source)):
            continue
        gap = "" if last is None else "\n" if last.is_import and step.is_import else "\n\n"
        source, last = source + gap + step.source.rstrip(), step
    return source


def _is_loose(step: Step, cells: Container[str] | None) -> bool:
    """It came from the chat, and no cell holds it. None is for a notebook whose cells are unknown."""
    return bool(step.run.reply) and not (step.home and (cells is None or step.home.cell_id in cells))


class Loose:
    """Follows what rests on such steps, for one set of cells."""

    def __init__(self, history: History, cells: Container[str] | None) -> None:
        self._history, self._cells = history, cells
        self._heard = 0  # of the history's steps
        self._resting: set[Step] = set()
        self._names: set[str] = set()

    def names(self) -> dict[str, str]:
        """Each with the reply that last worked on it."""
        steps, self._heard = self._history.steps[self._heard :], len(self._history.steps)
        for step in steps:
            if _is_loose(step, self._cells) or any(one and one.step in self._resting for one in step.read.values()):
                self._resting.add(step)
                self._names.update(name for name in step.wrote if not (step.is_import or is_hidden(name)))
        versions = ((name, self._history.current.get(name)) for name in self._names)
        standing = ((name, one) for name, one in versions if one and one.step in self._resting)
        return {name: reply for name, one in standing if not one.step.is_import and (reply := _last_reply(one))}


def _last_reply(current: Version) -> str | None:
    for version in current.lineage():
        if version.step.run.reply or not version.is_derived:
            return version.step.run.reply
    return None


def makers(history: History, names: Iterable[str]) -> list[Step]:
    return [history.current[name].step for name in names if name in history.current]


def used_by_cells(history: History, cells: Container[str] | None) -> list[Step]:
    """The steps that made what the cells have read, but for values that Undo has taken back."""
    standing = {version for current in history.current.values() for version in current.lineage()}
    steps = (step for home in history.homes.values() if cells is None or home.cell_id in cells for step in home.steps)
    return [seen.step for step in steps for seen in step.read.values() if seen and seen in standing]


def lacking(wanted: Iterable[Step], cells: Container[str] | None) -> list[Step]:
    """The loose ones among these and all that they rest on, in the order in which they ran."""
    steps = (step for step in _ancestry(wanted) if _is_loose(step, cells) and step.source.strip())
    return sorted(steps, key=lambda step: step.time)


def _ancestry(steps: Iterable[Step]) -> set[Step]:
    found: set[Step] = set()
    waiting = list(steps)
    while waiting:
        if (step := waiting.pop()) not in found:
            found.add(step)
            waiting += [version.step for version in step.read.values() if version]
    return found


Entry = tuple[str | None, Step | None]  # a cell's id, unless the step has none yet; and one of its steps, if any


class Layout:
    """The notebook's steps from top to bottom, with loose ones put among them."""

    def __init__(self, history: History, sources: dict[str, str]) -> None:
        """`sources` has every cell, in order."""
        self._history, self._sources = history, sources
        self._entries: list[Entry] = []
        self._alike: set[tuple[Step, Step]] = set()
        self._end = 0  # under all that ran, where a step goes if nothing is against it
        for cell_id in sources:
            steps: Sequence[Step | None] = home.steps if (home := history.homes.get(cell_id)) else [None]
            self._entries += [(cell_id, step) for step in steps]
            if home:
                self._end = len(self._entries)

    def add(self, steps: Sequence[Step]) -> None:
        """All other loose steps are laid out with them, so as to leave room for keeping those later."""
        history, wanted = self._history, set(steps)
        every = [*makers(history, history.current), *used_by_cells(history, self._sources)]
        self._lay_out(lacking(every, self._sources))
        self._entries = [(cell_id, step) for cell_id, step in self._entries if cell_id or step in wanted]

    def _lay_out(self, steps: Sequence[Step]) -> None:
        """Each goes as low as it can, which keeps them together. So the last is placed first."""
        floors: dict[Step, Entry | None] = {}
        for step in steps:
            floors[step] = self._floor(step, floors)
        for step in reversed(steps):
            first = self._entries.index(floor) + 1 if (floor := floors[step]) else 0
            later = (at for at in range(first, len(self._entries)) if _must_follow(self._entries[at], step, floors))
            self._entries.insert(self._gap_at(next(later, self._end), step), (None, step))
            self._end += 1

    def pieces(self) -> list[Piece]:
        pieces: list[Piece] = []
        above: str | None = None
        waiting: list[Step] = []
        for cell_id, step in [*self._entries, ("", None)]:
            if cell_id is None and step:
                waiting.append(step)
                continue
            if waiting and cell_id == above and step and step.home:
                pieces += [] if pieces and pieces[-1].replaces is step.home else [self._extended(step.home)]
            else:
                pieces += [Piece(group, above) for group in as_cells(waiting)]
            above, waiting = cell_id, []
        return pieces

    def doubts(self, names: Sequence[str]) -> list[str]:
        """Of these, what they rest on and what their steps overwrite, those that a run from the top may change."""
        doubts, steps = list[str](), _ancestry(makers(self._history, names))
        written: dict[str, Version] = {}
        for _, step in self._entries:
            if step in steps and step:
                doubts += [name for name, seen in step.read.items() if seen and not self._gives(written, name, seen)]
            written |= step.wrote if step else {}
        current, added = self._history.current, {step for cell_id, step in self._entries if cell_id is None}
        overwritten = [
            name
            for name, last in written.items()
            if last.step in added and not last.is_quiet and name in current and current[name].step.home
        ]
        doubts += [name for name in (*names, *overwritten) if not self._gives(written, name, current[name])]
        return [name for name in dict.fromkeys(doubts) if not is_hidden(name)]

    def _gives(self, written: dict[str, Version], name: str, seen: Version) -> bool:
        if (version := written.get(name)) is None or seen.is_broken:
            return False
        home = version.step.home
        if home and self._sources.get(home.cell_id, home.source).strip() != home.source.strip():
            return seen.is_quiet  # its cell has been edited since
        return _is_alike(seen, version, name, self._alike)

    def _floor(self, step: Step, floors: dict[Step, Entry | None]) -> Entry | None:
        """The lowest entry that it takes a value from."""
        needed = {version.step for version in step.read.values() if version}
        inherited = [floors[maker] for maker in needed if maker in floors]
        rerun = {
            one.home.cell_id for one in needed if one.home and self._history.homes[one.home.cell_id] is not one.home
        }
        return next((e for e in reversed(self._entries) if e[1] in needed or e[0] in rerun or e in inherited), None)

    def _gap_at(self, index: int, step: Step) -> int:
        """Only a cell that still holds what was kept in it can take a step between its own."""
        ids = [cell_id for cell_id, _ in self._entries]
        above, below = (next(filter(None, part), None) for part in (reversed(ids[:index]), ids[index:]))
        if not above or above != below:
            return index
        is_as_kept = self._sources[above] == self._history.homes[above].source
        return index if is_as_kept and not _is_cell_magic(step) else len(ids) - ids[::-1].index(above)

    def _extended(self, home: Home) -> Piece:
        places = [at for at, (cell_id, _) in enumerate(self._entries) if cell_id == home.cell_id]
        return Piece([step for _, step in self._entries[places[0] : places[-1] + 1] if step], None, home)


def _is_alike(old: Version, new: Version, name: str, alike: set[tuple[Step, Step]]) -> bool:
    """The same code made both, of the same inputs: a cell has only been run again. `alike` remembers such runs."""
    waiting: list[tuple[Version | None, Version | None, str]] = [(old, new, name)]
    compared = set[tuple[Step, Step]]()
    while waiting:
        first, second, name = waiting.pop()
        if first is second or (first and second and first.constant and first.constant == second.constant):
            continue
        if not (first and second):
            return False
        then, now = first.step.home, second.step
        steps = then.steps if then else [first.step]
        is_last = first.step is [step for step in steps if name in step.wrote][-1]
        if not is_last or (then.source if then else first.step.run.source) != now.run.source:
            return False
        if (pair := (first.step, now)) not in alike and pair not in compared:
            compared.add(pair)
            inputs = {used: seen for step in reversed(steps) for used, seen in step.read.items()}
            waiting += [(inputs[used], seen, used) for used, seen in now.read.items() if used in inputs]
    alike |= compared
    return True


def _must_follow(entry: Entry, step: Step, added: Container[Step]) -> bool:
    """Steps that are added together keep their order where they can."""
    if (other := entry[1]) is None:
        return False
    if other.time < step.time:  # the step may be what it lacked
        return bool(other.run.failed_line) and not other.run.reply and not step.wrote.keys().isdisjoint(other.read)
    uses = any(other.read.get(name) is version for name, version in step.wrote.items())
    overwritten = {name for name, version in other.wrote.items() if not version.is_quiet}
    return other in added or uses or not overwritten.isdisjoint([*step.read, *step.wrote])


def _is_cell_magic(step: Step) -> bool:
    return step.source.startswith("%%")


def as_cells(steps: Sequence[Step]) -> Iterator[list[Step]]:
    """A cell magic needs a cell of its own."""
    together: list[Step] = []
    for step in steps:
        if _is_cell_magic(step):
            yield from filter(None, [together, [step]])
            together = []
        else:
            together.append(step)
    if together:
        yield together
