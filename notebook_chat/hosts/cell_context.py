"""The context variables that cells share, such as NumPy's print options and the precision of `decimal`."""

import asyncio
import contextlib
import contextvars
from collections.abc import Callable

from . import main_thread

_shared: contextvars.Context | None = None


def note() -> None:
    """Call as a cell ends, when the kernel's own task is the current one."""
    global _shared
    with contextlib.suppress(RuntimeError):
        if main_thread.is_current() and (task := asyncio.current_task()):
            _shared = task.get_context()


def run(work: Callable[[], None]) -> None:
    """On the main thread. `work` sees those variables, and later cells see what it sets."""
    shared = None if main_thread.is_blocked() else _shared  # a blocking call is in its cell's context already
    before = contextvars.copy_context() if shared is None else shared.copy()
    (after := before.copy()).run(work)

    def keep() -> None:
        for variable, value in after.items():
            if variable not in before or before[variable] is not value:
                variable.set(value)

    if shared is None:
        keep()
    else:
        with contextlib.suppress(RuntimeError):  # a cell has entered it, and turns the event loop itself
            shared.run(keep)
