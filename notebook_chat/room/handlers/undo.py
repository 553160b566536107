"""What a turn changed."""

from ...conversation.changes import Detail
from ...undo.source import Conflict
from ...wire import undo as wire
from ...wire.browser import Browser
from ..room import Room


async def undo(room: Room, browser: Browser, command: wire.Undo) -> wire.Undone:
    room.engine.chat.check_open()
    reply = room.ledger.reply(command.message)
    try:
        await room.ledger.exchange(reply, command.only, undo=not command.redo, overwrite=command.overwrite)
    except Conflict as conflict:
        return wire.Undone(conflicts=[change.id for change in conflict.changes])
    return wire.Undone()


async def read_change(room: Room, browser: Browser, command: wire.ReadChange) -> Detail:
    return await room.ledger.detail(command.message, command.change)


async def free_copies(room: Room, browser: Browser, command: wire.FreeCopies) -> None:
    room.ledger.free()
