"""Where and how a chat is saved, and the record that is saved there."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from .. import background
from ..conversation.messages import Message
from ..engine.state import Store
from ..signals import Signal
from ..storage.journal import Journal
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
        self.moved: Signal[()] = Signal()
        self.restoring: asyncio.Task[None] | None = None
        self.wanted = asyncio.Event()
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

    def follow_path(self, shown: str | None) -> None:
        if self.place.follow(shown):
            if journal := self.journal:
                background.spawn(on_disk(partial(journal.move, self.place.scope, self.place.key, self.store.state.id)))
            self.moved()

    def header(self) -> Header:
        state, changed = self.store.state, self.last_config.changed
        personas = [SavedPersona.of(config) for config in state.personas.values()]
        now = Config(
            changed=changed, personas=personas, active=state.active, arguments=state.arguments, kept_out=state.kept_out
        )
        if now != self.last_config:
            self.last_config = now.model_copy(update={"changed": time.time()})
        return Header(id=state.id, key=self.place.key, config=self.last_config)

    def record(self, messages: list[Message], page: int = 0) -> Record:
        conversation, deleted = self.store.state.conversation, sorted(self.store.state.deleted)
        return Record(**dict(self.header()), conversation=conversation, deleted=deleted, page=page, messages=messages)

    def whole_record(self) -> Record:
        """The conversation as it is now, safe to read on another thread."""
        return self.record([m.model_copy(deep=True) if m.streaming else m for m in self.store.transcript.messages])
