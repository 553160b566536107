"""Leaves the conversation on show for another, and deletes conversations."""

import contextlib

from .. import background
from ..agents.acp import leases
from ..agents.failures import AgentFailure
from ..banners import Banners
from ..conversation.catchup import Bookmark
from ..conversation.conversation import Conversation
from ..conversation.messages import Message
from ..conversation.parts import Notice
from ..conversation.personas import SessionState, Totals
from ..engine.engine import Engine
from ..shape import new_id
from ..storage.journal import ConversationEntry, Journal, JournalError
from ..storage.record import Record, merge, messages_of
from .autosave import Autosave
from .history_list import ForeignSession, HistoryList, Kept
from .stores import on_disk


class History:
    def __init__(self, engine: Engine, autosave: Autosave, banners: Banners) -> None:
        self._engine, self._autosave, self._banners = engine, autosave, banners
        self._store, self._stores, self._roster = engine.store, autosave.stores, engine.roster
        self.listing = HistoryList(self._stores, engine.roster)

    @property
    def _current(self) -> ConversationEntry:
        return ConversationEntry(conversation=self._store.state.conversation, threads=self._store.state.sessions)

    async def new(self) -> None:
        async with self._stores.switching:
            await self._switch(ConversationEntry(conversation=Conversation()), [])

    async def open(self, entry_id: str) -> None:
        async with self._stores.switching:
            found = self.listing.take(entry_id)
            if isinstance(found, ForeignSession):
                await self._resume(found)
            else:
                await self._switch(found.summary.entry, await found.messages())

    async def open_records(self, records: list[Record]) -> None:
        """Show an imported or recalled conversation, merged with whatever we have of it."""
        conversation, messages = records[0].conversation or Conversation(), messages_of(records)
        if conversation.id in self._store.state.deleted:  # the person wants it back, but old copies must stay deleted
            conversation = conversation.but(id=new_id())
        async with self._stores.switching:
            if conversation.id == self._store.state.conversation.id:
                self._engine.chat.check_open()
                self._autosave.absorb(messages)
            else:
                await self._switch(*await self._merged_with_ours(conversation, messages))
        for saved in records[-1].config.personas:
            if saved.name.casefold() not in self._roster.members:
                self._roster.seat(saved.onto(None))

    async def offer(self, records: list[Record]) -> None:
        conversation, messages = records[0].conversation, messages_of(records)
        if conversation and not await self._autosave.journal.shelve(conversation, messages):
            text = f"This browser kept an earlier conversation of this chat ({len(messages):,} messages)."
            self._banners.set("recalled", text, "info", {"Restore it": lambda: self.open_records(records)})

    async def delete(self, entry_id: str | None) -> None:
        """None is the conversation on show."""
        if entry_id is None:
            entry = self._current
            await self.new()
        elif isinstance(found := self.listing.take(entry_id), ForeignSession):
            if stored := (await self._roster.get(found.persona).ready()).stored:
                await stored.delete(found.id)
            return
        else:
            entry = found.summary.entry
        gone = entry.conversation.id
        self.listing.forget(gone)
        self._store.update(deleted=self._store.state.deleted | {gone})
        if self._stores.journal and self._stores.mode != "off":
            await on_disk(lambda: self._erase(gone))
        for name, session in entry.threads.items():
            if session.session_id:
                background.spawn(self._delete_session(name, session.session_id))

    def _erase(self, conversation: str) -> None:
        """One that was opened from another cell's journal is in both."""
        if self._stores.journal:
            self._stores.journal.delete(conversation)
        for journal in Journal.find(self._stores.place.scope):
            with contextlib.suppress(JournalError):
                if journal.conversation(conversation):
                    journal.delete(conversation)

    async def _delete_session(self, name: str, session_id: str) -> None:
        seated = self._roster.members.get(name.casefold())
        member = seated or self._roster.visitor(name)
        try:
            stored = (await member.ready()).stored
            if stored and stored.can_delete:
                await stored.delete(session_id)
            else:
                text = f"Deleted here. {name} keeps its own copy of the session, and offers no way to delete it."
                self._banners.set(f"delete-{name}", text, "info")
        except AgentFailure as error:
            self._banners.set(f"delete-{name}", f"Deleted here, but not from {name}. {error.message}")
        finally:
            if seated is None:
                await member.leave()
            leases.forget(name, session_id)

    async def _resume(self, session: ForeignSession) -> None:
        name = session.persona
        detail = f"{name} remembers what was said there. Those messages are not shown here."
        note = Message(role="system", parts=[Notice(title=f"Resumed {session.title or 'a session'}", detail=detail)])
        totals, bookmark = Totals(cost=None, tokens=None), Bookmark(until=note.created)
        threads = {name: SessionState(session_id=session.id, totals=totals, bookmark=bookmark)}
        await self._switch(ConversationEntry(conversation=Conversation(title=session.title), threads=threads), [note])
        self._roster.activate(name)

    async def _merged_with_ours(
        self, conversation: Conversation, messages: list[Message]
    ) -> tuple[ConversationEntry, list[Message]]:
        await self.listing.own()
        if ours := self.listing.find(conversation.id):
            return ours.summary.entry, merge(await ours.messages(), messages)
        return ConversationEntry(conversation=conversation), messages

    async def _switch(self, entry: ConversationEntry, messages: list[Message]) -> None:
        self._engine.chat.check_open()
        await self._engine.stop()
        await self._engine.end_agents()
        await self._autosave.journal.write()
        left, shown = self._current, self._store.transcript.messages
        if shown and (self._stores.mode == "off" or not self._autosave.journal.is_current):
            self.listing.unjournalled[left.conversation.id] = Kept.in_memory("chat", left, shown)
        self.listing.forget(entry.conversation.id)
        await self._autosave.show(entry, messages)
