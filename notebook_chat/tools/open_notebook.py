"""Reads and changes the open notebook's cells, through one browser (js/src/hosts/cells.ts)."""

import asyncio
import json
from typing import TYPE_CHECKING, Any

from ..conversation.parts import CellChange, Diff, Text
from ..conversation.texts import fenced
from ..errors import Refusal
from ..hosts import main_thread
from ..hosts.outputs import colab_notebook
from ..kernel import cells, files, limits, tools
from ..kernel.activity import activity
from ..kernel.tools import Result
from .tool import Call, result_of

if TYPE_CHECKING:
    from ..room.room import Room

_CHANGED = "That cell has changed since it was read, so it was left alone. Read it again."


class OpenNotebook:
    def __init__(self, room: "Room") -> None:
        self._room = room
        self._last_inserted: str | None = None
        self._inserting = asyncio.Lock()  # a cell's place depends on the one before

    @property
    def is_editable(self) -> bool:
        return self._room.views.with_document() is not None

    async def cells(self, *, outputs: bool = True, only: str | None = None) -> list[cells.Cell]:
        """With unsaved edits where a browser can show them. `only` names the one cell whose outputs are wanted."""
        if self.is_editable:
            return cells.read(await self.ask_browser("read_cells", outputs=outputs, only=only))
        if fetch := colab_notebook():
            asked = asyncio.wrap_future(main_thread.submit(fetch))
            if (await asyncio.wait([asked], timeout=limits.MAIN_THREAD_SECONDS))[0] and asked.result():
                return cells.read(asked.result())
            asked.cancel()
        path = self._room.saving.place.notebook.path
        if path is None or not path.is_file():
            raise Refusal("There is no notebook to read here: the chat is in a script, or the file is out of reach.")
        return await asyncio.to_thread(files.read_notebook, path)

    async def insert(self, source: str, kind: str = "code", after: str = "", *, run: bool = False) -> str:
        """By default under the chat, below those put there before. `run` has the browser run it as the user would."""
        async with self._inserting:
            under = [after] if after else [self._last_inserted, self._room.saving.place.cell_id]
            cell_id = str(await self.ask_browser("insert_cell", source=source, kind=kind, under=under, run=run))
            self._last_inserted = self._last_inserted if after else cell_id
        return cell_id

    async def undo(self, change: CellChange) -> None:
        if change.undone:
            raise Refusal("That has already been undone.")
        if not await self.ask_browser("replace_cell", id=change.cell_id, expected=change.after, source=change.before):
            raise Refusal("That cell has been changed or deleted since, so it was left alone.")
        change.undone = True

    async def ask_browser(self, action: str, **payload: Any) -> Any:
        if (view := self._room.views.with_document()) is None:
            raise Refusal("Cells can be changed only in JupyterLab and Notebook 7. Copy the code into a cell.")
        return await self._room.views.call(view, action, payload)


async def insert(notebook: OpenNotebook, call: Call, tool: tools.InsertCell) -> Result:
    runs = tool.run and tool.cell_type == "code"
    call.show(title="Insert a cell", kind="edit", output=[Diff(path="New cell", new=tool.source)])
    call.check_access()
    if not notebook.is_editable:
        return _offer(call, tool.source, "python" if tool.cell_type == "code" else "markdown")
    if tool.after:
        above = cells.find(await notebook.cells(outputs=False), tool.after)
        call.card.output = [Diff(path=f"New cell under cell {above.number}", new=tool.source)]
    await _permit(call, "Insert", "this cell", runs)
    cell_id = await notebook.insert(tool.source, tool.cell_type, tool.after)
    call.show(title="Inserted a cell", cell_change=CellChange(cell_id=cell_id, before=None, after=tool.source))
    said = f"The cell was inserted, with the id {cell_id}."
    return await _run(notebook, call, cell_id, tool.source, said) if runs else Result(said)


async def edit(notebook: OpenNotebook, call: Call, tool: tools.EditCell) -> Result:
    call.show(title="Edit a cell", kind="edit")
    call.check_access()
    if not notebook.is_editable:
        return _offer(call, tool.source, "python")
    cell = cells.find(await notebook.cells(outputs=False), tool.cell_id)
    if cell.source.strip() != tool.old_source.strip():
        raise Refusal(_CHANGED)
    runs = tool.run and cell.kind == "code"
    call.show(title=f"Edit cell {cell.number}", output=[Diff(path=cell.label, old=cell.source, new=tool.source)])
    await _permit(call, "Edit", f"cell {cell.number}", runs)
    if not await notebook.ask_browser("replace_cell", id=cell.id, expected=cell.source, source=tool.source):
        raise Refusal(_CHANGED)
    change = CellChange(cell_id=cell.id, before=cell.source, after=tool.source)
    call.show(title=f"Edited cell {cell.number}", cell_change=change)
    said = "The cell was edited."
    return await _run(notebook, call, cell.id, tool.source, said) if runs else Result(said)


async def run(notebook: OpenNotebook, call: Call, tool: tools.RunCell) -> Result:
    call.show(title="Run a cell", kind="execute")
    call.check_access()
    cell = cells.find(await notebook.cells(outputs=False), tool.cell_id)
    if cell.kind != "code":
        raise Refusal(f"{cell.label} is not a code cell.")
    call.show(title=f"Run cell {cell.number}", input=cell.source, language="python")
    await call.permit(f"Run cell {cell.number} in your kernel?", "Run", "run")
    if cells.find(await notebook.cells(outputs=False), cell.id).source != cell.source:
        raise Refusal(_CHANGED)
    result = await _run(notebook, call, cell.id, cell.source, "")
    call.card.title = f"Ran cell {cell.number}"
    return result


async def _permit(call: Call, verb: str, what: str, runs: bool) -> None:
    if runs:
        call.card.kind = "execute"  # an approve function that allows edits has not allowed running code
        await call.permit(f"{verb} and run {what}?", f"{verb} and run", "cells", "run")
    else:
        await call.permit(f"{verb} {what}?", verb, "cells")


async def _run(notebook: OpenNotebook, call: Call, cell_id: str, source: str, said: str) -> Result:
    """Not as a request from the browser, which would queue behind the blocking ask() that is waiting for it."""
    finished = await call.run(source)
    if not finished.failed:
        activity().ran_well(cell_id)
    if notebook.is_editable:
        outputs = json.loads(json.dumps(finished.outputs, default=str), parse_constant=lambda _: None)
        await notebook.ask_browser("set_outputs", id=cell_id, expected=source, outputs=outputs)
    return result_of(finished, said)


def _offer(call: Call, source: str, language: str) -> Result:
    call.show(title="Offered the code, as cells cannot be changed here", output=[])
    call.turn.reply.put(Text(text=fenced(source, language)))
    return Result(
        "Cells cannot be changed in this editor, so nothing was changed or run. The user has been shown the code to "
        "copy. Do not repeat it, and do not edit the .ipynb file."
    )
