"""Hears what Python code is about to do to files.

An audit hook cannot be removed, and Python calls it even for `id()`. So it is added only once an agent runs code that
could write, and does one lookup while no turn listens.
"""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from ... import background
from .places import resolved

if sys.platform == "darwin":
    import fcntl

Verb = Literal["write", "append", "open database", "replace", "chmod", "move", "chdir", "spawn"]


class Act(NamedTuple):
    verb: Verb
    path: str = ""
    to: str = ""


_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_SPAWNS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.fork", "os.forkpty", "os.startfile")


def _opened(path: Any, _mode: Any, flags: int) -> Act | None:
    if not flags & _WRITING:
        return None
    return Act("append" if flags & os.O_APPEND else "write", _path(path))


_READERS: dict[str, Callable[..., Act | None]] = {
    "open": _opened,
    "os.truncate": lambda path, _: Act("write", _path_or_descriptor(path)),
    "os.chdir": lambda path: Act("chdir", _path_or_descriptor(path)),
    "os.remove": lambda path, folder: Act("replace", _entry(path, folder)),
    "os.rmdir": lambda path, folder: Act("replace", _entry(path, folder)),
    "os.mkdir": lambda path, _, folder: Act("replace", _entry(path, folder)),
    "os.symlink": lambda _, path, folder: Act("replace", _entry(path, folder)),
    "os.link": lambda _, path, __, folder: Act("replace", _entry(path, folder)),
    "os.rename": lambda path, to, folder, other: Act("move", _entry(path, folder), _entry(to, other)),
    "os.chmod": lambda path, _, folder: Act("chmod", resolved(_entry(path, folder))),
    "_winapi.CopyFile2": lambda _, path, __: Act("write", _path(path)),
    "sqlite3.connect": lambda path: Act("open database", _path(path)),
    **dict.fromkeys(_SPAWNS, lambda *_: Act("spawn")),
}

_listeners: list[Callable[[Act], None]] = []
_heard: set[str] = set()
_own_work = threading.local()
_is_installed = False


def install() -> None:
    global _is_installed
    if not _is_installed:
        _is_installed = True
        sys.addaudithook(_hook)


def listen(listener: Callable[[Act], None]) -> None:
    """It is called on the thread that acts."""
    _listeners.append(listener)
    _heard.update(_READERS)


def stop_listening(listener: Callable[[Act], None]) -> None:
    _listeners.remove(listener)
    if not _listeners:
        _heard.clear()


@contextlib.contextmanager
def unheard() -> Iterator[None]:
    outer, _own_work.going_on = getattr(_own_work, "going_on", False), True
    try:
        yield
    finally:
        _own_work.going_on = outer


def _hook(event: str, arguments: tuple[Any, ...], heard: set[str] = _heard) -> None:
    if event in heard:  # the hook outlives this module's globals as Python ends
        _tell(event, arguments)


def _tell(event: str, arguments: tuple[Any, ...]) -> None:
    if getattr(_own_work, "going_on", False) or background.is_current():
        return
    with unheard():
        try:
            act = _READERS[event](*arguments)
        except (TypeError, ValueError, OSError):  # a descriptor, or a path that the call itself will refuse
            return
        if act:
            for listener in _listeners.copy():
                listener(act)


def _path(path: Any) -> str:
    return resolved(os.fsdecode(path))


def _path_or_descriptor(path: Any) -> str:
    return _path(_behind(path) if isinstance(path, int) else path)


def _entry(path: Any, folder: int | None) -> str:
    start = "" if folder is None or folder < 0 else _behind(folder)
    return resolved(os.path.join(start, os.fsdecode(path)), follow=False)


def _behind(descriptor: int) -> str:
    if sys.platform == "darwin":
        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return os.readlink(f"/proc/self/fd/{descriptor}")


def _forget_in_fork() -> None:
    """A child's backups would never reach the kernel. What it writes is left to the scan."""
    _heard.clear()
    _listeners.clear()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_in_fork)
