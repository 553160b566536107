"""The chats of this process, and what happens to them as cells run and when it ends."""

import atexit
import contextlib
import gc
import os
import sys
from concurrent.futures import wait
from functools import cache

from .. import background
from ..hosts import cell_context, cell_events, host, main_thread
from ..storage.place import Place
from . import magic
from .caller import Caller

_CLOSING_SECONDS = 8

chats: list[Caller] = []  # oldest first
_made_by_this_cell = False


def running_at(place: Place) -> Caller | None:
    """The chat that an earlier run left, which may have been made with or without saving."""
    twin = Place(place.file, place.asker, saves=not place.saves)
    found = [place.match, twin.finder().match()]
    journals = [match.home.journal for match in found if match.home and match.how != "copy"]
    known = {chat.display.room.stores.place.home.journal: chat for chat in chats}
    running = [known[journal] for journal in journals if journal in known]
    return next((chat for chat in running if not chat.display.room.closed), next(iter(running), None))


def register(chat: Caller) -> None:
    global _made_by_this_cell
    chats[:] = [other for other in chats if not other.display.is_over]
    _collect_unreachable()
    chats.append(chat)
    _made_by_this_cell = True
    main_thread.adopt_kernel_loop()
    _install_hooks()


def _collect_unreachable() -> None:
    """A widget refers to itself, so one that is let go stays until garbage is collected, and its agents with it."""
    if any(chat.display.may_be_abandoned for chat in chats):
        gc.collect()


def _find(name: str | None) -> Caller | None:
    rooms = [(chat, chat.display.room) for chat in reversed(chats) if not chat.display.retired]
    return next((c for c, room in rooms if not room.closed and name in (None, room.stores.place.home.name)), None)


@cache
def _install_hooks() -> None:
    atexit.register(_close_all)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=chats.clear)
    if shell := host.shell():
        magic.register(shell, _find)
        cell_events.listen(lambda _: None, _after_cell)


def _after_cell(_result: object) -> None:
    global _made_by_this_cell
    cell_context.note()
    for chat in list(chats):
        chat.display.after_cell()
    if _made_by_this_cell:
        _made_by_this_cell = False
        _collect_unreachable()


def _close_all() -> None:
    with contextlib.suppress(RuntimeError):
        rooms = {chat.display.room for chat in chats}
        wait([background.submit(room.close()) for room in rooms if not room.closed], _CLOSING_SECONDS)
