"""Starts each message's turns as soon as its personas are free, in the order the messages were sent."""

import asyncio
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..conversation.messages import Message
from ..conversation.parts import Attachment, Part, Text
from ..conversation.shape import new_id
from ..conversation.texts import encodable
from ..errors import AgentError, Refusal
from ..limits import MESSAGE_CHARS
from ..storage.journal import Unsent
from ..wire.state import Person, Queued

if TYPE_CHECKING:
    from ..personas.requests import Approver
    from ..personas.turn import Turn
    from .room import Room


@dataclass(eq=False)
class Outgoing:
    text: str
    to: list[str]
    author: Person
    attachments: list[Attachment] = field(default_factory=list)
    approver: "Approver | None" = None
    again: Message | None = None  # a question that is already in the transcript
    awaited: bool = False  # Python is waiting for the replies, so it cannot be held back
    held: bool = False
    id: str = field(default_factory=new_id)
    turns: "list[Turn]" = field(default_factory=list)
    left_queue: asyncio.Event = field(default_factory=asyncio.Event)

    def __post_init__(self) -> None:
        self.text = encodable(self.text)

    async def replies(self) -> list[Message]:
        await self.left_queue.wait()
        if not self.turns:
            raise AgentError("The message was not sent: the chat was stopped while it waited. Send it again.")
        await asyncio.wait([turn.task for turn in self.turns])
        return [turn.message for turn in self.turns]


class Queue:
    def __init__(self, room: "Room") -> None:
        self._room = room
        self._waiting: list[Outgoing] = []

    @property
    def shown(self) -> list[Queued]:
        return [
            Queued(
                id=item.id,
                text=item.text,
                to=item.to,
                author=item.author.name,
                attachments=[attachment.label for attachment in item.attachments],
                held=item.held,
            )
            for item in self._waiting
        ]

    @property
    def unsent(self) -> list[Unsent]:
        """For the journal. What Python is waiting for is sent again by running its cell."""
        return [
            Unsent(text=item.text, to=item.to, author=item.author, attachments=item.attachments)
            for item in self._waiting
            if not item.awaited
        ]

    def restore(self, unsent: list[Unsent]) -> None:
        """They wait for a click, since restoring a chat starts nothing."""
        self._waiting = [Outgoing(item.text, item.to, item.author, item.attachments, held=True) for item in unsent]

    @property
    def busy(self) -> bool:
        return bool(self._room.turns) or any(not item.held for item in self._waiting)

    def submit(self, item: Outgoing) -> Outgoing:
        self.check(item)
        self._waiting.append(item)
        self._advance()
        return item

    def ask_again(self, question: Message, persona: str) -> None:
        author = Person(id=question.author_id, name=question.author)
        # With other messages since, the question is repeated, so that the answer does not stand alone.
        since = self._room.transcript.messages[(self._room.transcript.position(question.id) or 0) + 1 :]
        latest = not any(message.role == "person" for message in since)
        self.submit(
            Outgoing(question.text, [persona], author, question.attachments, again=question if latest else None)
        )

    def find(self, item_id: str) -> Outgoing:
        for item in self._waiting:
            if item.id == item_id:
                return item
        raise Refusal("That message has already been sent.")

    def edit(self, item: Outgoing, text: str, to: list[str], *, held: bool) -> None:
        if not held:
            self.check(Outgoing(text, to, item.author, item.attachments))
        item.again = item.again if text == item.text else None
        item.text, item.to, item.held = text, to, held
        self._advance()

    def drop(self, item: Outgoing) -> None:
        if item in self._waiting:
            self._waiting.remove(item)
            item.left_queue.set()
            self._advance()

    def hold(self, persona: str | None = None) -> None:
        """Send nothing more, to this persona or to any, until someone says so."""
        for item in list(self._waiting):
            if persona is None or persona in item.to:
                item.held = True
                if item.awaited:
                    self._waiting.remove(item)
                    item.left_queue.set()
        self._room.changed()

    def check(self, item: Outgoing) -> None:
        room = self._room
        room.check_open()
        if len(item.text) > MESSAGE_CHARS:
            raise Refusal(
                f"The message has {len(item.text):,} characters and the limit is {MESSAGE_CHARS:,}. "
                "Save it as a file and name the file instead."
            )
        if not item.text.strip() and not item.attachments:
            raise Refusal("The message is empty. Type something, or attach a file.")
        if item.to:
            room.budget.check()
        for member in [room.roster.add(name) for name in item.to]:
            if member.session and not member.session.takes_images and any(a.image for a in item.attachments):
                raise Refusal(f"{member.name} takes no images. Remove the image, or ask another persona.")

    def _advance(self) -> None:
        taken = {turn.member.name for turn in self._room.turns}
        for item in list(self._waiting):
            if not item.held:
                if taken.isdisjoint(item.to):
                    self._waiting.remove(item)
                    self._start(item)
                taken.update(item.to)
        self._room.changed(config=True)

    def _start(self, item: Outgoing) -> None:
        from ..personas.turn import Turn

        room = self._room
        parts: list[Part] = [*([Text(text=item.text)] if item.text else []), *item.attachments]
        prompt = (item.again and room.transcript.get(item.again.id)) or room.transcript.add(
            Message(
                id=item.id, role="person", author=item.author.name, author_id=item.author.id, to=item.to, parts=parts
            )
        )
        names = room.roster.names
        item.turns = [Turn(room.roster.add(name), prompt, names, item.approver) for name in item.to]
        for turn in item.turns:
            room.turns.append(turn)
            turn.task.add_done_callback(lambda _, turn=turn: self._ended(turn))  # type: ignore[misc]
        item.left_queue.set()

    def _ended(self, turn: "Turn") -> None:
        self._room.turns.remove(turn)
        # What waits would meet the same failure, and would bury the card that mends it.
        failure = turn.message.failure
        if failure and failure.kind in ("sign_in", "not_installed"):
            self.hold(turn.member.name)
        self._advance()
