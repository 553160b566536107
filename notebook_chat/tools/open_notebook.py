"""Reads and changes the open notebook's cells, through one browser (js/src/hosts/cells.ts)."""

import asyncio
import contextlib
import dataclasses
import json
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..conversation.parts import CellChange
from ..errors import Refusal
from ..hosts import main_thread
from ..hosts.outputs import colab_notebook
from ..kernel import cell_order, cells, limits
from ..kernel.cell_order import Spot
from ..kernel.cells import Cell
from ..storage.notebook import SavedCell, SavedNotebook
from ..storage.place import Place
from ..wire.browser import Browser
from ..wire.calls import AddCell, ListCells, ReadCells, ReplaceCell, RunCell, SetOutputs

_BATCH_CELLS = 500

_inserting = asyncio.Lock()  # a cell's place depends on the one before, whichever chat put that there


class Batch(NamedTuple):
    cells: list[Cell]
    total: int  # in the notebook


class Unfit(Refusal):
    """The cell is not as a step needs it, and nothing was done."""


def lock_refusal(key: str, verb: str) -> Unfit:
    return Unfit(f'That cell is locked ("{key}": false in its metadata), so it cannot be {verb}.')


class OpenNotebook:
    def __init__(self, place: Place, browsers: Mapping[str, Browser]) -> None:
        self._place, self._browsers = place, browsers
        self._past = cell_order.kernel_past()
        self._last_below: str | None = None
        self.last_seen: dict[str, Cell] = {}  # by id, without outputs. The person may have changed them since

    @property
    def is_editable(self) -> bool:
        return any(browser.notebook is not None for browser in self._browsers.values())

    @property
    def path(self) -> Path | None:
        return self._place.path

    async def cells(self, *, outputs: bool = True, only: str | None = None) -> list[Cell]:
        """With unsaved edits where a browser can show them. `only` names the one cell that is wanted, with images."""
        if only is None:
            return [cell async for batch in self.batches(outputs=outputs, whole=outputs) for cell in batch.cells]
        if self.is_editable:
            return (await self._read(ReadCells(id=only, outputs="images" if outputs else "kinds"))).cells
        return [cell for cell in await self._saved() if cell.id == only]

    async def batches(self, start: int = 1, end: int = 0, *, outputs: bool, whole: bool = True) -> AsyncIterator[Batch]:
        """The cells with these numbers, fetched as they are taken. Unless `whole`, a huge source may stop short."""
        end = end or cells.WHOLE
        if not self.is_editable:
            saved = await self._saved()
            yield Batch([cell for cell in saved if start <= cell.number <= end], saved[-1].number if saved else 0)
            return
        while start <= end:
            last = min(end, start + _BATCH_CELLS - 1)
            batch = await self._read(ReadCells(start=start, end=last, outputs="text" if outputs else "kinds"), whole)
            yield batch
            start, end = batch.cells[-1].number + 1 if batch.cells else end + 1, min(end, batch.total)

    async def find(self, cell_id: str) -> Cell:
        """With its exact source, and no outputs to speak of."""
        found = (
            (await self._read(ReadCells(id=cell_id, folded=False))).cells if self.is_editable else await self._saved()
        )
        return cells.find(found, cell_id)

    async def outline(self) -> list[SavedCell] | None:
        """With unsaved edits. None where no browser can tell."""
        with contextlib.suppress(Refusal):
            listed = await self._editor.call(ListCells())
            return SavedNotebook(None, lambda: dict(listed)).cells
        return None

    async def insert_below(self, source: str, *, run: bool) -> None:
        """For the person: under the chat, below those that they put there before."""
        async with _inserting:
            under = [self._last_below, self._place.asker.cell_id]
            self._last_below = (await self._editor.call(AddCell(source=source, kind="code", under=under, run=run))).id

    async def spot_for(self, source: str, kind: str, after: str, *, runs: bool) -> Spot:
        found, chat = await self.cells(outputs=False), self._place.asker.cell_id
        if after:
            cells.find(found, after)
        code = source if kind == "code" else ""
        return await asyncio.to_thread(cell_order.spot_for, found, self._past, chat, code, after, runs)

    async def insert(self, source: str, kind: str, after: str, *, runs: bool) -> tuple[str, Spot]:
        """For an agent, which will then run it if `runs`. Returns the cell's id, and where it went."""
        async with _inserting:
            spot = await self.spot_for(source, kind, after, runs=runs)
            under = [spot.under.id if spot.under else None]
            cell_id = (await self._editor.call(AddCell(source=source, kind=kind, under=under, run=False))).id
            self._past.inserted[cell_id] = after
            if runs:
                self._past.ran.add(cell_id)  # also where the chat runs it, and the kernel sees no cell
        return cell_id, spot

    async def replace(self, cell_id: str, expected: str, source: str | None, number: int | None = None) -> bool:
        """None deletes the cell. False if its source is no longer `expected`, or its number `number`."""
        replaced = await self._editor.call(ReplaceCell(id=cell_id, expected=expected, number=number, source=source))
        if replaced.lock:
            raise lock_refusal(replaced.lock, "deleted" if source is None else "changed")
        if replaced.done and (seen := self.last_seen.pop(cell_id, None)) and source is not None:
            self.last_seen[cell_id] = dataclasses.replace(seen, source=source)
        return replaced.done

    async def run(self, cell_id: str, expected: str, mark: str, number: int | None) -> bool:
        """Has the browser run the cell as the person would, and waits until that has settled, however it ends.

        False, with nothing run, if the cell is no longer as expected. A blank cell is only cleared.
        """
        return (await self._editor.call(RunCell(id=cell_id, expected=expected, number=number, mark=mark))).done

    async def set_outputs(self, cell_id: str, expected: str, outputs: list[dict[str, Any]]) -> None:
        self._past.ran.add(cell_id)
        as_json = json.loads(json.dumps(outputs, default=str), parse_constant=lambda _: None)
        await self._editor.call(SetOutputs(id=cell_id, expected=expected, outputs=as_json))

    async def undo(self, change: CellChange) -> None:
        if change.undone:
            raise Refusal("That has already been undone.")
        if not await self.replace(change.cell_id, change.after, change.before):
            raise Refusal("That cell has been changed or deleted since, so it was left alone.")
        change.undone = True

    async def _read(self, request: ReadCells, whole: bool = True) -> Batch:
        editor = self._editor
        answer = await editor.call(request)
        for cell in answer.cells:
            pieces, last = [cell["source"]], cell
            while whole and last.get("more"):
                rest = await editor.call(ReadCells(id=cell["id"], folded=request.folded, offset=last["more"]))
                if not rest.cells:
                    raise Refusal("A cell was deleted while it was being read. Try again.")
                pieces.append((last := rest.cells[0])["source"])
            cell["source"] = pieces
        found = [cells.from_json(cell, cell["number"]) for cell in answer.cells]
        self.last_seen |= {cell.id: dataclasses.replace(cell, saved_outputs=[]) for cell in found}
        return Batch(found, answer.total)

    async def _saved(self) -> list[Cell]:
        if fetch := colab_notebook():
            asked = asyncio.wrap_future(main_thread.submit(fetch))
            if (await asyncio.wait([asked], timeout=limits.MAIN_THREAD_SECONDS))[0] and asked.result():
                return cells.read(asked.result())
            asked.cancel()
        path = self.path
        if path is None or not path.is_file():
            raise Refusal("There is no notebook to read here: the chat is in a script, or the file is out of reach.")
        return await asyncio.to_thread(cells.read_file, path)

    @property
    def _editor(self) -> Browser:
        """The one browser that should act on the notebook: the last one heard from that can."""
        for browser in reversed(list(self._browsers.values())):
            if browser.notebook is not None:
                return browser
        raise Refusal("Cells can be changed only in JupyterLab and Notebook 7. Copy the code into a cell.")
