"""References, uploads and cells."""

import asyncio
import base64

from ...conversation.outgoing import Outgoing
from ...conversation.parts import Attachment
from ...errors import Refusal
from ...kernel import files
from ...limits import MB, UPLOAD_BYTES
from ...wire import kernel as wire
from ...wire.browser import Browser
from ..room import Room

_FIX = "Fix this error."
_EXPLAIN = "Explain this error. Do not change anything."


async def complete_reference(room: Room, browser: Browser, command: wire.CompleteReference) -> wire.References:
    return wire.References(references=await room.chips.complete(command.query))


async def attach(room: Room, browser: Browser, command: wire.Attach) -> Attachment:
    return await room.chips.of(command.reference)


async def attach_cell(room: Room, browser: Browser, command: wire.AttachCell) -> Attachment:
    return room.chips.of_cell(command.cell, command.selection)


async def upload(room: Room, browser: Browser, command: wire.Upload) -> Attachment:
    if len(command.data) * 3 // 4 > UPLOAD_BYTES + 2:
        raise Refusal(f"{command.name} is over {UPLOAD_BYTES // MB} MB. Put it beside the notebook and name it with #.")
    try:
        data = base64.b64decode(command.data, validate=True)
    except ValueError:
        raise Refusal(f"{command.name} arrived damaged. Attach it again.") from None
    return room.chips.of_file(await asyncio.to_thread(files.from_upload, command.name, data))


async def fix_error(room: Room, browser: Browser, command: wire.FixError) -> wire.Submitted:
    to, error = [room.roster.spelled(command.persona)], room.chips.of_error(command.cell)
    text = _EXPLAIN if command.explain else _FIX
    room.queue.submit(item := Outgoing(text=text, to=to, author=browser.person, attachments=[error]))
    if (last := room.chips.last_error) and last.cell_id == error.cell_id:
        room.chips.dismissed = last
    return wire.Submitted(message=item.id)


async def dismiss_error(room: Room, browser: Browser, command: wire.DismissError) -> None:
    room.chips.dismissed = room.chips.last_error
    room.engine.changed()


async def use_code(room: Room, browser: Browser, command: wire.UseCode) -> None:
    room.engine.chat.check_open()
    if room.notebook.is_editable or not command.run:
        await room.notebook.insert_below(command.code, run=command.run, cell=command.under)
    else:
        room.runs.run_for_person(browser.person.name, command.code, room.store.transcript)


async def undo_cell_change(room: Room, browser: Browser, command: wire.UndoCellChange) -> None:
    room.engine.chat.check_open()
    message = room.store.transcript.get(command.message)
    call = next((call for call in message.tool_calls if call.id == command.tool_call), None) if message else None
    if message is None or call is None or call.cell_change is None:
        raise Refusal("That change is no longer in this conversation.")
    room.ledger.remember(message, await room.cells.undo_step(message, call.cell_change))


async def begin_call(room: Room, browser: Browser, command: wire.BeginCall) -> None:
    browser.begin(command.call)


async def revoke(room: Room, browser: Browser, command: wire.Revoke) -> None:
    room.store.update(grants=[grant for grant in room.store.state.grants if grant != command.grant])
