"""A cell output that can be rewritten after its cell has finished."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any

from IPython.display import display
from ipywidgets.widgets import widget as module

from ..shape import new_id
from . import channel, host

_SLOTS = 4


class Output:
    """Make it while the cell runs.

    Where the kernel writes it after every turn, it has several slots, each an output of its own, so that a turn need
    not send the whole chat. No turn adds one: that would bring back outputs that the person has cleared.
    """

    def __init__(self) -> None:
        self.anchor = new_id()
        self._metadata = {"notebook_chat": {"anchor": self.anchor}}
        self._request, cell = host.current_request(), host.Cell.running()
        # When VS Code has cleared a cell's old outputs, it forgets the latest display id, which by then may be ours.
        self.is_late = cell is not None and cell.is_in_vs_code
        self.slots = _SLOTS if self.is_late or host.is_colab() else 1
        self._displayed = set() if self.is_late else set(range(self.slots))
        for slot in sorted(self._displayed):
            display({"text/html": ""}, raw=True, metadata=self._metadata, display_id=self._id(slot))

    def update(self, slot: int, data: dict[str, Any]) -> None:
        """From any thread. The first time, in the order of the slots."""
        channel.deliver(lambda: self._send(slot, data))

    def empty(self) -> None:
        for slot in sorted(self._displayed):
            self.update(slot, {"text/html": ""})

    def follow_running_cell(self) -> None:
        """nbconvert and papermill heed only what answers the cell that they are running."""
        self._request = host.current_request()

    def _id(self, slot: int) -> str:
        return f"{self.anchor}-{slot}"

    def _send(self, slot: int, data: dict[str, Any]) -> None:
        # VS Code ignores an update whose parent is not a cell's request, so ours is pinned.
        kernel = host.kernel()
        content = {"data": data, "metadata": self._metadata, "transient": {"display_id": self._id(slot)}}
        kind = "update_display_data" if slot in self._displayed else "display_data"
        self._displayed.add(slot)
        kernel.session.send(kernel.iopub_socket, kind, content, parent=self._request)


def can_update() -> bool:
    return all(hasattr(host.kernel(), name) for name in ("session", "iopub_socket"))


def add_next_cells(sources: Sequence[str]) -> None:
    """The front end puts them under the running cell when that ends. Only VS Code takes more than one."""
    for source in reversed(sources):  # each goes right under the cell
        payload = {"source": "set_next_input", "text": source, "replace": False}
        host.shell().payload_manager.write_payload(payload, single=False)


def every_widget() -> dict[str, Any]:
    widgets: dict[str, Any] = module._instances if hasattr(module, "_instances") else module.Widget.widgets
    return widgets


def containers_of(widget: Any) -> list[Any]:
    """The widgets that hold this one, at any depth. A container shows its children without telling them."""
    others = [other for other in list(every_widget().values()) if type(other) is not weakref.ProxyType]
    parents = [other for other in others if widget in (getattr(other, "children", None) or ())]
    return [container for parent in parents for container in (parent, *containers_of(parent))]


def colab_notebook() -> Callable[[], Any] | None:
    """On Colab, a function for the main thread that gets the open notebook."""

    def fetch() -> Any:
        try:
            from google.colab import _message  # noqa: PLC0415 (only on Colab)

            return _message.blocking_request("get_ipynb", timeout_sec=5)["ipynb"]
        except Exception:  # undocumented, so it may fail in any way
            return None

    return fetch if host.is_colab() else None
