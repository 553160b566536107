"""Starts each message's turns as soon as its personas are free, in the order the messages were sent."""

import asyncio
import math
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..agents.failures import Untrusted
from ..conversation.messages import Message
from ..conversation.parts import Attachment, Part, Text
from ..conversation.routing import without_address
from ..conversation.shape import new_id
from ..conversation.texts import encodable
from ..errors import AgentError, Refusal
from ..limits import CANCEL_SECONDS, MESSAGE_CHARS
from ..storage.journal import Unsent
from ..wire.state import Chip, Person, Queued
from . import sendable
from .member import Member

if TYPE_CHECKING:
    from ..room.room import Room
    from .approvals import Approver
    from .turn import Turn


@dataclass(eq=False)
class Outgoing:
    text: str
    to: list[str]
    author: Person
    attachments: list[Attachment] = field(default_factory=list)
    approver: "Approver | None" = None
    again: Message | None = None  # a question that is already in the transcript
    awaited: bool = False  # Python is waiting for the replies, so it cannot be held back
    names: list[str] | None = None  # those that count as its address; None for all, as in typed text
    held: bool = False
    editor: str | None = None  # the view in which it is being edited
    problem: str = ""
    id: str = field(default_factory=new_id)
    turns: "list[Turn]" = field(default_factory=list)
    left_queue: asyncio.Event = field(default_factory=asyncio.Event)

    def __post_init__(self) -> None:
        self.text = encodable(self.text)

    async def replies(self) -> list[Message]:
        await self.left_queue.wait()
        if not self.turns:
            why = self.problem or "The chat was stopped while it waited. Send it again."
            raise AgentError(f"The message was not sent. {why}")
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
                attachments=[
                    Chip(kind=a.kind, label=a.label, summary=a.summary, needs=a.needs) for a in item.attachments
                ],
                held=item.held,
                editing=item.editor is not None,
                problem=item.problem,
            )
            for item in self._waiting
        ]

    @property
    def unsent(self) -> list[Unsent]:
        """For the journal. What Python is waiting for is sent again by running its cell."""
        return [
            Unsent(text=item.text, to=item.to, author=item.author, attachments=item.attachments, names=item.names)
            for item in self._waiting
            if not item.awaited
        ]

    def restore(self, unsent: list[Unsent]) -> None:
        """They wait for a click, since restoring a chat starts nothing."""
        self._waiting = [
            Outgoing(item.text, item.to, item.author, item.attachments, names=item.names, held=True) for item in unsent
        ]

    @property
    def busy(self) -> bool:
        return bool(self._room.turns) or any(not (item.held or item.editor) for item in self._waiting)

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
            Outgoing(
                question.text,
                [persona],
                author,
                question.attachments,
                again=question if latest else None,
                names=question.to,
            )
        )

    def find(self, item_id: str) -> Outgoing:
        for item in self._waiting:
            if item.id == item_id:
                return item
        raise Refusal("That message has already been sent.")

    def open_editor(self, item: Outgoing, view: str) -> None:
        """It keeps its place, so what is behind it waits."""
        item.editor = view
        self._room.changed()

    def close_editor(self, item: Outgoing, view: str) -> None:
        if item.editor == view:
            item.editor = None
            self._advance()

    def edit(self, item: Outgoing, view: str, text: str, to: list[str], attachments: list[Attachment]) -> None:
        if item.editor not in (view, None) or item not in self._waiting or not (item.editor or item.held):
            raise Refusal("That message was sent or edited elsewhere meanwhile. Copy your text, and send it anew.")
        edited = Outgoing(text, to, item.author, attachments)
        self._check_content(edited)
        item.again = item.again if (text, attachments) == (item.text, item.attachments) else None
        item.text, item.to, item.attachments, item.editor, item.problem = edited.text, to, attachments, None, ""
        self._advance()

    def views_changed(self, present: Collection[str]) -> None:
        """A message whose editor has gone was not ready to be sent."""
        for item in list(self._waiting):
            if item.editor and item.editor not in present:
                item.editor = None
                self._hold_from(item)

    def release(self, item: Outgoing) -> None:
        self.check(item)
        item.held, item.problem = False, ""
        self._advance()

    def follow(self, member: Member) -> None:
        from .turn import Turn

        turn = self._run(Turn(member, None))
        # It has gone on after it was told to stop, or just as it was told, so only ending it is sure.
        if self._room.budget.is_reached:
            turn.stop("budget", with_agent=True)
        elif asyncio.get_running_loop().time() - member.stopped_at < CANCEL_SECONDS:
            turn.stop(with_agent=True)
        self._room.changed()

    def drop(self, item: Outgoing) -> None:
        if item in self._waiting:
            self._waiting.remove(item)
            item.left_queue.set()
            self._advance()

    def hold(self, persona: str | None = None) -> None:
        """Send nothing more, to this persona or to any, until someone says so."""
        self._hold([item for item in self._waiting if persona is None or persona in item.to])

    def _hold_from(self, first: Outgoing) -> None:
        behind = self._waiting[self._waiting.index(first) + 1 :]
        self._hold([first, *(item for item in behind if not set(item.to).isdisjoint(first.to))])

    def _hold(self, items: list[Outgoing]) -> None:
        for item in items:
            item.held = True
            if item.awaited:
                self._waiting.remove(item)
                item.left_queue.set()
        self._room.changed()

    def check(self, item: Outgoing) -> None:
        self._room.check_open()
        if item.to:
            self._room.budget.check()
        self._check_content(item)

    def _check_content(self, item: Outgoing) -> None:
        room = self._room
        if len(item.text) > MESSAGE_CHARS:
            raise Refusal(
                f"The message has {len(item.text):,} characters and the limit is {MESSAGE_CHARS:,}. "
                "Save it as a file and name the file instead."
            )
        if not item.text.strip() and not item.attachments:
            raise Refusal("The message is empty. Type something, or attach a file.")
        members = [room.roster.add(name) for name in item.to]
        if item.attachments:
            sendable.check_attachments(item.attachments, room.access)
            for member in members:
                sendable.check_recipient(member, without_address(item.text, self._names(item)), item.attachments)

    def _names(self, item: Outgoing) -> list[str]:
        return self._room.roster.names if item.names is None else item.names

    def _advance(self) -> None:
        taken = {turn.member.name for turn in self._room.turns}
        for item in list(self._waiting):
            if not item.held:
                if taken.isdisjoint(item.to) and not item.editor:
                    self._start(item)
                taken.update(item.to)
        self._room.changed(config=True)

    def _start(self, item: Outgoing) -> None:
        from .turn import Turn

        room = self._room
        try:
            self._check_content(item)
        except Refusal as error:
            item.problem = str(error)
            self._hold_from(item)
            return
        self._waiting.remove(item)
        parts: list[Part] = [*([Text(text=item.text)] if item.text else []), *item.attachments]
        prompt = (item.again and room.transcript.get(item.again.id)) or room.transcript.add(
            Message(
                id=item.id, role="person", author=item.author.name, author_id=item.author.id, to=item.to, parts=parts
            )
        )
        for member in map(room.roster.add, item.to):
            member.stopped_at = -math.inf
            item.turns.append(self._run(Turn(member, prompt, self._names(item), item.approver)))
        item.left_queue.set()

    def _run(self, turn: "Turn") -> "Turn":
        self._room.turns.append(turn)
        turn.task.add_done_callback(lambda _: self._ended(turn))
        return turn

    def _ended(self, turn: "Turn") -> None:
        self._room.turns.remove(turn)
        self._room.budget.turn_ended(turn)
        # What waits would meet the same failure, and would bury the card that mends it.
        failure = turn.message.failure
        if failure and (failure.kind in ("sign_in", "not_installed") or isinstance(turn.member.failure, Untrusted)):
            self.hold(turn.member.name)
        turn.member.work_began()
        self._advance()
