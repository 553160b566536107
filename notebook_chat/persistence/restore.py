"""Brings a chat back from its journal and its notebook. Nothing is lost, and nothing deleted returns."""

import asyncio
import contextlib
from functools import partial

from .. import background
from ..banners import Banners
from ..conversation.conversation import Conversation
from ..conversation.messages import Message
from ..engine.engine import Engine
from ..engine.state import ChatState
from ..errors import Refusal
from ..limits import MB, PAGE_MESSAGES
from ..shape import new_id
from ..storage import homes, rescue, results
from ..storage.homes import Home
from ..storage.journal import ConversationEntry, Journal, JournalError
from ..storage.notebook import Found, SavedNotebook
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
        self.opened_with: object = None  # `last_words` as it was then

    async def run(self, *, at_once: bool = False) -> None:
        """Show the newest page of a long chat at once. The rest is read before anything needs it."""
        place, stores = self._place, self._stores
        if place.handed_on_by:
            homes.hand_on(place.handed_on_by, place.home)
        if place.journalled and not self._open_journal(place.home.file_of_journal):
            place.home = place.home.but(journal=new_id())
            place.register()
        stores.journal = place.home.file_of_journal if place.journalled and not stores.journal else stores.journal
        self._store.update(id=place.home.id)
        self.opened_with = stores.last_words
        long = self._store.transcript.unread > 0 or place.notebook.size > _QUICK_NOTEBOOK_BYTES
        later = long and bool(self._store.transcript.messages) and not at_once
        stores.restoring = background.spawn(self._read_the_rest(_READ_LATER_SECONDS if later else 0))
        if not later:
            await stores.restoring

    async def leave(self) -> None:
        """Let go of a chat in which nothing has been said, so that another can be restored in its place."""
        await self._engine.end_agents()
        await self._autosave.journal.write()
        self._engine.roster.reseat([], None)
        self._stores.journal, self._stores.last_config, self._stores.held_results = None, Config(), set()
        self._store.update(**vars(ChatState()))
        self._store.transcript.replace([])

    def _open_journal(self, journal: Journal) -> bool:
        try:
            if self._place.match.how == "moved":
                journal.forget_consents()
            if (entry := journal.chat()) is None:
                return True
            summary, deleted = journal.conversation(entry.conversation), journal.deleted()
            newest = journal.messages(entry.conversation, PAGE_MESSAGES)
            journal.check()
        except JournalError as error:
            self._banners.set("journal-unread", f"This chat's journal was left untouched: {error}")
            return False
        self._stores.journal, self._stores.last_config = journal, entry.config
        self._engine.roster.reseat(entry.seats, entry.config.active)
        self._store.update(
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
        found = await on_disk(self._in_notebook)
        place.notebook = SavedNotebook(place.notebook.path)  # lets go of what was read
        if found.problem:
            self._autosave.output.paging.untouched = found.unreadable
            text = f"The chat saved in this notebook was left untouched. {found.problem}"
            self._banners.set("record", f"{text} Until then, new messages are kept on this computer only.")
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
        self.opened_with = stores.last_words

    def _in_notebook(self) -> Found:
        place, match = self._place, self._place.match
        if match.how == "copy" and match.home:
            return Found(_as_its_cell_held(match.home))
        if place.journalled:
            with contextlib.suppress(Refusal):  # our own journal reports a disk that cannot be written
                rescue.transcripts(place)
        return place.notebook.find(match.id or place.home.id, place.asker.cell_id, only_in_cell=match.twin)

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
        current = self._store.state.conversation
        if conversation.id == current.id:
            self._store.update(conversation=max(current, conversation, key=lambda copy: copy.changed))
            self._autosave.absorb(messages)
        elif messages and not await self._autosave.journal.shelve(conversation, messages):
            # The journal has never had it, so the notebook was changed after all that the journal knows.
            await self._autosave.show(ConversationEntry(conversation=conversation), messages)


def _as_its_cell_held(original: Home) -> list[Record]:
    """Running a cell that was pasted clears its output, before any file has had that."""
    with contextlib.suppress(JournalError):
        journal = original.file_of_journal
        if entry := journal.chat():
            summary = journal.conversation(entry.conversation) if entry.in_notebook else None
            messages = [*map(results.without_results, journal.messages(entry.conversation))] if summary else []
            conversation = summary.entry.conversation if summary else None
            return [
                Record(id=entry.id, key=entry.key, config=entry.config, conversation=conversation, messages=messages)
            ]
    return []
