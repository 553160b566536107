"""The view under a running `%%chat` cell. It answers cards as the chat's own view does, and has none of its duties."""

from functools import partial

from ..conversation.messages import Message
from ..hosts.channel import Channel
from ..view.commands import Commands
from ..wire import talking, viewing
from ..wire.browser import Browser
from ..wire.envelope import Command, Snapshot
from .cell_question import CellQuestion
from .handlers import HANDLERS
from .room import Room


class Guest:
    def __init__(self, question: CellQuestion, channel: Channel) -> None:
        self._question, self._channel, self._room = question, channel, (room := question.room)
        self._has_left = False
        handlers = {
            **HANDLERS,
            "hello": (viewing.Hello, self._hello),
            "ping": (viewing.Ping, self._ping),
            "stop": (talking.Stop, self._stop),
            "approve": (HANDLERS["approve"][0], self._approve),
            "bye": (viewing.Bye, _ignore),
            "notebook_changed": (viewing.NotebookChanged, _ignore),
        }
        send = partial(room.publisher.send, guest=channel)
        self.commands = Commands(handlers, room, room.browsers.guest, send, room.ready)

    def expect(self) -> None:
        self._room.browsers.under_cell = self._question.ids
        self._room.engine.changed()

    def leave(self) -> None:
        self._has_left, self._room.browsers.under_cell = True, []
        self._room.publisher.guests.discard(self._channel)
        self._room.engine.changed()

    async def _hello(self, room: Room, browser: Browser, command: viewing.Hello) -> Snapshot:
        def wanted(message: Message) -> bool:  # one that streams may be what the question waits behind
            return message.reply_to in self._question.ids or message.streaming or bool(message.steered)

        self._question.watched.set()
        room.store.transcript.seen_from(command.utc_offset)
        if not self._has_left:
            room.publisher.guests.add(self._channel)
        return room.publisher.snapshot(wanted)

    async def _ping(self, room: Room, browser: Browser, command: viewing.Ping) -> viewing.Position:
        return viewing.Position(seq=room.publisher.seq, known=True)

    async def _approve(self, room: Room, browser: Browser, command: Command) -> None:
        """The reason for a rejection may go as a message of its own, whose reply belongs here too."""
        before = set(room.store.state.queue)
        await HANDLERS["approve"][1](room, browser, command)
        for item_id in room.store.state.queue.keys() - before:
            self._question.follow_up(room.queue.delivery_of(item_id))

    async def _stop(self, room: Room, browser: Browser, command: talking.Stop) -> None:
        if command.persona:
            await room.engine.stop(command.persona)
        else:
            self._question.stop()


async def _ignore(room: Room, browser: Browser, command: object) -> None:
    pass
