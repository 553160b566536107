"""The ordered messages of one conversation. Every change goes through here, so that watchers see it."""

import math
from collections.abc import Iterable, Iterator

from .messages import Message
from .parts import Notice, Part, Text, Thinking, ToolCall


class Watcher:
    def added(self, message: Message) -> None: ...
    def revised(self, message: Message) -> None: ...
    def part_changed(self, message: Message, index: int) -> None: ...
    def appended(self, message: Message, index: int, text: str) -> None: ...

    def printed(self, message: Message, index: int, kept: int) -> None:
        """The last output of a call has changed after its first `kept` characters, and nothing else has."""

    def replaced(self, *, only_older: bool) -> None:
        """`only_older` says that the newest messages are as they were."""


class Transcript:
    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.unread = 0  # older messages that are still being loaded
        self.watchers: list[Watcher] = []
        self._positions: dict[str, int] = {}
        self._utc_offset: int | None = None
        self._unzoned: list[str] = []  # the messages that were added before any browser came

    def seen_from(self, utc_offset: int | None) -> None:
        """Saved times are in the zone of the person's browser, which the kernel's may be far from."""
        if utc_offset is not None:
            self._utc_offset, unzoned, self._unzoned = utc_offset, self._unzoned, []
            for message in filter(None, map(self.get, unzoned)):
                message.utc_offset = utc_offset
                self.revise(message)

    def position(self, message_id: str) -> int | None:
        return self._positions.get(message_id)

    def get(self, message_id: str) -> Message | None:
        position = self.position(message_id)
        return None if position is None else self.messages[position]

    def replace(self, messages: Iterable[Message], *, only_older: bool = False) -> None:
        self.messages = list(messages)
        self._positions = {message.id: position for position, message in enumerate(self.messages)}
        for watcher in self.watchers:
            watcher.replaced(only_older=only_older)

    def add(self, message: Message) -> Message:
        # Merging sorts by time, so the order must hold even when a clock is behind.
        if self.messages and message.created <= self.messages[-1].created:
            message.created = math.nextafter(self.messages[-1].created + 1e-6, math.inf)
        if self._utc_offset is None:
            self._unzoned.append(message.id)
        message.utc_offset = self._utc_offset
        self._positions[message.id] = len(self.messages)
        self.messages.append(message)
        for watcher in self.watchers:
            watcher.added(message)
        return message

    def tell(self, notice: Notice, *, once: bool = False) -> None:
        if not (once and any(message.parts == [notice] for message in self.messages)):
            self.add(Message(role="system", parts=[notice]))

    def revise(self, message: Message) -> None:
        """Announce a change to the message's heading."""
        for watcher in self._watching(message):
            watcher.revised(message)

    def put(self, message: Message, part: Part) -> None:
        """Add a part, or announce a change to one that the message holds."""
        index = _index(message, part)
        if index is None:
            index = len(message.parts)
            message.parts.append(part)
        for watcher in self._watching(message):
            watcher.part_changed(message, index)

    def append(self, message: Message, part: Text | Thinking, text: str) -> None:
        """Extend a part that the message holds."""
        part.text += text
        if (index := _index(message, part)) is not None:
            for watcher in self._watching(message):
                watcher.appended(message, index, text)

    def printed(self, message: Message, call: ToolCall, kept: int) -> None:
        if (index := _index(message, call)) is not None:
            for watcher in self._watching(message):
                watcher.printed(message, index, kept)

    def _watching(self, message: Message) -> Iterator[Watcher]:
        message.revision += 1
        if self.get(message.id) is message:  # a late update may be for a conversation that has been left
            yield from self.watchers


def _index(message: Message, part: Part) -> int | None:
    return next((i for i in reversed(range(len(message.parts))) if message.parts[i] is part), None)
