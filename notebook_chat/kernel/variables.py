"""The user's variables, and looking at them without holding anything up."""

import asyncio
import contextlib
import ctypes
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from types import ModuleType
from typing import Any

from ..errors import Refusal
from ..hosts import host
from . import callables, limits, schema, spelling

_LISTED = 2000
_THREAD = "notebook-chat-inspect"


class _TooSlow(BaseException):
    pass


class _OnOurThread(type):
    def __subclasscheck__(cls, _category: type) -> bool:
        return threading.current_thread().name == _THREAD


class _WhileLooking(Warning, metaclass=_OnOurThread):
    """As a filter's category, it matches every warning of a thread that looks, and none of any other thread."""


def namespace() -> dict[str, Any]:
    names: dict[str, Any] = shell.user_ns if (shell := host.shell()) else vars(sys.modules["__main__"])
    return names


def variables() -> dict[str, Any]:
    """What the user has defined or imported, without modules, private names and IPython's own."""
    return {
        name: value
        for name, value in _named().items()
        if not name.startswith("_") and not issubclass(type(value), ModuleType)
    }


def own() -> dict[str, Any]:
    """Those that are not imported classes and functions."""
    return {name: value for name, value in variables().items() if not callables.is_imported(value)}


def find(name: str) -> Any:
    if name in (known := _named()):
        return known[name]
    if not name.isidentifier():
        raise Refusal(f"{name!r} is not a variable's name. An expression has to be run as code.")
    raise Refusal(f"There is no variable {name!r} in the kernel.{spelling.suggestion(name, variables())}")


def listing(matching: str = "") -> str:
    """With `matching`, every name that holds it, imports and private ones included."""
    named, wanted = _named(), matching.casefold()
    known = {name: value for name, value in named.items() if wanted in name.casefold()} if wanted else own()
    # Data first, so that it is functions and classes that a long list loses.
    names = sorted(known, key=lambda name: callable(known[name]))
    lines = [f"{name}: {schema.headline(known[name])}" for name in names[:_LISTED]]
    if wanted:
        lines = lines or [f"No name holds {matching!r}."]
    elif not lines:
        lines = ["The kernel has no variables yet."]
    if len(names) > _LISTED:
        lines.append(f"… and {len(names) - _LISTED:,} more. Narrow the list with matching=.")
    if not wanted and (others := len(named.keys() - known.keys())):
        lines.append(f"Not listed are imports and names that start with _ ({others:,}). matching= finds those too.")
    return "\n".join(lines)


def _named() -> dict[str, Any]:
    hidden = getattr(host.shell(), "user_ns_hidden", {})
    return {
        name: value
        for name, value in namespace().copy().items()
        if isinstance(name, str) and not name.startswith("__") and not (name in hidden and hidden[name] is value)
    }


async def looking[T](look: Callable[[], T]) -> T:
    """Run `look` on a thread of its own, since it may reach the user's code, which may never return."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            try:
                with _unwarned():
                    seen = look()
                future.set_result(seen)
            except Exception as error:
                future.set_exception(error)
        except _TooSlow:
            pass

    thread = threading.Thread(target=run, name=_THREAD, daemon=True)
    thread.start()
    try:
        return await asyncio.wait_for(asyncio.wrap_future(future), limits.INSPECT_SECONDS)
    except TimeoutError:
        if not future.done():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(_TooSlow))
        raise Refusal(f"Looking at it took over {limits.INSPECT_SECONDS:g} s, so it was stopped.") from None


@contextlib.contextmanager
def _unwarned() -> Iterator[None]:
    """`catch_warnings` would also silence a cell that runs meanwhile, and undo the filters that it sets."""
    filters: Any = warnings.filters
    filters.insert(0, ours := ("ignore", None, _WhileLooking, None, 0))
    try:
        yield
    finally:
        with contextlib.suppress(ValueError):  # they have been reset
            filters.remove(ours)
