"""What stands under a `%%chat` cell: a widget while it runs, and then a copy that needs no kernel."""

from IPython.display import clear_output, display

from .. import background
from ..hosts import callbacks, host
from ..hosts.channel import Channel
from ..hosts.outputs import add_next_cells
from ..hosts.widget import RepliesWidget, bundle
from ..room.asking import Asking
from ..room.cell_question import CellQuestion
from ..room.guest import Guest
from .caller import Caller

# The last cell's. It is closed only by the next, since the kernel complains of a message that finds no widget.
_spent: list[RepliesWidget] = []


def ask(caller: Caller, asking: Asking, insert: bool) -> None:
    callbacks.check_may_ask()
    cell = host.Cell.running()
    # Called from other code, as by %%capture or in a loop, it must not clear what that has displayed.
    is_whole = cell is not None and cell.source.lstrip().startswith("%%chat")
    question = CellQuestion(caller.display.room, asking, cell, insert=insert, is_whole_cell=is_whole)
    live = _Live(question) if cell and is_whole and cell.attended and caller.display.channel else None
    try:
        if live:
            live.widget._show(question=question.id)
        caller.get(question.ask)
    finally:
        _finish(caller, question, live)


def _finish(caller: Caller, question: CellQuestion, live: "_Live | None") -> None:
    copy: dict[str, str] = {}
    try:
        copy = caller.wait(background.submit(question.copy()), runs_code=False)
    finally:  # also after a second interrupt
        if live:
            live.close(copy.get("text/plain", ""))
            clear_output(wait=bool(copy))  # VS Code may have forgotten a display id
        if copy:
            display(copy, raw=True)
        add_next_cells(question.next_cells)


class _Live:
    def __init__(self, question: CellQuestion) -> None:
        while _spent:
            _spent.pop().close()
        self.widget = RepliesWidget(_question=question.id, _cell=question.cell and question.cell.id)
        _spent.append(self.widget)
        self._channel = Channel(self.widget, self._receive)
        self._guest = Guest(question, self._channel)
        background.soon(self._guest.expect)

    def close(self, text: str) -> None:
        self._channel.close()
        background.soon(self._guest.leave)
        self.widget._last_words = text

    def _receive(self, content: object) -> None:
        if content == {"bundle": None}:
            self._channel.send({"bundle": bundle()})
        else:
            background.soon(self._guest.commands.receive, content)
