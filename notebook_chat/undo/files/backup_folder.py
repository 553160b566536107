"""The private folder that holds the kernel's backups. It ends with the kernel, however that ends."""

import atexit
import contextlib
import os
import platform
import re
import shutil
import tempfile
import zlib
from functools import partial

import psutil

from ... import background
from ...agents.process import guard

_NAMESPACE = "/proc/self/ns/pid"


def _prefix() -> str:
    """Other machines and containers may share the folder, and a process id means nothing across them."""
    namespace = os.readlink(_NAMESPACE) if os.path.islink(_NAMESPACE) else ""
    return f"notebook-chat-undo-{zlib.crc32(f'{platform.node()} {namespace}'.encode()):x}-"


def parent() -> str:
    """A /tmp of its own is mostly held in memory, and cannot hold a clone."""
    usual = tempfile.gettempdir()
    if usual == "/tmp" and os.path.ismount(usual) and os.access("/var/tmp", os.W_OK):
        return "/var/tmp"
    return usual


class BackupFolder:
    def __init__(self) -> None:
        self.path = tempfile.mkdtemp(prefix=f"{_prefix()}{os.getpid()}-", dir=parent())
        self._access = _access(self.path)
        self._at_exit = partial(_remove, self.path, os.getpid())
        atexit.register(self._at_exit)
        background.soon(guard.guard, self.path)

    def is_intact(self) -> bool:
        """Temporary folders get tidied away, and anyone may then make one of the same name."""
        return _access(self.path) == self._access

    def remove(self) -> None:
        self._at_exit()
        atexit.unregister(self._at_exit)
        background.soon(guard.release, self.path)


def sweep() -> None:
    """Remove what kernels left that were killed together with their reaper."""
    prefix = _prefix()
    with contextlib.suppress(OSError), os.scandir(parent()) as listing:
        for entry in listing:
            if (named := re.match(rf"{prefix}(\d{{1,9}})-", entry.name)) and not psutil.pid_exists(int(named[1])):
                shutil.rmtree(entry.path, ignore_errors=True)


def _access(path: str) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        found = os.lstat(path)
        return found.st_uid, found.st_mode
    return None


def _remove(path: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked child runs exit handlers too
        shutil.rmtree(path, ignore_errors=True)
