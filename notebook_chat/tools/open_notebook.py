"""Reads and changes the open notebook's cells, through one browser (js/src/hosts/cells.ts)."""

import asyncio
import contextlib
import dataclasses
import json
from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ..conversation.messages import Message
from ..conversation.parts import CellChange, CellState
from ..errors import Refusal
from ..hosts import main_thread
from ..hosts.outputs import colab_notebook
from ..kernel import cell_order, cells, limits
from ..kernel.cell_order import Spot
from ..kernel.cells import Cell
from ..signals import Signal
from ..storage.notebook import SavedCell, SavedNotebook
from ..storage.place import Place
from ..wire import calls
from ..wire.browser import Browser
from ..wire.calls import TOP, AddCell, ListCells, ReadCells, RunCell, SetOutputs

_BATCH_CELLS = 500
UNDO_CHARS = 1_000_000  # the chat keeps both versions of the cell, and sends them to every browser
COPY_BYTES = 8_000_000  # of one answer, which must stay under the 10 MiB that Jupyter's server takes
CHANGED = "That cell has changed since it was read, so it was left alone. Read it again."

_HINDRANCES: dict[calls.Hindrance, str] = {
    "editable": 'is locked ("editable": false in its metadata)',
    "deletable": 'is locked ("deletable": false in its metadata)',
    "chat": "holds a chat",
    "running": "is running or waiting to run",
    "too_large": "has later work that is too large to keep",
}

_inserting = asyncio.Lock()  # a cell's place depends on the one before, whichever chat put that there


class Batch(NamedTuple):
    cells: list[Cell]
    total: int  # in the notebook


class Unfit(Refusal):
    """The cell is not as a step needs it, and nothing was done."""


class Step(NamedTuple):
    """What an agent has done to a cell."""

    change: CellChange
    contents: str | None  # what `change.old.digest` stands for
    browser: Browser
    spot: Spot = Spot(None)  # of an inserted cell


class NextCells(NamedTuple):
    """The code that agents may put under a `%%chat` cell as they answer it."""

    questions: list[str]
    cell: str | None  # as agents know it
    sources: list[str]


def hindered(hindrance: calls.Hindrance, verb: str, name: str = "That cell") -> Unfit:
    return Unfit(f"{name} {_HINDRANCES[hindrance]}, so it cannot be {verb}.")


def fits_undo(*sources: str) -> bool:
    return max(map(len, sources)) <= UNDO_CHARS


