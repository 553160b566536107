"""The user's variables, and looking at them without holding anything up."""

import asyncio
import ctypes
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from difflib import get_close_matches
from types import ModuleType
from typing import Any

from ..errors import Refusal
from ..hosts import host
from . import limits, schema


class _TooSlow(BaseException):
    pass


def namespace() -> dict[str, Any]:
    names: dict[str, Any] = shell.user_ns if (shell := host.shell()) else vars(sys.modules["__main__"])
    return names


def variables() -> dict[str, Any]:
    """What the user has defined, without modules, private names and IPython's own."""
    hidden = getattr(host.shell(), "user_ns_hidden", {})
    return {
        name: value
        for name, value in namespace().copy().items()
        if isinstance(name, str)
        and not name.startswith("_")
        and not issubclass(type(value), ModuleType)
        and not (name in hidden and hidden[name] is value)
    }


def find(name: str) -> Any:
    known = variables()
    if name in known:
        return known[name]
    if not name.isidentifier():
        raise Refusal(f"{name!r} is not a variable's name. An expression has to be run as code.")
    close = get_close_matches(name, known, 1)
    raise Refusal(f"There is no variable {name!r} in the kernel." + (f" Did you mean {close[0]!r}?" if close else ""))


def listing() -> str:
    known = variables()
    # Data first, so that it is functions and classes that a long list loses.
    names = sorted(known, key=lambda name: callable(known[name]))
    lines = [f"{name}: {schema.headline(known[name])}" for name in names[: limits.LISTED_VARIABLES]]
    if more := names[limits.LISTED_VARIABLES :]:
        lines.append(f"… and {len(more):,} more")
    return "\n".join(lines) or "The kernel has no variables yet."


async def looking[T](look: Callable[[], T]) -> T:
    """Run `look` on a thread of its own, since it may reach the user's code, which may never return."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            try:
                future.set_result(look())
            except Exception as error:
                future.set_exception(error)
        except _TooSlow:
            pass

    thread = threading.Thread(target=run, name="notebook-chat-inspect", daemon=True)
    thread.start()
    try:
        return await asyncio.wait_for(asyncio.wrap_future(future), limits.INSPECT_SECONDS)
    except TimeoutError:
        if not future.done():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(_TooSlow))
        raise Refusal(f"Looking at it took over {limits.INSPECT_SECONDS:g} s, so it was given up.") from None
