"""What each kernel tool does."""

import asyncio
from typing import TYPE_CHECKING

from ..conversation.parts import Text
from ..errors import Refusal
from ..hosts import background
from ..kernel import cells, outputs, preview, schema, tools, variables
from ..kernel.activity import activity
from ..kernel.tools import Result
from . import live_cells
from .live_call import Call, Rejected, result_of

if TYPE_CHECKING:
    from .room import Room


async def answer(room: "Room", caller: str, tool: tools.Tool) -> Result:
    member = room.roster.members.get(caller)
    turn = member.turn if member else None
    if turn is None or turn.stopping.is_set() or room.live.access == "off":
        return Result("The kernel can be reached only while you are answering a message.", failed=True)
    call = Call(room.live, turn)
    work, stopped = background.spawn(_answer(room, call, tool)), background.spawn(turn.stopping.wait())
    try:
        await asyncio.wait([work, stopped], return_when=asyncio.FIRST_COMPLETED)
        return work.result() if work.done() else Result("The user stopped this.", failed=True)
    finally:
        stopped.cancel()
        work.cancel()


async def _answer(room: "Room", call: Call, tool: tools.Tool) -> Result:
    try:
        result = await _carry_out(room, call, tool)
        call.check_still_allowed()
    except asyncio.CancelledError:
        gave_up = not call.turn.stopping.is_set()
        call.show(status="cancelled", note=f"{call.turn.member.name} stopped waiting" if gave_up else "")
        raise
    except Rejected as error:
        result = Result(str(error), failed=True)
    except Exception as error:
        # Only our own words go out: any other error's text may hold a value.
        said = str(error) if isinstance(error, Refusal) else f"The tool failed with {type(error).__name__}."
        result, call.card.output = Result(said, failed=True), [*call.card.output, Text(text=said)]
    call.show(status="failed" if result.failed else "completed", note="")
    return result


async def _carry_out(room: "Room", call: Call, tool: tools.Tool) -> Result:
    notebook = room.live.notebook
    match tool:
        case tools.ListVariables():
            call.show(title="Listed the variables", kind="read")
            return _shown(call, Result(await variables.looking(variables.listing)))
        case tools.InspectVariable():
            return _shown(call, await _inspect(call, tool))
        case tools.ReadLastError():
            return _shown(call, await _read_last_error(call))
        case tools.ReadNotebook():
            return _shown(call, await _read_notebook(notebook, call, tool))
        case tools.RunPython():
            call.show(title="Run Python", kind="execute", input=tool.code, language="python")
            await call.permit("Run this in your kernel?", "Run", "run")
            run = await call.run(tool.code)
            call.card.title = "Ran Python"
            return result_of(run)
        case tools.InsertCell():
            return await live_cells.insert(notebook, call, tool)
        case tools.EditCell():
            return await live_cells.edit(notebook, call, tool)
    assert isinstance(tool, tools.RunCell)
    return await live_cells.run(notebook, call, tool)


async def _inspect(call: Call, tool: tools.InspectVariable) -> Result:
    name = tool.name.strip().removeprefix("#")
    call.show(title=f"Inspect `{name[:80]}`", kind="read")
    variables.find(name)
    if tool.values:
        await call.permit(f"Show {call.turn.member.name} the values in {name}?", "Show", "values")
    describe = preview.describe if tool.values else schema.describe
    text = await variables.looking(lambda: describe(name, variables.find(name)))
    call.card.title = f"Inspected `{name}`"
    return Result(outputs.plain(text))


async def _read_last_error(call: Call) -> Result:
    call.show(title="Read the last error", kind="read")
    call.check_access()
    if (error := activity().last_error) is None:
        return Result("No cell has failed.")
    call.card.input = error.line
    mended = "" if activity().error_stands else "\nOther cells have run since, so it may already be mended."
    await call.permit(f"Show {call.turn.member.name} this error, with its cell and traceback?", "Show", "values")
    return Result(error.text + mended)


async def _read_notebook(notebook: live_cells.OpenNotebook, call: Call, tool: tools.ReadNotebook) -> Result:
    what = "a cell" if tool.cell_id else "the notebook"
    call.show(title=f"Read {what}", kind="read")
    await call.permit(f"Show {call.turn.member.name} {what}, with its outputs?", "Show", "values")
    found = await notebook.cells(only=tool.cell_id or None)
    note = "" if notebook.is_editable else "This is the notebook as it was last saved.\n"
    if not tool.cell_id:
        return Result(note + cells.overview(found))
    cell = cells.find(found, tool.cell_id)
    call.card.title = f"Read cell {cell.number}"
    return Result(note + cell.text(), outputs.images(cell.outputs))


def _shown(call: Call, result: Result) -> Result:
    """The card holds exactly what the agent was told."""
    call.card.output = [Text(text=result.text), *result.images]
    return result
