"""Undo and Redo of a turn's files."""

import contextlib
import os
import time
from collections.abc import Collection, Sequence

from ..source import CannotUndo, Conflict
from . import limits, writing
from .backups import vault
from .entry import Entry
from .listing import IN_USE, Item, Line, is_database_in_use
from .places import open_notebooks, resolved
from .turn import TurnFiles, claim
from .versions import Version, look, same


def conflicts(lines: Sequence[Line]) -> list[Line]:
    return [line for line in lines if any(_has_moved_on(entry) for item in _due(line) for entry in item.entries)]


def exchange(turn: TurnFiles, lines: Sequence[Line], overwrite: Collection[str]) -> None:
    """Nothing is touched until all that would be replaced has a backup. After that, each file goes back or stays."""
    # Where the turn wrote over what a scan found, both may be going back: the upper one first.
    own = {item.entry.path for line in lines for item in line.items if not line.change.scanned}
    stacked = [line for line in lines if line.change.scanned and any(item.entry.path in own for item in line.items)]
    rounds = [[line for line in lines if line not in stacked], stacked]
    for chosen in reversed(rounds) if lines[0].change.undone else rounds:
        if unasked := [line.change for line in conflicts(chosen) if line.change.id not in overwrite]:
            raise Conflict(unasked)
        _Exchange(turn, chosen).carry_out()


def _due(line: Line) -> list[Item]:
    """Some may have gone back in an attempt that failed."""
    return [item for item in line.items if item.entry.undone == line.change.undone]


def _has_moved_on(entry: Entry) -> bool:
    return entry.mixed or not same(entry.present, look(entry.path), entry.path)


class _Exchange:
    def __init__(self, turn: TurnFiles, lines: Sequence[Line]) -> None:
        self._turn, self._lines = turn, lines
        self._items = sorted((item for line in lines for item in _due(line)), key=_order)
        self._found: dict[Entry, Version] = {}
        self._since, self._notebooks = time.time_ns(), open_notebooks()

    def carry_out(self) -> None:
        for entry in (entry for item in self._items for entry in item.entries):
            if (backup := entry.other.backup) and vault.holds(backup):
                backup.used = self._since
        for item in self._items:
            if reason := self._prepare(item):
                raise CannotUndo(f"{self._name(item)} cannot go back, so no file did. {reason}")
        waiting, problems = self._items, self._attempt(self._items)
        while 0 < len(problems) < len(waiting):  # one may have been in another's way
            waiting = list(problems)
            problems = self._attempt(waiting)
        for line in self._lines:
            if not _due(line):
                line.change = line.change.but(undone=not line.change.undone)
        if problems:
            more = [f"Nor could {len(problems) - 3:,} more."] * (len(problems) > 3)
            raise CannotUndo(" ".join([*list(problems.values())[:3], *more, "Fix that, and try again."]))

    def _attempt(self, items: list[Item]) -> dict[Item, str]:
        problems = {}
        for item in items:
            try:
                self._turn_over(item)
            except OSError as error:
                problems[item] = f"{self._name(item)} could not be put back: {error.strerror or error}."
        return problems

    def _name(self, item: Item) -> str:
        return self._turn.places.name(item.entry.path)

    def _prepare(self, item: Item) -> str:
        """Keeps what is there now. Returns what stands in the way."""
        for entry in item.entries:
            path = entry.path
            self._found[entry] = now = look(path)
            if path in self._notebooks:
                return "It is open as a notebook."
            if now.kind == "file" and is_database_in_use(path):
                return f"{IN_USE} Close that first."
            if resolved(path, follow=False) != path and not self._is_below_another(path):
                return "Its folder has been replaced by a link."
            if item.origin and entry is _source(item):
                if now.kind != "file":
                    return "It is no longer where it was moved to."
            elif item.origin or not (item.keeps_content and same(entry.present, now, path)):
                now.back_up(path, limits.FILE_BYTES, self._since)
                if now.obstacle:
                    return f"What is there now would be lost. {now.obstacle}"
                if not item.origin and entry.other.obstacle:
                    return entry.other.obstacle
        return item.obstacle

    def _is_below_another(self, path: str) -> bool:
        return any(path.startswith(item.entry.path + os.sep) for item in self._items)

    def _turn_over(self, item: Item) -> None:
        undoing = not item.entry.undone
        for entry in item.entries:
            claim(entry.path, None)
            found = self._found[entry]
            if found.kind == "file" and not found.is_at(entry.path) and not same(found, look(entry.path), entry.path):
                raise OSError("it is being written to")
            if entry.other.kind != "absent":
                self._make_folder(os.path.dirname(entry.path), undoing)
        self._write(item)
        for entry in item.entries:
            put = look(entry.path)
            if not item.origin:
                put.backup, put.digest = entry.other.backup, entry.other.digest
            entry.turn_over(self._found[entry], put)
            self._tidy_above(entry.path, undoing)

    def _write(self, item: Item) -> None:
        entry = _source(item)
        now = self._found[entry]
        if item.origin:
            os.replace(entry.path, (item.origin if entry is item.entry else item.entry).path)
            for one in item.entries:
                writing.forget_bytecode(one.path)
            writing.put(entry.path, entry.other, Version("absent"))
        elif now.kind == "file" and not now.backup:  # only its permissions differ
            os.chmod(entry.path, entry.other.mode)
        else:
            now = now if now.kind == "file" else look(entry.path)
            writing.put(entry.path, entry.other, now, is_log=entry.manner == "append")

    def _folder(self, path: str, undoing: bool) -> Version | None:
        """What the turn's record says should be there."""
        entry = self._turn.own.get(path) or self._turn.scanned.get(path)
        return None if entry is None else entry.before if undoing else entry.after

    def _make_folder(self, path: str, undoing: bool) -> None:
        if not os.path.isdir(path) and path != os.path.dirname(path):
            self._make_folder(os.path.dirname(path), undoing)
            os.mkdir(path)
            if (was := self._folder(path, undoing)) and was.kind == "folder":
                os.chmod(path, was.mode | 0o700)

    def _tidy_above(self, path: str, undoing: bool) -> None:
        with contextlib.suppress(OSError):  # it is not empty
            while (was := self._folder(path := os.path.dirname(path), undoing)) and was.kind == "absent":
                os.rmdir(path)


def _source(item: Item) -> Entry:
    """Of a move, the end at which the file is now."""
    return item.origin if item.origin and item.entry.undone else item.entry


def _order(item: Item) -> tuple[bool, int]:
    """What is to go comes first, from the inside out. Then what is to come, from the outside in."""
    goes, depth = item.entry.other.kind == "absent" and not item.origin, item.entry.path.count(os.sep)
    return not goes, -depth if goes else depth
