"""The chats of this process, and what happens to them as cells run and when it ends."""

import atexit
import contextlib
from concurrent.futures import wait
from functools import cache
from typing import TYPE_CHECKING

from ..hosts import background, host, main_thread
from . import magic

if TYPE_CHECKING:
    from .chat import Chat

_CLOSING_SECONDS = 8

chats: "dict[str, Chat]" = {}  # by key, oldest first


def register(key: str, chat: "Chat") -> None:
    chats.pop(key, None)
    chats[key] = chat
    main_thread.adopt_kernel_loop()
    _install_hooks()


def _find(name: str | None) -> "Chat | None":
    matching = [chat for key, chat in chats.items() if name is None or key == f"name:{name}"]
    return next((chat for chat in reversed(matching) if not chat._room.closed), None)


@cache
def _install_hooks() -> None:
    atexit.register(_close_all)
    if shell := host.shell():
        magic.register(shell, _find)
        shell.events.register("post_run_cell", _after_cell)


def _after_cell(_result: object) -> None:
    for chat in list(chats.values()):
        chat._display.after_cell()


def _close_all() -> None:
    with contextlib.suppress(RuntimeError):
        closing = [background.submit(chat._room.close()) for chat in chats.values() if not chat._room.closed]
        wait(closing, _CLOSING_SECONDS)
