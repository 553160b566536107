"""Runs code on the main thread as a cell would, but outside the notebook's outputs and history, and stops it."""

import _thread
import ast
import asyncio
import contextlib
import contextvars
import inspect
import itertools
import linecache
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from concurrent.futures import Future
from types import CodeType, FrameType
from typing import Any

from .. import heavy
from . import callbacks, capture, channel, figures, host, main_thread
from .run_children import RunChildren

# Not SIGINT: one that came a moment late would interrupt the user's own cell. Nothing heeds a late SIGURG.
_NUDGE = signal.Signals["SIGBREAK" if sys.platform == "win32" else "SIGURG"]
_SLICE_SECONDS = 0.2
_FLAGS = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT

_numbers = itertools.count(1)


class Execution:
    """Made on any thread. `start` is for the main thread."""

    def __init__(self, source: str, namespace: dict[str, Any], most_outputs: int) -> None:
        self.capture = capture.Capture(most_outputs)
        self.children = RunChildren()
        self.done: Future[None] = Future()
        self.done.set_running_or_notify_cancel()
        self.started = self.failed = False
        self._source, self._namespace = source, namespace
        self._filename = f"<chat-{next(_numbers)}>"
        self._stopping = self._interrupt_due = self._listening = self._nudged = self._interrupted = False
        self._task: asyncio.Task[None] | None = None
        self._left_to_loop = False
        self._interrupts = 0

    def start(self) -> None:
        """Returns when the code has ended, or at its first `await` if the kernel's loop is free to go on with it."""
        self.started = True
        blocked = main_thread.is_blocked()
        contextvars.copy_context().run(self._start, blocked)
        if self._interrupted and blocked:  # the user's own interrupt is also for the ask() that is waiting
            raise KeyboardInterrupt

    def stop(self) -> None:
        """From any thread. Call it again if the code goes on."""
        self._stopping = self._interrupt_due = True
        if task := self._task:
            with contextlib.suppress(RuntimeError):  # its loop has closed
                task.get_loop().call_soon_threadsafe(task.cancel)
        self._nudge()

    def threads_at_work(self) -> bool:
        return self.children.threads_at_work(self._namespace)

    def tend(self) -> None:
        """From any thread, a few times a second."""
        # A cell may have begun a blocking ask() while the code awaits, and be waiting for this very turn.
        if self._left_to_loop and main_thread.is_blocked():
            main_thread.submit(self._carry_on)
        # ipykernel 6 reads its socket on the main thread, so there Stop would never arrive.
        if (kernel := host.kernel()) and getattr(kernel, "shell_channel_thread", None) is None:
            self._nudge()

    def _start(self, blocked: bool) -> None:
        try:
            steps = [] if self._stopping else self._compile()
        except Exception as error:
            self._fail(error)
            steps = []
        if not any(step.co_flags & inspect.CO_COROUTINE for step in steps):
            with _handling(signal.SIGINT, self._on_interrupt), contextlib.suppress(StopIteration):
                self._run(steps).send(None)  # it awaits nothing, so this is all of it
            return
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            asyncio.run(self._run_as_task(steps))
            return
        task = self._task = loop.create_task(self._run_as_task(steps))
        task.add_done_callback(lambda _: self._finish())  # it may be cancelled before it begins
        self._left_to_loop = not blocked
        if blocked:
            try:
                _turn_loop(task, None)
            finally:
                task.cancel()

    def _carry_on(self) -> None:
        if self._task and self._left_to_loop and main_thread.is_blocked():
            self._left_to_loop = False
            try:
                _turn_loop(self._task, _SLICE_SECONDS)
            finally:
                self._left_to_loop = True

    def _compile(self) -> list[CodeType]:
        shell = host.shell()
        source = shell.transform_cell(self._source) if shell else self._source
        linecache.cache[self._filename] = (len(source), None, source.splitlines(keepends=True), self._filename)
        tree = ast.parse(source, self._filename)
        last = tree.body[-1] if tree.body and not source.rstrip().endswith(";") else None
        if not isinstance(last, ast.Expr):
            return [compile(tree, self._filename, "exec", _FLAGS, dont_inherit=True)]
        del tree.body[-1]
        return [
            compile(tree, self._filename, "exec", _FLAGS, dont_inherit=True),
            compile(ast.Expression(last.value), self._filename, "eval", _FLAGS, dont_inherit=True),
        ]

    async def _run_as_task(self, steps: list[CodeType]) -> None:
        self._task = asyncio.current_task()
        await self._run(steps)

    async def _run(self, steps: list[CodeType]) -> None:
        try:
            with (
                callbacks.no_asking("code that an agent runs"),
                self.capture.capturing(),
                self.children.noting(),
                _handling(_NUDGE, self._on_nudge),
            ):
                self._listening = True
                try:
                    await self._evaluate(steps)
                except BaseException as error:
                    self._fail(error)
                self._listening = False
        except Exception as error:
            self._fail(error)
        finally:
            self._finish()

    async def _evaluate(self, steps: list[CodeType]) -> None:
        value, tracer = None, sys.gettrace()
        try:
            for step in steps:
                value = eval(step, self._namespace)
                value = await value if step.co_flags & inspect.CO_COROUTINE else value
            if value is not None:
                self._show(value)
        finally:
            if self._interrupts > 1:
                sys.settrace(tracer)
            if not self._stopping:
                self.capture.show_figures()

    def _show(self, value: Any) -> None:
        if figures.figure_of(value) is value:
            self.capture.show_figure(value)
        elif shell := host.shell():
            data, metadata = shell.display_formatter.format(value)
            if data:
                self.capture.display(data, metadata)
        else:
            self.capture.display({"text/plain": repr(value)})

    def _fail(self, error: BaseException) -> None:
        self.failed = True
        trace = error.__traceback__
        while trace and trace.tb_frame.f_code.co_filename in (__file__, ast.__file__):
            trace = trace.tb_next
        summary = traceback.TracebackException(type(error), error, trace)
        summary.stack[:] = itertools.takewhile(lambda frame: frame.filename != __file__, summary.stack)
        self.capture.fail(error, "".join(summary.format()).splitlines())

    def _finish(self) -> None:
        if not self.done.done():
            self.done.set_result(None)

    def _nudge(self) -> None:
        if not self._listening:
            return
        if sys.platform == "win32":
            _thread.interrupt_main(_NUDGE)
        else:
            signal.pthread_kill(threading.main_thread().ident or 0, _NUDGE)

    def _on_nudge(self, _signal: int, frame: FrameType | None) -> None:
        if self._nudged or not self._is_running_in(frame):
            return
        self._nudged = True
        try:
            with main_thread.waiting():
                channel.tick()
        finally:
            self._nudged = False
        if self._interrupt_due:
            self._interrupt_due = False
            self._interrupts += 1
            if self._interrupts > 1 and not self._task:
                self._interrupt_handlers_too(frame)
            # In a task, a KeyboardInterrupt would end the kernel's event loop.
            raise asyncio.CancelledError if self._task else KeyboardInterrupt

    def _interrupt_handlers_too(self, frame: FrameType | None) -> None:
        """The code caught the first interrupt and went on. Raising in its `except` clause gets past that."""

        def raise_again(_frame: FrameType, event: str, _argument: object) -> Any:
            if event == "line":
                raise KeyboardInterrupt
            return raise_again

        for outer, _ in traceback.walk_stack(frame):
            if outer.f_code is self._evaluate.__code__:
                break
            if outer.f_globals is self._namespace:
                outer.f_trace = raise_again
        sys.settrace(lambda *_: None)

    def _on_interrupt(self, _signal: int, frame: FrameType | None) -> None:
        self._interrupted = True
        if self._is_running_in(frame):
            raise KeyboardInterrupt

    def _is_running_in(self, frame: FrameType | None) -> bool:
        """Whether the main thread is in the code itself, and not in the event loop or in another cell."""
        codes = (outer.f_code for outer, _ in traceback.walk_stack(frame)) if frame else ()
        return capture.current.get() is self.capture and any(
            code is self._evaluate.__code__ or code.co_filename == self._filename for code in codes
        )


def _turn_loop(task: asyncio.Task[None], seconds: float | None) -> None:
    """Run the kernel's event loop from inside the blocking call that holds it."""
    heavy.nest_asyncio2.apply(task.get_loop())
    task.get_loop().run_until_complete(asyncio.wait([task], timeout=seconds))


@contextlib.contextmanager
def _handling(number: int, handler: Any) -> Iterator[None]:
    before = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, signal.SIG_DFL if before is None else before)
