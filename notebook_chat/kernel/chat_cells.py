"""The cells that made a chat or sent it a message. That they were written and run is no news to an agent."""

from functools import cache
from typing import Any
from weakref import WeakSet

from ..hosts import cell_events, host, main_thread
from .run_log import Run, run_log


class ChatCells:
    def __init__(self) -> None:
        self.runs: WeakSet[Run] = WeakSet()
        self.running: host.Cell | None = None

    def note_running(self) -> None:
        if main_thread.is_current() and cell_events.is_under_way():
            self.running = host.Cell.running()

    def cell_began(self, _info: object) -> None:
        self.running = None

    def cell_ended(self, result: Any) -> None:
        if self.running:
            self.running = None
            last = run_log().runs[-1:]
            self.runs.update(run for run in last if result and result.info and run.source == result.info.raw_cell)


@cache
def chat_cells() -> ChatCells:
    run_log()  # it has to hear of a cell's end first
    made = ChatCells()
    cell_events.listen(made.cell_began, made.cell_ended)
    return made
