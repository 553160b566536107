"""Lets a view's commands through while a cell is running.

The kernel handles messages one at a time, so a click would wait behind a blocking `ask()` that is waiting for that
click. We take our own messages off the shell socket before they are queued. Where the private API for that is
missing, they take the ordinary route.
"""

import contextlib
import inspect
from collections.abc import Callable
from typing import Any

from .. import background
from . import cell_events, host, main_thread

Handler = Callable[[Any], None]

# A reloaded page asks here for its widgets. Unanswered, it could not show the approval that `ask()` waits on.
_WIDGET_CONTROL = "jupyter.widget.control"

handlers: dict[str, Handler] = {}  # by comm id
_tap: "_Tap | None" = None


def install() -> bool:
    """Whether clicks now get through."""
    global _tap
    if _tap is None:
        with contextlib.suppress(AttributeError, TypeError):
            _tap = _Tap(host.kernel())
    return _tap is not None


def pump() -> None:
    """ipykernel 6 reads the socket on the main thread, so a blocking call has to read it instead."""
    if _tap and _tap.on_main_thread and host.kernel():
        _tap.pump()


class _Tap:
    def __init__(self, kernel: Any) -> None:
        self._kernel, self._stream, self._session = kernel, kernel.shell_stream, kernel.session
        self._pass_on, self._publish_status = self._stream._recv_callback, kernel._publish_status
        # Whatever is missing must fail now. Later it would cost the kernel a message, or all of them.
        inspect.signature(self._pass_on).bind([])
        inspect.signature(self._publish_status).bind("idle", "shell", {})
        inspect.signature(self._stream.on_recv).bind(self._receive, copy=False)
        self.on_main_thread = getattr(kernel, "shell_channel_thread", None) is None
        self._cell_running = True
        self._unreported: list[Any] = []
        self._reloading: set[str] = set()  # comms
        cell_events.listen(self._cell_began, self._cell_ended)
        if self.on_main_thread and main_thread.is_current():
            self._listen()
        else:
            self._stream.io_loop.add_callback(self._listen)

    def pump(self) -> None:
        import zmq  # noqa: PLC0415 (only in a kernel)

        self._stream.flush(zmq.POLLIN | zmq.POLLOUT)

    def _listen(self) -> None:
        self._stream.on_recv(self._receive, copy=False)

    def _receive(self, frames: list[Any]) -> Any:
        # Colab ties output to the request that the kernel is handling, so there we step in only when we must.
        if handlers and (main_thread.is_waiting() or not host.is_colab()):
            try:
                if self._take(frames):
                    return None
            except Exception:
                background.log.debug("A shell message was left to the kernel", exc_info=True)
        return self._pass_on(frames)

    def _take(self, frames: list[Any]) -> bool:
        identities, parts = self._session.feed_identities(frames, copy=False)
        # Only peek: deserialising a message twice would trip the kernel's replay check.
        if not (kind := self._session.unpack(parts[1].bytes)["msg_type"]).startswith("comm_"):
            return False
        content = self._session.unpack(parts[4].bytes)
        if content.get("target_name") == _WIDGET_CONTROL and main_thread.is_waiting():
            self._reloading.add(content["comm_id"])
        if kind == "comm_info_request":
            return main_thread.is_waiting() and self._list_comms(identities, parts)
        method = content["data"].get("method")
        handler = handlers.get(content["comm_id"]) if method == "custom" else None
        # A page that has waited four seconds for all its widgets asks for each by itself.
        restores = content["comm_id"] in self._reloading or method == "request_state"
        if not (handler or (restores and main_thread.is_waiting())):
            return False
        message = self._session.deserialize(parts, content=True, copy=False)  # checks the signature
        if handler:
            handler(message["content"]["data"]["content"])
        else:
            main_thread.submit(lambda: self._pass_to_widgets(kind, message))
        self._unreported.append(message)
        if not self._cell_running:  # "idle" in the middle of a cell would show the kernel as free
            self._report()
        return True

    def _pass_to_widgets(self, kind: str, message: Any) -> None:
        """The page knows an answer by its parent, which would be the cell that waits."""
        self._kernel.get_parent = lambda *_: message
        try:
            getattr(self._kernel.comm_manager, kind)(None, None, message)
        finally:
            del self._kernel.get_parent

    def _list_comms(self, identities: list[Any], parts: list[Any]) -> bool:
        """The reloaded page's last question. It takes the answer only together with an "idle"."""
        request = self._session.deserialize(parts, content=True, copy=False)
        wanted, comms = request["content"].get("target_name"), dict(self._kernel.comm_manager.comms)
        found = {key: {"target_name": c.target_name} for key, c in comms.items() if wanted in (None, c.target_name)}
        self._session.send(self._stream, "comm_info_reply", {"status": "ok", "comms": found}, request, identities)
        for status in ("idle", "busy"):
            self._publish_status(status, "shell", request)
        return True

    def _cell_began(self, _info: object) -> None:
        self._cell_running = True

    def _cell_ended(self, _result: object) -> None:
        self._cell_running = False
        self._report()

    def _report(self) -> None:
        with contextlib.suppress(IndexError):
            while True:
                self._publish_status("idle", "shell", self._unreported.pop(0))
