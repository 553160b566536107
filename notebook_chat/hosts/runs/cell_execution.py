"""A cell that an agent runs. A browser asks the kernel for it, as for the person's own, and this follows it."""

import ast
import asyncio
import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any

from ...errors import Refusal
from ...shape import new_id
from .. import cell_events, host, main_thread
from ..patches import wrapped
from . import evaluation, plots
from .execution import Execution

_NOT_RUN = "The cell did not run: it was moved or deleted, or a cell of the user's failed just before it."
_OUTPUTS = ("stream", "display_data", "update_display_data", "execute_result", "error", "clear_output")

AskBrowser = Callable[[str], Future[None]]  # given a mark for its request; done when that has settled

_expected: dict[str, "CellExecution"] = {}  # by mark
_during_cell = contextlib.ExitStack()


class CellExecution(Execution):
    """Where the request would queue behind a cell that waits for this very turn, it runs as any code from the chat."""

    def __init__(self, source: str, namespace: dict[str, Any], most_outputs: int, ask: AskBrowser) -> None:
        super().__init__(source, namespace, most_outputs)
        self._ask, self._mark, self._asked = ask, new_id(), False

    def start(self) -> None:
        if self.started or self.done.done():
            return
        if main_thread.is_waiting():
            super().start()
        elif not self._asked:
            _listen()
            self._asked, _expected[self._mark] = True, self
            self._ask(self._mark).add_done_callback(lambda asked: main_thread.submit(lambda: self._settled(asked)))

    def _settled(self, asked: Future[None]) -> None:
        _expected.pop(self._mark, None)
        if self.started or self.done.done():
            return
        if error := asked.exception():
            self.done.set_exception(error)
        elif self.source.strip():
            self.done.set_exception(Refusal(_NOT_RUN))
        self._finish()

    def follow(self, request: str) -> None:
        self.started = self._scope.is_cell = True
        if host.shell().should_run_async(self.source, **evaluation.prepared(self.source)):
            self._interrupts.task = asyncio.current_task()
        _during_cell.callback(self._finish)
        for block in (
            self._surrounded(),
            self._copying_outputs(request),
            self._guarded(),
            plots.kept_on(evaluation.show_in_cell),
            self.children.noting(),
            self._interrupts.heard(),
        ):
            _during_cell.enter_context(block)
        _during_cell.callback(self._take_result)

    def _take_result(self) -> None:
        self.result, self.failed = host.shell().last_execution_result, not host.shell().last_execution_succeeded

    @contextlib.contextmanager
    def _copying_outputs(self, request: str) -> Iterator[None]:
        """Everything that the cell shows passes here, from threads and child processes too."""
        kernel = host.kernel()
        session, shell = kernel.session, kernel.shell

        def copy(send: Callable[..., Any], frames: list[Any], *arguments: Any, **options: Any) -> Any:
            _signature, header, parent, _metadata, content, *_ = session.feed_identities(frames)[1]
            kind = session.unpack(header)["msg_type"]
            if kind in _OUTPUTS and session.unpack(parent).get("msg_id") == request:
                self.outputs.take(kind, session.unpack(content))
            return send(frames, *arguments, **options)

        with wrapped(kernel.iopub_thread, "send_multipart", copy):
            try:
                yield
            finally:
                sys.stdout.flush()
                sys.stderr.flush()
                for payload in shell.payload_manager.read_payload():
                    if payload.get("source") == "page":  # `name?`
                        self.outputs.take("display_data", {"data": payload["data"], "metadata": {}})


@functools.cache
def _listen() -> None:
    cell_events.listen(_cell_began, lambda _: _during_cell.close())


def _cell_began(_info: object) -> None:
    """A request cannot be taken back, so one that is no longer wanted runs as an empty cell."""
    cell = host.Cell.running()
    if cell is None or not isinstance(mark := cell.metadata.get("notebook_chat_run"), str):
        return
    execution = _expected.pop(mark, None)
    if execution and not execution.started and not execution.is_stopping:
        execution.follow(cell.execution)
        return
    _during_cell.enter_context(wrapped(host.shell(), "transform_ast", lambda *_: ast.Module([], [])))
    if not (execution and execution.started):
        print("The chat cancelled this run.", file=sys.stderr)
