"""A chat's other conversations: its earlier ones, those that no cell claims, and its agents' own sessions."""

import asyncio
import contextlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..agents.failures import AgentFailure
from ..agents.meter import Totals
from ..conversation.catchup import Bookmark
from ..conversation.messages import Message
from ..conversation.parts import Notice
from ..conversation.shape import new_id
from ..errors import Refusal
from ..hosts import background
from ..personas.member import Member
from ..personas.seat import Seat, Thread
from ..storage.journal import ConversationEntry, Journal, JournalError
from ..storage.notebook import SavedNotebook
from ..storage.record import Conversation, Record, at_rest, merge
from ..wire.sessions import History as Listing
from ..wire.sessions import HistoryEntry
from .saving import on_disk

if TYPE_CHECKING:
    from .room import Room

OPEN_KEYS: set[str] = set()  # of the chats in this kernel


@dataclass
class _Kept:
    """A conversation that was listed, in a journal or else in memory."""

    entry: ConversationEntry
    journal: Journal | None = None
    messages: list[Message] | None = None


class History:
    def __init__(self, room: "Room") -> None:
        self._room = room
        self._listed: dict[str, _Kept] = {}
        self._sessions: dict[str, tuple[Member, str, str]] = {}
        self._in_memory: dict[str, _Kept] = {}  # with no journal, New chat must still lose nothing

    async def own(self) -> Listing:
        saving, listing = self._room.saving, Listing(entries=[])
        self._listed = {}
        for kept in self._in_memory.values():
            self._list_loaded(listing, "chat", kept)
        if saving.journal and saving.mode != "off":
            await on_disk(lambda: self._read_stores(listing))
        listing.entries.sort(key=lambda entry: -(entry.updated or 0))
        return listing

    async def agents(self) -> Listing:
        listing = Listing(entries=[])
        await self.own()
        threads = [self._room.saving.threads, *(kept.entry.threads for kept in self._listed.values())]
        ours = {thread.session_id for by_persona in threads for thread in by_persona.values()}

        async def ask(member: Member) -> None:
            try:
                session = await member.ready()
                found = await session.list_sessions()
            except AgentFailure as error:
                listing.problems.append(error.failure.message)
                return
            for listed in found:
                if listed.id not in ours and listed.id != session.id:
                    ours.add(listed.id)
                    entry = HistoryEntry(
                        id=f"agent:{listed.id}",
                        source="agent",
                        title=listed.title[:200],
                        updated=listed.updated,
                        persona=member.name,
                        deletable=session.can_delete,
                    )
                    self._sessions[entry.id] = member, listed.id, entry.title
                    listing.entries.append(entry)

        await asyncio.gather(*(ask(member) for member in self._room.roster.members.values()))
        listing.entries.sort(key=lambda entry: -(entry.updated or 0))
        return listing

    async def new(self) -> None:
        await self._switch(ConversationEntry(conversation=Conversation()), [])

    async def open(self, entry_id: str) -> None:
        if entry_id in self._sessions:
            member, session_id, title = self._sessions[entry_id]
            detail = f"{member.name} remembers what was said there. Those messages are not shown here."
            note = Message(role="system", parts=[Notice(title=f"Resumed {title or 'a session'}", detail=detail)])
            totals, bookmark = Totals(cost=None, tokens=None), Bookmark(until=note.created)
            threads = {member.name: Thread(session_id=session_id, totals=totals, bookmark=bookmark)}
            await self._switch(ConversationEntry(conversation=Conversation(title=title), threads=threads), [note])
            self._room.roster.activate(member.name)
            return
        kept = self._find(entry_id)
        messages = kept.messages or []
        if journal := kept.journal:
            messages = await on_disk(lambda: journal.messages(entry_id))
        await self._switch(kept.entry, messages)

    async def open_records(self, records: list[Record]) -> None:
        """Show an imported or recalled conversation, merged with whatever we have of it."""
        room, saving = self._room, self._room.saving
        conversation = records[0].conversation or Conversation()
        messages = merge(at_rest(message) for record in records for message in record.messages)
        if conversation.id in saving.deleted:  # the person wants it back, but old copies must stay deleted
            conversation = conversation.model_copy(update={"id": new_id()})
        if conversation.id == saving.conversation.id:
            entry = ConversationEntry(conversation=saving.conversation, threads=saving.threads)
            await self._switch(entry, merge(room.transcript.messages, messages))
        elif await saving.shelve(conversation, messages):
            await self.own()
            await self.open(conversation.id)
        else:
            await self._switch(ConversationEntry(conversation=conversation), messages)
        for saved in records[-1].config.personas:
            if saved.name.casefold() not in room.roster.members:
                room.roster.seat(saved.onto(None))

    async def offer(self, records: list[Record]) -> None:
        conversation, messages = records[0].conversation, [m for record in records for m in record.messages]
        if conversation and not await self._room.saving.shelve(conversation, messages):
            text = f"This browser kept an earlier conversation of this chat ({len(messages):,} messages)."
            self._room.banners.set("recalled", text, "info", {"Restore it": lambda: self.open_records(records)})

    async def delete(self, entry_id: str | None) -> None:
        room, saving = self._room, self._room.saving
        if entry_id in self._sessions:
            member, session_id, _ = self._sessions.pop(entry_id or "")
            await (await member.ready()).delete(session_id)
            return
        if entry_id is None:
            kept = _Kept(ConversationEntry(conversation=saving.conversation, threads=saving.threads))
            await self.new()
        else:
            kept = self._find(entry_id)
        gone = kept.entry.conversation.id
        self._in_memory.pop(gone, None)
        saving.deleted.add(gone)
        if saving.journal and saving.mode != "off":  # a chat that was opened from another cell's journal is in both
            await on_disk(lambda: self._erase(gone))
        room.changed(config=True)
        for name, thread in kept.entry.threads.items():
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
        member = seated or Member(roster.known.get(name.casefold()), Seat(name=name), self._room)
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

    async def _switch(self, entry: ConversationEntry, messages: list[Message]) -> None:
        room, saving = self._room, self._room.saving
        room.check_open()
        await room.stop()
        await room.roster.end_agents()
        await saving.write_journal()
        if room.transcript.messages and (saving.mode == "off" or not saving.is_journalled):
            left = ConversationEntry(conversation=saving.conversation, threads=saving.threads)
            self._in_memory[saving.conversation.id] = _Kept(left, messages=room.transcript.messages)
        self._in_memory.pop(entry.conversation.id, None)
        await saving.show(entry, messages)

    def _find(self, entry_id: str) -> _Kept:
        if entry_id not in self._listed:
            raise Refusal("That conversation is no longer in the history. Open History again.")
        return self._listed[entry_id]

    def _read_stores(self, listing: Listing) -> None:
        saving = self._room.saving
        notebook = SavedNotebook(saving.place.notebook.path)
        cell_ids = {cell.id for cell in notebook.cells}

        def claimed(key: str) -> bool:
            if key.startswith("name:"):
                return key in OPEN_KEYS or any(key.removeprefix("name:") in cell.source for cell in notebook.cells)
            return key in OPEN_KEYS or key.removeprefix("cell:").rpartition("#")[0] in cell_ids

        for journal in sorted(Journal.find(saving.place.scope), key=lambda journal: journal != saving.journal):
            try:
                chat = journal.chat()
                own = journal == saving.journal
                if own or (chat and (chat.key == saving.place.key or not claimed(chat.key))):
                    for summary in journal.conversations():
                        kept, source = _Kept(summary.entry, journal), "chat" if own else "unclaimed"
                        self._list(listing, source, kept, summary.opening, summary.updated, summary.count)
            except JournalError as error:
                listing.problems.append(str(error))
        for key in notebook.keys:
            records = [] if claimed(key) else [r for r in notebook.find(key).records if r.conversation]
            if records and records[0].conversation:
                messages = merge(at_rest(message) for record in records for message in record.messages)
                entry = ConversationEntry(conversation=records[0].conversation)
                self._list_loaded(listing, "unclaimed", _Kept(entry, messages=messages))

    def _list_loaded(self, listing: Listing, source: str, kept: _Kept) -> None:
        if messages := kept.messages:
            self._list(listing, source, kept, messages[0].text[:80], messages[-1].created, len(messages))

    def _list(
        self, listing: Listing, source: str, kept: _Kept, opening: str, updated: float | None, count: int
    ) -> None:
        saving, conversation = self._room.saving, kept.entry.conversation
        if count and conversation.id not in {saving.conversation.id, *saving.deleted, *self._listed}:
            self._listed[conversation.id] = kept
            title = conversation.title or opening
            fields = {"id": conversation.id, "source": source, "title": title, "updated": updated, "messages": count}
            listing.entries.append(HistoryEntry.model_validate(fields))
