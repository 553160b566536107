"""Keeps the notebook in step with the kernel: marks cells that are out of date, and keeps the chat's steps as cells."""

import asyncio
import contextlib
import time
from collections.abc import Sequence
from functools import cache
from types import ModuleType

from .. import background
from ..conversation.changes import Change
from ..conversation.messages import Message
from ..conversation.texts import encodable
from ..engine.context import Context
from ..errors import Refusal
from ..hosts import cell_events
from ..hosts.widget import ChatWidget
from ..kernel import variables
from ..kernel.lineage import recipe
from ..kernel.lineage.history import History
from ..kernel.lineage.stale import Marks, Stale
from ..kernel.run_log import run_log
from ..wire.reproducing import Kept
from ..wire.state import StaleCell
from .open_notebook import OpenNotebook

_QUIET_SECONDS = 0.25  # so that Run All is looked at once, when it is over
_SLICE_SECONDS = 0.005
_NAMES = 4  # of each kind, for a cell. The view shows one fewer

_keeping = asyncio.Lock()


@cache
def _history() -> History:
    return History()


def _take_in(seconds: float = float("inf")) -> bool:
    """Returns whether the history has all of the log."""
    history, runs, deadline = _history(), run_log().runs, time.monotonic() + seconds
    while history.runs < len(runs) and time.monotonic() < deadline:
        history.add(runs[history.runs])
    return history.runs == len(runs)


async def _caught_up() -> History:
    while not _take_in(_SLICE_SECONDS):  # noqa: ASYNC110 (it only gives way to other work)
        await asyncio.sleep(0)
    return _history()


class _View:
    """The history, seen from one order of the cells. None is for a notebook whose cells are unknown."""

    def __init__(self, history: History, ids: list[str] | None) -> None:
        order, live = {cell_id: at for at, cell_id in enumerate(ids or ())}, variables.namespace()
        self.key = ids, history.settlements
        self.marks = Marks(history, order, lambda name: _is_no_data(live.get(name)))
        self.loose = recipe.Loose(history, None if ids is None else order)
        self.last_stale: dict[str, Stale] | None = None


class Reproducing:
    def __init__(self, chat: Context, notebook: OpenNotebook) -> None:
        self.stale: list[StaleCell] = []
        self.loose: dict[str, list[str]] = {}  # the variables that no cell makes, by the reply that last changed them
        self._chat, self._notebook = chat, notebook
        self._view: _View | None = None
        self._is_due = False
        self._checking = asyncio.Lock()
        run_log().watchers.add(self.check_soon)

    def close(self) -> None:
        run_log().watchers.discard(self.check_soon)

    def check_soon(self) -> None:
        """From any thread."""
        if not self._is_due:
            self._is_due = True
            background.soon(self._wait_for_quiet, -1)

    def cells_changed(self) -> None:
        if not self._is_due:
            self._wait_for_quiet(len(run_log().runs))

    def exchanged(self, reply: Message, changes: Sequence[Change]) -> None:
        _take_in()
        _history().exchange(reply.id, [change.name for change in changes if change.kind == "variable"])
        self.check_soon()

    async def keep(self, names: Sequence[str] | None) -> Kept:
        """None is all variables, and all that the notebook's cells rest on."""
        async with _keeping:
            history = await _caught_up()
            cells = await self._notebook.cells(outputs=False) if self._notebook.is_editable else None
            history.place(cells or ())
            sources = None if cells is None else {cell.id: cell.source for cell in cells}
            wanted = recipe.used_by_cells(history, sources) if names is None else []
            meant = recipe.Loose(history, sources).names() if names is None else names
            names = [name for name in meant if name in history.current and name in variables.namespace()]
            steps = recipe.lacking([*wanted, *recipe.makers(history, names)], sources)
            if sources is None:
                return Kept(to_paste=[recipe.source_of(group) for group in recipe.as_cells(steps)])
            layout = recipe.Layout(history, sources)
            layout.add(steps)
            kept = Kept(doubts=layout.doubts(names))
            try:
                await self._write(layout.pieces(), kept)
            finally:
                await self.check()
            return kept

    async def _write(self, pieces: Sequence[recipe.Piece], kept: Kept) -> None:
        lowest: dict[str | None, str] = {}  # of those that have gone under the same cell
        for piece in pieces:
            if home := piece.replaces:
                await self._notebook.rewrite(cell_id := home.cell_id, home.source, piece.source)
            else:
                under = lowest.get(piece.under, piece.under)
                cell_id = lowest[piece.under] = await self._notebook.insert_as_run(piece.source, under)
            _history().house(piece.steps, cell_id, piece.source)
            kept.cells.append(cell_id)

    def _wait_for_quiet(self, runs_before: int) -> None:
        if runs_before != (runs := len(run_log().runs)):
            asyncio.get_running_loop().call_later(_QUIET_SECONDS, self._wait_for_quiet, runs)
            return
        self._is_due = False
        if not cell_events.is_under_way():  # the end of that cell will ask again
            background.spawn(self.check())

    async def check(self) -> None:
        async with self._checking:
            history = await _caught_up()
            if not (history.has_overwrites or history.has_chat_writes) or self._chat.closed:
                return
            if history.has_unplaced and self._notebook.is_editable:
                with contextlib.suppress(Refusal):
                    history.place(await self._notebook.cells(outputs=False))
            ids = self._notebook.cell_ids
            if self._view is None or self._view.key != (ids, history.settlements):
                self._view = _View(history, ids)
            self._show(self._view)

    def _show(self, view: _View) -> None:
        live, loose, stale = variables.namespace(), dict[str, list[str]](), self.stale
        if (found := view.marks.stale()) is not view.last_stale:
            view.last_stale, stale = found, [_shown(cell_id, one) for cell_id, one in found.items()]
        for name, reply in sorted(view.loose.names().items()):
            if name in live and name.isidentifier() and not _is_no_data(live[name]):
                loose.setdefault(reply, []).append(name)
        if (stale, loose) != (self.stale, self.loose):
            self.stale, self.loose = stale, loose
            self._chat.changed()


def _is_no_data(value: object) -> bool:
    return issubclass(type(value), ModuleType | ChatWidget)


def _shown(cell_id: str, stale: Stale) -> StaleCell:
    def some(names: set[str]) -> list[str]:
        return [encodable(name) for name in sorted(names)[:_NAMES]]

    return StaleCell(
        id=cell_id,
        changed=some(stale.changed),
        inherited=some(stale.inherited),
        repeats=some(stale.repeats),
        rests_on=sorted(stale.rests_on),
        replies=sorted(stale.replies),
    )
