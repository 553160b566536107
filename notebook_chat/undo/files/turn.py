"""What one turn has done to files so far. It reads the disk, so it is never used on the agents' thread."""

import os
import stat
import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping

from ...conversation.changes import Note
from . import limits
from .backups import vault
from .entry import Entry, Manner
from .places import Places
from .scan import Scan, scan_working_folder
from .stamps import Stamp
from .versions import Version, look, same, version_of

CUT_SHORT = (
    f"The scan of the working folder was cut short, at {limits.SCAN_ENTRIES:,} entries, "
    f"{limits.SCAN_SUBFOLDER_ENTRIES:,} in one subfolder or {limits.SCAN_SECONDS:g} s. Other files may have changed."
)
TOO_MANY = f"It wrote over {limits.FOLLOWED_FILES:,} files. The rest are not listed, and cannot be undone."
LOOKED_LATE = "A command began before the working folder was scanned, so any file that it removed may not be listed."
_NOT_COPIED = "It was changed with no backup made beforehand."

under_way: set["TurnFiles"] = set()  # of all chats


def claim(path: str, owner: "TurnFiles | None") -> None:
    """Tell the other turns who writes this. None is the person."""
    for turn in under_way.copy():
        if turn is not owner:
            turn.theirs.add(path)


def _has_changed(entry: Entry, now: Version) -> bool:
    """Since the turn wrote it."""
    return now.stamp != entry.after.stamp and not same(entry.after, now, entry.path)


