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
from . import host

current: "ContextVar[Capture | None]" = ContextVar("capture", default=None)


class Capture:
    def __init__(self, most_outputs: int) -> None:
        self.changes = 0
        self._outputs: list[dict[str, Any]] = []  # in the notebook's format, but with a stream's text as _Stream
        self._most, self._left_out = most_outputs, 0
        self._native: Any = None
        self._native_read = 0
        self._earlier_threads: set[threading.Thread] | None = None  # set while capturing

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
            self._earlier_threads = set(threading.enumerate())
            stack.callback(setattr, self, "_earlier_threads", None)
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
            if kernel := host.kernel():
                stack.enter_context(self._tapped(kernel, "_input_request", _refuse_input))
            stack.enter_context(self._native_output())
            stack.enter_context(_own_figures())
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
        if registry := _figure_registry():
            for manager in registry.get_all_fig_managers():
                self.show_figure(manager.canvas.figure)

    def show_figure(self, figure: Any) -> None:
        self.display({"image/png": png_of(figure), "text/plain": repr(figure)})
        if registry := _figure_registry():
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

    def _is_ours(self) -> bool:
        earlier = self._earlier_threads
        return earlier is not None and (current.get() is self or threading.current_thread() not in earlier)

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

        def restore() -> None:
            while saved:
                descriptor, copy = saved.popitem()
                os.dup2(copy, descriptor)
                os.close(copy)

        events = getattr(host.shell(), "events", None)
        with tempfile.TemporaryFile("a+b", buffering=0) as self._native:
            for descriptor in saved:
                os.dup2(self._native.fileno(), descriptor)
            if events:  # a cell may start while the code awaits
                events.register("pre_execute", restore)
            try:
                yield
            finally:
                restore()
                if events:
                    events.unregister("pre_execute", restore)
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


def figure_of(value: Any) -> Any:
    """The Matplotlib figure that `value` is or belongs to, if any."""
    packages = {str(kind.__module__).partition(".")[0] for kind in type(value).__mro__}
    figure = getattr(value, "figure", None) if packages & {"matplotlib", "seaborn"} else None
    return figure if hasattr(figure, "savefig") else None


def png_of(figure: Any) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", bbox_inches="tight", dpi=min(100, 2000 / max(figure.get_size_inches())))
    return file.getvalue()


def _figure_registry() -> Any:
    return getattr(sys.modules.get("matplotlib._pylab_helpers"), "Gcf", None)


@contextlib.contextmanager
def _own_figures() -> Iterator[None]:
    """Sets aside the figures that a cell has open, so that the code neither draws on them nor takes them."""
    theirs = dict(registry.figs) if (registry := _figure_registry()) else {}
    inline = getattr(sys.modules.get("matplotlib_inline.backend_inline"), "show", None)
    pending = {"_to_draw": list(inline._to_draw), "_draw_called": inline._draw_called} if inline else {}
    if registry:
        registry.figs.clear()
    try:
        yield
    finally:
        if registry := _figure_registry():
            registry.destroy_all()
            registry.figs.update(theirs)
        if inline:
            vars(inline).update(pending)


def _refuse_input(*_: Any, **__: Any) -> str:
    raise EOFError("Code run from the chat cannot ask for input.")
