"""The turns that are running. Each is announced as it begins and ends."""

import asyncio
import math
from collections.abc import Sequence

from ..conversation.messages import Message
from ..limits import CANCEL_SECONDS
from ..signals import Signal
from .approvals import Approver
from .context import Context
from .member import Member
from .turn import Turn


class Turns:
    def __init__(self, chat: Context) -> None:
        self.running: list[Turn] = []
        self.began: Signal[Turn] = Signal()
        self.ended: Signal[Turn] = Signal()
        for signal in (self.began, self.ended):
            signal.listeners.append(lambda _: chat.changed())

    def of(self, persona: str) -> Turn | None:
        return next((turn for turn in reversed(self.running) if turn.member.name == persona), None)

    def answer(self, member: Member, question: Message, names: Sequence[str], approver: Approver | None) -> Turn:
        member.stopped_at = -math.inf
        return self._run(Turn(member, question, names, approver))

    def follow(self, member: Member) -> None:
        turn = self._run(Turn(member, None))
        if asyncio.get_running_loop().time() - member.stopped_at < CANCEL_SECONDS:
            turn.stop(with_agent=True)  # it has gone on just as it was told to stop, so only ending it is sure

    async def stop(self, persona: str | None) -> None:
        turns = [turn for turn in self.running if persona in (None, turn.member.name)]
        for turn in turns:
            turn.stop()
        while turns:  # an agent that goes on by itself is stopped at once
            await asyncio.wait([turn.task for turn in turns])
            turns = [turn for turn in self.running if turn.stopping.is_set() and not turn.task.done()]

    def _run(self, turn: Turn) -> Turn:
        self.running.append(turn)
        turn.task.add_done_callback(lambda _: self._end(turn))
        self.began(turn)
        return turn

    def _end(self, turn: Turn) -> None:
        self.running.remove(turn)
        self.ended(turn)
