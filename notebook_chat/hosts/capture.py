"""Collects what one piece of code prints, displays and plots, so that none of it reaches a cell's output.

The kernel's streams are tapped and not replaced: a logging handler holds on to the stream it was made with, and what
other threads and tasks write meanwhile still goes where it would have gone.
"""

import base64
import contextlib
import io
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

from ..limits import TOOL_OUTPUT_CHARS, shorten
from . import figures, host

current: "ContextVar[Capture | None]" = ContextVar("capture", default=None)


class Capture:
    def __init__(self, most_outputs: int) -> None:
        self.changes = 0
        self._outputs: list[dict[str, Any]] = []  # in the notebook's format, but with a stream's text as _Stream
        self._most, self._left_out = most_outputs, 0
        self._native: Any = None
        self._native_read = 0
        self._active = False
        self._claims = contextlib.ExitStack()
        self._earlier_threads: set[threading.Thread] | None = None  # set while the claims hold

    @property
    def outputs(self) -> list[dict[str, Any]]:
        """From any thread."""
        outputs = [output | {"text": str(output["text"])} if "text" in output else output for output in self._outputs]
        if self._left_out:
            note = f"… {self._left_out:,} outputs cut …\n"
            outputs.insert(self._most // 2, {"output_type": "stream", "name": "stdout", "text": note})
        return outputs

    @contextlib.contextmanager
    def capturing(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            self._active = True
            stack.callback(setattr, self, "_active", False)
            stack.callback(current.reset, current.set(self))
            stack.enter_context(self._tapped(sys.stdout, "write", lambda text: self.write("stdout", text)))
            stack.enter_context(self._tapped(sys.stderr, "write", lambda text: self.write("stderr", text)))
            if shell := host.shell():
                stack.enter_context(self._tapped(shell.display_pub, "publish", self.display))
                stack.enter_context(self._tapped(shell.display_pub, "clear_output", self._clear))
                stack.enter_context(
                    self._tapped(shell, "_showtraceback", lambda _, error, trace: self.fail(error, trace))
                )
                stack.enter_context(self._tapped(shell.payload_manager, "write_payload", self._page))
                for event, callback in (("pre_run_cell", self._cell_began), ("post_run_cell", self._cell_ended)):
                    shell.events.register(event, callback)
                    stack.callback(shell.events.unregister, event, callback)
            if kernel := host.kernel():
                stack.enter_context(self._tapped(kernel, "_input_request", _refuse_input))
            stack.push(self._claims)
            self._claim()
            yield

    def write(self, name: str, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self._read_native()
        if not self._outputs or self._outputs[-1].get("name") != name:
            self._add({"output_type": "stream", "name": name, "text": _Stream()})
        self._outputs[-1]["text"].write(text)
        self.changes += 1
        return len(text)

    def display(self, data: dict[str, Any], metadata: Any = None, *_: Any, **how: Any) -> None:
        shown = {
            mime: base64.b64encode(value).decode() if isinstance(value, bytes) else value
            for mime, value in data.items()
        }
        output = {"output_type": "display_data", "data": shown, "metadata": metadata or {}}
        if how.get("update") and self._outputs and "data" in self._outputs[-1]:
            self._outputs.pop()
        self._read_native()
        self._add(output)

    def fail(self, error: BaseException, trace: list[str]) -> None:
        self._read_native()
        self._add({"output_type": "error", "ename": type(error).__name__, "evalue": "", "traceback": trace})

    def show_figures(self) -> None:
        if self._earlier_threads is not None and (registry := figures.registry_if_loaded()):
            for manager in registry.get_all_fig_managers():
                self.show_figure(manager.canvas.figure)

    def show_figure(self, figure: Any) -> None:
        self.display({"image/png": figures.png_of(figure), "text/plain": repr(figure)})
        if registry := figures.registry_if_loaded():
            registry.destroy_fig(figure)

    def _add(self, output: dict[str, Any]) -> None:
        self._outputs.append(output)
        if len(self._outputs) > self._most:
            del self._outputs[self._most // 2]
            self._left_out += 1
        self.changes += 1

    def _clear(self, wait: bool = False) -> None:
        self._outputs, self._left_out = [], 0

    def _page(self, payload: dict[str, Any], single: bool = True) -> None:
        """`name?` and `%load` answer through the cell's reply."""
        self.display(payload.get("data") or {"text/plain": payload.get("text", "")})

    def _claim(self) -> None:
        """Take what cannot be told apart by its context: new threads, new figures and the file descriptors."""
        self._earlier_threads = set(threading.enumerate())
        self._claims.callback(setattr, self, "_earlier_threads", None)
        self._claims.enter_context(self._native_output())
        self._claims.enter_context(figures.set_aside())

    def _cell_began(self, _info: object) -> None:
        """A cell may run while the code awaits, and what it makes is its own."""
        if current.get() is not self:
            try:
                self.show_figures()
            finally:
                self._claims.close()

    def _cell_ended(self, _result: object) -> None:
        if self._active and self._earlier_threads is None:
            self._claim()

    def _is_ours(self) -> bool:
        earlier = self._earlier_threads
        on_new_thread = earlier is not None and threading.current_thread() not in earlier
        return self._active and (current.get() is self or on_new_thread)

    @contextlib.contextmanager
    def _tapped(self, owner: Any, method: str, instead: Callable[..., Any]) -> Iterator[None]:
        if not hasattr(owner, method):
            yield
            return
        original, had_own = getattr(owner, method), method in vars(owner)

        def tap(*arguments: Any, **options: Any) -> Any:
            return (instead if self._is_ours() else original)(*arguments, **options)

        setattr(owner, method, tap)
        try:
            yield
        finally:
            if vars(owner).get(method) is tap:
                setattr(owner, method, original) if had_own else delattr(owner, method)

    @contextlib.contextmanager
    def _native_output(self) -> Iterator[None]:
        """Subprocesses and C code write to the file descriptors, which the kernel forwards to the last cell."""
        for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
            stream.flush()
        saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
        self._native_read = 0
        with tempfile.TemporaryFile("a+b", buffering=0) as self._native:
            for descriptor in saved:
                os.dup2(self._native.fileno(), descriptor)
            try:
                yield
            finally:
                for descriptor, copy in saved.items():
                    os.dup2(copy, descriptor)
                    os.close(copy)
                self._read_native()
                self._native = None

    def _read_native(self) -> None:
        if self._native and (size := os.fstat(self._native.fileno()).st_size) > self._native_read:
            start, self._native_read = max(self._native_read, size - TOOL_OUTPUT_CHARS), size
            self._native.seek(start)
            self.write("stdout", self._native.read(size - start).decode(errors="replace"))


class _Stream:
    """Text that keeps only its two ends, however much is written."""

    def __init__(self) -> None:
        self._head, self._tail, self._cut = "", io.StringIO(), 0

    def write(self, text: str) -> None:
        self._tail.write(text)
        if self._tail.tell() > TOOL_OUTPUT_CHARS:
            whole, kept = self._head + self._tail.getvalue(), TOOL_OUTPUT_CHARS // 4
            self._cut += len(whole) - 2 * kept
            self._head, self._tail = whole[:kept], io.StringIO()
            self._tail.write(whole[-kept:])

    def __str__(self) -> str:
        cut = f"\n… {self._cut:,} characters cut …\n" if self._cut else ""
        return shorten(self._head + cut + self._tail.getvalue(), TOOL_OUTPUT_CHARS)


def _refuse_input(*_: Any, **__: Any) -> str:
    raise EOFError("Code run from the chat cannot ask for input.")
