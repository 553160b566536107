"""Which conversation a chat is in and where it lives, and keeping its journal up to date."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..conversation.messages import Message
from ..conversation.personas import Thread
from ..conversation.shape import new_id
from ..hosts import background
from ..storage import journal as journals
from ..storage.journal import ChatEntry, ConversationEntry, Journal, JournalError
from ..storage.notebook import SavedNotebook
from ..storage.record import Config, Conversation, Header, Record, SavedPersona, merge
from ..view.browsers import View
from ..wire.state import SaveMode
from .cell_output import CellOutput

if TYPE_CHECKING:
    from ..room.room import Room


_LONG_TURN_SECONDS = 2.0
_DELAY_SECONDS = 0.1  # long enough for a reply's first words to go out first

RENAMED: dict[Path, Path] = {}  # where notebooks have moved since this kernel started
OPEN_KEYS: set[str] = set()  # of the chats in this kernel

_disk = ThreadPoolExecutor(1, "notebook-chat-disk")  # one, so that writes keep their order


async def on_disk[T](work: Callable[[], T]) -> T:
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
        self.mode_from_code: SaveMode = "off"
        self.kept_out = False  # by the person, which outlasts the code
        self.place = Place("", "", SavedNotebook(None), journalled=False)
        self.id = new_id()
        self.journal: Journal | None = None
        self.conversation = Conversation.blank()
        self.threads: dict[str, Thread] = {}
        self.deleted: set[str] = set()
        self.arguments: list[str] | None = None
        self.budget_from_code: float | None = None
        self.unloaded = 0
        self.output = CellOutput(room)
        self.last_config = Config.blank()
        self._unsaved: dict[str, Message] = {}
        self._written: tuple[str, str] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self.restoring: asyncio.Task[None] | None = None
        self.wanted = asyncio.Event()
        self.switching = asyncio.Lock()  # held while one conversation gives way to another
        self._root: str | None = None

    @property
    def mode(self) -> SaveMode:
        return "local" if self.kept_out and self.mode_from_code == "notebook" else self.mode_from_code

    @property
    def notebook_name(self) -> str | None:
        return self.place.notebook.path.name if self.place.notebook.path else None

    @property
    def is_journalled(self) -> bool:
        """Whether the last write went through."""
        return self.journal is not None and self._written is not None

    async def restored(self, *, hurry: bool = True) -> None:
        """Wait until the conversation is there in whole: read from the stores, and not about to be left."""
        if self.restoring and not self.restoring.done():
            if hurry:
                self.wanted.set()
            await asyncio.shield(self.restoring)
        async with self.switching:
            pass

    def absorb(self, messages: list[Message]) -> None:
        """Merge in another copy of this conversation."""
        transcript = self._room.transcript
        if news := [m for m in messages if (own := transcript.get(m.id)) is None or m.rank > own.rank]:
            self._unsaved |= {message.id: message for message in news}
            for thread in self.threads.values():
                thread.bookmark.unfinished += [message.id for message in news if not transcript.get(message.id)]
            transcript.replace(merge(transcript.messages, news))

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
        self._room.live.grants = []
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

    def config(self) -> Config:
        roster = self._room.roster
        personas = [SavedPersona.of(member.seat) for member in roster.members.values()]
        now = Config(
            changed=self.last_config.changed,
            personas=personas,
            active=roster.active,
            arguments=self.arguments,
            kept_out=self.kept_out,
        )
        if now != self.last_config:
            self.last_config = now.model_copy(update={"changed": time.time()})
        return self.last_config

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
            queue=room.queue.unsent,
            budget=room.budget.dollars,
            budget_from_code=self.budget_from_code,
            notebook_holds_results=self.output.holds_results,
            old_results=self.output.old_results,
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
