"""Leaves the conversation on show for another, and deletes conversations."""

import asyncio
from functools import partial

from .. import background
from ..agents.acp import leases
from ..agents.failures import AgentFailure
from ..banners import Banners
from ..conversation import cell_lines
from ..conversation.catchup import Bookmark
from ..conversation.conversation import Conversation
from ..conversation.messages import Message
from ..conversation.parts import Notice
from ..conversation.personas import SessionState, Totals
from ..engine.engine import Engine
from ..errors import Refusal
from ..limits import PERSONAS
from ..shape import new_id
from ..storage import homes
from ..storage.homes import digest
from ..storage.journal import ConversationEntry, Summary
from ..storage.place import PLACES
from ..storage.record import Record, merge, messages_of
from .autosave import Autosave
from .history_list import ForeignSession, HistoryList, Kept
from .stores import on_disk


class History:
    def __init__(self, engine: Engine, autosave: Autosave, banners: Banners) -> None:
        self._engine, self._autosave, self._banners = engine, autosave, banners
        self._store, self._stores, self._roster = engine.store, autosave.stores, engine.roster
        self.listing = HistoryList(self._stores, engine.roster)

    async def new(self) -> None:
        async with self._stores.switching:
            await self._begin_another()

    async def _begin_another(self) -> None:
        await self._switch(ConversationEntry(conversation=Conversation()), [])
        self._roster.start_from_defaults()

    async def open(self, entry_id: str) -> None:
        async with self._stores.switching:
            found = await self.listing.take(entry_id)
            if isinstance(found, ForeignSession):
                await self._resume(found)
            elif found.source == "chat":
                await self._switch(found.summary.entry, await found.messages())
            else:
                await self._bring_here(found)

    async def _bring_here(self, kept: Kept) -> None:
        """One that has no cell moves. Any other is copied, since even a notebook that seems gone may turn up."""
        moves = kept.source == "unclaimed"
        if moves:
            await self._release(kept)
        theirs = await kept.messages()
        for message in theirs if kept.source == "elsewhere" else ():
            cell_lines.disown(message)
        entry, messages = await self._merged_with_ours(kept.summary.entry.conversation, theirs)
        if moves and kept.home and kept.home in (await self._stores.finder()).unclaimed():
            entry = kept.summary.entry.model_copy(update={"conversation": entry.conversation})
        await self._show(entry, messages)
        await self._autosave.journal.write()
        if moves and self._autosave.journal.is_current:
            await self._erase(kept)

    async def open_records(self, records: list[Record]) -> None:
        """Show an imported or recalled conversation, merged with whatever we have of it."""
        messages = messages_of(records)
        conversation = records[0].conversation or Conversation(id=digest(messages[0].id) if messages else new_id())
        async with self._stores.switching:
            await self._show(*await self._merged_with_ours(conversation, messages))
        for saved in records[-1].config.personas:
            if saved.name.casefold() not in self._roster.members and len(self._roster.members) < PERSONAS:
                self._roster.seat(saved.onto(None))

    async def record_of(self, entry_id: str) -> Record:
        if isinstance(found := self.listing.find(entry_id), ForeignSession):
            raise Refusal("Only the agent has that session's messages. Export it from the agent's own program.")
        return Record(
            id=new_id(), key="", conversation=found.summary.entry.conversation, messages=await found.messages()
        )

    async def offer(self, records: list[Record]) -> None:
        conversation, messages = records[0].conversation, messages_of(records)
        if conversation and not await self._autosave.journal.shelve(conversation, messages):
            text = f"This browser kept an earlier conversation of this chat ({len(messages):,} messages)."
            self._banners.set("recalled", text, "info", {"Restore it": lambda: self.open_records(records)})

    async def delete_shown(self, seen: str | None) -> None:
        """`seen` is the conversation that the person was asked about. Someone else may have left it since."""
        async with self._stores.switching:
            if seen in self._store.state.deleted:
                return
            if seen not in (None, self._store.state.conversation.id):
                raise Refusal("Another conversation is on show now, so nothing was deleted. Yours is in History.")
            self._engine.queue.drop_all()
            kept = Kept("chat", Summary(self._stores.conversation_entry(), 0, None, ""), [])
            await self._begin_another()
        await self._delete(kept)

    async def delete(self, entry_id: str) -> None:
        if isinstance(found := await self.listing.take(entry_id), ForeignSession):
            if stored := (await self._roster.get(found.persona).ready()).stored:
                await stored.delete(found.id)
        elif found.entry().deletable:
            await self._delete(found)
        else:
            raise Refusal("Another cell or notebook is showing that conversation. Delete it there.")

    async def _delete(self, kept: Kept) -> None:
        await self._release(kept)
        await self._erase(kept)
        for name, session in kept.summary.entry.threads.items():
            if session.ids:
                background.spawn(self._delete_sessions(name, session.ids))

    async def _release(self, kept: Kept) -> None:
        """A chat whose cell has gone may still be open in this kernel."""
        place = PLACES.get(kept.home.journal) if kept.home and kept.source == "unclaimed" else None
        if place and place.release and place.on_show() is not None:
            await place.release()

    async def _erase(self, kept: Kept) -> None:
        """From its own chat alone. A copy of it in another is that chat's own."""
        if kept.source == "chat":
            self.listing.forget(kept.conversation)
            self._store.update(deleted=self._store.state.deleted | {kept.conversation})
        if home := kept.home or (self._stores.journal and self._stores.place.home):
            own = [self._stores.journal] if self._stores.journal and not kept.home else [home.file_of_journal]
            earlier = await on_disk(lambda: homes.before(home.journal))
            for journal in [*own, *(each.file_of_journal for each in earlier)]:
                await on_disk(partial(journal.delete, kept.conversation))
        if kept.home:  # its own view, which would do this, is not there
            await self._autosave.output.backups.drop(kept.home, [kept.conversation])

    async def _delete_sessions(self, name: str, session_ids: list[str]) -> None:
        seated = self._roster.members.get(name.casefold())
        member = seated or self._roster.visitor(name)
        try:
            stored = (await member.ready()).stored
            if stored and stored.can_delete:
                outcomes = await asyncio.gather(*map(stored.delete, session_ids), return_exceptions=True)
                for error in filter(None, outcomes):
                    raise error
            else:
                text = f"Deleted here. {name} keeps its own copy of the session, and offers no way to delete it."
                self._banners.set(f"delete-{name}", text, "info")
        except AgentFailure as error:
            self._banners.set(f"delete-{name}", f"Deleted here, but not from {name}. {error.message}")
        finally:
            if seated is None:
                await member.leave()
            for session_id in session_ids:
                leases.forget(name, session_id)

    async def _resume(self, session: ForeignSession) -> None:
        name = session.persona
        detail = f"{name} remembers what was said there. Those messages are not shown here."
        note = Message(role="system", parts=[Notice(title=f"Resumed {session.title or 'a session'}", detail=detail)])
        totals, bookmark = Totals(cost=None, tokens=None), Bookmark(until=note.created)
        threads = {name: SessionState(session_id=session.id, totals=totals, bookmark=bookmark, begun_elsewhere=True)}
        await self._switch(ConversationEntry(conversation=Conversation(title=session.title), threads=threads), [note])
        self._roster.activate(name)

    async def _merged_with_ours(
        self, conversation: Conversation, messages: list[Message]
    ) -> tuple[ConversationEntry, list[Message]]:
        while conversation.id in self._store.state.deleted:  # it is wanted back, but old copies must stay deleted
            conversation = conversation.but(id=digest(conversation.id))
        if ours := (await self.listing.ours([])).get(conversation.id):
            return ours.summary.entry, merge(await ours.messages(), messages)
        return ConversationEntry(conversation=conversation), messages

    async def _show(self, entry: ConversationEntry, messages: list[Message]) -> None:
        if entry.conversation.id == self._store.state.conversation.id:
            self._engine.chat.check_open()
            self._autosave.absorb(messages)
        else:
            await self._switch(entry, messages)

    async def _switch(self, entry: ConversationEntry, messages: list[Message]) -> None:
        self._engine.chat.check_open()
        await self._engine.stop()
        await self._engine.end_agents()
        await self._autosave.journal.write()
        left, shown = self._stores.conversation_entry(), self._store.transcript.messages
        if shown and (self._stores.mode == "off" or not self._autosave.journal.is_current):
            self.listing.unjournalled[left.conversation.id] = Kept.in_memory("chat", left, shown)
        self.listing.forget(entry.conversation.id)
        await self._autosave.show(entry, messages)
        self._roster.take_up(entry.personas)
        self._banners.set("likely", None)
