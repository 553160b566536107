"""Ties a room to the widget that shows it, and to the cell output that saves it."""

import asyncio

from ..hosts import background, channel, host, main_thread, outputs
from ..hosts.widget import ChatWidget
from ..room.room import Room

_CELL_ENDING_SECONDS = 0.005  # for the kernel to send the cell's reply first


class Display:
    def __init__(self, widget: ChatWidget, room: Room, *, in_notebook: bool) -> None:
        self._widget, self._room = widget, room
        self._shown = self._expecting_view = False
        self.channel = channel.Channel(widget, self._receive) if in_notebook else None
        background.submit(self._connect(host.Cell.running())).result()

    def show(self) -> None:
        if self.channel is None:
            print(repr(self._widget))
            return
        self._shown = True
        self._widget._show()
        self._add_saved_output()

    def after_cell(self) -> None:
        if self.channel is None:
            return
        if not self._shown and outputs.containers_of(self._widget):
            self._shown = True
            self._add_saved_output()
        # A batch run may end with this cell, and Colab takes output only from this thread.
        if self._shown and (not self._room.attended or host.is_colab()):
            saved = self._room.saving.output
            if saved.output and not self._room.attended:
                saved.output.follow_running_cell()
            background.submit(saved.write_now()).result()
        if self._shown and self._room.attended and not (self._expecting_view or self._room.views.ever_seen.is_set()):
            self._expecting_view = True
            background.submit(self._expect_view())
        channel.release_held()

    def retire(self) -> None:
        if self.channel:
            self.channel.close()
        ChatWidget.close(self._widget)

    async def _connect(self, cell: host.Cell | None) -> None:
        room = self._room
        room.channel, room.set_traits = self.channel, self._widget._take_traits
        room.attended = self.channel is not None and (cell is None or cell.attended)
        room.show_widget = self._show_if_hidden
        room.views.forget_all()
        room.saving.output.attach(None)
        if self.channel and not self.channel.passes_clicks:
            text = "This kernel holds clicks back while a cell runs, so a blocking ask() needs approve=."
            room.banners.set("clicks", text, "info")
        room.changed(config=True)
        room.settle()

    async def _expect_view(self) -> None:
        await asyncio.sleep(_CELL_ENDING_SECONDS)
        self._room.commands.prepare()

    def _receive(self, content: object) -> None:
        background.soon(lambda: self._room.commands.receive(content))

    def _add_saved_output(self) -> None:
        if self._room.saving.mode != "off" and outputs.can_update():
            widgets = [widget.model_id for widget in (self._widget, *outputs.containers_of(self._widget))]
            background.soon(self._room.saving.output.attach, outputs.Output({"text/html": ""}), widgets)

    def _show_if_hidden(self) -> None:
        def show() -> None:
            if not self._shown and not outputs.containers_of(self._widget) and main_thread.is_waiting():
                self.show()

        if not self._shown:
            main_thread.submit(show)
