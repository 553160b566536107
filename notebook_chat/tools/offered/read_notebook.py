import asyncio

from pydantic import Field

from ...errors import Refusal
from ...kernel import cell_pages, cells, outputs
from ...kernel.cell_pages import Page, call
from ..open_notebook import OpenNotebook
from ..tool import Result, Tool, ToolUse


class ReadNotebook(Tool):
    """Read the open notebook, once the user approves. With no arguments it gives every cell with its id and outputs,
    or an outline if the notebook is long. To find something, use search."""

    called = "read_notebook"
    cell_id: str = Field(default="", description="Read only this cell, in full and with its images.")
    search: str = Field(
        default="",
        max_length=cell_pages.SEARCH_CHARS,
        description="Give the lines of sources and outputs that hold this text. Not a pattern; case is ignored.",
    )
    outline: bool = Field(default=False, description="Give one line for each cell.")
    start: int = Field(default=0, ge=0, description="The number of the first cell to read, counting from 1.")
    end: int = Field(default=0, ge=0, description="The number of the last cell to read.")
    line: int = Field(default=0, ge=0, description="With cell_id: begin at this line of its source.")

    async def carry_out(self, use: ToolUse) -> Result:
        what = "a cell" if self.cell_id else "the notebook"
        use.show(title="Search the notebook" if self.search else f"Read {what}", kind="read", input=self.search)
        use.card.subject = "the notebook"
        if 0 < self.end < self.start:
            raise Refusal(f"end={self.end} is before start={self.start}.")
        if self.line and not self.cell_id:
            raise Refusal("line needs a cell_id.")
        await use.permit(f"Show {use.persona} {what}, with its outputs?", "Show", "values")
        note = "" if use.notebook.is_editable else "This is the notebook as it was last saved.\n"
        if not self.cell_id:
            return use.tell(note + await self._several(use.notebook))
        cell = cells.find(await use.notebook.cells(only=self.cell_id), self.cell_id)
        use.card.title = f"{'Search' if self.search else 'Read'} cell {cell.number}"
        use.card.cell_id = cell.id
        if self.search:
            return use.tell(note + (cell_pages.matches(self.search)(cell, cells.WHOLE) or "No match in that cell."))
        return use.tell(note + self._one(cell), outputs.images(cell.outputs))

    def _one(self, cell: cells.Cell) -> str:
        lines, first = cell.shown_source.split("\n"), max(self.line, 1)
        if first > len(lines):
            raise Refusal(f"{cell.label} has {len(lines)} line{'s' * (len(lines) > 1)}.")
        return f"From line {first}:\n" * (first > 1) + cell.around("\n".join(lines[first - 1 :]), cell.shown_output)

    async def _several(self, notebook: OpenNotebook) -> str:
        if self.search:
            return await self._page(notebook, cell_pages.matches(self.search), "") or "No match in sources or outputs."
        if not self.outline:
            if self.start or self.end:
                return await self._page(notebook, cell_pages.whole, "")
            if (text := await _all_at_once(notebook)) is not None:
                return text or "The notebook has no cells."
        about = f"An outline: each cell's number, id and first line. {call(start=3, end=5)} reads cells whole, and "
        outline = self.model_copy(update={"outline": True})
        return await outline._page(notebook, cell_pages.outlined, about + 'read_notebook(search="…") finds text.')

    async def _page(self, notebook: OpenNotebook, entry: cell_pages.Entry, heading: str) -> str:
        page, start, total = Page(entry), max(self.start, 1), 0
        async for batch in notebook.batches(start, self.end, outputs=entry is not cell_pages.outlined):
            await asyncio.to_thread(page.add, batch.cells)  # describing rich outputs takes time
            total = batch.total
            if page.next:
                break
        if start > max(total, 1):
            raise Refusal(f"The notebook has {total} cell{'s' * (total != 1)}.")
        lines = [heading] * bool(heading) + page.entries
        if page.next:
            rest = call(search=self.search, outline=self.outline, start=page.next, end=self.end)
            lines.append(f"Cells {page.next} to {min(self.end or total, total)} are left out. Go on with {rest}.")
        return "\n".join(lines)


async def _all_at_once(notebook: OpenNotebook) -> str | None:
    found: list[cells.Cell] = []
    async for batch in notebook.batches(outputs=True, whole=False):
        found += batch.cells
        if sum(len(cell.around(cell.shown_source, "")) for cell in found) > cell_pages.ROOM:
            return None
    return await asyncio.to_thread(cell_pages.all_at_once, found)


CELL_ID = f"The cell's id, from {ReadNotebook.called}."
