"""The widgets underneath `Chat` and `%%chat`: their traits, and how the agents' thread may change them."""

import os
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from uuid import uuid4

import anywidget
import traitlets
from IPython.display import display

from .. import background
from . import callbacks, host
from .outputs import every_widget

_STATIC = Path(str(files("notebook_chat"))) / "static"
_CHECKSUM_CHARS = 16


@cache
def asset(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")


def bundle() -> str:
    return asset("widget.js.gz.txt")


class _Widget(anywidget.AnyWidget):
    # Given a path, anywidget reloads the file as it changes, but also keeps every widget alive for good.
    _esm = _STATIC / "widget.js" if os.getenv("ANYWIDGET_HMR") else traitlets.Unicode(asset("loader.js")).tag(sync=True)
    _polling = traitlets.Bool(False).tag(sync=True)

    def __init__(self, **traits: object) -> None:
        super().__init__(_polling=host.is_colab(), **traits)
        self._own_layout = self.layout

    def close(self) -> None:
        super().close()
        self._own_layout.close()  # a widget too, and in the browser it holds on to every view that it styled

    def _show(self, **marks: str) -> None:
        data, metadata = self._repr_mimebundle_() or ({}, {})
        display(data | {"text/plain": repr(self)}, raw=True, metadata=metadata | marks)


class RepliesWidget(_Widget):
    """Stands under a `%%chat` cell while that runs."""

    # Only the checksum at its end, by which loader.ts knows it. A page that lacks the rest asks.
    _bundle = traitlets.Unicode(bundle()[-_CHECKSUM_CHARS:]).tag(sync=True)
    _question = traitlets.Unicode().tag(sync=True)
    _cell = traitlets.Unicode(None, allow_none=True).tag(sync=True)
    _last_words = traitlets.Unicode(None, allow_none=True).tag(sync=True)  # the replies' text, once the cell has ended

    def __repr__(self) -> str:
        return "Waiting for the reply…"


class ChatWidget(_Widget):
    _bundle = traitlets.Unicode(bundle()).tag(sync=True)

    roster = traitlets.List(traitlets.Unicode(), read_only=True).tag(sync=True)
    active = traitlets.Unicode(None, allow_none=True).tag(sync=True)
    cost = traitlets.Float(0.0, read_only=True).tag(sync=True)
    title = traitlets.Unicode("").tag(sync=True)
    busy = traitlets.Bool(False, read_only=True).tag(sync=True)
    height = traitlets.Int(560, min=200).tag(sync=True)
    dock = traitlets.Bool(False).tag(sync=True)
    _key = traitlets.Unicode("").tag(sync=True)  # names the chat in its notebook, before the view has said hello
    _has_kernel = traitlets.Bool(True).tag(sync=True)  # marimo, for one, shows widgets without IPython
    _id = traitlets.Unicode("").tag(sync=True)  # of its model, which anywidget does not tell the view

    def __init__(self, height: int, dock: bool, key: str) -> None:
        self._observed: Future[None] | None = None
        model, has_kernel = uuid4().hex, host.kernel() is not None
        super().__init__(height=height, dock=dock, model_id=model, _id=model, _key=key, _has_kernel=has_kernel)

    def _hold_weakly(self) -> Callable[[], None]:
        """ipywidgets and the comm keep every widget alive. Returns what closes this one once it has been collected."""
        comm, layout, handle = self.comm, self._own_layout, weakref.WeakMethod(self._handle_msg)
        comm.on_msg(lambda message: (method := handle()) and method(message))
        every_widget()[comm.comm_id] = weakref.proxy(self, lambda _: every_widget().pop(comm.comm_id, None))

        def close() -> None:
            comm.close()
            layout.close()

        return close

    def _take_traits(self, values: dict[str, Any]) -> set[str]:
        """On the agents' thread: the values hold at once, the observers run elsewhere, and the caller syncs."""
        stored = self._trait_values
        changed = {name for name, value in values.items() if getattr(self, name) != value}
        for name in (name for name in values if name in changed):
            change = traitlets.Bunch(name=name, old=stored[name], new=values[name], owner=self, type="change")
            stored[name] = values[name]
            if self._is_observed(name):
                self._observed = callbacks.notify(lambda change=change: self._notify_observers(change))  # type: ignore[misc]
        return changed

    def _is_observed(self, name: str) -> bool:
        return any(any(self._trait_notifiers.get(key, {}).values()) for key in (name, traitlets.All))

    def _notify_observers(self, event: Any) -> None:
        with callbacks.no_asking("a trait observer"):
            super()._notify_observers(event)

    def _observers_done(self) -> Future[None] | None:
        """What to wait for so that observers have seen every change so far."""
        return None if background.is_current() or callbacks.is_inside() else self._observed
