"""What has run in this kernel, in order. It is kept for the kernel, since chats are re-run and share their notebook."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from ..hosts import cell_events, host


@dataclass(eq=False)
class Run:
    source: str
    cell_id: str | None = None  # None for code from the chat, and where the host names no cell
    reply: str | None = None  # the id of the message whose step it is. None for a person's own cell
    error: str = ""  # its type, if it failed


class RunLog:
    def __init__(self) -> None:
        self.runs: list[Run] = []  # it only grows, so its length marks a moment

    def cell_ended(self, result: Any) -> None:
        """The person waits for this, so all that can be is worked out later."""
        cell = host.Cell.running()
        if result is None or result.info is None or (cell and "notebook_chat_run" in cell.metadata):
            return
        error = result.error_before_exec or result.error_in_exec
        name = "" if error is None else type(error).__name__
        self.runs.append(Run(result.info.raw_cell, cell.id if cell else None, error=name))


@cache
def run_log() -> RunLog:
    log = RunLog()
    cell_events.listen(lambda _: None, log.cell_ended)
    return log
