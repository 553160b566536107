"""Runs the user's own functions, never on the agents' thread."""

import asyncio
import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Self

from .. import background
from ..errors import AgentError
from . import main_thread

_inside: ContextVar[str | None] = ContextVar("inside", default=None)
_observers = ThreadPoolExecutor(1, "notebook-chat-observers")  # one, so that changes are seen in order


@dataclass(frozen=True)
class Place:
    """Where a caller's functions run: on its loop, on the main thread while that waits, or else on a worker."""

    loop: asyncio.AbstractEventLoop | None = None
    on_main_thread: bool = False

    @classmethod
    def waiting(cls) -> Self:
        return cls(on_main_thread=main_thread.is_current())

    async def run[T](self, function: Callable[[], T]) -> T:
        async def call() -> T:
            return function()

        if self.loop:
            return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call(), self.loop))
        if self.on_main_thread:
            return await asyncio.wrap_future(main_thread.submit(function))
        return await asyncio.to_thread(function)


@contextlib.contextmanager
def no_asking(where: str) -> Iterator[None]:
    """Marks code that a turn may be waiting on, so that it cannot wait on a turn."""
    before = _inside.get()
    _inside.set(where)
    try:
        yield
    finally:
        _inside.set(before)  # not reset: a cell that awaits ends in another context than it began


def is_inside() -> bool:
    return _inside.get() is not None


def check_may_ask() -> None:
    if where := _inside.get():
        raise AgentError(f"ask() cannot be called from inside {where}: it would wait for itself. Use post() there.")


def notify(observers: Callable[[], None]) -> Future[None] | None:
    def run() -> None:
        try:
            observers()
        except Exception:
            background.log.exception("A trait observer failed")

    try:
        return _observers.submit(run)
    except RuntimeError:  # the interpreter is shutting down
        return None


def _start_afresh_in_fork() -> None:
    global _observers
    _observers = ThreadPoolExecutor(1, "notebook-chat-observers")


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_start_afresh_in_fork)
