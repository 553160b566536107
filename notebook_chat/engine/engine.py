"""Ties the roster, the queue, the budget and the turns together."""

import asyncio

from .. import background
from ..agents.interface import Agents
from .budget import Budget
from .context import Context
from .going_back import GoingBack
from .member import Member
from .queue import Queue
from .roster import Roster
from .turns import Turns


class Engine:
    def __init__(self, cwd: str, agents: Agents) -> None:
        chat = self.chat = Context(cwd, agents)
        self.store, self.transcript, self.changed = chat.store, chat.transcript, chat.changed
        self.turns = Turns(chat)
        self.roster = Roster(chat, self._follow)
        self.budget = Budget(chat, self.turns)
        self.turns.ended.listeners.append(lambda turn: turn.member.work_began())  # before the queue moves on
        self.queue = Queue(chat, self.roster, self.turns, self.budget)
        self.going_back = GoingBack(chat, self.roster, self.turns, self.queue)

    @property
    def busy(self) -> bool:
        return bool(self.turns.running) or any(not (item.held or item.editor) for item in self.queue.waiting)

    async def stop(self, persona: str | None = None) -> None:
        self.queue.hold(persona)
        for member in self.roster.members.values():
            if persona in (None, member.name):
                member.stopped_at = asyncio.get_running_loop().time()
        await self.turns.stop(persona)

    def dismiss(self, member: Member) -> asyncio.Future[None]:
        self.queue.hold(member.name)
        self.store.update(grants=[grant for grant in self.store.state.grants if grant.partition(":")[2] != member.name])
        self.roster.unseat(member)
        return asyncio.shield(background.spawn(member.leave()))  # an interrupt must not leave it running

    async def end_agents(self) -> None:
        await asyncio.gather(*(member.leave() for member in self.roster.members.values()))

    def _follow(self, member: Member) -> None:
        if self.chat.closed or self.roster.members.get(member.name.casefold()) is not member:
            member.stop_agent(patient=False)
        else:
            self.turns.follow(member)
