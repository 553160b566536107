"""Brings a chat back from its journal and its notebook. Nothing is lost, and nothing deleted returns."""

import asyncio
import contextlib
from pathlib import Path

from ..conversation.messages import Message
from ..hosts import background
from ..limits import MB, PAGE_MESSAGES
from ..room.room import Room
from ..storage.journal import ConversationEntry, Journal, JournalError
from ..storage.notebook import SavedNotebook
from ..storage.record import Conversation, Record, merge, messages_of
from ..wire.state import SaveMode
from .autosave import Place, on_disk

_READ_LATER_SECONDS = 0.5
_QUICK_NOTEBOOK_BYTES = MB


async def restore(room: Room, place: Place, mode: SaveMode) -> None:
    """Show the newest page of a long chat at once. The rest is read before anything needs it."""
    saving = room.saving
    saving.place, saving.mode_from_code = place, mode
    if mode == "off":
        return
    journalled = place.journalled and any(_open_journal(room, j) for j in Journal.find(place.scope, place.key))
    later = journalled and (saving.unloaded > 0 or place.notebook.size > _QUICK_NOTEBOOK_BYTES)
    saving.restoring = background.spawn(_read_the_rest(room, _READ_LATER_SECONDS if later else 0))
    if not later:
        await saving.restoring


def _open_journal(room: Room, journal: Journal) -> bool:
    try:
        if (entry := journal.chat()) is None:
            return False
        summary, deleted = journal.conversation(entry.conversation), journal.deleted()
        newest = journal.messages(entry.conversation, PAGE_MESSAGES)
    except JournalError as error:
        room.banners.set("journal-unread", f"This chat's journal was left untouched: {error}")
        return False
    saving = room.saving
    saving.journal, saving.id, saving.deleted, saving.last_config = journal, entry.id, deleted, entry.config
    saving.arguments, saving.budget_from_code = entry.config.arguments, entry.budget_from_code
    saving.kept_out, saving.output.old_results = entry.config.kept_out, entry.old_results
    room.roster.reseat(entry.seats, entry.config.active)
    room.budget.dollars, room.live.grants = entry.budget, entry.grants
    room.queue.restore(entry.queue)
    if summary:
        saving.conversation, saving.threads = summary.entry.conversation, summary.entry.threads
        saving.unloaded = summary.count - len(newest)
        room.budget.until_loaded = summary.entry.spending if saving.unloaded else None
        room.transcript.replace(newest)
    return True


async def _read_the_rest(room: Room, delay: float) -> None:
    saving, place = room.saving, room.saving.place
    if delay:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(saving.wanted.wait(), delay)
    found = await on_disk(lambda: place.notebook.find(place.key, place.cell_id))
    place.notebook = SavedNotebook(place.notebook.path)  # lets go of what was read
    if found.problem:
        saving.output.leave_untouched(found)
    if saving.journal is None and place.journalled:
        if found.records:
            _follow_rename(room, found.records[0].id)
        saving.journal = saving.journal or Journal.at(place.scope, place.key, saving.id)
    if saving.unloaded and (journal := saving.journal):
        try:
            older = await on_disk(lambda: journal.messages(saving.conversation.id))
        except JournalError as error:
            room.banners.set("journal-unread", f"Older messages could not be read: {error}")
            older = []
        saving.unloaded, room.budget.until_loaded = 0, None
        with room.publisher.unchanged_view():
            room.transcript.replace(merge(room.transcript.messages, older))
    if found.records:
        _take_config(room, found.records)
        saving.output.found(found.records)
        await _take_conversations(room, found.records)


def _follow_rename(room: Room, chat_id: str) -> None:
    """A journal whose notebook has gone is ours. If that notebook is still there, this one is a duplicate."""
    place = room.saving.place
    for journal in Journal.find(chat_id=chat_id):
        with contextlib.suppress(JournalError, OSError):
            entry = journal.chat()
            if entry and not Path(entry.notebook).exists():
                journal.move(place.scope, place.key, chat_id)
                _open_journal(room, journal)
                return


def _take_config(room: Room, records: list[Record]) -> None:
    saving = room.saving
    config = max((record.config for record in records), key=lambda config: config.changed)
    if not saving.last_config.changed or config.changed > saving.last_config.changed:
        seats = {key: member.seat for key, member in room.roster.members.items()}
        room.roster.reseat([saved.onto(seats.get(saved.name.casefold())) for saved in config.personas], config.active)
        saving.last_config, saving.arguments = config, config.arguments
        saving.kept_out |= config.kept_out  # a notebook can hide a transcript, but not publish one


async def _take_conversations(room: Room, records: list[Record]) -> None:
    saving = room.saving
    # A notebook can keep a conversation from coming back, but cannot delete one from the journal.
    gone = saving.deleted | {conversation for record in records for conversation in record.deleted}
    if saving.conversation.id in gone:
        await saving.show(ConversationEntry(conversation=Conversation()), [])
    pages = [(r.conversation, r) for r in records if r.conversation and r.conversation.id not in gone]
    for identity in dict.fromkeys(conversation.id for conversation, _ in pages):
        own = [(conversation, page) for conversation, page in pages if conversation.id == identity]
        head = max((conversation for conversation, _ in own), key=lambda conversation: conversation.changed)
        await _take_conversation(room, head, messages_of(page for _, page in own))


async def _take_conversation(room: Room, conversation: Conversation, messages: list[Message]) -> None:
    saving, shown = room.saving, room.transcript.messages
    if conversation.id == saving.conversation.id:
        saving.conversation = max(saving.conversation, conversation, key=lambda copy: copy.changed)
        saving.absorb(messages)
        room.changed(config=True)
    elif messages:
        latest = max(conversation.changed, *(message.created for message in messages))
        ours = max([saving.conversation.changed, *(message.created for message in shown[-1:])])
        known = await saving.shelve(conversation, messages)
        if not known and (not shown or latest > ours):
            await saving.show(ConversationEntry(conversation=conversation), messages)
