"""The chats of this process, and what happens to them as cells run and when it ends."""

import atexit
import contextlib
from concurrent.futures import wait
from dataclasses import dataclass
from functools import cache

from .. import background
from ..hosts import host, main_thread
from . import magic
from .display import Display
from .magic import AskTyped

_CLOSING_SECONDS = 8


@dataclass(frozen=True)
class Entry:
    display: Display
    ask_typed: AskTyped


chats: dict[str, Entry] = {}  # by key, oldest first


def register(key: str, entry: Entry) -> None:
    chats.pop(key, None)
    chats[key] = entry
    main_thread.adopt_kernel_loop()
    _install_hooks()


def _find(name: str | None) -> AskTyped | None:
    matching = [chat for key, chat in chats.items() if name is None or key == f"name:{name}"]
    return next((chat.ask_typed for chat in reversed(matching) if not chat.display.room.closed), None)


@cache
def _install_hooks() -> None:
    atexit.register(_close_all)
    if shell := host.shell():
        magic.register(shell, _find)
        shell.events.register("post_run_cell", _after_cell)


def _after_cell(_result: object) -> None:
    for chat in list(chats.values()):
        chat.display.after_cell()


def _close_all() -> None:
    with contextlib.suppress(RuntimeError):
        rooms = [chat.display.room for chat in chats.values()]
        wait([background.submit(room.close()) for room in rooms if not room.closed], _CLOSING_SECONDS)
