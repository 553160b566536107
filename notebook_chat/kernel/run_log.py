"""What has run in this kernel, in order. It is kept for the kernel, since chats are re-run and share their notebook."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from ..hosts import cell_events, host
from ..hosts.runs.execution import Effects, Execution


@dataclass(eq=False)
class Run:
    source: str
    cell_id: str | None = None  # None for code from the chat, and where the host names no cell
    reply: str | None = None  # the id of the message whose step it is. None for a person's own cell
    error: str = ""  # its type, if it failed
    failed_line: int = 0  # 0 if it went well
    effects: Effects | None = None  # where they were watched
    is_inside_cell: bool = False  # it ended while a cell of the person's was under way
    count: int | None = None  # for a cell that ran before the first chat, of which only that and the source are known


class RunLog:
    def __init__(self) -> None:
        self.runs: list[Run] = []  # it only grows, so its length marks a moment
        self.watchers: set[Callable[[], None]] = set()  # called on the main thread, while the person waits

    def cell_ended(self, result: Any) -> None:
        cell = host.Cell.running()
        if result is not None and result.info is not None and not (cell and "notebook_chat_run" in cell.metadata):
            self._add(Run(result.info.raw_cell, cell.id if cell else None), result)

    def follow(self, execution: Execution, reply: str, cell_id: str | None = None) -> None:
        """Code from the chat, which is logged once it has run."""

        def ended(_done: object) -> None:
            if execution.started:
                run = Run(execution.source, cell_id, reply, effects=execution.effects)
                run.is_inside_cell = cell_events.is_under_way()
                self._add(run, execution.result)

        if host.shell():
            execution.done.add_done_callback(ended)

    def _add(self, run: Run, result: Any) -> None:
        if result is None:
            run.failed_line = 1
        elif not result.success:
            error = result.error_in_exec if result.error_before_exec is None else result.error_before_exec
            run.error, run.failed_line = type(error).__name__, _line_in_cell(error)
        self.runs.append(run)
        for watcher in list(self.watchers):
            watcher()


def _line_in_cell(error: BaseException) -> int:
    frames, names = traceback.walk_tb(error.__traceback__), host.shell().user_global_ns
    return next((line for frame, line in frames if frame.f_globals is names), None) or 1


@cache
def run_log() -> RunLog:
    log = RunLog()
    if shell := host.shell():
        inputs = list(enumerate(getattr(shell.history_manager, "input_hist_raw", ())))
        over = inputs[1 : -1 if cell_events.is_under_way() else None]
        log.runs += [Run(source, count=count) for count, source in over]
        cell_events.listen(lambda _: None, log.cell_ended)
    return log
