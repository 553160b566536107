"""What the tools that change or run a cell share."""

import asyncio
import contextlib

from .. import background
from ..conversation.parts import Text
from ..conversation.texts import fenced
from ..errors import Refusal
from ..hosts.runs.execution import Execution
from ..kernel import running
from ..kernel.activity import activity
from .tool import Result, ToolUse

THEN_RUN = "Also run the cell, and return its output."
CHANGED = "That cell has changed since it was read, so it was left alone. Read it again."


async def permit(use: ToolUse, verb: str, what: str, runs: bool) -> None:
    if runs:
        use.card.kind = "execute"  # an approve function that allows edits has not allowed running code
        await use.permit(f"{verb} and run {what}?", f"{verb} and run", "cells", "run")
    else:
        await use.permit(f"{verb} {what}?", verb, "cells")


async def run(use: ToolUse, cell_id: str, source: str, said: str) -> Result:
    async def in_browser(mark: str) -> None:
        if not await use.notebook.run(cell_id, source, mark):
            raise Refusal(CHANGED)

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
        return await use.run(execution, said)
    finally:
        if execution.started and not execution.is_in_its_cell:
            handing_over = background.spawn(hand_over_outputs())
            if execution.done.done():
                await handing_over


def offer(use: ToolUse, source: str, language: str) -> Result:
    use.show(title="Offered the code, as cells cannot be changed here", output=[])
    use.turn.reply.put(Text(text=fenced(source, language)))
    return Result(
        "Cells cannot be changed in this editor, so nothing was changed or run. The user has been shown the code to "
        "copy. Do not repeat it, and do not edit the .ipynb file."
    )
