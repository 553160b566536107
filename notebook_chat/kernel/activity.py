"""Follows the user's cells as they run: whether one is running, and the last one that failed."""

import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from ..errors import AgentError
from ..hosts import background, host
from ..limits import shorten
from . import limits


@dataclass(frozen=True)
class CellError:
    line: str  # "KeyError: 'amount'"
    trace: str
    source: str = ""
    cell_id: str | None = None

    @property
    def text(self) -> str:
        cell = f"The cell{f' with id {self.cell_id}' if self.cell_id else ''} failed:\n{self.source}\n\n"
        return (cell if self.source else "") + self.trace


class Activity:
    def __init__(self) -> None:
        self.cell_running = False
        self.last_error: CellError | None = None
        self.mended = False  # its cell has since run well
        self.watchers: set[Callable[[], None]] = set()  # called on the agents' thread when the error changes

    def cell_began(self) -> None:
        self.cell_running = True

    def cell_ended(self) -> None:
        self.cell_running = False

    def cell_ran(self, result: Any) -> None:
        if result is None or result.info is None:
            return
        error, source, cell = (
            result.error_before_exec or result.error_in_exec,
            result.info.raw_cell,
            host.Cell.running(),
        )
        cell_id, before = cell.id if cell else None, self.last_error
        if _is_worth_fixing(error):
            self.last_error, self.mended = _cell_error(error, source, cell_id), False
        elif error is None and before and not self.mended and before.cell_id in (None, cell_id):
            self.mended = before.cell_id is not None or bool(before.source)
        else:
            return
        for watcher in list(self.watchers):
            background.soon(watcher)


@cache
def activity() -> Activity:
    """The first call comes while a `Chat()` is being made."""
    made = Activity()
    if shell := host.shell():
        made.cell_running = True
        shell.events.register("pre_execute", made.cell_began)
        shell.events.register("post_execute", made.cell_ended)
        shell.events.register("post_run_cell", made.cell_ran)
        if _is_worth_fixing(error := getattr(sys, "last_value", None)):
            made.last_error = _cell_error(error, "", None)
    return made


def _is_worth_fixing(error: Any) -> bool:
    return isinstance(error, Exception) and not isinstance(error, AgentError)


def _cell_error(error: Any, source: str, cell_id: str | None) -> CellError:
    summary = traceback.TracebackException.from_exception(error)
    summary.stack[:] = [frame for frame in summary.stack if "IPython" not in frame.filename]
    said = [line for line in summary.format_exception_only() if not line.startswith(" ")]
    trace = shorten("".join(summary.format()), limits.DESCRIPTION_CHARS).encode(errors="replace").decode()
    line = said[0].partition("\n")[0][:200].encode(errors="replace").decode()
    return CellError(line, trace, shorten(source, limits.ONE_CELL_CHARS), cell_id)
