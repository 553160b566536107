"""References, uploads and cells."""

import asyncio
import base64

from ...conversation.messages import Message
from ...conversation.parts import Attachment, ToolCall
from ...engine.queue import Outgoing
from ...errors import Refusal
from ...hosts import background
from ...kernel import files
from ...limits import MB, UPLOAD_BYTES
from ...tools import references
from ...view.browsers import View
from ...view.commands import handles
from ...wire import kernel as wire
from ..room import Room


@handles(wire.CompleteReference)
async def complete_reference(room: Room, view: View, command: wire.CompleteReference) -> wire.References:
    return wire.References(references=await references.complete(room, command.query))


@handles(wire.Attach)
async def attach(room: Room, view: View, command: wire.Attach) -> Attachment:
    return await references.attach(room, command.reference)


@handles(wire.Upload)
async def upload(room: Room, view: View, command: wire.Upload) -> Attachment:
    if len(command.data) * 3 // 4 > UPLOAD_BYTES + 2:
        raise Refusal(f"{command.name} is over {UPLOAD_BYTES // MB} MB. Put it beside the notebook and name it with #.")
    try:
        data = base64.b64decode(command.data, validate=True)
    except ValueError:
        raise Refusal(f"{command.name} arrived damaged. Attach it again.") from None
    return references.of_file(room, await asyncio.to_thread(files.from_upload, command.name, data))


@handles(wire.FixError)
async def fix_error(room: Room, view: View, command: wire.FixError) -> None:
    error, to = room.live.last_error, room.roster.spelled(command.persona)
    room.queue.submit(Outgoing("Fix this error.", [to], room.views.author(view.person), [references.of_error(error)]))
    room.live.dismissed = error


@handles(wire.DismissError)
async def dismiss_error(room: Room, view: View, command: wire.DismissError) -> None:
    room.live.dismissed = room.live.last_error
    room.changed()


@handles(wire.UseCode)
async def use_code(room: Room, view: View, command: wire.UseCode) -> None:
    room.check_open()
    if room.live.notebook.is_editable or not command.run:
        await room.live.notebook.insert(command.code, run=command.run)
    else:
        task = background.spawn(_run_in_chat(room, view, command.code))
        room.live.own_runs.add(task)
        task.add_done_callback(room.live.own_runs.discard)


@handles(wire.UndoCellChange)
async def undo_cell_change(room: Room, view: View, command: wire.UndoCellChange) -> None:
    message = room.transcript.get(command.message)
    call = next((call for call in message.tool_calls if call.id == command.tool_call), None) if message else None
    if message is None or call is None or call.cell_change is None:
        raise Refusal("That change is no longer in this conversation.")
    await room.live.notebook.undo(call.cell_change)
    room.transcript.put(message, call)
    room.changed(config=True)


@handles(wire.Revoke)
async def revoke(room: Room, view: View, command: wire.Revoke) -> None:
    room.live.revoke(command.grant)


async def _run_in_chat(room: Room, view: View, code: str) -> None:
    """Where no cell can be inserted, the output goes in the transcript."""
    card = ToolCall(
        title=f"{room.views.author(view.person).name} ran Python", kind="execute", input=code, language="python"
    )
    card.status = "in_progress"
    message = room.transcript.add(Message(role="system", parts=[card]))

    async def stop() -> None:
        room.live.stop_own_runs()

    room.banners.set(card.id, "Running your code.", "info", {"Stop": stop})
    try:
        run = await room.live.runs.run(card, code, lambda: room.transcript.put(message, card), None, lambda: None)
        card.status = "failed" if run.failed else "completed"
    finally:
        message.settle()
        room.transcript.put(message, card)
        room.banners.set(card.id, None)
        room.changed(config=True)
