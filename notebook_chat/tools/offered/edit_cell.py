from pydantic import Field

from ...conversation.parts import CellChange, Diff
from ...errors import Refusal
from .. import cell_steps
from ..tool import Result, Tool, ToolUse
from .read_notebook import CELL_ID


class EditCell(Tool):
    """Replace the source of a cell in the open notebook, once the user approves. Use this, never a file edit, to
    change the notebook. It is refused if the cell has changed since you read it."""

    called = "edit_cell"
    cell_id: str = Field(description=CELL_ID)
    old_source: str = Field(description="The cell's whole source, as you last read it.")
    source: str = Field(description="The cell's whole new source.")
    run: bool = Field(default=False, description=cell_steps.THEN_RUN)

    async def carry_out(self, use: ToolUse) -> Result:
        use.show(title="Edit a cell", kind="edit")
        use.check_access()
        if not use.notebook.is_editable:
            return cell_steps.offer(use, self.source, "python")
        cell = await use.notebook.find(self.cell_id)
        if cell.source.strip() != self.old_source.strip():
            raise Refusal(cell_steps.CHANGED)
        runs = self.run and cell.kind == "code"
        use.show(title=f"Edit cell {cell.number}", output=[Diff(path=cell.label, old=cell.source, new=self.source)])
        await cell_steps.permit(use, "Edit", f"cell {cell.number}", runs)
        if not await use.notebook.replace(cell.id, cell.source, self.source):
            raise Refusal(cell_steps.CHANGED)
        change, said = CellChange(cell_id=cell.id, before=cell.source, after=self.source), "The cell was edited."
        use.show(title=f"Edited cell {cell.number}", cell_change=change)
        return await cell_steps.run(use, cell.id, self.source, said) if runs else Result(said)
