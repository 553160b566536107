"""Keeps one reaper process alive for as long as any agent is, or any folder that must not outlast the kernel."""

import contextlib
import json
import os
import subprocess
import sys
from typing import Any

from ... import processes
from . import reaper

# A group of its own, so that the signal which interrupts a cell does not reach it.
OWN_GROUP: dict[str, Any]
if sys.platform == "win32":
    OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
else:
    OWN_GROUP = {"start_new_session": True}

_guarded: set[int | str] = set()  # process ids and folders
_reaper: subprocess.Popen[bytes] | None = None


def guard(what: int | str) -> None:
    global _reaper
    _guarded.add(what)
    if _reaper and _reaper.poll() is None:
        _tell("+", what)
        return
    command = [sys.executable, "-P", reaper.__file__]
    quiet, env = subprocess.DEVNULL, processes.marked(os.environ)
    _reaper = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, bufsize=0, env=env, **OWN_GROUP
    )
    for one in _guarded:
        _tell("+", one)


def release(what: int | str) -> None:
    global _reaper
    _guarded.discard(what)
    _tell("-", what)
    if _reaper and not _guarded:
        _reaper.kill()
        _reaper.communicate()
        _reaper = None


def _tell(sign: str, what: int | str) -> None:
    if _reaper and _reaper.stdin:
        with contextlib.suppress(OSError):
            _reaper.stdin.write(f"{sign}{json.dumps(what)}\n".encode())


def _forget_in_fork() -> None:
    """A forked worker that held the pipe open would hide the kernel's death."""
    global _reaper
    if _reaper and _reaper.stdin:
        _reaper.stdin.close()
    _reaper = None
    _guarded.clear()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_in_fork)
