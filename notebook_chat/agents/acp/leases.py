"""Which kernel has an agent's session open, and where its running totals stand.

Two kernels on one notebook both know its sessions. One that resumed from its own, older totals would count the other's
turns again, and two processes on one session could not tell their costs apart.
"""

import contextlib
import os
from pathlib import Path

import psutil

from ... import private_files
from ...conversation.personas import Totals
from ...errors import Refusal
from ...shape import Shape


class Lease(Shape):
    totals: Totals
    holder: tuple[int, float] | None  # a process's id, and when it began

    @property
    def held_elsewhere(self) -> bool:
        return self.holder is not None and self.holder[0] != os.getpid() and self.holder == _identity(self.holder[0])


def find(persona: str, session_id: str) -> Lease | None:
    return private_files.read(_file(persona, session_id), Lease)


def keep(persona: str, session_id: str, totals: Totals, *, held: bool) -> None:
    with contextlib.suppress(Refusal):  # the journal reports a disk that cannot be written
        lease = Lease(totals=totals, holder=_identity(os.getpid()) if held else None)
        private_files.write(_file(persona, session_id), lease)


def forget(persona: str, session_id: str) -> None:
    with contextlib.suppress(Refusal):
        private_files.remove(_file(persona, session_id))


def _identity(pid: int) -> tuple[int, float] | None:
    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else (pid, process.create_time())
    except psutil.Error:
        return None


def _file(persona: str, session_id: str) -> Path:
    return private_files.path("sessions", persona, session_id)
