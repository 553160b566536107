import contextlib
from typing import Literal

from pydantic import Field

from ...conversation.parts import Diff
from ...errors import Refusal
from ...kernel.cell_order import Spot
from .. import cell_steps
from ..tool import Result, Tool, ToolUse

_LISTED_CELLS = 20


class InsertCell(Tool):
    """Add a cell to the open notebook, once the user approves. Use this, never a file edit, to change the notebook."""

    called = "insert_cell"
    source: str
    after: str = Field(
        default="",
        description="The id of the cell to put it under. By default it goes under the cells that have run and those "
        "that were inserted before, so that the notebook runs from top to bottom.",
    )
    cell_type: Literal["code", "markdown"] = "code"
    run: bool = Field(default=False, description=cell_steps.THEN_RUN)

    async def carry_out(self, use: ToolUse) -> Result:
        runs, source = self.run and self.cell_type == "code", self.source
        use.show(title="Insert a cell", kind="edit", output=[Diff(path="New cell", new=source)])
        use.check_access()
        if not use.notebook.is_editable:
            if self.cell_type == "code" and (sources := _next_cells(use, self.after)) is not None:
                return await _add_when_the_cell_ends(use, sources, source, runs)
            return cell_steps.offer(use, source, "python" if self.cell_type == "code" else "markdown")
        if self.after and (spot := await use.notebook.spot_for(source, self.cell_type, self.after, runs=runs)).under:
            use.card.output = [Diff(path=f"New cell under cell {spot.under.number}", new=source)]
        await cell_steps.permit(use, "Insert", "this cell", source if runs else None, editable=True)
        source = use.card.code
        step = await cell_steps.record(use, use.notebook.insert(source, self.cell_type, self.after, runs=runs))
        cell_id, spot = step.change.cell_id, step.spot
        said = f"The cell was inserted, with the id {cell_id}.{_about(spot, runs)}"
        return await cell_steps.run(use, cell_id, source, said) if runs else Result(said)


def _next_cells(use: ToolUse, after: str) -> list[str] | None:
    """None unless this turn answers a `%%chat` cell, and the new cell may go right under that."""
    waiting = use.notebook.next_cells
    fits = waiting and use.turn.message.reply_to in waiting.questions and after in ("", waiting.cell)
    return waiting.sources if waiting and fits else None


async def _add_when_the_cell_ends(use: ToolUse, sources: list[str], source: str, runs: bool) -> Result:
    use.card.output = [Diff(path="New cell under the %%chat cell", new=source)]
    await cell_steps.permit(use, "Insert", "this cell", None)
    with contextlib.suppress(Refusal):  # a notebook that was never saved cannot be read
        if any(cell.source.strip() == source.strip() for cell in await use.notebook.cells(outputs=False)):
            use.show(title="Added no cell, as the notebook already has it")
            return Result("The notebook already has a cell with this code, so nothing was added or run.")
    sources.append(source)
    use.show(title="Insert a cell when the %%chat cell ends")
    return Result(
        "The cell will be added under the user's %%chat cell when your turn ends, below any that you added before. "
        f"It has no id yet{', and it cannot be run from here, so it was not' * runs}. Do not repeat its code."
    )


def _about(spot: Spot, runs: bool) -> str:
    said = ""
    if spot.under and spot.reason:
        said = f" It went under cell {spot.under.number} (id {spot.under.id}) instead, since {spot.reason}."
        said += " To have it higher, insert it without run, then run the cells in their order." * runs
    if spot.stale:
        ids = ", ".join(cell.id for cell in spot.stale[:_LISTED_CELLS]) + " and more" * (
            len(spot.stale) > _LISTED_CELLS
        )
        said += f" These cells below it ran earlier and use or set its names, so they may need running again: {ids}."
    return said
