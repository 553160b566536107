"""Follows the user's cells as they run, to know the last one that failed."""

import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from .. import background
from ..conversation.texts import encodable
from ..errors import AgentError, Refusal
from ..hosts import cell_events, host
from ..limits import shorten
from . import limits, modules


@dataclass(frozen=True)
class CellError:
    line: str  # "KeyError: 'amount'"
    trace: str
    source: str = ""
    cell_id: str | None = None
    mark: tuple[object, ...] = ()  # to know the exception again. Holding it would keep every frame's variables alive

    def exception(self) -> BaseException | None:
        """For as long as IPython keeps it for %debug."""
        last = getattr(sys, "last_value", None)
        return last if isinstance(last, BaseException) and _mark(last) == self.mark else None

    @property
    def text(self) -> str:
        cell = f"The cell{f' with id {self.cell_id}' if self.cell_id else ''} failed:\n{self.source}\n\n"
        return (cell if self.source else "") + self.trace


class Activity:
    def __init__(self) -> None:
        self.last_error: CellError | None = None
        self.error_stands = False  # its cell has not run well since
        self.watchers: set[Callable[[], None]] = set()  # called on the agents' thread when either changes

    def cell_ended(self, result: Any) -> None:
        if self.error_stands or (result and not result.success):
            cell = host.Cell.running()
            self.note(result, cell.id if cell else None)
        modules.note_imports()

    def note(self, result: Any, cell_id: str | None) -> None:
        if result is None or result.info is None:
            return
        error = result.error_before_exec or result.error_in_exec
        if error is None:
            self.ran_well(cell_id)
        elif _is_worth_fixing(error):
            self.last_error, self.error_stands = _cell_error(error, result.info.raw_cell, cell_id), True
            self._announce()

    def ran_well(self, cell_id: str | None) -> None:
        if self.error_stands and self.last_error and self.last_error.cell_id in (None, cell_id):
            self.error_stands = False
            self._announce()

    def _announce(self) -> None:
        for watcher in list(self.watchers):
            background.soon(watcher)


@cache
def activity() -> Activity:
    """The first call comes while a cell is making a `Chat()`, perhaps because the one before it failed."""
    made = Activity()
    if shell := host.shell():
        cell_events.listen(lambda _: None, made.cell_ended)
        if _is_worth_fixing(error := getattr(sys, "last_value", None)):
            made.last_error = _cell_error(error, "", None)
        if (before := shell.last_execution_result) and not before.success:
            made.note(before, getattr(before.info, "cell_id", None))
    return made


def _is_worth_fixing(error: Any) -> bool:
    return isinstance(error, Exception) and not isinstance(error, AgentError | Refusal)


def _cell_error(error: Any, source: str, cell_id: str | None) -> CellError:
    summary = traceback.TracebackException.from_exception(error)
    summary.stack[:] = [frame for frame in summary.stack if "IPython" not in frame.filename]
    said = [line for line in summary.format_exception_only() if not line.startswith(" ")]
    trace = encodable(shorten("".join(summary.format()), limits.DESCRIPTION_CHARS))
    line = encodable(said[0].partition("\n")[0][:200])
    return CellError(line, trace, shorten(source, limits.ONE_CELL_CHARS), cell_id, _mark(error))


def _mark(error: BaseException) -> tuple[object, ...]:
    """An id alone may be given out again."""
    return id(error), *((frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__))
