"""What the tools that change or run a cell share."""

from ..conversation.parts import Text
from ..conversation.texts import fenced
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
    """Not as a request from the browser, which would queue behind the blocking ask() that is waiting for it."""
    finished = await use.run(source)
    if not finished.failed:
        activity().ran_well(cell_id)
    if use.notebook.is_editable:
        await use.notebook.set_outputs(cell_id, source, finished.outputs)
    return Result.of(finished, said)


def offer(use: ToolUse, source: str, language: str) -> Result:
    use.show(title="Offered the code, as cells cannot be changed here", output=[])
    use.turn.reply.put(Text(text=fenced(source, language)))
    return Result(
        "Cells cannot be changed in this editor, so nothing was changed or run. The user has been shown the code to "
        "copy. Do not repeat it, and do not edit the .ipynb file."
    )
