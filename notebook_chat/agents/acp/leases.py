"""Which kernel has an agent's session open, and where its running totals stand.

Two kernels on one notebook both know its sessions. One that resumed from its own, older totals would count the other's
turns again, and two processes on one session could not tell their costs apart.
"""

import contextlib
from pathlib import Path

from ... import private_files, processes
from ...conversation.personas import Totals
from ...errors import Refusal
from ...shape import Shape


class Lease(Shape):
    totals: Totals
    holder: tuple[int, float] | None  # a process's id, and when it began

    @property
    def held_elsewhere(self) -> bool:
        return processes.is_another(self.holder)


def find(persona: str, session_id: str) -> Lease | None:
    return private_files.read(_file(persona, session_id), Lease)


def keep(persona: str, session_id: str, totals: Totals, *, held: bool) -> None:
    with contextlib.suppress(Refusal):  # the journal reports a disk that cannot be written
        lease = Lease(totals=totals, holder=processes.own_identity() if held else None)
        private_files.write(_file(persona, session_id), lease)


def forget(persona: str, session_id: str) -> None:
    with contextlib.suppress(Refusal):
        private_files.remove(_file(persona, session_id))


def _file(persona: str, session_id: str) -> Path:
    return private_files.path("sessions", persona, session_id)
