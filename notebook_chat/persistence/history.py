"""Leaves the conversation on show for another, and deletes conversations."""

import contextlib
from typing import TYPE_CHECKING

from ..agents.acp import leases
from ..agents.acp.meter import Totals
from ..agents.failures import AgentFailure
from ..conversation.catchup import Bookmark
from ..conversation.messages import Message
from ..conversation.parts import Notice
from ..conversation.personas import PersonaConfig, Thread
from ..conversation.shape import new_id
from ..engine.member import Member
from ..hosts import background
from ..storage.journal import ConversationEntry, Journal, JournalError
from ..storage.record import Conversation, Record, merge, messages_of
from .autosave import on_disk
from .history_list import AgentSession, HistoryList, Kept

if TYPE_CHECKING:
    from ..room.room import Room


class History:
    def __init__(self, room: "Room") -> None:
        self._room = room
        self.listing = HistoryList(room)

    async def new(self) -> None:
        async with self._room.saving.switching:
            await self._switch(ConversationEntry(conversation=Conversation()), [])

    async def open(self, entry_id: str) -> None:
        async with self._room.saving.switching:
            found = self.listing.take(entry_id)
            if isinstance(found, AgentSession):
                await self._resume(found)
            else:
                await self._switch(found.summary.entry, await found.messages())

    async def open_records(self, records: list[Record]) -> None:
        """Show an imported or recalled conversation, merged with whatever we have of it."""
        room, saving = self._room, self._room.saving
        conversation, messages = records[0].conversation or Conversation(), messages_of(records)
        if conversation.id in saving.deleted:  # the person wants it back, but old copies must stay deleted
            conversation = conversation.model_copy(update={"id": new_id()})
        async with saving.switching:
            if conversation.id == saving.conversation.id:
                room.check_open()
                saving.absorb(messages)
                room.changed(config=True)
            else:
                await self._switch(*await self._merged_with_ours(conversation, messages))
        for saved in records[-1].config.personas:
            if saved.name.casefold() not in room.roster.members:
                room.roster.seat(saved.onto(None))

    async def offer(self, records: list[Record]) -> None:
        conversation, messages = records[0].conversation, messages_of(records)
        if conversation and not await self._room.saving.shelve(conversation, messages):
            text = f"This browser kept an earlier conversation of this chat ({len(messages):,} messages)."
            self._room.banners.set("recalled", text, "info", {"Restore it": lambda: self.open_records(records)})

    async def delete(self, entry_id: str | None) -> None:
        """None is the conversation on show."""
        room, saving = self._room, self._room.saving
        if entry_id is None:
            entry = ConversationEntry(conversation=saving.conversation, threads=saving.threads)
            await self.new()
        elif isinstance(found := self.listing.take(entry_id), AgentSession):
            await (await room.roster.get(found.persona).ready()).delete(found.id)
            return
        else:
            entry = found.summary.entry
        gone = entry.conversation.id
        self.listing.forget(gone)
        saving.deleted.add(gone)
        if saving.journal and saving.mode != "off":  # a chat that was opened from another cell's journal is in both
            await on_disk(lambda: self._erase(gone))
        room.changed(config=True)
        for name, thread in entry.threads.items():
            if thread.session_id:
                background.spawn(self._delete_session(name, thread.session_id))

    def _erase(self, conversation: str) -> None:
        saving = self._room.saving
        if saving.journal:
            saving.journal.delete(conversation)
        for journal in Journal.find(saving.place.scope):
            with contextlib.suppress(JournalError):
                if journal.conversation(conversation):
                    journal.delete(conversation)

    async def _delete_session(self, name: str, session_id: str) -> None:
        roster = self._room.roster
        seated = roster.members.get(name.casefold())
        member = seated or Member(roster.known.get(name.casefold()), PersonaConfig(name=name), self._room)
        try:
            session = await member.ready()
            if session.can_delete:
                await session.delete(session_id)
            else:
                text = f"Deleted here. {name} keeps its own copy of the session, and offers no way to delete it."
                self._room.banners.set(f"delete-{name}", text, "info")
        except AgentFailure as error:
            self._room.banners.set(f"delete-{name}", f"Deleted here, but not from {name}. {error.failure.message}")
        finally:
            if seated is None:
                await member.leave()
            leases.forget(name, session_id)

    async def _resume(self, session: AgentSession) -> None:
        name = session.persona
        detail = f"{name} remembers what was said there. Those messages are not shown here."
        note = Message(role="system", parts=[Notice(title=f"Resumed {session.title or 'a session'}", detail=detail)])
        totals, bookmark = Totals(cost=None, tokens=None), Bookmark(until=note.created)
        threads = {name: Thread(session_id=session.id, totals=totals, bookmark=bookmark)}
        await self._switch(ConversationEntry(conversation=Conversation(title=session.title), threads=threads), [note])
        self._room.roster.activate(name)

    async def _merged_with_ours(
        self, conversation: Conversation, messages: list[Message]
    ) -> tuple[ConversationEntry, list[Message]]:
        await self.listing.own()
        if ours := self.listing.find(conversation.id):
            return ours.summary.entry, merge(await ours.messages(), messages)
        return ConversationEntry(conversation=conversation), messages

    async def _switch(self, entry: ConversationEntry, messages: list[Message]) -> None:
        room, saving = self._room, self._room.saving
        room.check_open()
        await room.stop()
        await room.roster.end_agents()
        await saving.write_journal()
        if room.transcript.messages and (saving.mode == "off" or not saving.is_journalled):
            left = ConversationEntry(conversation=saving.conversation, threads=saving.threads)
            self.listing.unjournalled[saving.conversation.id] = Kept.in_memory("chat", left, room.transcript.messages)
        self.listing.forget(entry.conversation.id)
        await saving.show(entry, messages)