class OpenNotebook:
    def __init__(self, place: Place, browsers: Mapping[str, Browser]) -> None:
        self._place, self._browsers = place, browsers
        self._past = cell_order.kernel_past()
        self._last_below: dict[str | None, str] = {}  # by the `%%chat` cell, or None for the chat's
        self.next_cells: NextCells | None = None  # while a `%%chat` cell runs where only its end can add a cell
        self.last_seen: dict[str, Cell] = {}  # by id, without outputs. The person may have changed them since
        self.stepped: Signal[Message, Step] = Signal()
        self.keeps_copies: Callable[[], bool] = lambda: True

    @property
    def is_editable(self) -> bool:
        return bool(self._editors)

    @property
    def cell_ids(self) -> list[str] | None:
        """From the top, as a browser last reported them."""
        return next((list(editor.outline.cells) for editor in self._editors if editor.outline.version), None)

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

    async def insert_below(self, source: str, *, run: bool, cell: str | None = None) -> None:
        """For the person: under that cell or else the chat, below those that they put there before."""
        async with _inserting:
            under = [self._last_below.get(cell), cell, self._place.asker.cell_id]
            added = await self._editor.call(AddCell(source=source, kind="code", under=under, run=run))
            self._last_below[cell] = added.id

    async def insert_as_run(self, source: str, under: str | None) -> str:
        """Code that the kernel has already run. None is the top. Returns the cell's id."""
        async with _inserting:
            added = await self._editor.call(AddCell(source=source, kind="code", under=[under or TOP], run=False))
        self._past.ran.add(added.id)
        self._past.kept[added.id] = source
        return added.id

    async def rewrite(self, cell_id: str, expected: str, source: str) -> None:
        await self.edit(Cell(cell_id, 0, "code", expected), None, source)
        self._past.kept[cell_id] = source

    async def spot_for(self, source: str, kind: str, after: str, *, runs: bool) -> Spot:
        found, chat = await self.cells(outputs=False), self._place.asker.cell_id
        if after:
            cells.find(found, after)
        code = source if kind == "code" else ""
        return await asyncio.to_thread(cell_order.spot_for, found, self._past, chat, code, after, runs)

    async def insert(self, source: str, kind: str, after: str, *, runs: bool) -> Step:
        """For an agent, which will then run it if `runs`."""
        async with _inserting:
            spot = await self.spot_for(source, kind, after, runs=runs)
            editor, under = self._editor, [spot.under.id if spot.under else None]
            added = await editor.call(AddCell(source=source, kind=kind, under=under, run=False))
            self._past.inserted[added.id] = after
            if runs:
                self._past.ran.add(added.id)  # also where the chat runs it, and the kernel sees no cell
        change = CellChange(cell_id=added.id, action="inserted", after=source, new_number=added.place.number)
        change.old, change.new = CellState(present=False), CellState(kind=kind, place=added.place)
        return Step(change, None, editor, spot)

    async def edit(self, cell: Cell, number: int | None, source: str) -> Step:
        """Raises `Unfit` if its source is no longer that of `cell`, or its number `number`. So do the next two."""
        step = await self._step(calls.ReplaceCell(**self._about(cell, number), source=source), "edited", source)
        self.last_seen[cell.id] = dataclasses.replace(cell, source=source, number=step.change.new_number)
        return step

    async def delete(self, cell: Cell, number: int | None, *, trial: bool = False) -> Step:
        return await self._step(calls.ReplaceCell(**self._about(cell, number), source=None, trial=trial), "deleted", "")

    async def move(self, cell: Cell, under: str | None, *, trial: bool = False) -> Step:
        request = calls.MoveCell(**self._about(cell, None), under=under, trial=trial)
        return await self._step(request, "moved", cell.source)

    async def swap(
        self, swaps: list[calls.CellSwap], shifts: list[calls.CellShift], made_in: Browser | None, *, trial: bool
    ) -> calls.Swapped:
        """Browsers that do not share a document each have their own, so it goes to the one that has the change."""
        if not (editors := self._editors):
            raise Refusal("Cells can be put back only while the chat is open in JupyterLab or Notebook 7.")
        if made_in:
            editors.sort(key=lambda browser: (browser.id != made_in.id, browser.person.id != made_in.person.id))
        for swap in swaps:
            self.last_seen.pop(swap.id, None)
        return await editors[0].call(calls.SwapCells(cells=swaps, shifts=shifts, trial=trial, **self._terms))

    @property
    def _terms(self) -> dict[str, Any]:
        return {"chat": self._place.asker.cell_id, "room": COPY_BYTES * self.keeps_copies()}

    def _about(self, cell: Cell, number: int | None) -> dict[str, Any]:
        return {"id": cell.id, "expected": cell.source, "number": number, **self._terms}

    async def _step(
        self, request: calls.ReplaceCell | calls.MoveCell, action: Literal["edited", "moved", "deleted"], after: str
    ) -> Step:
        editor = self._editor
        answer = await editor.call(request)
        if answer.hindrance:
            raise hindered(answer.hindrance, "changed" if action == "edited" else action)
        if not answer.old:
            raise Unfit(CHANGED)
        self.last_seen.pop(request.id, None)
        old = answer.old.state
        new = CellState(kind=old.kind, place=answer.place or old.place)
        if action == "deleted":
            new = CellState(present=False)
        change = CellChange(cell_id=request.id, action=action, before=request.expected, after=after, old=old, new=new)
        change.old_number, change.new_number = old.place.number, new.place.number
        if not fits_undo(request.expected, after):
            change.before, change.after, change.too_large = "", "", True
        return Step(change, None if change.too_large else answer.old.contents, editor)

    async def run(self, cell_id: str, expected: str, mark: str, number: int | None) -> bool:
        """Has the browser run the cell as the person would, and waits until that has settled, however it ends.

        False, with nothing run, if the cell is no longer as expected. A blank cell is only cleared.
        """
        return (await self._editor.call(RunCell(id=cell_id, expected=expected, number=number, mark=mark))).done

    async def set_outputs(self, cell_id: str, expected: str, outputs: list[dict[str, Any]]) -> None:
        self._past.ran.add(cell_id)
        as_json = json.loads(json.dumps(outputs, default=str), parse_constant=lambda _: None)
        await self._editor.call(SetOutputs(id=cell_id, expected=expected, outputs=as_json))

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
    def _editors(self) -> list[Browser]:
        return [browser for browser in self._browsers.values() if browser.notebook is not None][::-1]

    @property
    def _editor(self) -> Browser:
        """The one browser that should act on the notebook: the last one heard from that can."""
        if editors := self._editors:
            return editors[0]
        raise Refusal("Cells can be changed only in JupyterLab and Notebook 7. Copy the code into a cell.")
