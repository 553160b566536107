"""What the tools that change or run a cell share."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from .. import background
from ..conversation.parts import Text
from ..conversation.texts import fenced
from ..engine.allowance import Right
from ..errors import Refusal
from ..hosts import cell_events, main_thread
from ..hosts.runs.execution import Execution
from ..kernel import running
from ..kernel.activity import activity
from ..kernel.cells import Cell
from .open_notebook import CHANGED, Step, Unfit
from .tool import Result, ToolUse

THEN_RUN = "Also run the cell, and return its output."
TOO_LARGE = ", which is too large for Undo"


async def permit(use: ToolUse, verb: str, what: str, code: str | None, *, editable: bool = False) -> None:
    """`code` is what will then be run, if anything."""
    yes = "Apply" if verb == "Edit" else verb  # on the card, "Edit" is the person's own editing
    if code is not None:
        use.card.kind = "execute"  # an approve function that allows edits has not allowed running code
        await use.permit(f"{verb} and run {what}?", f"{yes} and run", "cells", "run", code=code, editable=editable)
    else:
        await use.permit(f"{verb} {what}?", yes, "cells", editable=editable)


async def on_cell[T](use: ToolUse, cell_id: str, step: Callable[[Cell, int | None], Awaitable[T]], *rights: Right) -> T:
    """Each trip to the browser waits for it to draw, which is slow in a long notebook. So where nobody is asked,
    `step` is first tried on the cell as last seen, with a number for the browser to check along with the source."""

    async def linked(cell: Cell, number: int | None) -> T:
        use.card.cell_id = cell.id
        return await step(cell, number)

    browser_checks = use.notebook.is_editable and not main_thread.is_waiting() and not cell_events.is_under_way()
    if browser_checks and use.goes_unasked(*rights) and (seen := use.notebook.last_seen.get(cell_id)):
        with contextlib.suppress(Unfit):
            return await linked(seen, seen.number)
    return await linked(await use.notebook.find(cell_id), None)


async def record(use: ToolUse, taking: Awaitable[Step]) -> Step:
    """Once the browser has been asked it will do it, so the step is listed even if the turn is stopped meanwhile."""

    async def take() -> Step:
        change = (step := await taking).change
        title = f"{change.action.capitalize()} cell {change.old_number or change.new_number}"
        use.show(title=title, cell_id=change.cell_id, cell_change=change)
        use.notebook.stepped(use.turn.message, step)
        return step

    async def see_out() -> None:
        await asyncio.wait([task])

    task = background.spawn(take())
    use.turn.endings.append(lambda: background.spawn(see_out()))
    return await asyncio.shield(task)


async def run(use: ToolUse, cell_id: str, source: str, said: str, number: int | None = None) -> Result:
    async def in_browser(mark: str) -> None:
        if not await use.notebook.run(cell_id, source, mark, number):
            raise Unfit(CHANGED)

    async def hand_over_outputs() -> None:
        await asyncio.wait([asyncio.wrap_future(execution.done)])
        activity().note(execution.result, cell_id)
        if use.notebook.is_editable:
            with contextlib.suppress(Refusal):  # the card still has them
                await use.notebook.set_outputs(cell_id, source, execution.outputs.as_json())

    if use.notebook.is_editable:
        execution: Execution = running.prepare_cell(source, lambda mark: background.submit(in_browser(mark)))
    else:
        execution = running.prepare(source)
    try:
        return await use.run(execution, said, cell_id)
    finally:
        if execution.started and (change := use.card.cell_change):
            use.card.title = f"{change.action.capitalize()} and ran cell {change.old_number or change.new_number}"
        if execution.started and not execution.is_in_its_cell:
            handing_over = background.spawn(hand_over_outputs())
            if execution.done.done():
                await handing_over


def check_editable(use: ToolUse, verb: str) -> None:
    use.check_access()
    if not use.notebook.is_editable:
        raise Refusal(
            f"Cells cannot be changed in this editor, so nothing was done. Tell the user which cell to {verb}, and do "
            "not edit the .ipynb file."
        )


def offer(use: ToolUse, source: str, language: str) -> Result:
    use.show(title="Offered the code, as cells cannot be changed here", output=[])
    use.turn.reply.put(Text(text=fenced(source, language)))
    return Result(
        "Cells cannot be changed in this editor, so nothing was changed or run. The user has been shown the code to "
        "copy. Do not repeat it, and do not edit the .ipynb file."
    )
