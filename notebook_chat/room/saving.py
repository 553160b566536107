"""Restores a chat from its stores, and keeps its journal up to date."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..conversation.messages import Message
from ..conversation.shape import new_id
from ..hosts import background
from ..limits import MB, PAGE_MESSAGES
from ..personas.seat import Thread
from ..storage import journal as journals
from ..storage.journal import ChatEntry, ConversationEntry, Journal, JournalError
from ..storage.notebook import SavedNotebook
from ..storage.record import Config, Conversation, Header, Record, SavedPersona, at_rest, merge
from ..wire.state import SaveMode
from .cell_output import CellOutput
from .views import View

if TYPE_CHECKING:
    from .room import Room

T = TypeVar("T")

_LONG_TURN_SECONDS = 2.0
_DELAY_SECONDS = 0.1  # long enough for a reply's first words to go out first
_READ_LATER_SECONDS = 0.5
_QUICK_NOTEBOOK_BYTES = MB

_disk = ThreadPoolExecutor(1, "notebook-chat-disk")  # one, so that writes keep their order


async def on_disk(work: Callable[[], T]) -> T:
    try:
        future = _disk.submit(work)
    except RuntimeError:  # the interpreter is shutting down, and this is the last save
        return work()
    return await asyncio.shield(asyncio.wrap_future(future))


@dataclass
class Place:
    """Where a chat lives."""

    scope: str  # the notebook's path, or failing that the kernel's folder
    key: str
    notebook: SavedNotebook
    cell_id: str | None = None
    journalled: bool = True


class Saving:
    """Watches the transcript."""

    def __init__(self, room: "Room") -> None:
        self._room = room
        self.mode: SaveMode = "off"
        self.place = Place("", "", SavedNotebook(None), journalled=False)
        self.id = new_id()
        self.journal: Journal | None = None
        self.conversation = Conversation()
        self.threads: dict[str, Thread] = {}
        self.deleted: set[str] = set()
        self.arguments: list[str] | None = None
        self.budget_from_code: float | None = None
        self.unloaded = 0
        self.output = CellOutput(room)
        self._config = Config()
        self._unsaved: dict[str, Message] = {}
        self._written: tuple[str, str] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._restoring: asyncio.Task[None] | None = None
        self._wanted = asyncio.Event()
        self._root: str | None = None

    @property
    def notebook_name(self) -> str | None:
        return self.place.notebook.path.name if self.place.notebook.path else None

    @property
    def is_journalled(self) -> bool:
        """Whether the last write went through."""
        return self.journal is not None and self._written is not None

    # Restoring

    async def open(self, place: Place, mode: SaveMode) -> None:
        """Show the newest page of a long chat at once. The rest is read before anything needs it."""
        self.place, self.mode = place, mode
        if mode == "off":
            return
        entry = self._open_journal(Journal.find(place.scope, place.key)) if place.journalled else None
        quick = entry is None or not (self.unloaded or place.notebook.size > _QUICK_NOTEBOOK_BYTES)
        self._restoring = background.spawn(self._restore_rest(quick))
        if quick:
            await self._restoring

    async def restored(self, *, hurry: bool = True) -> None:
        if self._restoring and not self._restoring.done():
            if hurry:
                self._wanted.set()
            await asyncio.shield(self._restoring)

    def _open_journal(self, candidates: list[Journal]) -> ChatEntry | None:
        for journal in candidates:
            try:
                if (entry := journal.chat()) is None:
                    continue
                summary, deleted = journal.conversation(entry.conversation), journal.deleted()
                newest = journal.messages(entry.conversation, PAGE_MESSAGES)
            except JournalError as error:
                self._room.banners.set("journal-unread", f"This chat's journal was left untouched: {error}")
                continue
            room = self._room
            self.journal, self.id, self.deleted, self._config = journal, entry.id, deleted, entry.config
            self.arguments, self.budget_from_code = entry.config.arguments, entry.budget_from_code
            room.roster.reseat(entry.seats, entry.config.active)
            room.budget.dollars, room.live.grants = entry.budget, entry.grants
            if summary:
                self.conversation, self.threads = summary.entry.conversation, summary.entry.threads
                self.unloaded = summary.count - len(newest)
                room.budget.until_loaded = summary.entry.spending if self.unloaded else None
                room.transcript.replace(newest)
            return entry
        return None

    async def _restore_rest(self, now: bool) -> None:
        room, place = self._room, self.place
        if not now:
            await asyncio.wait([waiting := asyncio.ensure_future(self._wanted.wait())], timeout=_READ_LATER_SECONDS)
            waiting.cancel()
        found = await on_disk(lambda: place.notebook.find(place.key, place.cell_id))
        place.notebook = SavedNotebook(place.notebook.path)  # lets go of what was read
        if found.problem:
            self.output.leave_untouched(found)
        if self.journal is None and place.journalled:
            if found.records:
                self._follow_rename(found.records[0].id)
            self.journal = self.journal or Journal.at(place.scope, place.key, self.id)
        if self.unloaded and (journal := self.journal):
            try:
                older = await on_disk(lambda: journal.messages(self.conversation.id))
            except JournalError as error:
                room.banners.set("journal-unread", f"Older messages could not be read: {error}")
                older = []
            self.unloaded, room.budget.until_loaded = 0, None
            with room.publisher.unchanged_view():
                room.transcript.replace(merge(room.transcript.messages, older))
        await self.take_in(found.records)

    def _follow_rename(self, chat_id: str) -> None:
        """A journal whose notebook has gone is ours. If that notebook is still there, this one is a duplicate."""
        for journal in Journal.find(chat_id=chat_id):
            try:
                entry = journal.chat()
                if entry and not Path(entry.notebook).exists():
                    journal.move(self.place.scope, self.place.key, chat_id)
                    self._open_journal([journal])
                    return
            except (JournalError, OSError):
                continue

    async def take_in(self, records: list[Record]) -> None:
        """Merge what the notebook holds: nothing is lost, and nothing deleted comes back."""
        if not records:
            return
        room = self._room
        config = max((record.config for record in records), key=lambda config: config.changed)
        if config.changed > self.config().changed or not self._config.changed:
            seats = {key: member.seat for key, member in room.roster.members.items()}
            room.roster.reseat(
                [saved.onto(seats.get(saved.name.casefold())) for saved in config.personas], config.active
            )
            self._config, self.arguments = config, config.arguments
        # A notebook can keep a conversation from coming back, but cannot delete one from the journal.
        gone = self.deleted | {conversation for record in records for conversation in record.deleted}
        if self.conversation.id in gone:
            await self.show(ConversationEntry(conversation=Conversation()), [])
        pages = [(r.conversation, r.messages) for r in records if r.conversation and r.conversation.id not in gone]
        for identity in dict.fromkeys(conversation.id for conversation, _ in pages):
            own = [(conversation, messages) for conversation, messages in pages if conversation.id == identity]
            head = max((conversation for conversation, _ in own), key=lambda conversation: conversation.changed)
            await self._take_conversation(head, [at_rest(message) for _, messages in own for message in messages])

    async def _take_conversation(self, conversation: Conversation, messages: list[Message]) -> None:
        transcript = self._room.transcript
        if conversation.id == self.conversation.id:
            self.conversation = max(self.conversation, conversation, key=lambda copy: copy.changed)
            news = [m for m in messages if (own := transcript.get(m.id)) is None or m.revision > own.revision]
            if news:
                self._unsaved |= {message.id: message for message in news}
                transcript.replace(merge(transcript.messages, news))
            self._room.changed(config=True)
        elif messages:
            latest = max(conversation.changed, *(message.created for message in messages))
            ours = max([self.conversation.changed, *(message.created for message in transcript.messages[-1:])])
            known = await self.shelve(conversation, messages)
            if not known and (not transcript.messages or latest > ours):
                await self.show(ConversationEntry(conversation=conversation), merge(messages))

    async def shelve(self, conversation: Conversation, messages: list[Message]) -> bool:
        """Put a conversation into History, merged with any copy there. Returns whether there was one."""
        if (journal := self.journal) is None:
            return False

        def write() -> bool:
            known = journal.conversation(conversation.id)
            entry = known.entry if known else ConversationEntry(conversation=conversation)
            journal.write(None, conversation.id, entry.model_dump_json(), [journals.row(m) for m in messages])
            return known is not None

        try:
            return await on_disk(write)
        except JournalError as error:
            self._report(error)
            return False

    async def show(self, entry: ConversationEntry, messages: list[Message]) -> None:
        """Make another conversation the current one."""
        await self.write_journal()
        self.conversation, self.threads = entry.conversation, entry.threads
        self._unsaved = {message.id: message for message in messages}
        self._room.transcript.replace(messages)
        self._room.changed(config=True)

    def view_arrived(self, view: View) -> None:
        self.follow_path(view.notebook)
        self.output.view_arrived(view)

    def follow_path(self, shown: str | None) -> None:
        """The kernel is not told when its notebook is renamed, but the view is."""
        place = self.place
        if not shown or place.notebook.path is None:
            return
        known, shown = place.notebook.path.as_posix(), shown.rpartition(":")[2]  # collaboration adds a drive
        if known.endswith(f"/{shown}"):
            self._root = known.removesuffix(shown)
        elif not place.notebook.path.exists():
            moved = Path(self._root, shown) if self._root else place.notebook.path.with_name(Path(shown).name)
            if moved.exists():
                RENAMED[place.notebook.path] = moved
                place.scope, place.notebook = str(moved), SavedNotebook(moved)
                if journal := self.journal:
                    background.spawn(on_disk(lambda: journal.move(place.scope, place.key, self.id)))
                self._room.changed(config=True)

    # Saving

    def config(self) -> Config:
        roster = self._room.roster
        personas = [SavedPersona.of(member.seat) for member in roster.members.values()]
        now = Config(changed=self._config.changed, personas=personas, active=roster.active, arguments=self.arguments)
        if now != self._config:
            self._config = now.model_copy(update={"changed": time.time()})
        return self._config

    def header(self) -> Header:
        return Header(id=self.id, key=self.place.key, config=self.config())

    def record(self, messages: list[Message], page: int = 0) -> Record:
        conversation, deleted = self.conversation.model_copy(), sorted(self.deleted)
        return Record(**dict(self.header()), conversation=conversation, deleted=deleted, page=page, messages=messages)

    def save_soon(self, delay: float = _DELAY_SECONDS) -> None:
        if self.mode == "off":
            return
        loop = asyncio.get_running_loop()
        if self._timer is None or self._timer.when() > loop.time() + delay:
            if self._timer:
                self._timer.cancel()
            self._timer = loop.call_later(delay, lambda: background.spawn(self._save()))

    async def _save(self) -> None:
        self._timer = None
        await self.restored(hurry=False)
        await self.write_journal()
        self.output.write_soon()

    async def flush(self) -> None:
        await self.restored()
        await self.write_journal()
        await self.output.write_now()

    async def write_journal(self) -> None:
        room, journal = self._room, self.journal
        if journal is None or self.mode == "off":
            self._unsaved.clear()
            return
        chat = ChatEntry(
            **dict(self.header()),
            notebook=self.place.scope,
            conversation=self.conversation.id,
            seats=[member.seat for member in room.roster.members.values()],
            grants=room.live.grants,
            budget=room.budget.dollars,
            budget_from_code=self.budget_from_code,
        )
        entry = ConversationEntry(conversation=self.conversation, threads=self.threads, spending=room.budget.spending)
        heads = chat.model_dump_json(), entry.model_dump_json()
        unsaved, self._unsaved = self._unsaved, {}
        rows = [journals.row(message) for message in unsaved.values()]
        fresh, self._written = bool(rows) or heads != self._written, heads
        try:  # even with nothing to write, wait for a write that is under way
            await on_disk(lambda: journal.write(heads[0], chat.conversation, heads[1], rows) if fresh else None)
        except JournalError as error:
            if chat.conversation == self.conversation.id:
                self._unsaved = unsaved | self._unsaved
            self._written = None
            self._report(error)
        else:
            if fresh and any(banner.id == "journal" for banner in room.banners.all):
                room.banners.set("journal", None)

    def _report(self, error: JournalError) -> None:
        kept = "The notebook still holds the chat." if self.mode == "notebook" else "Export the chat to keep it."
        self._room.banners.set("journal", f"The journal was not saved: {error} {kept}", "error")

    def added(self, message: Message) -> None:
        self.revised(message)

    def revised(self, message: Message) -> None:
        if self.mode != "off":
            self._unsaved[message.id] = message
            self.output.note(message)
            self.save_soon(_LONG_TURN_SECONDS if message.streaming else _DELAY_SECONDS)

    def part_changed(self, message: Message, index: int) -> None:
        self.revised(message)

    def appended(self, message: Message, index: int, text: str) -> None:
        if message.id not in self._unsaved:
            self.revised(message)

    def replaced(self) -> None:
        self.output.note_all()


RENAMED: dict[Path, Path] = {}  # where notebooks have moved since this kernel started
