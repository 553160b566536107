"""Tells what one run does from what the person's cells, tasks and threads do meanwhile."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any
from weakref import WeakSet

from .patches import wrapped

# Tasks inherit it. A thread does not, so where it is unset, the thread's origin decides.
_owner: "ContextVar[Scope | None]" = ContextVar("owner")


def is_in_chat_run() -> bool:
    """Whether this is code from the chat that no cell of the notebook stands for."""
    scope = _owner.get(None)
    return scope is not None and scope.active and not scope.is_cell


class Scope:
    def __init__(self) -> None:
        self.active = self.is_cell = False
        self.threads: WeakSet[threading.Thread] = WeakSet()  # started by the run, or by one of these

    def is_ours(self) -> bool:
        """From any thread."""
        return self.active and _owner.get(self if threading.current_thread() in self.threads else None) is self

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        self.active = True
        _owner.set(self)
        try:
            with wrapped(threading.Thread, "start", self._start), wrapped(ThreadPoolExecutor, "submit", self._submit):
                yield
        finally:
            self.active = False
            _owner.set(None)  # not reset: a cell that awaits ends in another context than it began

    def diverted(self, owner: Any, name: str, instead: Callable[..., Any]) -> contextlib.AbstractContextManager[None]:
        """The run's own calls of that method go to `instead`."""
        return self.wrapped(owner, name, lambda _, /, *arguments, **options: instead(*arguments, **options))

    def wrapped(self, owner: Any, name: str, around: Callable[..., Any]) -> contextlib.AbstractContextManager[None]:
        """Like `diverted`, but `around` is also given the original."""

        def choose(original: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
            __tracebackhide__ = True
            return around(original, *arguments, **options) if self.is_ours() else original(*arguments, **options)

        return wrapped(owner, name, choose)

    def _start(self, start: Callable[[threading.Thread], None], thread: threading.Thread) -> None:
        if self.is_ours():
            self.threads.add(thread)
        start(thread)

    def _submit(self, submit: Callable[..., Any], pool: Any, work: Any, /, *arguments: Any, **options: Any) -> Any:
        """A pool's threads are whose work they are doing."""
        if type(pool).__module__ == "concurrent.futures.interpreter":  # its work is pickled
            return submit(pool, work, *arguments, **options)
        return submit(pool, _work_for, self if self.is_ours() else None, work, arguments, options)


def _work_for(scope: Scope | None, work: Callable[..., Any], arguments: Any, options: Any) -> Any:
    token = _owner.set(scope)
    try:
        return work(*arguments, **options)
    finally:
        _owner.reset(token)
