"""Keeps the chat's total, and holds it to the budget."""

import asyncio
import math
from typing import TYPE_CHECKING

from ..conversation import wording
from ..conversation.cost import Ledger, Spending
from ..conversation.messages import Message
from ..errors import AgentError, Refusal

if TYPE_CHECKING:
    from ..room.room import Room
    from .turn import Turn

_WARN_AT = 0.8
_RESERVE_FACTOR = 2  # a running turn is taken to cost this many times its persona's costliest so far


def checked_budget(dollars: object) -> float | None:
    if dollars is None:
        return None
    if isinstance(dollars, bool) or not isinstance(dollars, int | float) or not 0 <= dollars < math.inf:
        raise Refusal(f"The budget must be a number of dollars, such as 2.5, not {dollars!r}.")
    return float(dollars)


class Budget:
    """Watches the transcript."""

    def __init__(self, room: "Room") -> None:
        self._room = room
        self.dollars: float | None = None
        self.until_loaded: Spending | None = None  # the saved total, while older messages are still being read
        self._ledger = Ledger()
        self._warned = ""
        self._waiting: dict[Turn, asyncio.Event] = {}
        self._admitted: set[Turn] = set()

    @property
    def spending(self) -> Spending:
        return self.until_loaded or self._ledger.spending

    @property
    def spent(self) -> float:
        return self.spending.dollars or 0.0

    def set(self, dollars: float | None) -> None:
        self.dollars = checked_budget(dollars)
        self._enforce()
        self._room.changed(config=True)

    @property
    def is_reached(self) -> bool:
        return self.dollars is not None and self.spent >= self.dollars

    async def admit(self, turn: "Turn") -> bool:
        """Most agents report a turn's cost at its end. So one starts only if those that run should leave some over."""
        if turn not in self._admitted:
            self._waiting[turn] = admitted = asyncio.Event()
            self._admit_waiting()
            if not admitted.is_set():
                self._room.changed()
                await admitted.wait()
                return True
        return False

    def holds_back(self, turn: "Turn") -> bool:
        return turn in self._waiting

    def turn_ended(self, turn: "Turn") -> None:
        self._waiting.pop(turn, None)
        self._admitted.discard(turn)
        self._admit_waiting()

    def _admit_waiting(self) -> None:
        for turn in list(self._waiting):
            running = [other for other in self._room.turns if other in self._admitted or other.prompt is None]
            if self.dollars is not None and self.spent + sum(map(self._reserve, running)) >= self.dollars:
                return
            self._admitted.add(turn)
            self._waiting.pop(turn).set()
            self._room.changed()

    def _reserve(self, turn: "Turn") -> float:
        """Nothing is known of a persona's first turn, so no other starts beside it."""
        dearest = self._ledger.dearest.get(turn.member.name, math.inf)
        return max(0.0, _RESERVE_FACTOR * dearest - (turn.message.cost or 0.0))

    def check(self) -> None:
        if self.is_reached:
            raise AgentError(f"{self._standing()} Raise it in the chat's menu, or with chat.budget = …, to go on.")

    def added(self, message: Message) -> None:
        self._ledger.enter(message)

    def revised(self, message: Message) -> None:
        self._ledger.enter(message)
        self._enforce()
        self._room.changed()

    def part_changed(self, message: Message, index: int) -> None:
        pass

    def appended(self, message: Message, index: int, text: str) -> None:
        pass

    def replaced(self) -> None:
        self._ledger = Ledger(self._room.transcript.messages)
        self._enforce()
        self._room.changed()

    def _standing(self) -> str:
        spent = self.spending.footed or self.spent
        return f"This chat has spent {wording.dollars(spent)} of its {wording.dollars(self.dollars or 0)} budget."

    def _enforce(self) -> None:
        room, limit = self._room, math.inf if self.dollars is None else self.dollars
        stage = "reached" if self.spent >= limit else "near" if self.spent >= round(_WARN_AT * limit, 9) else ""
        if stage == "reached":
            room.queue.hold()
            for turn in room.turns:
                turn.stop("budget")
        self._admit_waiting()
        if stage != self._warned or any(banner.id == "budget" for banner in room.banners.all):
            self._warned = stage
            text = self._standing() + (" Nothing more is sent until you raise it." if stage == "reached" else "")
            room.banners.set("budget", text if stage else None, "error" if stage == "reached" else "warning")
