"""Keeps a chat's journal up to date, and fills it again if it vanishes or falls behind."""

import asyncio
from collections.abc import Callable

from .. import processes
from ..banners import Banners
from ..conversation.conversation import Conversation
from ..conversation.cost import Spending
from ..conversation.messages import Message
from ..errors import Refusal
from ..shape import new_id
from ..signals import Signal
from ..storage import homes
from ..storage import journal as journals
from ..storage.homes import Home
from ..storage.journal import ChatEntry, Journal
from .stores import Stores, on_disk


class JournalWriter:
    def __init__(self, stores: Stores, spending: Callable[[], Spending], banners: Banners) -> None:
        self._stores, self._spending, self._banners = stores, spending, banners
        self.unsaved: dict[str, Message] = {}
        self.deleted_elsewhere: Signal[list[Message]] = Signal()  # with what has been said here since
        self.is_open = True
        self._written: tuple[str, str] | None = None
        self._writing = asyncio.Lock()

    @property
    def is_current(self) -> bool:
        """Whether the last write went through."""
        return self._stores.journal is not None and self._written is not None

    async def write(self) -> None:
        await asyncio.shield(asyncio.ensure_future(self._write()))

    async def _write(self) -> None:
        async with self._writing:
            stores, conversation = self._stores, self._stores.store.state.conversation.id
            unsaved, self.unsaved = self.unsaved, {}
            if stores.journal is None or stores.mode == "off":
                return
            try:
                await self._bring_up_to_date(stores.journal, unsaved)
            except Refusal as error:
                if conversation == stores.store.state.conversation.id:
                    self.unsaved = unsaved | self.unsaved
                self._written = None
                self._report(error)
            else:
                self._banners.set("journal", None)

    async def _bring_up_to_date(self, journal: Journal, unsaved: dict[str, Message]) -> None:
        stores, place = self._stores, self._stores.place
        state, messages, heads = stores.store.state, stores.store.transcript.messages, self._heads()
        rows = list(map(journals.row, unsaved.values()))

        def write() -> tuple[Home, str]:
            home = place.look_at_file(has_metadata=stores.browser_writes)
            home = home.but(holder=processes.own_identity() if self.is_open else None, shown=home.shown or stores.shown)
            stored = homes.read(home.journal)
            if stored and stored.opened > home.opened and stored.file != home.file and stored.notebook != home.notebook:
                return home, "taken"
            changed = rows or heads != self._written
            found = journal.write(heads[0], state.conversation.id, heads[1], rows) if changed else journal.check()
            if stored and stored.opened > home.opened and stored.held_elsewhere:
                return home, found  # a second kernel has opened it since, and keeps the hints
            if home != stored and journal.path.exists():
                homes.write(home)
            return home, found

        before = place.home
        home, found = await on_disk(write)
        if place.home is before:
            place.home = home
        if home.notebook != before.notebook:
            stores.moved()
        if found == "taken":  # its cell has gone to another notebook, and what is said here must not follow it
            if rows:
                place.home = home.but(journal=new_id())
                place.register()
                stores.journal = place.home.file_of_journal
                await self._bring_up_to_date(stores.journal, {message.id: message for message in messages})
            return
        if found == "changed":
            self._written, rows = None, list(map(journals.row, messages))
            await on_disk(lambda: list(map(journal.delete, state.deleted)))
            _, found = await on_disk(write)
        self._written = heads
        if found == "deleted" and state.conversation.id == stores.store.state.conversation.id:
            self.deleted_elsewhere([*(unsaved | self.unsaved).values()])

    def _heads(self) -> tuple[str, str]:
        stores, state = self._stores, self._stores.store.state
        chat = ChatEntry(
            **dict(stores.header()),
            notebook=stores.place.file.scope,
            conversation=state.conversation.id,
            seats=list(state.personas.values()),
            grants=list(state.grants),
            queue=[item for item in state.queue.values() if not item.awaited],  # a waiting cell would send it again
            budget=state.budget,
            budget_from_code=state.budget_from_code,
            in_notebook=stores.mode == "notebook",
            old_results=state.old_results,
        )
        entry = stores.conversation_entry().model_copy(update={"spending": self._spending()})
        return chat.model_dump_json(), entry.model_dump_json()

    async def shelve(self, conversation: Conversation, messages: list[Message]) -> bool:
        """Put a conversation into History, merged with any copy there. Returns whether there was one."""
        try:
            journal = self._stores.journal
            return bool(journal and await on_disk(lambda: journal.shelve(conversation, messages)))
        except Refusal as error:
            self._report(error)
            return False

    def _report(self, error: Refusal) -> None:
        in_notebook = self._stores.mode == "notebook"
        kept = "The notebook still holds the chat." if in_notebook else "Export the chat to keep it."
        self._banners.set("journal", f"The journal was not saved: {error} {kept}", "error")
