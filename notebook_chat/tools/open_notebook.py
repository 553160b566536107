"""Reads and changes the open notebook's cells, through one browser (js/src/hosts/cells.ts)."""

import asyncio
import contextlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..conversation.parts import CellChange
from ..errors import Refusal
from ..hosts import main_thread
from ..hosts.outputs import colab_notebook
from ..kernel import cells, limits
from ..kernel.cells import Cell
from ..storage.notebook import SavedCell, SavedNotebook
from ..storage.place import Place
from ..wire.browser import Browser
from ..wire.calls import AddCell, ListCells, ReadCells, ReplaceCell, RunCell, SetOutputs


class OpenNotebook:
    def __init__(self, place: Place, browsers: Mapping[str, Browser]) -> None:
        self._place, self._browsers = place, browsers
        self._last_inserted: str | None = None
        self._inserting = asyncio.Lock()  # a cell's place depends on the one before

    @property
    def is_editable(self) -> bool:
        return any(browser.notebook is not None for browser in self._browsers.values())

    @property
    def path(self) -> Path | None:
        return self._place.path

    async def cells(self, *, outputs: bool = True, only: str | None = None) -> list[Cell]:
        """With unsaved edits where a browser can show them. `only` names the one cell whose outputs are wanted."""
        if self.is_editable:
            return cells.read(dict(await self._editor.call(ReadCells(outputs=outputs, only=only))))
        if fetch := colab_notebook():
            asked = asyncio.wrap_future(main_thread.submit(fetch))
            if (await asyncio.wait([asked], timeout=limits.MAIN_THREAD_SECONDS))[0] and asked.result():
                return cells.read(asked.result())
            asked.cancel()
        path = self.path
        if path is None or not path.is_file():
            raise Refusal("There is no notebook to read here: the chat is in a script, or the file is out of reach.")
        return await asyncio.to_thread(cells.read_file, path)

    async def outline(self) -> list[SavedCell] | None:
        """With unsaved edits. None where no browser can tell."""
        with contextlib.suppress(Refusal):
            listed = await self._editor.call(ListCells())
            return SavedNotebook(None, lambda: dict(listed)).cells
        return None

    async def insert(self, source: str, kind: str = "code", after: str = "", *, run: bool = False) -> str:
        """By default under the chat, below those put there before. `run` has the browser run it as the user would."""
        async with self._inserting:
            under: list[str | None] = [after] if after else [self._last_inserted, self._place.asker.cell_id]
            cell_id = (await self._editor.call(AddCell(source=source, kind=kind, under=under, run=run))).id
            self._last_inserted = self._last_inserted if after else cell_id
        return cell_id

    async def find(self, cell_id: str) -> Cell:
        return cells.find(await self.cells(outputs=False), cell_id)

    async def replace(self, cell_id: str, expected: str, source: str | None) -> bool:
        return (await self._editor.call(ReplaceCell(id=cell_id, expected=expected, source=source))).done

    async def run(self, cell_id: str, expected: str) -> bool:
        """Has the browser run the cell as the person would, and waits until that has settled, however it ends.

        False, with nothing run, if the source is no longer `expected`. A blank cell is only cleared.
        """
        return (await self._editor.call(RunCell(id=cell_id, expected=expected))).done

    async def set_outputs(self, cell_id: str, expected: str, outputs: list[dict[str, Any]]) -> None:
        as_json = json.loads(json.dumps(outputs, default=str), parse_constant=lambda _: None)
        await self._editor.call(SetOutputs(id=cell_id, expected=expected, outputs=as_json))

    async def undo(self, change: CellChange) -> None:
        if change.undone:
            raise Refusal("That has already been undone.")
        if not await self.replace(change.cell_id, change.after, change.before):
            raise Refusal("That cell has been changed or deleted since, so it was left alone.")
        change.undone = True

    @property
    def _editor(self) -> Browser:
        """The one browser that should act on the notebook: the last one heard from that can."""
        for browser in reversed(list(self._browsers.values())):
            if browser.notebook is not None:
                return browser
        raise Refusal("Cells can be changed only in JupyterLab and Notebook 7. Copy the code into a cell.")
