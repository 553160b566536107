"""Where and how a chat is saved, and the record that is saved there."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from ..conversation.messages import Message
from ..conversation.personas import Manner
from ..engine.state import Store
from ..shape import later_than
from ..signals import Signal
from ..storage.identity import Finder
from ..storage.journal import ConversationEntry, Journal
from ..storage.notebook import SavedCell
from ..storage.place import Place
from ..storage.record import Config, Header, Record, SavedPersona
from ..wire.state import SaveMode

_disk = ThreadPoolExecutor(1, "notebook-chat-disk")  # one, so that writes keep their order


async def on_disk[T](work: Callable[[], T]) -> T:
    try:
        future = _disk.submit(work)
    except RuntimeError:  # the interpreter is shutting down, and this is the last save
        return work()
    return await asyncio.shield(asyncio.wrap_future(future))


class Stores:
    def __init__(self, store: Store, place: Place, mode: SaveMode) -> None:
        self.store, self.place, self.mode_from_code = store, place, mode
        self.full = False  # the notebook holds results too
        self.held_results: set[str] = set()  # messages whose results the notebook already had, and so keeps
        self.journal: Journal | None = None
        self.last_config = Config()
        self.shown = self.browser_writes = False  # a browser has had it, and one that can reach the open document
        self.live_cells: Callable[[], Awaitable[list[SavedCell] | None]] = partial(asyncio.sleep, 0, None)
        self.former_keys: set[str] = set()  # under which the notebook's metadata may still have it
        self._shown_path: str | None = None
        self.moved: Signal[()] = Signal()
        self.restoring: asyncio.Task[None] | None = None
        self.wanted = asyncio.Event()
        self.looking = asyncio.Lock()  # held while it may yet turn out to be another chat
        self.switching = asyncio.Lock()  # held while one conversation gives way to another

    @property
    def mode(self) -> SaveMode:
        return "local" if self.store.state.kept_out and self.mode_from_code == "notebook" else self.mode_from_code

    async def restored(self, *, hurry: bool = True) -> None:
        """Wait until the conversation is there in whole: read from the stores, and not about to be left."""
        if self.restoring and not self.restoring.done():
            if hurry:
                self.wanted.set()
            await asyncio.shield(self.restoring)
        async with self.switching:
            pass

    @property
    def last_words(self) -> object:
        """Changes when something is said, or another conversation is shown."""
        said = (message.id for message in reversed(self.store.transcript.messages) if message.role != "system")
        return self.store.state.conversation.id, next(said, None)

    def follow_path(self, shown: str | None) -> None:
        file, before = self.place.file, self.place.home.notebook
        if shown and shown != self._shown_path:
            self._shown_path = shown
            file.follow_browser(shown)
        if file.scope != before:
            self.moved()

    async def finder(self) -> Finder:
        """Among the other chats, as the notebook is now."""
        return await self.finder_with(await self.live_cells())

    async def finder_with(self, live: list[SavedCell] | None) -> Finder:
        self.place.read_notebook()
        return await on_disk(lambda: self.place.finder(live))

    def header(self) -> Header:
        state, changed = self.store.state, self.last_config.changed
        personas = [SavedPersona.of(config) for config in state.personas.values()]
        now = Config(
            changed=changed, personas=personas, active=state.active, arguments=state.arguments, kept_out=state.kept_out
        )
        if now != self.last_config:
            self.last_config = now.model_copy(update={"changed": later_than(changed)})
        return Header(id=state.id, key=self.place.home.key, config=self.last_config)

    def conversation_entry(self) -> ConversationEntry:
        state = self.store.state
        personas = {
            key: Manner(choices=SavedPersona.of(config).onto(None).choices, instructions=config.instructions)
            for key, config in state.personas.items()
        }
        return ConversationEntry(conversation=state.conversation, threads=state.sessions, personas=personas)

    def record(self, messages: list[Message] | None, page: int = 0) -> Record:
        """None leaves the conversation out."""
        state, mark = self.store.state, self.place.home.mark
        record = Record(**dict(self.header()), deleted=sorted(state.deleted), mark=mark, page=page)
        shown = {} if messages is None else {"conversation": state.conversation, "messages": messages}
        return record.model_copy(update=shown)

    def whole_record(self) -> Record:
        """The conversation as it is now, safe to read on another thread."""
        return self.record([m.model_copy(deep=True) if m.streaming else m for m in self.store.transcript.messages])
