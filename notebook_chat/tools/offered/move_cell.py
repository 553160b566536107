from functools import partial

from pydantic import Field

from ...errors import Refusal
from ...kernel.cells import Cell
from .. import cell_steps
from ..tool import Result, Tool, ToolUse
from .read_notebook import CELL_ID


class MoveCell(Tool):
    """Move a cell of the open notebook, with its outputs, once the user approves. Nothing is run again."""

    called = "move_cell"
    cell_id: str = Field(description=CELL_ID)
    after: str = Field(description="The id of the cell to put it under. An empty string puts it at the top.")

    async def carry_out(self, use: ToolUse) -> Result:
        use.show(title="Move a cell", kind="move")
        cell_steps.check_editable(use, "move")
        if self.after == self.cell_id:
            raise Refusal("A cell cannot go under itself. Give the id of another cell as `after`.")
        number = await cell_steps.on_cell(use, self.cell_id, partial(self._move, use), "cells")
        return Result(f"The cell was moved, and is now cell {number}.")

    async def _move(self, use: ToolUse, cell: Cell, _number: int | None) -> int:
        under, what = self.after or None, f"cell {cell.number}"
        use.show(title=f"Move {what}", input=cell.shown_source, language="python" if cell.kind == "code" else "")
        if not use.goes_unasked("cells"):  # nobody is asked about what would be refused
            trial = (await use.notebook.move(cell, under, trial=True)).change
            above = trial.new_number - (trial.new_number < trial.old_number)
            what += f"{cell_steps.TOO_LARGE}," * trial.too_large + (f" under cell {above}" if under else " to the top")
        await cell_steps.permit(use, "Move", what, None)
        return (await cell_steps.record(use, use.notebook.move(cell, under))).change.new_number
