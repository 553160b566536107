"""Runs code on the main thread as a cell would, but outside the notebook's outputs and history."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from ... import heavy
from .. import callbacks, cell_context, cell_events, host, main_thread
from ..run_scope import Scope
from . import descriptors, evaluation, guards, plots
from .capture import Capture
from .children import RunChildren
from .interrupts import Interrupts
from .output_list import OutputList

_SLICE_SECONDS = 0.2

Block = Callable[[], contextlib.AbstractContextManager[None]]


@dataclass
class Effects:
    """What code was seen to do to the variables."""

    read: set[str] = field(default_factory=set)  # at most
    rebound: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)  # in place
    doubted: set[str] = field(default_factory=set)  # they may have changed


class Execution:
    """Made on any thread. `start` is for the main thread."""

    def __init__(self, source: str, namespace: dict[str, Any], most_outputs: int) -> None:
        self.outputs = OutputList(most_outputs)
        self.done: Future[None] = Future()
        self.done.set_running_or_notify_cancel()
        self.started = self.failed = False
        self.result: Any = None  # IPython's account of it
        self.effects: Effects | None = None  # set by whoever watches it
        self.around: list[Block] = []  # entered on the main thread for each stretch between the person's cells
        self.source, self._namespace, self._scope = source, namespace, Scope()
        self.children = RunChildren(self._scope)
        self._capture = Capture(self.outputs, self._scope)
        self._interrupts = Interrupts(self._scope, namespace)
        self._left_to_loop = False

    @property
    def is_stopping(self) -> bool:
        return self._interrupts.stopping

    @property
    def is_in_its_cell(self) -> bool:
        """Whether it runs as a cell of the notebook, which then gets the outputs by itself."""
        return self._scope.is_cell

    def is_current(self) -> bool:
        """Whether the caller is this code, or a thread that works for it."""
        return self._scope.is_ours()

    def start(self) -> None:
        """Returns when the code has ended, or at its first `await` if the kernel's loop is free to go on with it."""
        self.started = True
        blocked = main_thread.is_blocked()
        cell_context.run(lambda: self._start(blocked))
        if self._interrupts.by_person and blocked:  # the user's own interrupt is also for the ask() that is waiting
            raise KeyboardInterrupt

    def stop(self) -> None:
        """From any thread. Call it again if the code goes on."""
        self._interrupts.stop()

    def threads_at_work(self) -> bool:
        return self.children.threads_at_work(self._namespace)

    def tend(self) -> None:
        """From any thread, a few times a second."""
        # A cell may have begun a blocking ask() while the code awaits, and be waiting for this very turn.
        if self._left_to_loop and main_thread.is_blocked():
            main_thread.submit(self._carry_on)
        self._interrupts.let_clicks_through()

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        """What holds for an agent's code, in a cell or not."""
        with (
            callbacks.no_asking("code that an agent runs"),
            self._scope.entered(),
            guards.kernel_kept_alive(self._scope),
            guards.no_input(self._scope),
        ):
            yield

    def _start(self, blocked: bool) -> None:
        try:
            code = (
                evaluation.ByShell(self.source, self._capture, self._scope)
                if host.shell()
                else evaluation.InScript(self.source, self._capture, self._namespace)
            )
        except Exception as error:
            self._fail(error)
        if self.failed or self.is_stopping:
            self._finish()
        elif code.awaits:
            self._start_as_task(code, blocked)
        else:
            with self._interrupts.person_s_heard(), contextlib.suppress(StopIteration):
                self._run(code).send(None)  # it awaits nothing, so this is all of it

    def _start_as_task(self, code: evaluation.ByShell | evaluation.InScript, blocked: bool) -> None:
        async def run() -> None:
            self._interrupts.task = asyncio.current_task()
            await self._run(code)

        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            asyncio.run(run())
            return
        task = self._interrupts.task = loop.create_task(run())
        task.add_done_callback(lambda _: self._finish())  # it may be cancelled before it begins
        self._left_to_loop = not blocked
        if blocked:
            try:
                _turn_loop(task, None)
            finally:
                task.cancel()

    def _carry_on(self) -> None:
        if (task := self._interrupts.task) and self._left_to_loop and main_thread.is_blocked():
            self._left_to_loop = False
            try:
                _turn_loop(task, _SLICE_SECONDS)
            finally:
                self._left_to_loop = True

    async def _run(self, code: evaluation.ByShell | evaluation.InScript) -> None:
        try:
            with self._guarded(), self._capture.streams(), plots.Aside(), _except_during_cells(self._in_front) as last:
                if not self.is_stopping:  # what goes around it may have taken a while
                    await self._evaluate(code, last)
        except BaseException as error:
            self._fail(error)
        finally:
            self.result = code.result
            self._finish()

    async def _evaluate(self, code: evaluation.ByShell | evaluation.InScript, last: Callable[[], None]) -> None:
        with self._interrupts.heard():
            self.failed = not await code.evaluate(last) or self.outputs.ends_in_error

    @contextlib.contextmanager
    def _in_front(self) -> Iterator[None]:
        """Takes what cannot be told apart by its context."""
        with self._surrounded(), descriptors.led_to(self.outputs, self._scope), self.children.noting():
            yield

    @contextlib.contextmanager
    def _surrounded(self) -> Iterator[None]:
        with contextlib.ExitStack() as held:
            for block in self.around:
                held.enter_context(block())
            yield

    def _fail(self, error: BaseException) -> None:
        self.failed = True
        self._capture.error(error, evaluation.traceback_of(error))

    def _finish(self) -> None:
        if not self.done.done():
            self.done.set_result(None)


@contextlib.contextmanager
def _except_during_cells(block: Block) -> Iterator[Callable[[], None]]:
    """The person's cells may run while the code awaits. What they make is theirs, and its figures are not.

    Gives what to call before the code's figures are shown, since it may end in the middle of such a cell.
    """
    with contextlib.ExitStack() as held:
        aside: plots.Aside | None = None

        def step_back(_info: object) -> None:
            nonlocal aside
            held.close()
            aside = held.enter_context(plots.Aside())

        def step_forward(_result: object = None) -> None:
            nonlocal aside
            aside = None
            held.close()
            held.enter_context(block())

        step_forward()
        stop = cell_events.listen(step_back, step_forward)
        try:
            yield lambda: aside.exchange() if aside else None
        finally:
            stop()


def _turn_loop(task: asyncio.Task[None], seconds: float | None) -> None:
    """Run the kernel's event loop from inside the blocking call that holds it."""
    heavy.nest_asyncio2.apply(task.get_loop())
    task.get_loop().run_until_complete(asyncio.wait([task], timeout=seconds))
