"""Brings a chat back from its journal and its notebook. Nothing is lost, and nothing deleted returns."""

import asyncio
import contextlib
from functools import partial
from pathlib import Path

from .. import background
from ..banners import Banners
from ..conversation.conversation import Conversation
from ..conversation.messages import Message
from ..engine.engine import Engine
from ..limits import MB, PAGE_MESSAGES
from ..storage.journal import ConversationEntry, Journal, JournalError
from ..storage.notebook import SavedNotebook
from ..storage.record import Config, Record, merge, messages_of
from .autosave import Autosave
from .old_results import OldResults
from .stores import on_disk

_READ_LATER_SECONDS = 0.5
_QUICK_NOTEBOOK_BYTES = MB


class Restore:
    def __init__(self, engine: Engine, autosave: Autosave, old_results: OldResults, banners: Banners) -> None:
        self._engine, self._autosave, self._old_results, self._banners = engine, autosave, old_results, banners
        self._store, self._stores, self._place = engine.store, autosave.stores, autosave.stores.place

    async def run(self) -> None:
        """Show the newest page of a long chat at once. The rest is read before anything needs it."""
        place = self._place
        journalled = place.journalled and any(map(self._open_journal, Journal.find(place.scope, place.key)))
        later = journalled and (self._store.transcript.unread > 0 or place.notebook.size > _QUICK_NOTEBOOK_BYTES)
        self._stores.restoring = background.spawn(self._read_the_rest(_READ_LATER_SECONDS if later else 0))
        if not later:
            await self._stores.restoring

    def _open_journal(self, journal: Journal) -> bool:
        try:
            if (entry := journal.chat()) is None:
                return False
            summary, deleted = journal.conversation(entry.conversation), journal.deleted()
            newest = journal.messages(entry.conversation, PAGE_MESSAGES)
        except JournalError as error:
            self._banners.set("journal-unread", f"This chat's journal was left untouched: {error}")
            return False
        self._stores.journal, self._stores.last_config = journal, entry.config
        self._engine.roster.reseat(entry.seats, entry.config.active)
        self._store.update(
            id=entry.id,
            arguments=entry.config.arguments,
            budget=entry.budget,
            budget_from_code=entry.budget_from_code,
            queue={item.id: item.but(held=True) for item in entry.queue},  # restoring a chat starts nothing
            grants=entry.grants,
            deleted=frozenset(deleted),
            kept_out=entry.config.kept_out,
            old_results=entry.old_results,
        )
        if summary:
            self._store.update(conversation=summary.entry.conversation, sessions=summary.entry.threads)
            self._store.transcript.unread = summary.count - len(newest)
            self._engine.budget.saved_total = summary.entry.spending
            self._store.transcript.replace(newest)
        return True

    async def _read_the_rest(self, delay: float) -> None:
        stores, place, transcript = self._stores, self._place, self._store.transcript
        if delay:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(stores.wanted.wait(), delay)
        found = await on_disk(lambda: place.notebook.find(place.key, place.cell_id))
        place.notebook = SavedNotebook(place.notebook.path)  # lets go of what was read
        if found.problem:
            self._autosave.output.untouched = found.unreadable
            text = f"The chat saved in this notebook was left untouched. {found.problem}"
            self._banners.set("record", f"{text} Until then, new messages are kept on this computer only.")
        if stores.journal is None and place.journalled:
            if found.records:
                self._follow_rename(found.records[0].id)
            stores.journal = stores.journal or Journal.at(place.scope, place.key, self._store.state.id)
        if transcript.unread and (journal := stores.journal):
            try:
                older = await on_disk(partial(journal.messages, self._store.state.conversation.id))
            except JournalError as error:
                self._banners.set("journal-unread", f"Older messages could not be read: {error}")
                older = []
            transcript.unread = 0
            transcript.replace(merge(transcript.messages, older), only_older=True)
        if found.records:
            self._take_config(max((record.config for record in found.records), key=lambda config: config.changed))
            self._old_results.found(found.records)
            await self._take_conversations(found.records)

    def _follow_rename(self, chat_id: str) -> None:
        """A journal whose notebook has gone is ours. If that notebook is still there, this one is a duplicate."""
        for journal in Journal.find(chat_id=chat_id):
            with contextlib.suppress(JournalError, OSError):
                entry = journal.chat()
                if entry and not Path(entry.notebook).exists():
                    journal.move(self._place.scope, self._place.key, chat_id)
                    self._open_journal(journal)
                    return

    def _take_config(self, config: Config) -> None:
        state, ours = self._store.state, self._stores.last_config.changed
        if not ours or config.changed > ours:
            personas = [saved.onto(state.personas.get(saved.name.casefold())) for saved in config.personas]
            self._engine.roster.reseat(personas, config.active)
            self._stores.last_config = config
            # A notebook can hide a transcript, but not publish one.
            self._store.update(arguments=config.arguments, kept_out=state.kept_out or config.kept_out)

    async def _take_conversations(self, records: list[Record]) -> None:
        # A notebook can keep a conversation from coming back, but cannot delete one from the journal.
        gone = self._store.state.deleted | {conversation for record in records for conversation in record.deleted}
        if self._store.state.conversation.id in gone:
            await self._autosave.show(ConversationEntry(conversation=Conversation()), [])
        pages = [(r.conversation, r) for r in records if r.conversation and r.conversation.id not in gone]
        for identity in dict.fromkeys(conversation.id for conversation, _ in pages):
            own = [(conversation, page) for conversation, page in pages if conversation.id == identity]
            head = max((conversation for conversation, _ in own), key=lambda conversation: conversation.changed)
            await self._take_conversation(head, messages_of(page for _, page in own))

    async def _take_conversation(self, conversation: Conversation, messages: list[Message]) -> None:
        current, shown = self._store.state.conversation, self._store.transcript.messages
        if conversation.id == current.id:
            self._store.update(conversation=max(current, conversation, key=lambda copy: copy.changed))
            self._autosave.absorb(messages)
        elif messages:
            latest = max(conversation.changed, *(message.created for message in messages))
            ours = max([current.changed, *(message.created for message in shown[-1:])])
            known = await self._autosave.journal.shelve(conversation, messages)
            if not known and (not shown or latest > ours):
                await self._autosave.show(ConversationEntry(conversation=conversation), messages)
