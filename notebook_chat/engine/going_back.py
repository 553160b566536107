"""Edit and Retry: a message takes the place of earlier ones, which the personas then forget."""

from ..conversation.messages import Message
from ..conversation.outgoing import Outgoing
from ..conversation.taking_back import gone_back, replaced_with
from ..errors import Refusal
from .context import Context
from .queue import Queue
from .roster import Roster
from .turns import Turns


class GoingBack:
    def __init__(self, chat: Context, roster: Roster, turns: Turns, queue: Queue) -> None:
        self._store, self._roster, self._turns, self._queue = chat.store, roster, turns, queue

    def reach_of(self, first: Message) -> list[Message]:
        if first.replaced or self._store.transcript.get(first.id) is not first:
            raise Refusal("That message has been replaced meanwhile. Edit or retry a later one.")
        return replaced_with(first, self._store.transcript)

    def edit(self, original: Message, item: Outgoing) -> None:
        self._take_back(original, item)
        self._queue.submit(item, is_next=True)

    def retry(self, reply: Message, question: Message, persona: str) -> None:
        self._take_back(reply, self._queue.repetition(question, persona))
        self._queue.submit(self._queue.repetition(question, persona), is_next=True)

    def _take_back(self, first: Message, replacement: Outgoing) -> None:
        gone = {message.id: message for message in self.reach_of(first)}
        self._queue.check(replacement)
        for message in gone.values():
            message.replaced = True
            self._store.transcript.revise(message)
        self._store.forget(list(gone))
        for turn in self._turns.running:
            if turn.message.replaced:
                turn.stop()
        for member in self._roster.members.values():
            if member.unanswered and member.unanswered.replaced:
                member.unanswered = None
            if gone_back(self._store.session(member.name), self._store.transcript):
                member.restart()  # or it could go on by itself, as when a background command ends
        for item in self._queue.waiting:
            if item.again in gone:
                self._queue.drop(item.id)
