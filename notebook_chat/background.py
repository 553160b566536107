"""The one thread whose event loop runs every agent and makes every change."""

import asyncio
import contextvars
import errno
import logging
import os
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any

log = logging.getLogger("notebook_chat")
log.setLevel(log.level or logging.WARNING)  # for more, a person names this logger: the root's level is for their own

_loop: asyncio.AbstractEventLoop | None = None
_thread: threading.Thread | None = None
_starting = threading.Lock()
_tasks: set[asyncio.Task[Any]] = set()


if sys.platform == "win32":
    _Loop = asyncio.ProactorEventLoop
elif sys.version_info >= (3, 14):
    _Loop = asyncio.SelectorEventLoop
else:

    class _Loop(asyncio.SelectorEventLoop):
        """Watches its own children, as loops do from Python 3.14. Before, they ask the policy, and uvloop's cannot."""

        async def _make_subprocess_transport(self, *arguments, **options):
            unix, started = asyncio.unix_events, self.create_future()
            transport = unix._UnixSubprocessTransport(self, *arguments, waiter=started, **options)
            self._watcher.add_child_handler(transport.get_pid(), self._child_watcher_callback, transport)
            try:
                await started
            except BaseException:
                transport.close()
                await transport._wait()
                raise
            return transport

        _watcher = (
            asyncio.PidfdChildWatcher() if asyncio.unix_events.can_use_pidfd() else asyncio.ThreadedChildWatcher()
        )


def loop() -> asyncio.AbstractEventLoop:
    global _loop, _thread
    with _starting:
        if _loop is None:
            # Named outright: the kernel's loop policy on Windows cannot start processes, and is not ours to change.
            _loop = _Loop()
            _loop.set_exception_handler(_report)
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


def is_shortage(error: object) -> bool:
    """The process has run out of file descriptors, which may soon pass."""
    return isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE)


def _report(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    # The loop tries a connection again by itself, and would first print a traceback for each place in the backlog.
    if not ("socket" in context and is_shortage(context.get("exception"))):
        loop.default_exception_handler(context)


def _forget_in_fork() -> None:
    global _loop, _thread, _starting
    _loop, _thread, _starting = None, None, threading.Lock()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_in_fork)
