"""Leads what a run from the chat prints and displays to its own outputs, and keeps it from cells and from `Out`.

The kernel's objects are tapped and not replaced: a logging handler holds on to the stream it was made with, and what
the person's threads write meanwhile still goes where it would have gone.
"""

import base64
import contextlib
import functools
import io
import os
import sys
import threading
import time
import tokenize
from collections.abc import Callable, Iterator
from typing import Any

from .. import host
from ..patches import replaced, wrapped
from ..run_scope import Scope
from . import descriptors
from .output_list import Json, OutputList

# Workers that the person's cells started write to the kernel's descriptors, whoever gives them work.
_HANDING_OVER = [
    ("joblib", "Parallel", "__call__"),
    ("concurrent.futures.process", "ProcessPoolExecutor", "submit"),
    ("multiprocessing.pool", "Pool", "_check_running"),
    ("multiprocessing.process", "BaseProcess", "start"),
]
_KERNEL_S_READING_SECONDS = 0.02
_CATCH_UP_SECONDS = 0.0002  # no process starts and ends in less, and a loop that prints pays little for it
_NOT_CODE = (tokenize.ENDMARKER, tokenize.NL, tokenize.NEWLINE, tokenize.COMMENT, tokenize.DEDENT)


def is_quiet(source: str) -> bool:
    """Whether a semicolon hides its last value."""
    tokens = [token for token in tokenize.generate_tokens(io.StringIO(source).readline) if token.type not in _NOT_CODE]
    return bool(tokens) and tokens[-1].string == ";"


class Capture:
    def __init__(self, outputs: OutputList, scope: Scope) -> None:
        self._outputs, self._scope, self._pid = outputs, scope, os.getpid()
        self._uses_workers = False
        self._caught_up = 0.0

    @contextlib.contextmanager
    def streams(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for name in descriptors.STREAMS:
                stream = getattr(sys, name)
                stack.enter_context(wrapped(stream, "write", functools.partial(self._write, name, stream)))
            for module, owner, method in _HANDING_OVER:
                found = getattr(sys.modules.get(module), owner, None)
                stack.enter_context(self._scope.wrapped(found, method, self._hand_over))
            yield
            if self._uses_workers and host.kernel():
                time.sleep(_KERNEL_S_READING_SECONDS)

    @contextlib.contextmanager
    def displays(self, shell: Any, source: str) -> Iterator[None]:
        """`source` is plain Python."""
        hook, divert = shell.displayhook, self._scope.diverted
        with contextlib.ExitStack() as stack:
            for unwanted in ("start_displayhook", "write_output_prompt", "finish_displayhook"):
                stack.enter_context(divert(hook, unwanted, lambda: None))
            for history in ("update_user_ns", "log_output", "fill_exec_result"):
                stack.enter_context(divert(hook, history, lambda _: None))
            for tap in (
                shell.display_trap,
                replaced(sys, "displayhook", hook),  # the cell that asks may be under %%capture
                divert(hook, "quiet", lambda: is_quiet(source)),
                divert(hook, "write_format_data", self.result),
                self._scope.wrapped(shell.display_pub, "publish", self._publish),
                divert(shell.display_pub, "clear_output", lambda wait=False: self._send("clear_output", wait=wait)),
                divert(shell, "_showtraceback", lambda _, error, trace: self.error(error, trace)),
                divert(shell.payload_manager, "write_payload", self._page),
            ):
                stack.enter_context(tap)
            yield

    def display(self, data: Json, metadata: Json | None = None) -> None:
        self._send("display_data", **_bundle(data, metadata))

    def result(self, data: Json, metadata: Json | None = None) -> None:
        self._send("execute_result", execution_count=None, **_bundle(data, metadata))

    def error(self, error: BaseException, trace: list[str]) -> None:
        self._send("error", ename=type(error).__name__, evalue=str(error), traceback=trace)

    def _send(self, kind: str, **content: Any) -> None:
        if os.getpid() != self._pid:
            descriptors.send_from_child(kind, content)
        else:
            descriptors.catch_up()
            self._outputs.take(kind, content)

    def _write(self, name: str, stream: Any, write: Callable[[str], int], text: str) -> int:
        from_workers = self._uses_workers and threading.current_thread() is getattr(stream, "watch_fd_thread", None)
        if not isinstance(text, str) or not (self._scope.is_ours() or (from_workers and self._scope.active)):
            return write(text)
        if os.getpid() != self._pid:
            descriptors.write_from_child(name, text)
            return len(text)
        if time.monotonic() - self._caught_up > _CATCH_UP_SECONDS:
            descriptors.catch_up()
            self._caught_up = time.monotonic()
        self._outputs.write(name, text)
        return len(text)

    def _hand_over(self, method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        self._uses_workers = True
        return method(*arguments, **options)

    def _publish(self, publish: Callable[..., None], data: Json, metadata: Any = None, *_: Any, **how: Any) -> None:
        kind = "update_display_data" if how.get("update") else "display_data"
        self._send(kind, transient=how.get("transient") or {}, **_bundle(data, metadata))
        if how.get("update") and host.kernel():  # the display may be in one of the person's cells
            publish(data, metadata, **how)

    def _page(self, payload: Json, single: bool = True) -> None:
        """`name?` and `%load` answer through the cell's reply."""
        self.display(payload.get("data") or {"text/plain": payload.get("text", "")})


def _bundle(data: Json, metadata: Json | None) -> Json:
    """As a browser would get it."""
    data = {mime: base64.b64encode(item).decode() if isinstance(item, bytes) else item for mime, item in data.items()}
    bundle = {"data": data, "metadata": metadata or {}}
    session = getattr(getattr(host.shell(), "kernel", None), "session", None)
    return dict(session.unpack(session.pack(bundle))) if session else bundle
