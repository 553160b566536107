"""Work for the thread that runs the user's cells, and the wait that keeps doing it during a blocking call."""

import asyncio
import contextlib
import os
import queue
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass

_TICK_SECONDS = 0.02

_jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
_kernel_loop: asyncio.AbstractEventLoop | None = None


@dataclass(eq=False)
class _Wait:
    blocking: bool  # it holds up the event loop
    runs_code: bool


_waits: list[_Wait] = []  # our calls that the main thread is in, outermost first


def is_current() -> bool:
    return threading.current_thread() is threading.main_thread()


def is_waiting() -> bool:
    """Whether the main thread is inside one of our blocking calls."""
    return bool(_waits)


def is_blocked() -> bool:
    """Whether one of those calls is holding up the kernel's event loop."""
    return any(each.blocking for each in _waits)


def withholds_code() -> bool:
    """Whether it is in a call that needs no code of an agent's, and may be about to stop that."""
    return bool(_waits) and not _waits[-1].runs_code


def has_loop() -> bool:
    """Without one, as in a script, jobs run only during our calls."""
    return _kernel_loop is not None and not _kernel_loop.is_closed()


@contextlib.contextmanager
def waiting(*, blocking: bool = True, runs_code: bool = True) -> Iterator[None]:
    _waits.append(this := _Wait(blocking, runs_code))
    try:
        yield
    finally:
        _waits.remove(this)


def adopt_kernel_loop() -> None:
    """Call from a cell. Jobs then also run between cells."""
    global _kernel_loop
    if is_current():
        with contextlib.suppress(RuntimeError):
            _kernel_loop = asyncio.get_running_loop()


def submit[T](function: Callable[[], T]) -> Future[T]:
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
    if _kernel_loop and has_loop():
        _kernel_loop.call_soon_threadsafe(_drain)
    return future


def wait[T](future: Future[T], tick: Callable[[], None], *, runs_code: bool = True) -> T:
    """The result of `future`. Meanwhile the main thread does its jobs, and `tick` lets the view's clicks through."""
    if not is_current():
        return future.result()
    future.add_done_callback(lambda _: _jobs.put(lambda: None))
    with waiting(runs_code=runs_code):
        while not future.done():
            with contextlib.suppress(queue.Empty):
                _jobs.get(timeout=_TICK_SECONDS)()
            tick()
    return future.result()


async def wait_async[T](future: Future[T], tick: Callable[[], None]) -> T:
    """`wait()` for a coroutine. Cancelling it cancels `future`."""
    awaited = asyncio.wrap_future(future)
    try:
        if is_current():
            with waiting(blocking=False):
                while not awaited.done():
                    await asyncio.wait([awaited], timeout=_TICK_SECONDS)
                    _drain()
                    tick()
        return await awaited
    finally:
        awaited.cancel()


def _drain() -> None:
    while not _jobs.empty():
        _jobs.get()()


def _start_afresh_in_fork() -> None:
    """The jobs and the loop are the parent's."""
    global _jobs, _kernel_loop
    _jobs, _kernel_loop = queue.SimpleQueue(), None
    _waits.clear()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_start_afresh_in_fork)
