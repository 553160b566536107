"""Says when a cell of the notebook begins and ends. IPython also announces code from the chat, and nested cells."""

import sys
from collections.abc import Callable
from typing import Any

from . import host
from .run_scope import is_in_chat_run


def is_under_way() -> bool:
    """Whether IPython is in a cell. Events cannot tell: a chat may be made outside any, as by a button's callback."""
    shell = host.shell()
    if shell is None:
        return False
    depth = getattr(getattr(shell, "display_trap", None), "_nested_level", None)
    return sys.displayhook is shell.displayhook if depth is None else bool(depth > 0)


def listen(began: Callable[[Any], None], ended: Callable[[Any], None]) -> Callable[[], None]:
    """They get IPython's `info` and `result`. Returns how to stop."""
    shell = host.shell()
    begun: list[Any] = []  # outermost first
    if shell is None:
        return lambda: None

    def before(info: Any) -> None:
        if not is_in_chat_run():
            begun.append(info)
            if len(begun) == 1:
                began(info)

    def after(result: Any) -> None:
        info = getattr(result, "info", None)
        blank = info is not None and not info.raw_cell.strip()
        if not is_in_chat_run() and not blank:  # a blank cell's beginning is not announced
            # Those inside it are over too: nothing announces the end of a `run_cell_async()`.
            del begun[begun.index(info) if info in begun else -1 :]
            if not begun:
                ended(result)

    def stop() -> None:
        shell.events.unregister("pre_run_cell", before)
        shell.events.unregister("post_run_cell", after)

    shell.events.register("pre_run_cell", before)
    shell.events.register("post_run_cell", after)
    return stop
