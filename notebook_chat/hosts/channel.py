"""Carries messages between the agents' thread and a widget's comm."""

import weakref
from collections import deque
from collections.abc import Callable, Collection
from typing import Any

from . import host, main_thread, shell_intercept

# Colab drops what a background thread sends. There it waits here, until the view polls or a cell calls us.
_held: deque[Callable[[], object]] = deque()


def deliver(send: Callable[[], object]) -> None:
    if host.is_colab():
        _held.append(send)
    else:
        send()


def release_held() -> None:
    while _held and main_thread.is_current():
        _held.popleft()()


def tick() -> None:
    """What a blocking call does while it waits."""
    shell_intercept.pump()
    release_held()


class Channel:
    def __init__(self, widget: Any, received: Callable[[Any], None]) -> None:
        self._widget, self._received = weakref.ref(widget), received
        self._comm_id = widget.comm.comm_id if widget.comm else ""
        widget.on_msg(lambda _widget, content, _buffers: self._receive(content))
        self.passes_clicks = shell_intercept.install()
        shell_intercept.handlers[self._comm_id] = self._receive

    def send(self, event: dict[str, Any]) -> None:
        deliver(lambda: (widget := self._widget()) and widget.send(event))

    def sync(self, traits: Collection[str]) -> None:
        deliver(lambda: (widget := self._widget()) and widget.send_state(list(traits)))

    def close(self) -> None:
        shell_intercept.handlers.pop(self._comm_id, None)
        self._received = lambda _: None

    def _receive(self, content: Any) -> None:
        if content != {"poll": True}:
            self._received(content)
        release_held()