class TurnFiles:
    def __init__(self, root: str, began: int, earlier: Mapping[str, Version], keeps_copies: Callable[[], bool]) -> None:
        self.lock = threading.RLock()
        self.places, self.began, self.keeps_copies = Places(root), began, keeps_copies
        self.own: dict[str, Entry] = {}
        self.scanned: dict[str, Entry] = {}
        self.theirs: set[str] = set()
        self.busy: set[str] = set()  # a step or an edit is at work on these, and will account for them
        self.early_backups = dict(earlier)  # backups of files that may yet be changed
        self.has_run_a_shell = False
        self.notes: dict[str | Note, None] = {}
        self.scan: Scan | None = None
        self._first_scan: Scan | None = None
        self._back_again: dict[str, Version] = {}  # as they began, whatever the last scan saw
        self._unsaved: dict[tuple[int, ...], Version] = {}  # by identity: moved, say, and so far unharmed

    def back_up(self, version: Version, path: str, most: int) -> None:
        if self.keeps_copies():
            version.back_up(path, most, self.began)

    def touch(self, path: str, most: int, manner: Manner) -> None:
        """The turn itself is about to change this. With `most` at 0, its content is not in danger."""
        now = look(path)
        if now.kind == "special":
            return
        if path not in self.own and len(self.own) >= limits.FOLLOWED_FILES:
            self.notes[TOO_MANY] = None
            return
        if most and (unsaved := self._unsaved.pop(now.stamp.identity, None)):
            self.back_up(now, path, most)
            unsaved.backup, unsaved.why_none = now.backup, now.why_none
        if path in self.busy and (entry := self.own.get(path)):
            entry.manner = manner if entry.manner == "unknown" else entry.manner
            return
        if path not in self.own and now.kind == "file":
            now.why_none = _NOT_COPIED
            if most:
                self.back_up(now, path, most)
            if not now.backup:
                self._unsaved[now.stamp.identity] = now
        self.begin(path, now, manner)
        self.busy.add(path)

    def begin(self, path: str, before: Version, manner: Manner) -> None:
        """`before` is what the turn's own write found there."""
        claim(path, self)
        if entry := self.own.get(path):
            entry.mixed |= before.kind != "unknown" and _has_changed(entry, before)
            entry.manner = entry.manner if entry.manner == manner or manner == "append" else manner
        else:
            self._note_scanned(path, before)
            self.own[path] = Entry(path, before, before, manner)

    def suspect(self, path: str, before: Version) -> None:
        """It has changed, and not surely by the turn. The next sweep lists it, wherever it is."""
        if self._is_open_to_scan(path):
            self.scanned.setdefault(path, Entry(path, before, before, scanned=True))

    def settle(self, paths: Iterable[str]) -> None:
        """The turn's own writing to these is over."""
        self._update([entry for path in paths if (entry := self.own.get(path))])

    def look_around(self) -> None:
        """Before something runs. What has changed while nothing of the turn's was running is somebody else's."""
        if self.scan and self.has_run_a_shell:
            self.sweep()
        else:
            self._check_own(())
            self.scan, self._back_again = scan_working_folder(self.places), {}
            self._first_scan = self._first_scan or self.scan

    def secure(self, named: Collection[str] = ()) -> None:
        """Back up what a shell command may change. It is known to be after the files `named`."""
        if self.scan is None or not self.keeps_copies():
            return
        early_backups, room, count = dict[str, Version](), limits.EARLY_BACKUP_BYTES, limits.EARLY_BACKUP_FILES
        deadline = time.monotonic() + limits.EARLY_BACKUP_SECONDS
        stamps = self.scan.stamps
        for path in dict.fromkeys([*(path for path in named if path in stamps), *stamps]):
            if count <= 0:
                break
            if not stat.S_ISREG(stamps[path].mode) or path in self.own or path in self.scanned:
                continue
            version = version_of(stamps[path])
            version.backup = vault.known(version.stamp)
            if not version.backup and time.monotonic() < deadline and not self.places.is_untouchable(path):
                most = limits.FILE_BYTES if path in named else min(limits.EARLY_BACKUP_FILE_BYTES, room)
                self.back_up(version, path, most)
            early_backups[path] = version
            if version.backup:
                count -= 1
                room -= 0 if version.backup.is_clone or path in named else version.size
        self.early_backups = early_backups

    def sweep(self, targets: Collection[str] = ()) -> None:
        """List what has changed since the last scan, and is not accounted for. A command wrote to `targets`."""
        earlier, later = self.scan, scan_working_folder(self.places)
        found = [entry for entry in self.scanned.values() if not entry.after.is_at(entry.path)]
        for path in earlier.differences(later) if earlier else ():
            if self._is_open_to_scan(path) and path not in self.scanned and (before := self.as_scanned(path)):
                found.append(self.scanned.setdefault(path, Entry(path, before, before, scanned=True)))
        self._update([entry for entry in found if self._is_open_to_scan(entry.path)])
        self._check_own(targets)
        self.scan, self._back_again = later, {}

    def make_up_for_lateness(self) -> None:
        """A command ran unasked, so the first scan may already show its work."""
        first, self._first_scan = self._first_scan, Scan()
        if first is None or first.root is None:
            return
        explained = {os.path.dirname(path) for path in (*self.own, *self.theirs.copy())}
        for path, stamp in {self.places.root: first.root, **first.stamps}.items():
            if not self.is_fresh(stamp) or not self._is_open_to_scan(path):
                continue
            if not stat.S_ISDIR(stamp.mode):
                self.scanned[path] = Entry(path, Version("unknown"), look(path), scanned=True)
            elif path not in explained:
                self.notes[LOOKED_LATE] = None

    def forget_scan(self) -> None:
        self.scan = self._first_scan = None
        self.theirs, self._unsaved, self._back_again = set(), {}, {}

    def is_fresh(self, stamp: Stamp) -> bool:
        """Whether it was changed during this turn."""
        return self.began <= stamp.touched <= time.time_ns()

    def as_scanned(self, path: str) -> Version | None:
        """What the last scan found there, with its backup if there is one."""
        if self.scan is None or (version := self.scan.version(path)) is None:
            return None
        if path in self._back_again:
            return self._back_again[path]
        if (backed_up := self.early_backups.get(path)) and backed_up.stamp == version.stamp:
            return backed_up
        version.backup, version.why_none = vault.known(version.stamp), _NOT_COPIED
        return version

    def say_if_cut_short(self) -> None:
        if self.scan and self.scan.is_cut_short:
            self.notes[CUT_SHORT] = None

    def _is_open_to_scan(self, path: str) -> bool:
        taken = path in self.own or path in self.theirs or path in self.busy
        return not (taken or self.places.is_untouchable(path))

    def _check_own(self, targets: Collection[str]) -> None:
        """A command that only names a file, as in `python a.py`, leaves time for a person to edit it."""
        stirred = [e for e in self.own.values() if e.path not in self.busy and not e.after.is_at(e.path)]
        for entry in stirred:
            if entry.path in self.theirs or entry.path not in targets:
                entry.mixed |= _has_changed(entry, look(entry.path))
        self._update(stirred)

    def _note_scanned(self, path: str, now: Version) -> None:
        """A command may have changed it since the last scan. That stays a change of its own, beneath the turn's."""
        if not (self.has_run_a_shell or path in self.scanned) or path in self.theirs or now.kind == "unknown":
            return
        entry = self.scanned.pop(path, None)
        if (before := entry.before if entry else self.as_scanned(path)) and not same(before, now, path):
            self.scanned[path] = Entry(path, before, now, scanned=True)

    def _update(self, entries: Iterable[Entry]) -> None:
        room = limits.HASHED_BYTES
        for entry in entries:
            entry.after = after = look(entry.path)
            hides_nothing = not entry.mixed or after.kind == "absent"
            if after.kind == "special" or (hides_nothing and same(entry.before, after, entry.path)):
                del (self.scanned if entry.scanned else self.own)[entry.path]
                self._back_again[entry.path] = entry.before
                continue
            if entry.before.backup:
                vault.charge(entry.before.backup, self.began)
            if after.size <= room and after.stamp.identity != entry.before.stamp.identity:
                room -= after.size
                after.hashed(entry.path)
