"""Starts each message's turns as soon as its personas are free, in the order the messages were sent."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ..agents.failures import Untrusted
from ..conversation.messages import Message, Person
from ..conversation.outgoing import Outgoing
from ..conversation.parts import Attachment, Part, Text
from ..conversation.routing import without_address
from ..conversation.texts import encodable
from ..errors import AgentError, Refusal
from ..limits import MESSAGE_CHARS
from ..shape import new_id
from . import prompting, sendable
from .approvals import Approver
from .budget import Budget
from .context import Context
from .roster import Roster
from .turn import Turn
from .turns import Turns


@dataclass
class Delivery:
    """What becomes of one message."""

    item: Outgoing
    approver: Approver | None = None
    turns: list[Turn] = field(default_factory=list)
    left_queue: asyncio.Event = field(default_factory=asyncio.Event)

    async def replies(self) -> list[Message]:
        await self.left_queue.wait()
        if not self.turns:
            why = self.item.problem or "The chat was stopped while it waited. Send it again."
            raise AgentError(f"The message was not sent. {why}")
        await asyncio.wait([turn.task for turn in self.turns])
        return [turn.message for turn in self.turns]


class Queue:
    def __init__(self, chat: Context, roster: Roster, turns: Turns, budget: Budget) -> None:
        self._chat, self._store, self._roster, self._turns, self._budget = chat, chat.store, roster, turns, budget
        self._deliveries: dict[str, Delivery] = {}
        turns.ended.listeners.append(self._turn_ended)
        budget.reached.listeners.append(self.hold)
        chat.changed.listeners.append(self._steer_soon)

    @property
    def waiting(self) -> list[Outgoing]:
        return list(self._store.state.queue.values())

    def submit(self, item: Outgoing, approver: Approver | None = None, *, is_next: bool = False) -> Delivery:
        self.check(item)
        delivery = self._deliveries[item.id] = Delivery(item, approver)
        if is_next:
            self._store.update(queue={item.id: item, **self._store.state.queue})
        else:
            (self._put_ahead if item.steer else self._put)(item)
        self._advance()
        return delivery

    def ask_again(self, question: Message, persona: str) -> None:
        self.submit(self.repetition(question, persona))

    def repetition(self, question: Message, persona: str) -> Outgoing:
        author, transcript = Person(id=question.author_id, name=question.author), self._chat.transcript
        # Nobody chose to attach a pointer, so one that `kernel=` now forbids is dropped, and refuses nothing.
        going = [chip for chip in question.attachments if not chip.pointer or chip.fits(self._chat.access)]
        item = Outgoing(text=question.text, to=[persona], author=author, attachments=going)
        # With other messages since, the question is repeated, so that the answer does not stand alone.
        since = transcript.messages[(transcript.position(question.id) or 0) + 1 :]
        others = any(m.role == "person" and not (m.replaced or m.steered) for m in since)
        return item.but(again=question.id if going == question.attachments and not others else None, names=question.to)

    def steer(self, item_id: str) -> None:
        self.check(item := self.find(item_id))
        if item.awaited:
            raise Refusal("Python is waiting for a reply to that message, so it needs a turn of its own.")
        self._put_ahead(item.but(steer="wanted", held=False, problem=""))
        self._advance()

    def could_steer(self, item: Outgoing) -> bool:
        """Whether or not a turn is running, so that the whole queue does not change with every turn."""
        members = filter(None, (self._roster.members.get(name.casefold()) for name in item.to))
        plain = any(not sendable.takes_as_command(member, self._words(item)) for member in members)
        return plain and not (item.awaited or item.steer or item.editor)

    def waits_for_answer(self, item: Outgoing) -> bool:
        """It will go into a turn, once the approval or the question that is open there has been answered."""
        return not item.held and bool(self._turns_to_steer(item))

    def delivery_of(self, item_id: str) -> Delivery:
        """Of a message that was submitted, and still waits."""
        return self._deliveries[item_id]

    def find(self, item_id: str) -> Outgoing:
        if (item := self._store.state.queue.get(item_id)) and item.steer != "underway":
            return item
        raise Refusal("That message has already been sent.")

    def open_editor(self, item_id: str, editor: str) -> None:
        """It keeps its place, so what is behind it waits."""
        if (item := self.find(item_id)).awaited:
            raise Refusal("Python is waiting for a reply to that message as it stands. Change it in its cell.")
        self._put(item.but(editor=editor))

    def close_editor(self, item_id: str, editor: str) -> None:
        if (item := self.find(item_id)).editor == editor:
            self._put(item.but(editor=None))
            self._advance()

    def edit(self, item_id: str, editor: str, text: str, to: Sequence[str], attachments: list[Attachment]) -> None:
        item = self._store.state.queue.get(item_id)
        if not item or item.steer == "underway" or not (item.editor == editor or (item.held and not item.editor)):
            raise Refusal("That message was sent or edited elsewhere meanwhile. Copy your text, and send it again.")
        again = item.again if (text, attachments) == (item.text, item.attachments) else None
        if item.names is not None and to != item.to:
            item = item.but(names=[*item.names, *to])
        item = item.but(text=encodable(text), to=to, attachments=attachments, again=again, editor=None, problem="")
        self._check_content(item)
        self._put(item)
        self._advance()

    def editors_changed(self, present: Collection[str]) -> None:
        """A message whose editor has gone was not ready to be sent."""
        for item in self.waiting:
            if item.editor and item.editor not in present:
                self._hold_from(self.find(item.id).but(editor=None))

    def release(self, item_id: str) -> None:
        self.check(item := self.find(item_id))
        self._put(item.but(held=False, problem=""))
        self._advance()

    def drop(self, item_id: str) -> None:
        if item := self._store.state.queue.get(item_id):
            self._take_out(item)
            self._advance()

    def drop_all(self) -> None:
        for item in self.waiting:
            self._take_out(item)

    def hold(self, persona: str | None = None, *, for_setup: bool = False) -> None:
        """Send nothing more, to this persona or to any, until someone says so."""
        self._hold([item for item in self.waiting if persona is None or persona in item.to], for_setup=for_setup)

    def _hold_from(self, first: Outgoing) -> None:
        behind = self.waiting[list(self._store.state.queue).index(first.id) + 1 :]
        self._hold([first, *(item for item in behind if not set(item.to).isdisjoint(first.to))])

    def _hold(self, items: list[Outgoing], *, for_setup: bool = False) -> None:
        self._put(*(it.but(held=True, awaits_setup=for_setup and (it.awaits_setup or not it.held)) for it in items))
        for item in items:
            if item.awaited:
                self._take_out(item)

    def _put(self, *items: Outgoing) -> None:
        self._store.update(queue={**self._store.state.queue, **{item.id: item for item in items}})

    def _put_ahead(self, item: Outgoing) -> None:
        """Of all but those that were to steer before it."""
        others = {key: other for key, other in self._store.state.queue.items() if key != item.id}
        ahead = {key: other for key, other in others.items() if other.steer}
        self._store.update(queue={**ahead, item.id: item, **others})

    def _take_out(self, item: Outgoing) -> Delivery:
        self._store.update(queue={key: other for key, other in self._store.state.queue.items() if key != item.id})
        delivery = self._deliveries.pop(item.id, None) or Delivery(item)
        delivery.item = item
        delivery.left_queue.set()
        return delivery

    def check(self, item: Outgoing) -> None:
        self._chat.check_open()
        if item.to:
            self._budget.check()
        self._check_content(item)

    def _check_content(self, item: Outgoing) -> None:
        if len(item.text) > MESSAGE_CHARS:
            raise Refusal(
                f"The message has {len(item.text):,} characters and the limit is {MESSAGE_CHARS:,}. "
                "Save it as a file and name the file instead."
            )
        if not item.text.strip() and not item.attachments:
            raise Refusal("The message is empty. Type something, or attach a file.")
        members = [self._roster.add(name) for name in item.to]
        if item.attachments:
            sendable.check_attachments(item.attachments, self._chat.access)
            for member in members:
                sendable.check_recipient(member, self._words(item), item.attachments)

    def _words(self, item: Outgoing) -> str:
        return without_address(item.text, self._names(item))

    def _names(self, item: Outgoing) -> Sequence[str]:
        return self._roster.names if item.names is None else item.names

    def _advance(self) -> None:
        taken = {turn.member.name for turn in self._turns.running}
        for item_id in self._store.state.queue:
            if (item := self._store.state.queue.get(item_id)) and not item.held:
                if not item.editor and item.steer != "underway":
                    self._let_go(item, is_free=taken.isdisjoint(item.to))
                taken.update(item.to)

    def _let_go(self, item: Outgoing, *, is_free: bool) -> None:
        running = self._ready_turn(item)
        if not (is_free or running):
            return
        try:
            self._check_content(item)
        except Refusal as error:
            self._hold_from(item.but(problem=str(error)))
            return
        if running:
            self._steer_into(running, item)
            return
        delivery, question = self._take_out(item), self._enter(item, went_next=bool(item.steer))
        for member in map(self._roster.add, item.to):
            delivery.turns.append(self._turns.answer(member, question, self._names(item), delivery.approver))

    def _enter(self, item: Outgoing, *, went_next: bool = False) -> Message:
        transcript, author = self._chat.transcript, item.author
        if (earlier := transcript.get(item.again or "")) and not earlier.replaced:
            return earlier
        parts: list[Part] = [*([Text(text=item.text)] if item.text else []), *item.attachments]
        message_id = new_id() if transcript.get(item.id) else item.id  # it steered one persona, and was then edited
        message = Message(id=message_id, role="person", author=author.name, author_id=author.id, parts=parts)
        message.to, message.went_next = list(item.to), went_next
        return transcript.add(message)

    def _steer_soon(self) -> None:
        """A turn can take a message only once its agent is at work."""
        if any(not (item.held or item.editor) and self._ready_turn(item) for item in self.waiting):
            asyncio.get_running_loop().call_soon(self._advance)

    def _turns_to_steer(self, item: Outgoing) -> list[Turn]:
        turns = filter(None, map(self._turns.of, item.to if item.steer == "wanted" else ()))
        return [
            turn for turn in turns if turn.steering and not sendable.takes_as_command(turn.member, self._words(item))
        ]

    def _ready_turn(self, item: Outgoing) -> Turn | None:
        return next((turn for turn in self._turns_to_steer(item) if turn.steering and turn.steering.is_ready), None)

    def _steer_into(self, turn: Turn, item: Outgoing) -> None:
        """It keeps its place until the agent has answered, so it is never in both the queue and the transcript."""

        def enter() -> Message:
            message, others = self._enter(item), [name for name in item.to if name != turn.member.name]
            if (now := self._store.state.queue.get(item.id)) and others:
                self._put(now.but(to=others, again=message.id, steer="wanted"))
            else:
                self._take_out(item)
            return message

        def answered(task: asyncio.Task[bool]) -> None:
            now = self._store.state.queue.get(item.id)
            if now and not task.cancelled() and task.exception():
                problem = f"{turn.member.name} did not say whether it took this. Check its reply, then send or drop it."
                self._hold_from(now.but(steer="missed", problem=problem))
            elif now and (task.cancelled() or not task.result()):
                self._put(now.but(steer="missed"))
            self._advance()

        self._put(item.but(steer="underway"))
        assert turn.steering
        turn.steers.send(
            turn.steering, prompting.content(self._words(item), item.attachments), enter
        ).add_done_callback(answered)

    def _turn_ended(self, turn: Turn) -> None:
        failure = turn.member.failure if turn.message.failure else None
        if failure and (failure.needs_setup or isinstance(failure, Untrusted)):
            # What waits would meet the same failure, and bury the card that fixes it.
            self.hold(turn.member.name, for_setup=failure.needs_setup)
        self._advance()
