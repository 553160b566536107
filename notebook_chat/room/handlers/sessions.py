"""The header menu: conversations, export and saving."""

import asyncio
import re

from ...errors import Refusal
from ...storage import export as exports
from ...wire import sessions as wire
from ...wire.browser import Browser
from ..room import Room


async def new_chat(room: Room, browser: Browser, command: wire.NewChat) -> None:
    await room.history.new()


async def rename(room: Room, browser: Browser, command: wire.Rename) -> None:
    room.store.retitle(command.title, by_person=True)


async def list_history(room: Room, browser: Browser, command: wire.ListHistory) -> wire.History:
    room.engine.chat.check_open()
    return await (room.history.listing.of_agents() if command.agents else room.history.listing.of_notebook())


async def search_history(room: Room, browser: Browser, command: wire.SearchHistory) -> wire.History:
    return await room.history.listing.of_other_notebooks(command.query)


async def open_history(room: Room, browser: Browser, command: wire.OpenHistory) -> None:
    await room.history.open(command.entry)


async def delete(room: Room, browser: Browser, command: wire.Delete) -> None:
    if command.entry is None:
        await room.history.delete_shown(command.seen)
    else:
        await room.history.delete(command.entry)


async def export(room: Room, browser: Browser, command: wire.Export) -> wire.Download:
    record = await room.history.record_of(command.entry) if command.entry else room.stores.whole_record()
    text = await asyncio.to_thread(exports.export, record, command.format)
    stem = re.sub(r"[^\w -]+", "", record.conversation.title if record.conversation else "").strip()[:80] or "chat"
    return wire.Download(name=f"{stem}.{command.format}", mime=exports.MIME_TYPES[command.format], text=text)


async def import_(room: Room, browser: Browser, command: wire.Import) -> None:
    pieces, browser.importing = [*([] if command.first else browser.importing), command.text], []
    exports.check_size(sum(map(len, pieces)))
    if command.last:
        await room.history.open_records([await asyncio.to_thread(exports.read_export, "".join(pieces))])
    else:
        browser.importing = pieces


async def set_save(room: Room, browser: Browser, command: wire.SetSave) -> None:
    if room.stores.mode == "off":
        raise Refusal("This chat was made with save=False. Change that in its cell, and run the cell again.")
    room.store.update(kept_out=command.save == "local")
    if command.save == "local":
        room.old_results.remove()
    else:
        room.stores.mode_from_code = "notebook"  # until the cell runs again
        room.autosave.save_soon()
        room.engine.changed()
