"""Keeping the notebook in step with the kernel."""

from ...wire import reproducing as wire
from ...wire.browser import Browser
from ..room import Room


async def keep_as_cell(room: Room, browser: Browser, command: wire.KeepAsCell) -> wire.Kept:
    room.engine.chat.check_open()
    return await room.reproducing.keep(command.names)


async def check_cells(room: Room, browser: Browser, command: wire.CheckCells) -> None:
    await room.reproducing.check()
