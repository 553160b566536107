"""Keeps a chat's journal up to date."""

from collections.abc import Callable

from ..banners import Banners
from ..conversation.conversation import Conversation
from ..conversation.cost import Spending
from ..conversation.messages import Message
from ..storage import journal as journals
from ..storage.journal import ChatEntry, ConversationEntry, JournalError
from .stores import Stores, on_disk


class JournalWriter:
    def __init__(self, stores: Stores, spending: Callable[[], Spending], banners: Banners) -> None:
        self._stores, self._spending, self._banners = stores, spending, banners
        self.unsaved: dict[str, Message] = {}
        self._written: tuple[str, str] | None = None

    @property
    def is_current(self) -> bool:
        """Whether the last write went through."""
        return self._stores.journal is not None and self._written is not None

    async def write(self) -> None:
        stores, state, journal = self._stores, self._stores.store.state, self._stores.journal
        unsaved, self.unsaved = self.unsaved, {}
        if journal is None or stores.mode == "off":
            return
        chat = ChatEntry(
            **dict(stores.header()),
            notebook=stores.place.scope,
            conversation=state.conversation.id,
            seats=list(state.personas.values()),
            grants=list(state.grants),
            queue=[item for item in state.queue.values() if not item.awaited],  # a waiting cell would send it again
            budget=state.budget,
            budget_from_code=state.budget_from_code,
            notebook_holds_results=stores.full or bool(stores.held_results),
            old_results=state.old_results,
        )
        entry = ConversationEntry(conversation=state.conversation, threads=state.sessions, spending=self._spending())
        heads, rows = (chat.model_dump_json(), entry.model_dump_json()), list(map(journals.row, unsaved.values()))
        fresh, self._written = bool(rows) or heads != self._written, heads
        try:  # even with nothing to write, wait for a write that is under way
            await on_disk(lambda: journal.write(heads[0], chat.conversation, heads[1], rows) if fresh else None)
        except JournalError as error:
            if chat.conversation == stores.store.state.conversation.id:
                self.unsaved = unsaved | self.unsaved
            self._written = None
            self._report(error)
        else:
            if fresh:
                self._banners.set("journal", None)

    async def shelve(self, conversation: Conversation, messages: list[Message]) -> bool:
        """Put a conversation into History, merged with any copy there. Returns whether there was one."""
        if (journal := self._stores.journal) is None:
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

    def _report(self, error: JournalError) -> None:
        in_notebook = self._stores.mode == "notebook"
        kept = "The notebook still holds the chat." if in_notebook else "Export the chat to keep it."
        self._banners.set("journal", f"The journal was not saved: {error} {kept}", "error")
