"""Ties a room to the widget that shows it, and to the cell output that saves it."""

from collections.abc import Sequence

from .. import background
from ..hosts import channel, host, main_thread, outputs
from ..hosts.widget import ChatWidget
from ..room.handlers import HANDLERS
from ..room.room import Room
from ..view.commands import Commands


class Display:
    def __init__(self, widget: ChatWidget, room: Room, *, in_notebook: bool) -> None:
        self._widget, self.room = widget, room
        self._shown = self.retired = False
        self.commands = Commands(HANDLERS, room, room.browsers, room.stores.restored)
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
        if self._shown and (not self.room.browsers.attended or host.is_colab()):
            saved = self.room.autosave.output
            if saved.output and not self.room.browsers.attended:
                saved.output.follow_running_cell()
            background.submit(saved.write_now()).result()
        channel.release_held()

    def retire(self) -> None:
        self.retired = True
        if self.channel:
            self.channel.close()
        ChatWidget.close(self._widget)

    async def _connect(self, cell: host.Cell | None) -> None:
        room = self.room
        room.publisher.channel, room.publisher.set_traits = self.channel, self._widget._take_traits
        room.browsers.attended = self.channel is not None and (cell is None or cell.attended)
        room.browsers.show_widget = self._show_if_hidden
        room.browsers.forget_all()
        self._attach(None)
        if self.channel and not self.channel.passes_clicks:
            text = "This kernel holds clicks back while a cell runs, so a blocking ask() needs approve=."
            room.banners.set("clicks", text, "info")
        room.autosave.save_soon()
        room.publisher.catch_up()

    def _attach(self, output: outputs.Output | None, widgets: Sequence[str] = ()) -> None:
        self.room.autosave.output.attach(output, widgets)
        self.room.engine.changed()

    def _receive(self, content: object) -> None:
        background.soon(self.commands.receive, content)

    def _add_saved_output(self) -> None:
        if self.room.stores.mode != "off" and outputs.can_update():
            widgets = [widget.model_id for widget in (self._widget, *outputs.containers_of(self._widget))]
            background.soon(self._attach, outputs.Output({"text/html": ""}), widgets)

    def _show_if_hidden(self) -> None:
        def show() -> None:
            if not self._shown and not outputs.containers_of(self._widget) and main_thread.is_waiting():
                self.show()

        if not self._shown:
            main_thread.submit(show)
