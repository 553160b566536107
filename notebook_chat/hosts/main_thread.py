"""Work for the thread that runs the user's cells, and the wait that keeps doing it during a blocking call."""

import asyncio
import contextlib
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")

_TICK_SECONDS = 0.02

_jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
_kernel_loop: asyncio.AbstractEventLoop | None = None
_waits = 0


def is_current() -> bool:
    return threading.current_thread() is threading.main_thread()


def is_waiting() -> bool:
    """Whether the main thread is inside one of our blocking calls."""
    return _waits > 0


def adopt_kernel_loop() -> None:
    """Call from a cell. Jobs then also run between cells."""
    global _kernel_loop
    if is_current():
        with contextlib.suppress(RuntimeError):
            _kernel_loop = asyncio.get_running_loop()


def submit(function: Callable[[], T]) -> Future[T]:
    """Run `function` on the main thread as soon as it is free or waiting for us."""
    future: Future[T] = Future()

    def job() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except Exception as error:
                future.set_exception(error)
            except BaseException as error:  # an interrupt is for the caller of the blocking call
                future.set_exception(RuntimeError(f"interrupted by {type(error).__name__}"))
                raise

    _jobs.put(job)
    if _kernel_loop and not _kernel_loop.is_closed():
        _kernel_loop.call_soon_threadsafe(_drain)
    return future


def wait(future: Future[T], tick: Callable[[], None]) -> T:
    """The result of `future`. Meanwhile the main thread does its jobs, and `tick` lets the view's clicks through."""
    global _waits
    if not is_current():
        return future.result()
    future.add_done_callback(lambda _: _jobs.put(lambda: None))
    _waits += 1
    try:
        while not future.done():
            with contextlib.suppress(queue.Empty):
                _jobs.get(timeout=_TICK_SECONDS)()
            tick()
    finally:
        _waits -= 1
    return future.result()


async def wait_async(future: Future[T], tick: Callable[[], None]) -> T:
    """`wait()` for a coroutine. Cancelling it cancels `future`."""
    global _waits
    waiting, on_main = asyncio.wrap_future(future), is_current()
    _waits += on_main
    try:
        while on_main and not waiting.done():
            await asyncio.wait([waiting], timeout=_TICK_SECONDS)
            _drain()
            tick()
        return await waiting
    finally:
        _waits -= on_main
        waiting.cancel()


def _drain() -> None:
    while not _jobs.empty():
        _jobs.get()()
