"""Stops the code that a run has on the main thread, and never the person's own."""

import _thread
import asyncio
import contextlib
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any

from .. import channel, host, main_thread
from ..run_scope import Scope

# Not SIGINT: one that came a moment late would interrupt the user's own cell. Nothing heeds a late SIGURG.
_NUDGE = signal.Signals["SIGBREAK" if sys.platform == "win32" else "SIGURG"]


class Interrupts:
    def __init__(self, scope: Scope, namespace: dict[str, Any]) -> None:
        self.task: asyncio.Task[Any] | None = None  # of code that awaits
        self.stopping = self.by_person = False
        self._scope, self._namespace = scope, namespace
        self._due = self._listening = self._nudged = False
        self._count = 0

    def stop(self) -> None:
        """From any thread. Call it again if the code goes on."""
        self.stopping = self._due = True
        if task := self.task:
            with contextlib.suppress(RuntimeError):  # its loop has closed
                task.get_loop().call_soon_threadsafe(task.cancel)
        self._nudge()

    def let_clicks_through(self) -> None:
        """ipykernel 6 reads its socket on the main thread, so there Stop would never arrive."""
        if (kernel := host.kernel()) and getattr(kernel, "shell_channel_thread", None) is None:
            self._nudge()

    @contextlib.contextmanager
    def heard(self) -> Iterator[None]:
        tracer = sys.gettrace()
        with _handling(_NUDGE, self._on_nudge):
            self._listening = True
            try:
                yield
            finally:
                self._listening = False
                if self._count > 1:
                    sys.settrace(tracer)

    def person_s_heard(self) -> contextlib.AbstractContextManager[None]:
        """Between cells the kernel ignores its interrupt button."""
        return _handling(signal.SIGINT, self._on_interrupt)

    def _nudge(self) -> None:
        if not self._listening:
            return
        if sys.platform == "win32":
            _thread.interrupt_main(_NUDGE)
        else:
            signal.pthread_kill(threading.main_thread().ident or 0, _NUDGE)

    def _on_nudge(self, _signal: int, frame: FrameType | None) -> None:
        if self._nudged or not (frames := self._frames_of_the_code(frame)):
            return
        self._nudged = True
        try:
            with main_thread.waiting():
                channel.tick()
        finally:
            self._nudged = False
        if self._due:
            self._due = False
            self._count += 1
            if self._count > 1 and not self.task:
                _interrupt_handlers_too([outer for outer in frames if outer.f_globals is self._namespace])
            # In a task, a KeyboardInterrupt would end the kernel's event loop.
            raise asyncio.CancelledError if self.task else KeyboardInterrupt

    def _on_interrupt(self, _signal: int, frame: FrameType | None) -> None:
        self.by_person = True
        if self._frames_of_the_code(frame):
            raise KeyboardInterrupt

    def _frames_of_the_code(self, frame: FrameType | None) -> list[FrameType]:
        """Empty if the main thread is not in the code itself, but in the event loop or in another cell."""
        frames: list[FrameType] = []
        for outer, _ in traceback.walk_stack(frame) if frame and self._listening and self._scope.is_ours() else ():
            if outer.f_code.co_qualname in _ENTRANCES:
                return [*frames, outer]
            if outer.f_code.co_qualname == "Handle._run":  # a task that the code made, or the loop's own work
                break
            frames.append(outer)
        return frames if any(outer.f_globals is self._namespace for outer in frames) else []


_ENTRANCES = ("InteractiveShell.run_code", "Execution._evaluate")


def _interrupt_handlers_too(frames: list[FrameType]) -> None:
    """The code caught the first interrupt and went on. Raising in its `except` clause gets past that."""

    def raise_again(_frame: FrameType, event: str, _argument: object) -> Any:
        if event == "line":
            raise KeyboardInterrupt
        return raise_again

    for frame in frames:
        frame.f_trace = raise_again
    sys.settrace(lambda *_: None)


@contextlib.contextmanager
def _handling(number: int, handler: Any) -> Iterator[None]:
    before = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, signal.SIG_DFL if before is None else before)
