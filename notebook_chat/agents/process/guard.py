"""Keeps one reaper process alive for as long as any agent is."""

import contextlib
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

_agents: set[int] = set()
_reaper: subprocess.Popen[bytes] | None = None


def guard(pid: int) -> None:
    global _reaper
    _agents.add(pid)
    if _reaper and _reaper.poll() is None:
        _tell(f"+{pid}")
        return
    command = [sys.executable, "-P", reaper.__file__]
    quiet, env = subprocess.DEVNULL, processes.marked(os.environ)
    _reaper = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, bufsize=0, env=env, **OWN_GROUP
    )
    for agent in _agents:
        _tell(f"+{agent}")


def release(pid: int) -> None:
    global _reaper
    _agents.discard(pid)
    _tell(f"-{pid}")
    if _reaper and not _agents:
        _reaper.kill()
        _reaper.communicate()
        _reaper = None


def _tell(line: str) -> None:
    if _reaper and _reaper.stdin:
        with contextlib.suppress(OSError):
            _reaper.stdin.write(f"{line}\n".encode())


def _forget_in_fork() -> None:
    """A forked worker that held the pipe open would hide the kernel's death."""
    global _reaper
    if _reaper and _reaper.stdin:
        _reaper.stdin.close()
    _reaper = None
    _agents.clear()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_in_fork)
