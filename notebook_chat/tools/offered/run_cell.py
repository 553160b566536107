from functools import partial

from pydantic import Field

from ...kernel.cells import Cell
from .. import cell_steps
from ..open_notebook import CHANGED, Unfit
from ..tool import Result, Tool, ToolUse
from .read_notebook import CELL_ID


class RunCell(Tool):
    """Run a cell of the open notebook, once the user approves, and return its output."""

    called = "run_cell"
    cell_id: str = Field(description=CELL_ID)

    async def carry_out(self, use: ToolUse) -> Result:
        use.show(title="Run a cell", kind="execute")
        use.check_access()
        return await cell_steps.on_cell(use, self.cell_id, partial(self._run, use), "run")

    async def _run(self, use: ToolUse, cell: Cell, number: int | None) -> Result:
        if cell.kind != "code":
            raise Unfit(f"{cell.label} is not a code cell.")
        use.show(title=f"Run cell {cell.number}", input=cell.source, language="python")
        await use.permit(f"Run cell {cell.number} in your kernel?", "Run", "run", code=cell.source)
        if use.card.approval and (await use.notebook.find(cell.id)).source != cell.source:
            raise Unfit(CHANGED)
        result = await cell_steps.run(use, cell.id, cell.source, "", number)
        use.card.title = f"Ran cell {cell.number}"
        return result
