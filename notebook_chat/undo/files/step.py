"""One stretch of an agent's code in the kernel."""

import os
from typing import Any

from . import audit, limits
from .audit import Act
from .entry import Manner
from .mentions import mentions_in
from .places import is_in_git
from .scan import scan
from .turn import TurnFiles, claim
from .versions import Version, look

IN_GIT = "What it did inside .git is not listed, and cannot be undone."
_WHOLE_FOLDER = "It holds too many files, a repository or an open notebook, so it is not moved back."
_MANNERS: dict[str, Manner] = {"write": "overwrite", "append": "append"}


class Step:
    def __init__(self, turn: TurnFiles, source: str, namespace: dict[str, Any]) -> None:
        self._turn, self._source = turn, source
        self._mentions = mentions = mentions_in(source, namespace)
        self._touched: set[str] = set()
        self._read: set[str] = set()
        self._suspects: dict[str, Version] = {}  # as they were, should native code write them
        self._room = limits.SPARE_BYTES
        self._has_spawned = self._is_over = False
        if turn.keeps_copies() and not mentions.is_harmless:
            audit.install()
        with turn.lock:
            turn.look_around()
            for path in sorted(mentions.written):
                self._suspect(path, is_written=True)
            for path in sorted(mentions.unclear):
                self._suspect(path, is_written=False)

    def hear(self, act: Act) -> None:
        """From any of the code's threads, just before it acts."""
        if act.verb == "read":
            if self._suspects:
                self._read.add(os.path.basename(act.path))
            return
        with self._turn.lock:
            if self._is_over:
                return
            if act.verb == "spawn":
                self._spawn()
            elif act.verb == "move":
                self._move(act.path, act.to)
            elif act.verb == "open database":
                self._suspect(act.path, is_written=self._mentions.changes_databases)
            else:
                most = 0 if act.verb == "chmod" else limits.FILE_BYTES
                self._touch(act.path, most, _MANNERS.get(act.verb, "unknown"))

    def finish(self) -> None:
        turn = self._turn
        with turn.lock:
            self._is_over = True
            for path, before in self._suspects.items():
                if not before.is_at(path):
                    self._take_as_written(path, before)
            turn.settle(self._touched)
            turn.busy -= self._touched
            turn.commands.append(self._source if self._has_spawned else "")
            turn.sweep()
            turn.commands.pop()
            if self._has_spawned or self._mentions.may_write:
                turn.say_if_cut_short()

    def _is_followed(self, path: str) -> bool:
        places, named = self._turn.places, path in self._mentions.written or path in self._mentions.unclear
        return not places.is_untouchable(path) and (named or not places.is_noise(path))

    def _touch(self, path: str, most: int, manner: Manner = "unknown") -> None:
        if not self._is_followed(path):
            if is_in_git(path):
                self._turn.notes[IN_GIT] = None
            return
        if (before := self._suspects.pop(path, None)) and not before.is_at(path):
            self._take_as_written(path, before)
        self._touched.add(path)
        self._turn.touch(path, most, manner)

    def _suspect(self, path: str, *, is_written: bool) -> None:
        if path in self._touched or path in self._suspects or not self._is_followed(path):
            return
        if (version := look(path)).kind not in ("file", "absent"):
            return
        if is_written:
            self._mentions.written.add(path)
        if version.kind == "file" and path not in self._turn.own:
            most = limits.FILE_BYTES if is_written else min(limits.SPARE_FILE_BYTES, self._room)
            self._turn.back_up(version, path, most)
            self._room -= version.size if version.backup and not is_written else 0
            if version.backup:  # for the next step that names it
                self._turn.spare[path] = version
        self._suspects[path] = version

    def _take_as_written(self, path: str, before: Version) -> None:
        """A file that the code was seen to read, or that a process may have written, is left to the scan."""
        turn = self._turn
        doubtful = self._has_spawned or os.path.basename(path) in self._read or path in turn.theirs
        if path in self._mentions.written or not doubtful:
            turn.begin(path, before, "overwrite")
            turn.busy.add(path)
            self._touched.add(path)

    def _spawn(self) -> None:
        if not self._has_spawned:
            self._has_spawned = self._turn.has_run_a_shell = True
            self._turn.secure()

    def _move(self, path: str, to: str) -> None:
        if look(path).kind != "folder":
            self._touch(path, limits.FILE_BYTES if os.path.lexists(to) else limits.SPARE_FILE_BYTES)
            self._touch(to, limits.FILE_BYTES, "overwrite")
            return
        turn = self._turn
        inside = scan(path, lambda entry: entry.name != "__pycache__", limits.SCAN_ENTRIES)
        too_many = inside.is_cut_short or len(turn.own) + 2 * len(inside.stamps) > limits.FOLLOWED_FILES
        as_a_whole = too_many or any(map(turn.places.is_untouchable, inside.stamps))
        for old in (path,) if as_a_whole else (path, *inside.stamps):
            for one in (old, to + old[len(path) :]):
                self._touch(one, 0)
                if as_a_whole and (entry := turn.own.get(one)):
                    entry.obstacle = _WHOLE_FOLDER
        for old in inside.stamps if as_a_whole else ():  # nor may the scan offer a part of it
            claim(old, None)
            claim(to + old[len(path) :], None)
