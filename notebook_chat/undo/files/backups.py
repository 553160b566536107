"""Copies of files, shared by the kernel's chats. One lasts while something refers to it, or until room is short."""

import contextlib
import itertools
import os
import shutil
import threading
import time
import weakref
from queue import SimpleQueue

from ...limits import size_text
from ...signals import Signal
from . import backup_folder, limits
from .backup_folder import BackupFolder
from .clones import clone
from .stamps import Stamp, stamp_of

_SECOND = 1_000_000_000
_CLOCK_TICK = _SECOND // 60  # two writes within one may leave the same times

evicted: Signal[()] = Signal()  # on any thread


class NoBackup(Exception):
    """Its text says why, to the person."""


class Backup:
    def __init__(self, path: str, size: int) -> None:
        self.path, self.size = path, size
        self.used = time.time_ns()
        self.gone = ""  # why
        self.is_clone = False


class _Vault:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._folder: BackupFolder | None = None
        self._room = self._taken = 0
        self._numbers = itertools.count()
        self._costs: dict[str, int] = {}  # of every file in the folder
        self._backups = weakref.WeakValueDictionary[str, Backup]()
        self._by_stamp = weakref.WeakValueDictionary[Stamp, Backup]()
        self._unwanted = SimpleQueue[str]()  # a finalizer may run anywhere, so it takes no lock and waits for no disk
        self._cleaner: threading.Thread | None = None
        self._clones: dict[int, bool] = {}  # whether it works, for each device that was tried

    def known(self, stamp: Stamp) -> Backup | None:
        if (backup := self._by_stamp.get(stamp)) is None or not self.holds(backup):
            return None
        backup.used = time.time_ns()
        return backup

    def holds(self, backup: Backup) -> bool:
        folder = self._folder
        is_in_folder = folder and os.path.dirname(backup.path) == folder.path and folder.is_intact()
        if not backup.gone and not (is_in_folder and os.path.exists(backup.path)):
            backup.gone = "Another program removed the backup from the temporary folder."
        return not backup.gone

    def take(self, path: str, stamp: Stamp, most: int, since: int) -> Backup:
        """Copies at most `most` bytes. Backups that were used `since` then do not make way for it."""
        if backup := self.known(stamp):
            return backup
        too_large = f"It was too large to back up ({size_text(stamp.size)})."
        if stamp.size > most and not self._clones.get(stamp.device, True):
            raise NoBackup(too_large)
        try:
            backup, lasting = self._blank(stamp.size), _outlast_tick(stamp)
            backup.is_clone = self._clones.get(stamp.device, True) and clone(path, backup.path)
            self._clones.setdefault(stamp.device, backup.is_clone)
            if not backup.is_clone:
                if stamp.size > most:
                    raise NoBackup(too_large)
                if not self.charge(backup, since, or_not_at_all=True):
                    raise NoBackup(f"There was no room to back it up within {size_text(self._room)}.")
                shutil.copyfile(path, backup.path)
        except OSError as error:
            raise NoBackup(f"It could not be backed up: {error.strerror or type(error).__name__}.") from None
        if stamp_of(path) != stamp:
            raise NoBackup("It was being written while it was backed up.")
        if lasting:
            self._by_stamp[stamp] = backup
        return backup

    def can_take(self, stamp: Stamp) -> bool:
        """Whether its size allows a backup, as far as is known."""
        if self._clones.get(stamp.device):
            return True
        return stamp.size <= min(limits.FILE_BYTES, self._room if self._folder else _room())

    def take_bytes(self, content: bytes, since: int) -> Backup | None:
        with contextlib.suppress(OSError):
            if self.charge(backup := self._blank(len(content)), since, or_not_at_all=True):
                with open(backup.path, "wb") as file:
                    file.write(content)
                return backup
        return None

    def charge(self, backup: Backup, since: int, *, or_not_at_all: bool = False) -> bool:
        """Count it against the bound. A clone is counted only once its original has changed."""
        with self._lock:
            if backup.gone or self._costs[backup.path]:
                return True
            if self._taken + backup.size > self._room and not self._make_room(backup, since) and or_not_at_all:
                return False
            self._costs[backup.path] = backup.size
            self._taken += backup.size
            return True

    def _make_room(self, wanted: Backup, since: int) -> bool:
        for path in self._costs.keys() - self._backups.keys():  # the cleaner has yet to come to these
            self._delete(path)
        older = [one for one in self._backups.values() if one.used < since and self._costs.get(one.path)]
        if self._taken - sum(one.size for one in older) + wanted.size > self._room:
            return False
        for backup in sorted(older, key=lambda one: one.used):
            if self._taken + wanted.size <= self._room:
                break
            backup.gone = "The backup made room for newer ones."
            self._delete(backup.path)
        evicted()
        return True

    def _blank(self, size: int) -> Backup:
        with self._lock:
            if self._folder and not self._folder.is_intact():
                self._folder.remove()
                self._folder = None
            if self._folder is None:
                self._folder, self._room = BackupFolder(), _room()
            if self._cleaner is None:
                self._cleaner = threading.Thread(target=self._clean, name="notebook-chat-backups", daemon=True)
                self._cleaner.start()
            backup = Backup(os.path.join(self._folder.path, str(next(self._numbers))), size)
            self._costs[backup.path], self._backups[backup.path] = 0, backup
            weakref.finalize(backup, self._unwanted.put, backup.path).atexit = False
            return backup

    def _delete(self, path: str) -> None:
        self._taken -= self._costs.pop(path, 0)
        with contextlib.suppress(OSError):
            os.unlink(path)

    def _clean(self) -> None:
        backup_folder.sweep()
        while True:
            path = self._unwanted.get()
            with self._lock:
                self._delete(path)
                if self._folder and not self._costs:
                    self._folder.remove()
                    self._folder = self._cleaner = None
                    return


def _room() -> int:
    return min(limits.BACKUPS_BYTES, shutil.disk_usage(backup_folder.parent()).free // 4)


def _outlast_tick(stamp: Stamp) -> bool:
    """Whether any write from now on will change the stamp. That is worth a few milliseconds of waiting."""
    age = time.time_ns() - stamp.touched
    if stamp.touched % _SECOND == 0:  # this file system counts in seconds, or in twos
        return age > 2 * _SECOND
    if 0 <= age < _CLOCK_TICK:
        time.sleep((_CLOCK_TICK - age) / _SECOND)
    return True


vault = _Vault()

if os.name != "nt":
    os.register_at_fork(after_in_child=lambda: _Vault.__init__(vault))
