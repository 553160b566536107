"""Saves a chat whenever its state or its messages differ. Nothing has to ask for that."""

import asyncio

from .. import background
from ..conversation.conversation import Conversation
from ..conversation.messages import Message
from ..conversation.transcript import Watcher
from ..storage.journal import ConversationEntry
from ..storage.record import merge
from .cell_output import CellOutput
from .journal_writer import JournalWriter
from .stores import Stores

_LONG_TURN_SECONDS = 2.0
_DELAY_SECONDS = 0.1  # long enough for a reply's first words to go out first


class Autosave(Watcher):
    def __init__(self, stores: Stores, journal: JournalWriter, output: CellOutput) -> None:
        self.stores, self.journal, self.output, self._store = stores, journal, output, stores.store
        self._timer: asyncio.TimerHandle | None = None
        self._store.transcript.watchers.append(self)
        self._store.changed.listeners.append(self.save_soon)
        stores.moved.listeners.append(self.save_soon)
        journal.deleted_elsewhere.listeners.append(self._go_on_after_deletion)

    def save_soon(self, delay: float = _DELAY_SECONDS) -> None:
        loop = asyncio.get_running_loop()
        if self.stores.mode != "off" and (self._timer is None or self._timer.when() > loop.time() + delay):
            if self._timer:
                self._timer.cancel()
            self._timer = loop.call_later(delay, lambda: background.spawn(self._save()))

    async def _save(self) -> None:
        self._timer = None
        await self.stores.restored(hurry=False)
        await self.journal.write()
        self.output.write_soon()

    async def flush(self) -> None:
        await self.stores.restored()
        await self.journal.write()
        await self.output.write_last()

    def absorb(self, messages: list[Message]) -> None:
        """Merge in another copy of this conversation."""
        transcript = self._store.transcript
        if news := [m for m in messages if (own := transcript.get(m.id)) is None or m.rank > own.rank]:
            self.journal.unsaved |= {message.id: message for message in news}
            unseen = [message.id for message in news if not transcript.get(message.id)]
            for name, session in self._store.state.sessions.items():
                bookmark = session.bookmark
                self._store.update_session(name, bookmark=bookmark.but(unfinished=[*bookmark.unfinished, *unseen]))
            self._store.forget(
                [m.id for m in news if m.replaced and (own := transcript.get(m.id)) and not own.replaced]
            )
            transcript.replace(merge(transcript.messages, news))

    async def show(self, entry: ConversationEntry, messages: list[Message]) -> None:
        """Make another conversation the current one."""
        await self.journal.write()
        self._store.update(conversation=entry.conversation, sessions=entry.threads, grants=())
        self.journal.unsaved = {message.id: message for message in messages}
        self._store.transcript.replace(messages)

    def _go_on_after_deletion(self, since: list[Message]) -> None:
        """Another kernel has deleted the conversation. What was said here after that becomes a new one."""
        state = self._store.state
        self._store.update(conversation=Conversation(), deleted=state.deleted | {state.conversation.id}, grants=())
        self.journal.unsaved = {message.id: message for message in since}
        self._store.transcript.replace(merge(since))

    def added(self, message: Message) -> None:
        self.revised(message)

    def revised(self, message: Message) -> None:
        self._note(message, _LONG_TURN_SECONDS if message.streaming else _DELAY_SECONDS)

    def part_changed(self, message: Message, index: int) -> None:
        self.revised(message)

    def appended(self, message: Message, index: int, text: str) -> None:
        if message.id not in self.journal.unsaved:
            self.revised(message)

    def printed(self, message: Message, index: int, kept: int) -> None:
        self._note(message, _LONG_TURN_SECONDS)  # a command may go on printing long after its turn

    def _note(self, message: Message, delay: float) -> None:
        if self.stores.mode != "off":
            self.journal.unsaved[message.id] = message
            self.output.paging.note(message)
            self.save_soon(delay)

    def replaced(self, *, only_older: bool) -> None:
        self.output.paging.note_all()
        self.save_soon()
