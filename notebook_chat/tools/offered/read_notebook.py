from pydantic import Field

from ...kernel import cells, outputs
from ..tool import Result, Tool, ToolUse


class ReadNotebook(Tool):
    """Read the open notebook, once the user approves: each cell's id, source and shortened outputs."""

    called = "read_notebook"
    cell_id: str = Field(default="", description="Read only this cell, in full and with its images.")

    async def carry_out(self, use: ToolUse) -> Result:
        what = "a cell" if self.cell_id else "the notebook"
        use.show(title=f"Read {what}", kind="read")
        await use.permit(f"Show {use.persona} {what}, with its outputs?", "Show", "values")
        found = await use.notebook.cells(only=self.cell_id or None)
        note = "" if use.notebook.is_editable else "This is the notebook as it was last saved.\n"
        if not self.cell_id:
            return use.tell(note + cells.overview(found))
        cell = cells.find(found, self.cell_id)
        use.card.title = f"Read cell {cell.number}"
        return use.tell(note + cell.text(), outputs.images(cell.outputs))


CELL_ID = f"The cell's id, from {ReadNotebook.called}."
