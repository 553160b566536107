"""One chat: its parts, wired together. A room outlives its widget when the cell is run again."""

import asyncio
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..agents.interface import McpServer
from ..banners import Banners
from ..conversation.messages import Message
from ..conversation.parts import Access, Notice, ToolCall
from ..conversation.personas import Thread
from ..conversation.transcript import Transcript
from ..engine.budget import Budget
from ..engine.folder_trust import FolderTrust
from ..engine.member import Member
from ..engine.queue import Queue
from ..engine.roster import Roster
from ..errors import AgentError
from ..hosts import background
from ..hosts.channel import Channel
from ..persistence.autosave import Saving
from ..storage.record import Record
from ..tools.kernel_tools import Live
from ..view.browsers import Views
from ..view.publisher import Publisher

if TYPE_CHECKING:
    from ..engine.turn import Turn
    from ..persistence.history import History
    from ..view.commands import Commands
    from .setup import Setup

_VIEW_PATIENCE_SECONDS = 60


class Room:
    def __init__(self, cwd: str) -> None:
        self.cwd = cwd
        self.closed = False
        self.attended = False  # a person may be at the notebook
        self.channel: Channel | None = None
        self.show_widget: Callable[[], None] = lambda: None
        self.set_traits: Callable[[dict[str, Any]], set[str]] = lambda values: set()
        self.turns: list[Turn] = []
        self._unsettled = self._config_changed = False
        self.transcript = Transcript()
        self.publisher = Publisher(self)
        self.banners = Banners(self.changed)
        self.trust = FolderTrust(self.unattended, lambda notice: self.tell(notice, once=True), self.changed)
        self.views = Views(self)
        self.queue = Queue(self)
        self.budget = Budget(self)
        self.roster = Roster(self)
        self.saving = Saving(self)
        self.live = Live(self)
        self.transcript.watchers += [self.publisher, self.budget, self.saving]

    # Showing a chat needs none of these three, so they are not imported with it.

    @cached_property
    def commands(self) -> "Commands":
        from ..view.commands import Commands
        from . import handlers  # noqa: F401 (importing them registers them)

        return Commands(self)

    @cached_property
    def history(self) -> "History":
        from ..persistence.history import History

        return History(self)

    @cached_property
    def setup(self) -> "Setup":
        from .setup import Setup

        return Setup(self)

    @property
    def title(self) -> str:
        return self.saving.conversation.title

    def traits(self) -> dict[str, Any]:
        return {
            "roster": [member.name for member in self.roster.members.values()],
            "active": self.roster.active,
            "cost": self.budget.spent,
            "title": self.title,
            "busy": self.queue.busy,
        }

    def changed(self, *, config: bool = False) -> None:
        """Something beside the messages has changed. `config` says that it should be saved."""
        self._config_changed |= config
        if not self._unsettled:
            self._unsettled = True
            asyncio.get_running_loop().call_soon(self.settle)

    def settle(self) -> None:
        """Pass on what has changed: to the traits now, and to the views and the stores soon."""
        if self._unsettled:
            save, self._unsettled, self._config_changed = self._config_changed, False, False
            self.publisher.state_changed(self.set_traits(self.traits()))
            if save:
                self.saving.save_soon()

    def rename(self, title: str) -> None:
        self.saving.conversation.rename(title)
        self.changed(config=True)

    def record(self) -> Record:
        """The whole conversation as it is now, safe to read on another thread."""
        return self.saving.record([m.model_copy(deep=True) if m.streaming else m for m in self.transcript.messages])

    def check_open(self) -> None:
        if self.closed:
            raise AgentError("This chat is closed. Run its cell again, or make a new Chat().")

    async def stop(self, persona: str | None = None) -> None:
        self.queue.hold(persona)
        for member in self.roster.members.values():
            if persona in (None, member.name):
                member.stopped_at = asyncio.get_running_loop().time()
        turns = [turn for turn in self.turns if persona in (None, turn.member.name)]
        for turn in turns:
            turn.stop()
        while turns:  # an agent that goes on by itself is stopped at once
            await asyncio.wait([turn.task for turn in turns])
            turns = [turn for turn in self.turns if turn.stopping.is_set() and not turn.task.done()]

    async def close(self) -> None:
        self.closed = True
        self.queue.hold()
        await asyncio.shield(background.spawn(self._wind_up()))  # an interrupt must not leave agents running

    async def _wind_up(self) -> None:
        await self.setup.close()
        await self.roster.end_agents()
        await self.live.close()
        self.changed()
        self.settle()
        await self.saving.flush()

    # What personas need of their chat.

    @property
    def remembers(self) -> bool:
        return self.saving.mode != "off"

    @property
    def access(self) -> Access:
        return self.live.access

    def follow(self, member: Member) -> None:
        if self.closed or self.roster.members.get(member.name.casefold()) is not member:
            member.stop_agent(patient=False)
        else:
            self.queue.follow(member)

    async def admit(self, turn: "Turn") -> bool:
        return await self.budget.admit(turn)

    def tell(self, notice: Notice, *, once: bool = False) -> None:
        if not (once and any(message.parts == [notice] for message in self.transcript.messages)):
            self.transcript.add(Message(role="system", parts=[notice]))

    def titled(self, title: str) -> None:
        self.saving.conversation.suggest_title(title)
        self.changed(config=True)

    def thread(self, persona: str) -> Thread:
        threads = self.saving.threads
        return threads.get(persona) or threads.setdefault(persona, Thread())

    def servers_for(self, member: Member) -> list[McpServer]:
        return self.live.servers_for(member)

    @property
    def briefing(self) -> str:
        return self.live.briefing

    async def screen(self, member: Member, call: ToolCall) -> str | None:
        return self.live.screen(member, call)

    async def unattended(self) -> None:
        if self.attended or self.views.all:
            self.show_widget()
            try:
                await asyncio.wait_for(self.views.ever_seen.wait(), _VIEW_PATIENCE_SECONDS)
            except TimeoutError:
                return
            await asyncio.Event().wait()  # a person who has reloaded or stepped away will be back
