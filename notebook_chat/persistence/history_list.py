"""What History lists: a chat's earlier conversations, those that no cell claims, and its agents' own sessions."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self

from ..agents.failures import AgentFailure
from ..conversation.messages import Message
from ..engine.member import Member
from ..engine.roster import Roster
from ..errors import Refusal
from ..storage.journal import ConversationEntry, Journal, JournalError, Summary
from ..storage.notebook import SavedNotebook
from ..storage.place import OPEN_KEYS
from ..storage.record import messages_of
from ..wire.sessions import History, HistoryEntry
from .stores import Stores, on_disk

Source = Literal["chat", "unclaimed"]


@dataclass
class Kept:
    """One of our own conversations."""

    source: Source
    summary: Summary
    store: Journal | list[Message]

    @classmethod
    def in_memory(cls, source: Source, entry: ConversationEntry, messages: list[Message]) -> Self:
        return cls(source, Summary(entry, len(messages), messages[-1].created, messages[0].text[:80]), messages)

    async def messages(self) -> list[Message]:
        store, identity = self.store, self.summary.entry.conversation.id
        return store if isinstance(store, list) else await on_disk(lambda: store.messages(identity))


@dataclass
class ForeignSession:
    """One that an agent has, and that no conversation of ours began."""

    persona: str
    id: str
    title: str


class HistoryList:
    def __init__(self, stores: Stores, roster: Roster) -> None:
        self._stores, self._roster = stores, roster
        self.unjournalled: dict[str, Kept] = {}  # with no journal, New chat must still lose nothing
        self._kept: dict[str, Kept] = {}
        self._sessions: dict[str, ForeignSession] = {}

    def take(self, entry_id: str) -> Kept | ForeignSession:
        """Each entry serves once: after that, what was listed of it is out of date."""
        found = self._kept.pop(entry_id, None) or self._sessions.pop(entry_id, None)
        if found is None:
            raise Refusal("That conversation is no longer in the history. Open History again.")
        return found

    def find(self, conversation: str) -> Kept | None:
        return self._kept.get(conversation)

    def forget(self, entry_id: str) -> None:
        self._kept.pop(entry_id, None)
        self.unjournalled.pop(entry_id, None)

    async def own(self) -> History:
        stores, problems = self._stores, list[str]()
        stored = await on_disk(lambda: [*self._stored(problems)]) if stores.journal and stores.mode != "off" else []
        self._kept, state = {}, stores.store.state
        for kept in [*self.unjournalled.values(), *stored]:
            identity = kept.summary.entry.conversation.id
            if kept.summary.count and identity != state.conversation.id and identity not in state.deleted:
                self._kept.setdefault(identity, kept)
        entries = [
            HistoryEntry(
                id=identity,
                source=kept.source,
                title=kept.summary.entry.conversation.title or kept.summary.opening,
                updated=kept.summary.updated,
                messages=kept.summary.count,
            )
            for identity, kept in self._kept.items()
        ]
        return _newest_first(entries, problems)

    async def agents(self) -> History:
        await self.own()
        threads = [self._stores.store.state.sessions, *(kept.summary.entry.threads for kept in self._kept.values())]
        ours = {thread.session_id for by_persona in threads for thread in by_persona.values()}
        entries: list[HistoryEntry] = []
        problems: list[str] = []

        async def ask(member: Member) -> None:
            try:
                session = await member.ready()
                found = await session.stored.all() if session.stored else []
            except AgentFailure as error:
                problems.append(error.message)
                return
            for listed in found:
                if listed.id not in ours and listed.id != session.id:
                    ours.add(listed.id)
                    entry = HistoryEntry(
                        id=f"agent:{listed.id}",
                        source="agent",
                        title=listed.title[:200],
                        updated=listed.updated,
                        persona=member.name,
                        deletable=bool(session.stored and session.stored.can_delete),
                    )
                    self._sessions[entry.id] = ForeignSession(member.name, listed.id, entry.title)
                    entries.append(entry)

        await asyncio.gather(*(ask(member) for member in self._roster.members.values() if not member.chat.closed))
        return _newest_first(entries, problems)

    def _stored(self, problems: list[str]) -> Iterator[Kept]:
        stores = self._stores
        notebook = SavedNotebook(stores.place.notebook.path)
        cell_ids = {cell.id for cell in notebook.cells}

        def claimed(key: str) -> bool:
            if key.startswith("name:"):
                return key in OPEN_KEYS or any(key.removeprefix("name:") in cell.source for cell in notebook.cells)
            return key in OPEN_KEYS or key.removeprefix("cell:").rpartition("#")[0] in cell_ids

        for journal in sorted(Journal.find(stores.place.scope), key=lambda journal: journal != stores.journal):
            try:
                chat, own = journal.chat(), journal == stores.journal
                if own or (chat and (chat.key == stores.place.key or not claimed(chat.key))):
                    for summary in journal.conversations():
                        yield Kept("chat" if own else "unclaimed", summary, journal)
            except JournalError as error:
                problems.append(str(error))
        for key in notebook.keys:
            records = [] if claimed(key) else [r for r in notebook.find(key).records if r.conversation]
            if (messages := messages_of(records)) and (conversation := records[0].conversation):
                yield Kept.in_memory("unclaimed", ConversationEntry(conversation=conversation), messages)


def _newest_first(entries: list[HistoryEntry], problems: list[str]) -> History:
    return History(entries=sorted(entries, key=lambda entry: -(entry.updated or 0)), problems=problems)
