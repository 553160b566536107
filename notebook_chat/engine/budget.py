"""Keeps the chat's total, and holds it to the budget."""

import asyncio
import math
from typing import Literal

from ..conversation import wording
from ..conversation.cost import Ledger, Spending
from ..conversation.messages import Message
from ..conversation.transcript import Watcher
from ..errors import AgentError, Refusal
from ..signals import Signal
from .context import Context
from .turn import Turn
from .turns import Turns

_WARN_AT = 0.8
_RESERVE_FACTOR = 2  # a running turn is taken to cost this many times its persona's costliest so far


def checked_budget(dollars: object) -> float | None:
    if dollars is None:
        return None
    if isinstance(dollars, bool) or not isinstance(dollars, int | float) or not 0 <= dollars < math.inf:
        raise Refusal(f"The budget must be a number of dollars, such as 2.5, not {dollars!r}.")
    return float(dollars)


class Budget(Watcher):
    def __init__(self, chat: Context, turns: Turns) -> None:
        self._chat, self._turns = chat, turns
        self.saved_total: Spending | None = None  # stands in while older messages are still being read
        self.stage: Literal["", "near", "reached"] = ""
        self.checked: Signal[bool] = Signal()  # and whether the stage is new
        self.reached: Signal[()] = Signal()
        self._ledger = Ledger()
        self._waiting: dict[Turn, asyncio.Event] = {}
        self._admitted: set[Turn] = set()
        chat.transcript.watchers.append(self)
        turns.began.listeners.append(self._turn_began)
        turns.ended.listeners.append(self._turn_ended)

    @property
    def dollars(self) -> float | None:
        return self._chat.store.state.budget

    @property
    def spending(self) -> Spending:
        return (self._chat.transcript.unread and self.saved_total) or self._ledger.spending

    @property
    def spent(self) -> float:
        return self.spending.dollars or 0.0

    @property
    def standing(self) -> str:
        spent = self.spending.footed or self.spent
        return f"This chat has spent {wording.dollars(spent)} of its {wording.dollars(self.dollars or 0)} budget."

    def set(self, dollars: float | None) -> None:
        self._chat.store.update(budget=checked_budget(dollars))
        self._enforce()

    def check(self) -> None:
        if self.stage == "reached":
            raise AgentError(f"{self.standing} Raise it in the chat's menu, or with chat.budget = …, to continue.")

    def holds_back(self, persona: str) -> bool:
        return self._turns.of(persona) in self._waiting

    def added(self, message: Message) -> None:
        self._ledger.enter(message)

    def revised(self, message: Message) -> None:
        self._ledger.enter(message)
        self._enforce()

    def replaced(self, *, only_older: bool) -> None:
        self._ledger = Ledger(self._chat.transcript.messages)
        self._enforce()

    def _turn_began(self, turn: Turn) -> None:
        turn.gates.append(self._admit)
        if turn.prompt is None:
            self._admitted.add(turn)
            if self.stage == "reached":  # it has gone on after it was told to stop, so only ending it is sure
                turn.stop("budget", with_agent=True)

    def _turn_ended(self, turn: Turn) -> None:
        self._waiting.pop(turn, None)
        self._admitted.discard(turn)
        self._admit_waiting()

    async def _admit(self, turn: Turn) -> bool:
        """Most agents report a turn's cost at its end. So one starts only if those that run should leave some over."""
        if turn in self._admitted:
            return False
        self._waiting[turn] = admitted = asyncio.Event()
        self._admit_waiting()
        return not admitted.is_set() and await admitted.wait()

    def _admit_waiting(self) -> None:
        for turn in list(self._waiting):
            if self.dollars is not None and self.spent + sum(map(self._reserve, self._admitted)) >= self.dollars:
                break
            self._admitted.add(turn)
            self._waiting.pop(turn).set()
        self._chat.changed()

    def _reserve(self, turn: Turn) -> float:
        """Nothing is known of a persona's first turn, so no other starts beside it."""
        is_local = turn.member.persona and turn.member.persona.server
        dearest = self._ledger.dearest.get(turn.member.name, 0.0 if is_local else math.inf)
        return max(0.0, _RESERVE_FACTOR * dearest - (turn.message.cost or 0.0))

    def _enforce(self) -> None:
        before, limit = self.stage, math.inf if self.dollars is None else self.dollars
        self.stage = "reached" if self.spent >= limit else "near" if self.spent >= round(_WARN_AT * limit, 9) else ""
        if self.stage == "reached":
            self.reached()
            for turn in self._turns.running:
                turn.stop("budget")
        self._admit_waiting()
        self.checked(self.stage != before)
