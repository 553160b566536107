from functools import partial

from pydantic import Field

from ...conversation.parts import Diff
from ...kernel.cells import Cell
from .. import cell_steps
from ..tool import Result, Tool, ToolUse
from .read_notebook import CELL_ID


class DeleteCell(Tool):
    """Remove a cell from the open notebook, with its outputs, once the user approves. Its variables stay."""

    called = "delete_cell"
    cell_id: str = Field(description=CELL_ID)

    async def carry_out(self, use: ToolUse) -> Result:
        use.show(title="Delete a cell", kind="delete")
        cell_steps.check_editable(use, "delete")
        await cell_steps.on_cell(use, self.cell_id, partial(self._delete, use), "cells")
        return Result("The cell was deleted.")

    async def _delete(self, use: ToolUse, cell: Cell, number: int | None) -> None:
        use.show(title=f"Delete cell {cell.number}", output=[Diff(path=cell.label, old=cell.shown_source)])
        what = f"cell {cell.number}"
        if not use.goes_unasked("cells"):  # nobody is asked about what would be refused
            trial = await use.notebook.delete(cell, number, trial=True)
            if trial.change.too_large:
                what += cell_steps.TOO_LARGE
            elif trial.change.old.digest and not trial.contents:
                what += f", whose {'outputs' if cell.kind == 'code' else 'attachments'} Undo cannot bring back"
        await cell_steps.permit(use, "Delete", what, None)
        await cell_steps.record(use, use.notebook.delete(cell, number))
