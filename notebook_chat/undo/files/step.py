"""One stretch of an agent's code in the kernel."""

import os
from typing import Any

from ...conversation.changes import Note
from . import audit, limits
from .audit import Act
from .entry import Manner
from .mentions import mentions_in, paths
from .own_tools import endangered_by
from .places import is_in_git
from .scan import scan
from .turn import TurnFiles, claim
from .versions import Version, look

IN_GIT = "What it did inside .git is not listed, and cannot be undone."
_UNNAMED = Note(
    text="Native code was given a computed path. A file that it wrote outside the working folder is not listed.",
    routine=True,
)
_WHOLE_FOLDER = "It holds too many files, a repository or an open notebook, so it is not moved back."
_FROM_BEYOND = "It was moved here from a place that Undo leaves alone."
_MANNERS: dict[str, Manner] = {"write": "overwrite", "append": "append"}


class Step:
    def __init__(self, turn: TurnFiles, source: str, namespace: dict[str, Any]) -> None:
        self._turn, self._source = turn, source
        self._mentions = mentions = mentions_in(source, namespace)
        self._touched: set[str] = set()
        self._named: dict[str, bool] = {}  # and whether as a file to write
        self._suspects: dict[str, Version] = {}  # as they were, should native code write them
        self._room = limits.EARLY_BACKUP_BYTES
        self._has_spawned = self._is_over = False
        if turn.keeps_copies() and not mentions.is_harmless:
            audit.install()
        with turn.lock:
            turn.look_around()
            if mentions.writes_unnamed:
                turn.notes[_UNNAMED] = None
                turn.secure()
            self._suspect_named(".")

    def hear(self, act: Act) -> None:
        """From any of the code's threads, just before it acts."""
        with self._turn.lock:
            if self._is_over:
                return
            if act.verb == "spawn":
                self._spawn()
            elif act.verb == "chdir":
                self._suspect_named(act.path)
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
                self._account_for(path, before)
            turn.settle(self._touched)
            turn.busy -= self._touched
            turn.sweep(endangered_by(self._source, turn.places.root) if self._has_spawned else ())
            if self._has_spawned or self._mentions.may_write:
                turn.say_if_cut_short()

    def _is_followed(self, path: str) -> bool:
        places = self._turn.places
        return not places.is_untouchable(path) and (path in self._named or not places.is_noise(path))

    def _touch(self, path: str, most: int, manner: Manner = "unknown") -> None:
        if not self._is_followed(path):
            if is_in_git(path):
                self._turn.notes[IN_GIT] = None
            return
        if before := self._suspects.pop(path, None):
            self._account_for(path, before)
        self._touched.add(path)
        self._turn.touch(path, most, manner)

    def _suspect_named(self, folder: str) -> None:
        for names, is_written in ((self._mentions.written, True), (self._mentions.unclear, False)):
            for path in paths(names, folder):
                self._named.setdefault(path, is_written)
                self._suspect(path, is_written=is_written)

    def _suspect(self, path: str, *, is_written: bool) -> None:
        if path in self._touched or path in self._suspects or not self._is_followed(path):
            return
        if (version := look(path)).kind not in ("file", "absent"):
            return
        if is_written:
            self._named[path] = True
        if version.kind == "file" and path not in self._turn.own:
            most = limits.FILE_BYTES if is_written else min(limits.EARLY_BACKUP_FILE_BYTES, self._room)
            self._turn.back_up(version, path, most)
            self._room -= version.size if version.backup and not is_written else 0
            if version.backup:  # for the next step that names it
                self._turn.early_backups[path] = version
        self._suspects[path] = version

    def _account_for(self, path: str, before: Version) -> None:
        """A file that the code only names may be one that it reads, and that a job beside it writes."""
        turn = self._turn
        if before.is_at(path):
            return
        if self._named.get(path):
            turn.begin(path, before, "overwrite")
            turn.busy.add(path)
            self._touched.add(path)
        else:
            turn.suspect(path, before)

    def _spawn(self) -> None:
        if not self._has_spawned:
            self._has_spawned = self._turn.has_run_a_shell = True
            self._turn.secure()

    def _move(self, path: str, to: str) -> None:
        if look(path).kind != "folder":
            self._move_one(path, to, limits.FILE_BYTES)
            return
        turn = self._turn
        inside = scan(path, lambda entry: entry.name != "__pycache__", limits.SCAN_ENTRIES)
        too_many = inside.is_cut_short or len(turn.own) + 2 * len(inside.stamps) > limits.FOLLOWED_FILES
        as_a_whole = too_many or any(map(turn.places.is_untouchable, inside.stamps))
        for old in (path,) if as_a_whole else (path, *inside.stamps):
            self._move_one(old, new := to + old[len(path) :], 0)
            for one in (old, new):
                if as_a_whole and (entry := turn.own.get(one)):
                    entry.obstacle = _WHOLE_FOLDER
        for old in inside.stamps if as_a_whole else ():  # nor may the scan offer a part of it
            claim(old, None)
            claim(to + old[len(path) :], None)

    def _move_one(self, path: str, to: str, most: int) -> None:
        turn, moved = self._turn, look(path)
        self._touch(path, most if os.path.lexists(to) else min(most, limits.EARLY_BACKUP_FILE_BYTES))
        self._touch(to, most, "overwrite")
        if moved.kind == "file" and not self._is_followed(path) and (entry := turn.own.get(to)):
            is_download = turn.is_fresh(moved.stamp) and not turn.places.is_untouchable(path)
            if not is_download:  # Undo would remove the only copy
                entry.obstacle = _FROM_BEYOND
