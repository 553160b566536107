"""Each value that a name has had, with the step that made it and the values which that step read."""

from collections.abc import Collection, Container, Iterable, Iterator
from dataclasses import dataclass, field

from ..cells import Cell
from ..run_log import Run
from .reading import PROCESS, RANDOM, Reading, is_hidden, read


@dataclass(eq=False)
class Home:
    """A cell, as it last ran or was kept."""

    cell_id: str
    source: str
    steps: list["Step"]


@dataclass(eq=False)
class Step:
    time: int
    run: Run
    source: str  # what would do it again
    read: dict[str, "Version | None"]
    wrote: dict[str, "Version"] = field(default_factory=dict)
    home: Home | None = None
    is_import: bool = False  # one line of its run, which is often all that later steps need of it


@dataclass(eq=False)
class Version:
    step: Step
    previous: "Version | None"
    constant: str = ""  # its code, if that gives the same at every run
    on_call: Collection[str] = ()  # what it reads, if it is a function or a class
    is_derived: bool = False  # from the previous one
    is_quiet: bool = False  # no reason to run a cell again: an import, or something that only may have changed
    is_broken: bool = False  # left by a statement that failed, which no cell can do again

    def lineage(self) -> Iterator["Version"]:
        """Back from this one."""
        version: Version | None = self
        while version:
            yield version
            version = version.previous


class History:
    def __init__(self) -> None:
        self.runs = 0  # how many have been added
        self.steps: list[Step] = []
        self.current: dict[str, Version] = {}
        self.homes: dict[str, Home] = {}
        self.has_chat_writes = False
        self.news: list[Home | str] = []  # each cell that has run, and each name that has got another value
        self.settlements = 0  # how often steps have been given a cell afterwards
        self.has_overwrites = False  # until then no cell can be out of date
        self._waiting: list[Run] = []  # for the end of the cell in which they ran
        self._missed: set[str] = set()  # names that were read before anything had written them
        self._unplaced: dict[int, Step] = {}  # by execution count
        self._other: dict[str, dict[str, Version | None]] = {}  # by reply: what Undo, or then Redo, brings back

    def add(self, run: Run) -> None:
        """A cell that waits in `ask()` comes before the steps that it asked for, though it ends after them."""
        self.runs += 1
        self._waiting.insert(len(self._waiting) if run.reply else 0, run)
        if not run.is_inside_cell:
            self._take_waiting()

    def _take_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        for run in waiting:
            self._take(run)

    def _take(self, run: Run) -> None:
        reading = read(run.source, run.failed_line)
        if run.reply and not run.cell_id:
            self._add_imports(run, reading)
        rebound, changed, doubted = _writes(run, reading, self.current)
        hidden, seen = reading.hidden, run.effects.read if run.effects and not run.failed_line else set()
        reads = self._with_callees(reading.wanted if run.cell_id else reading.names.reads)
        reads |= changed | doubted | (seen - reading.names.binds)
        reads |= (hidden.reads | hidden.changes | {PROCESS}) - hidden.binds
        step = self._step(run, reading.source, reads)
        # Numbers that were drawn with no seed are no reason to keep the steps that drew before.
        unseeded = set() if RANDOM in self.current else {RANDOM} - hidden.binds
        for name in rebound | changed | doubted | (hidden.writes - unseeded):
            version = self._write(step, name, reading.constants.get(name, "") * (name not in changed))
            version.on_call = reading.names.on_call.get(name, ())
            version.is_quiet = name in reading.imports or is_hidden(name) or name in doubted - changed - rebound
            version.is_broken = name in reading.broken or bool(run.failed_line and not reading.source)
        if run.cell_id:
            self._house([step], run.cell_id, run.source)
        elif run.count:
            self._unplaced[run.count] = step

    def house(self, steps: list[Step], cell_id: str, source: str) -> None:
        self.settlements += 1
        self._house(steps, cell_id, source)

    def _house(self, steps: list[Step], cell_id: str, source: str) -> None:
        self.homes[cell_id] = home = Home(cell_id, source, steps)
        self.news.append(home)
        for step in steps:
            step.home = home

    @property
    def has_unplaced(self) -> bool:
        return bool(self._unplaced)

    def place(self, cells: Iterable[Cell]) -> None:
        """Finds the cells that ran before the first chat. A count alone may have been saved from an earlier kernel."""
        for cell in cells:
            step = self._unplaced.get(cell.count or 0)
            if step and step.run.source.strip() == cell.source.strip() and cell.id not in self.homes:
                self.house([step], cell.id, cell.source)
        self._unplaced = {}

    def exchange(self, reply: str, names: Iterable[str]) -> None:
        """Undo or Redo has put these back."""
        self._take_waiting()
        other = self._other.get(reply, {})
        for name in other.keys() & names:
            restored, other[name] = other[name], self.current.pop(name, None)
            self.news.append(name)
            if restored:
                self.current[name] = restored
            back, gone = (version.step.home if version else None for version in (restored, other[name]))
            if back and gone and back.cell_id == gone.cell_id:  # the turn ran that cell again
                self.homes[back.cell_id] = back
                self.news.append(back)

    def _add_imports(self, run: Run, reading: Reading) -> None:
        for name, code in reading.imports.items():
            if name not in self.current or self.current[name].constant != code:
                step = self._step(run, code, {PROCESS})
                step.is_import = self._write(step, name, code).is_quiet = True

    def _step(self, run: Run, source: str, reads: set[str]) -> Step:
        known = {name: self.current.get(name) for name in reads if name in self.current or not is_hidden(name)}
        self._missed |= {name for name, version in known.items() if not version}
        self.steps.append(step := Step(len(self.steps), run, source, known))
        return step

    def _write(self, step: Step, name: str, constant: str) -> Version:
        previous = self.current.get(name)
        if reply := step.run.reply:
            self._other.setdefault(reply, {}).setdefault(name, previous)
            self.has_chat_writes = True
        self.has_overwrites |= bool(previous) or name in self._missed
        self.news.append(name)
        step.wrote[name] = self.current[name] = Version(step, previous, constant, is_derived=name in step.read)
        return step.wrote[name]

    def _with_callees(self, reads: set[str]) -> set[str]:
        found, fresh = set(reads), reads
        while fresh:
            fresh = {
                name for called in fresh if called in self.current for name in self.current[called].on_call
            } - found
            found |= fresh
        return found


def _writes(run: Run, reading: Reading, known: Container[str]) -> tuple[set[str], set[str], set[str]]:
    """The names that it rebound, changed in place, and may have changed."""
    names, effects = reading.names, run.effects
    # A new name for something imported is not among the effects.
    rebound = effects.rebound | {name for name in names.binds if name not in known} if effects else names.binds
    imported = reading.imports.keys()
    rebound = rebound - imported if run.reply and not run.cell_id else rebound | imported
    return (rebound, effects.changed, effects.doubted) if effects else (rebound, names.changes - names.binds, set())
