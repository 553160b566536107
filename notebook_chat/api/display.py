"""Ties a room to the widget that shows it, and to the cell output that saves it."""

import os
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from .. import background
from ..hosts import channel, host, lacks, main_thread, outputs
from ..hosts.widget import ChatWidget
from ..room.handlers import HANDLERS
from ..room.room import Room
from ..view.commands import Commands


class Display:
    """It keeps the widget alive only while that is shown or busy, so that it can tell when the user lets go."""

    def __init__(self, widget: ChatWidget, room: Room, *, in_notebook: bool) -> None:
        self.widget, self.room = weakref.ref(widget), room
        self._shown = self.retired = False
        self._kept: ChatWidget | None = None
        self._process, self._loop = os.getpid(), background.loop()
        self.commands = Commands(HANDLERS, room, room.browsers.heard_from, room.browsers.send, room.ready)
        self.channel = channel.Channel(widget, self._receive) if in_notebook else None
        weakref.finalize(widget, self._abandoned, widget._hold_weakly()).atexit = False
        background.submit(self._connect(host.Cell.running())).result()

    @property
    def is_ours(self) -> bool:
        """False in a forked child."""
        return self._process == os.getpid()

    @property
    def is_over(self) -> bool:
        return self.retired or (self.room.closed and self.widget() is None)

    @property
    def may_be_abandoned(self) -> bool:
        members = list(self.room.roster.members.values())
        return not (self._kept or self.retired) and self.widget() is not None and any(m.session for m in members)

    def show(self) -> None:
        if (widget := self.widget()) and (self.channel is None or not self.is_ours):
            print(repr(widget))
        elif widget:
            self._shown, self._kept = True, widget
            widget._show()
            self._add_saved_output(widget)

    def after_cell(self) -> None:
        if self.channel is None or self.retired or (widget := self.widget()) is None:
            return
        if not self._shown and outputs.containers_of(widget):
            self._shown, self._kept = True, widget
            self._add_saved_output(widget)
        # A batch run may end with this cell, and Colab takes output only from this thread.
        if self._shown and (not self.room.browsers.attended or host.is_colab()):
            saved = self.room.autosave.output
            if saved.output and not self.room.browsers.attended:
                saved.output.follow_running_cell()
            background.submit(saved.write_now()).result()
        channel.release_held()

    def retire(self) -> None:
        self.retired, widget, self._kept = True, self.widget(), None
        background.soon(self.commands.forget)  # Out[n] may keep the widget, and so this
        if self.channel:
            self.channel.close()
        if widget:
            ChatWidget.close(widget)

    def _abandoned(self, close_widget: Callable[[], None]) -> None:
        """On whichever thread collects the garbage, at any point of its work."""

        def wind_down() -> None:
            if self.channel:
                self.channel.close()
                channel.deliver(close_widget)
            else:
                close_widget()
            if not (self.retired or self.room.closed):  # in a notebook, its cell and %%chat can still come back to it
                background.spawn(self.room.rest() if self.channel else self.room.close())

        if self.is_ours:
            self._loop.call_soon_threadsafe(wind_down)

    async def _connect(self, cell: host.Cell | None) -> None:
        room = self.room
        room.publisher.channel, room.publisher.set_traits = self.channel, self._set_traits
        room.browsers.attended = self.channel is not None and (cell is None or cell.attended)
        room.browsers.show_widget = self._show_if_hidden
        room.browsers.forget_all()
        self._attach(None)
        if self.channel:
            room.banners.set("kernel", lacks.described(passes_clicks=self.channel.passes_clicks), "info")
        room.autosave.save_soon()
        room.publisher.catch_up()

    def _set_traits(self, values: dict[str, Any]) -> set[str]:
        if (widget := self.widget()) is None:
            return set()
        rendered = any(browser.views for browser in self.room.browsers.all.values())
        self._kept = widget if (self._shown or rendered or values["busy"]) and not self.retired else None
        return widget._take_traits(values)

    def _attach(self, output: outputs.Output | None, widgets: Sequence[str] = ()) -> None:
        self.room.autosave.output.attach(output, widgets)
        self.room.engine.changed()

    def _receive(self, content: object) -> None:
        background.soon(self.commands.receive, content)

    def _add_saved_output(self, widget: ChatWidget) -> None:
        if self.room.stores.mode != "off" and outputs.can_update():
            widgets = [each.model_id for each in (widget, *outputs.containers_of(widget))]
            background.soon(self._attach, outputs.Output(), widgets)

    def _show_if_hidden(self) -> None:
        def show() -> None:
            if not self._shown and not outputs.containers_of(self.widget()) and main_thread.is_waiting():
                self.show()

        if not self._shown:
            main_thread.submit(show)
