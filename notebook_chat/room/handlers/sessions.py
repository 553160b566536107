"""The header menu: conversations, export and saving."""

import asyncio
import re

from ...errors import Refusal
from ...storage import export as exports
from ...view.browsers import View
from ...view.commands import handles
from ...wire import sessions as wire
from ..room import Room


@handles(wire.NewChat)
async def new_chat(room: Room, view: View, command: wire.NewChat) -> None:
    await room.history.new()


@handles(wire.Rename)
async def rename(room: Room, view: View, command: wire.Rename) -> None:
    room.rename(command.title)


@handles(wire.ListHistory)
async def list_history(room: Room, view: View, command: wire.ListHistory) -> wire.History:
    room.check_open()
    return await (room.history.listing.agents() if command.agents else room.history.listing.own())


@handles(wire.OpenHistory)
async def open_history(room: Room, view: View, command: wire.OpenHistory) -> None:
    await room.history.open(command.entry)


@handles(wire.Delete)
async def delete(room: Room, view: View, command: wire.Delete) -> None:
    await room.history.delete(command.entry)


@handles(wire.Export)
async def export(room: Room, view: View, command: wire.Export) -> wire.Download:
    text = await asyncio.to_thread(exports.export, room.record(), command.format)
    stem = re.sub(r"[^\w -]+", "", room.title).strip()[:80] or "chat"
    return wire.Download(name=f"{stem}.{command.format}", mime=exports.MIME_TYPES[command.format], text=text)


@handles(wire.Import)
async def import_(room: Room, view: View, command: wire.Import) -> None:
    pieces, view.importing = [*([] if command.first else view.importing), command.text], []
    exports.check_size(sum(map(len, pieces)))
    if command.last:
        await room.history.open_records([await asyncio.to_thread(exports.read_export, "".join(pieces))])
    else:
        view.importing = pieces


@handles(wire.SetSave)
async def set_save(room: Room, view: View, command: wire.SetSave) -> None:
    if room.saving.mode == "off":
        raise Refusal("This chat was made with save=False. Change that in its cell, and run the cell again.")
    saving = room.saving
    saving.kept_out = command.save == "local"
    if saving.kept_out:
        saving.output.remove_results()
    else:
        saving.mode_from_code = "notebook"  # until the cell runs again
    room.changed(config=True)
