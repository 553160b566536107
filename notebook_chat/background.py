"""The one thread whose event loop runs every agent and makes every change."""

import asyncio
import contextvars
import logging
import os
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any

log = logging.getLogger("notebook_chat")

_loop: asyncio.AbstractEventLoop | None = None
_thread: threading.Thread | None = None
_starting = threading.Lock()
_tasks: set[asyncio.Task[Any]] = set()


def loop() -> asyncio.AbstractEventLoop:
    global _loop, _thread
    with _starting:
        if _loop is None:
            # Named outright: the kernel's loop policy on Windows cannot start processes, and is not ours to change.
            if sys.platform == "win32":
                _loop = asyncio.ProactorEventLoop()
            else:
                _loop = asyncio.SelectorEventLoop()
            _thread = threading.Thread(target=_loop.run_forever, name="notebook-chat", daemon=True)
            _thread.start()
        return _loop


def is_current() -> bool:
    return threading.current_thread() is _thread


def soon(function: Callable[..., object], *arguments: object) -> None:
    loop().call_soon_threadsafe(function, *arguments, context=contextvars.Context())


def submit[T](work: Coroutine[Any, Any, T]) -> Future[T]:
    """The work gets an empty context, since a caller's holds its cell and whether it may ask."""
    return contextvars.Context().run(asyncio.run_coroutine_threadsafe, work, loop())


def spawn[T](work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """From the loop itself: run `work` without waiting for it."""
    task = asyncio.create_task(work)
    _tasks.add(task)
    task.add_done_callback(_tasks.discard)
    return task


def _forget_in_fork() -> None:
    global _loop, _thread, _starting
    _loop, _thread, _starting = None, None, threading.Lock()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_in_fork)
