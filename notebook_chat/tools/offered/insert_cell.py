from typing import Literal

from pydantic import Field

from ...conversation.parts import CellChange, Diff
from .. import cell_steps
from ..tool import Result, Tool, ToolUse


class InsertCell(Tool):
    """Add a cell to the open notebook, once the user approves. Use this, never a file edit, to change the notebook."""

    called = "insert_cell"
    source: str
    after: str = Field(default="", description="The id of the cell to put it under. By default, under the chat.")
    cell_type: Literal["code", "markdown"] = "code"
    run: bool = Field(default=False, description=cell_steps.THEN_RUN)

    async def carry_out(self, use: ToolUse) -> Result:
        runs, source = self.run and self.cell_type == "code", self.source
        use.show(title="Insert a cell", kind="edit", output=[Diff(path="New cell", new=source)])
        use.check_access()
        if not use.notebook.is_editable:
            return cell_steps.offer(use, source, "python" if self.cell_type == "code" else "markdown")
        if self.after:
            above = await use.notebook.find(self.after)
            use.card.output = [Diff(path=f"New cell under cell {above.number}", new=source)]
        await cell_steps.permit(use, "Insert", "this cell", runs)
        cell_id = await use.notebook.insert(source, self.cell_type, self.after)
        use.show(title="Inserted a cell", cell_change=CellChange(cell_id=cell_id, before=None, after=source))
        said = f"The cell was inserted, with the id {cell_id}."
        return await cell_steps.run(use, cell_id, source, said) if runs else Result(said)
