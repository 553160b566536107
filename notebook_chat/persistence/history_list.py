"""What History lists: this notebook's conversations, those of other notebooks, and the agents' own sessions."""

import asyncio
import contextlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

from ..agents.failures import AgentFailure
from ..conversation.messages import Message
from ..conversation.personas import SessionState
from ..engine.member import Member
from ..engine.roster import Roster
from ..errors import Refusal
from ..storage import homes
from ..storage.homes import Home
from ..storage.identity import Finder
from ..storage.journal import ConversationEntry, Journal, JournalError, Summary
from ..storage.notebook_file import whereabouts
from ..storage.record import messages_of
from ..wire.sessions import History, HistoryEntry, Source
from .stores import Stores, on_disk

_MOST_FOUND = 100


@dataclass
class Kept:
    """A conversation that we have stored."""

    source: Source
    summary: Summary
    store: Journal | list[Message]
    home: Home | None = None  # for one of another chat
    in_use: bool = False  # that chat is open, and shows it
    notebook: Path | None = None  # for one of another notebook
    notebook_gone: bool = False

    @classmethod
    def in_memory(cls, source: Source, entry: ConversationEntry, messages: list[Message]) -> Self:
        return cls(source, Summary(entry, len(messages), messages[-1].created, messages[0].text[:80]), messages)

    @property
    def conversation(self) -> str:
        return self.summary.entry.conversation.id

    @property
    def id(self) -> str:
        return (
            self.conversation
            if self.source == "chat"
            else f"{self.home.journal if self.home else ''}:{self.conversation}"
        )

    @property
    def only_in_file(self) -> bool:
        return self.source != "chat" and self.home is None

    async def messages(self) -> list[Message]:
        store = self.store
        return store if isinstance(store, list) else await on_disk(lambda: store.messages(self.conversation))

    def entry(self) -> HistoryEntry:
        return HistoryEntry(
            id=self.id,
            source=self.source,
            title=self.summary.entry.conversation.title or self.summary.opening,
            updated=self.summary.updated,
            messages=self.summary.count,
            notebook=str(self.notebook) if self.notebook else None,
            notebook_gone=self.notebook_gone,
            in_use=self.in_use,
            deletable=not (self.in_use or self.only_in_file),
        )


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
        self._listed: dict[str, Kept | ForeignSession] = {}

    def find(self, entry_id: str) -> Kept | ForeignSession:
        if found := self._listed.get(entry_id):
            return found
        raise Refusal("That conversation is no longer in the history. Open History again.")

    async def take(self, entry_id: str) -> Kept | ForeignSession:
        """Each entry serves once, and as it is now: another chat may have opened it since it was listed."""
        found = self.find(entry_id)
        del self._listed[entry_id]
        if isinstance(found, Kept) and (listed := found.home):
            finder, foreign = await self._stores.finder(), found.source == "elsewhere"
            others = [home for home in finder.homes if home.journal == listed.journal]
            now = await on_disk(lambda: [*self._of_others(finder, others, [], foreign=foreign)])
            self._listed |= {kept.id: kept for kept in now}
            found = self.find(entry_id)
            del self._listed[entry_id]
        return found

    def forget(self, conversation: str) -> None:
        self._listed.pop(conversation, None)
        self.unjournalled.pop(conversation, None)

    async def ours(self, problems: list[str]) -> dict[str, Kept]:
        """This chat's other conversations, the one that was left last first."""
        state, journal = self._stores.store.state, self._stores.journal
        found = dict(reversed(self.unjournalled.items()))
        try:
            for summary in await on_disk(journal.conversations) if journal else ():
                found.setdefault(summary.entry.conversation.id, Kept("chat", summary, journal or []))
        except JournalError as error:
            problems.append(str(error))
        hidden = {state.conversation.id, *state.deleted}
        return {identity: kept for identity, kept in found.items() if kept.summary.count and identity not in hidden}

    async def of_notebook(self) -> History:
        problems: list[str] = []
        found = list((await self.ours(problems)).values())
        if self._stores.journal:
            finder, known = await self._stores.finder(), {kept.conversation for kept in found}
            found += await on_disk(lambda: [*self._of_notebook(finder, known, problems)])
        return self._list(found, problems)

    async def of_other_notebooks(self, query: str) -> History:
        if not self._stores.journal:
            return History(entries=[])
        finder, problems = await self._stores.finder(), list[str]()

        def search() -> list[Kept]:
            near = finder.of_this_notebook()
            others = [home for home in finder.homes if home not in near and not home.successor]
            return list(islice(self._of_others(finder, others, problems, foreign=True, query=query), _MOST_FOUND + 1))

        found = await asyncio.to_thread(search)  # saving must not wait for it
        if len(found) > _MOST_FOUND:
            problems.append(f"Only the first {_MOST_FOUND} are listed. Search for more of the words.")
        return self._list(found[:_MOST_FOUND], problems)

    async def of_agents(self) -> History:
        left = [kept.summary.entry.threads for kept in self.unjournalled.values()]
        threads = [self._stores.store.state.sessions, *left, *await asyncio.to_thread(self._journalled_threads)]
        ours = {each for by_persona in threads for thread in by_persona.values() for each in thread.ids}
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
                    self._listed[entry.id] = ForeignSession(member.name, listed.id, entry.title)
                    entries.append(entry)

        await asyncio.gather(*(ask(member) for member in self._roster.members.values() if not member.chat.closed))
        return History(entries=sorted(entries, key=lambda entry: -(entry.updated or 0)), problems=problems)

    @staticmethod
    def _journalled_threads() -> list[Mapping[str, SessionState]]:
        """Of every chat, since another notebook's session must not be resumed here."""
        found = []
        for home in homes.every():
            with contextlib.suppress(JournalError):
                found += [summary.entry.threads for summary in home.file_of_journal.conversations()]
        return found

    def _list(self, found: list[Kept], problems: list[str]) -> History:
        self._listed |= {kept.id: kept for kept in found}
        return History(entries=[kept.entry() for kept in found], problems=problems)

    def _of_notebook(self, finder: Finder, known: set[str], problems: list[str]) -> Iterator[Kept]:
        others, state = finder.of_this_notebook(), self._stores.store.state
        yield from self._of_others(finder, others, problems, foreign=False)
        saved, journalled = finder.saved, {state.id, *(home.id for home in others)}
        for chat in saved.keys.keys() - journalled:
            records = [record for record in saved.find(chat).records if record.conversation]
            if (messages := messages_of(records)) and (conversation := records[0].conversation):
                known.add(state.conversation.id)
                if conversation.id not in known | state.deleted:
                    yield Kept.in_memory("cell", ConversationEntry(conversation=conversation), messages)

    def _of_others(
        self, finder: Finder, others: Iterable[Home], problems: list[str], *, foreign: bool, query: str = ""
    ) -> Iterator[Kept]:
        for home in others:
            journal = home.file_of_journal
            try:
                chat, summaries = journal.chat(), [summary for summary in journal.conversations(query) if summary.count]
            except JournalError as error:
                problems.append(str(error))
                continue
            if not summaries:
                continue
            in_cell = not foreign and finder.in_another_cell(home)
            is_open = home.held_elsewhere or (in_cell and finder.is_open(home))
            path = (whereabouts(Path(home.notebook), home.file) or Path(home.notebook)) if foreign else None
            for summary in summaries:
                source: Source = "elsewhere" if foreign else "cell" if in_cell or is_open else "unclaimed"
                in_use = is_open and chat is not None and chat.conversation == summary.entry.conversation.id
                yield Kept(source, summary, journal, home, in_use, path, path is not None and not path.exists())
