import re
from functools import partial

from pydantic import Field

from ...conversation.parts import Diff
from ...engine.allowance import Right
from ...errors import Refusal
from ...kernel import data_urls
from ...kernel.cells import Cell
from .. import cell_steps
from ..open_notebook import CHANGED, Unfit, fits_undo, hindered
from ..tool import Result, Tool, ToolUse
from .read_notebook import CELL_ID

_LISTED_PLACES = 10


class EditCell(Tool):
    """Change a cell of the open notebook, once the user approves. Use this, never a file edit, to change the
    notebook. Give old_text and new_text to replace a part of it, or old_source and source to replace it all."""

    called = "edit_cell"
    cell_id: str = Field(description=CELL_ID)
    old_text: str = Field(default="", description="The text to replace. It must occur exactly once in the cell.")
    new_text: str = Field(default="", description="What to put in its place.")
    old_source: str = Field(default="", description="The cell's whole source, as you last read it.")
    source: str = Field(default="", description="The cell's whole new source.")
    run: bool = Field(default=False, description=cell_steps.THEN_RUN)

    async def carry_out(self, use: ToolUse) -> Result:
        use.show(title="Edit a cell", kind="edit")
        use.check_access()
        self._check_form()
        if not use.notebook.is_editable:
            if not self.old_text:
                return cell_steps.offer(use, self.source, "python")
            lines = [f"-{line}" for line in self.old_text.split("\n")] + [f"+{n}" for n in self.new_text.split("\n")]
            return cell_steps.offer(use, "\n".join(lines), "diff")
        rights: list[Right] = ["cells", "run"] if self.run else ["cells"]
        said = "The cell was edited."
        to_run = await cell_steps.on_cell(use, self.cell_id, partial(self._edit, use), *rights)
        return Result(said) if to_run is None else await cell_steps.run(use, self.cell_id, to_run, said)

    async def _edit(self, use: ToolUse, cell: Cell, number: int | None) -> str | None:
        """The new source, if it is to be run."""
        if cell.locked:
            raise hindered("editable", "changed")
        shown = self._part_replaced(cell) if self.old_text else self._all_replaced(cell)
        source, runs = data_urls.unfold(shown, cell.source), self.run and cell.kind == "code"
        use.show(title=f"Edit cell {cell.number}", output=[Diff(path=cell.label, old=cell.shown_source, new=shown)])
        what = f"cell {cell.number}" + cell_steps.TOO_LARGE * (not fits_undo(cell.source, source))
        await cell_steps.permit(use, "Edit", what, source if runs else None, editable=True)
        source = data_urls.unfold(use.card.code, cell.source)
        await cell_steps.record(use, use.notebook.edit(cell, number, source))
        return source if runs else None

    def _check_form(self) -> None:
        """Some models send every argument, with the unused ones empty."""
        given = self.model_fields_set
        if self.old_text:
            complete = "new_text" in given and not (self.old_source or self.source)
        else:
            complete = {"old_source", "source"} <= given and not self.new_text
        if not complete:
            raise Refusal("Give either old_text and new_text, or old_source and source.")

    def _all_replaced(self, cell: Cell) -> str:
        if self.old_source.strip() not in (cell.shown_source.strip(), cell.source.strip()):
            raise Unfit(CHANGED)
        return self.source

    def _part_replaced(self, cell: Cell) -> str:
        source = cell.shown_source
        places = [match.start() for match in re.finditer(f"(?={re.escape(self.old_text)})", source)]  # may overlap
        if not places:
            raise Unfit("old_text does not occur in that cell. It must match exactly, spaces too. Read it again.")
        if len(places) > 1:
            *first, last = [str(source.count("\n", 0, place) + 1) for place in places[:_LISTED_PLACES]]
            where = f"{'first ' * (len(places) > _LISTED_PLACES)}on lines {', '.join(first)} and {last}"
            raise Unfit(f"old_text occurs {len(places)} times, {where}. Add some of the text around it.")
        return source.replace(self.old_text, self.new_text)
