"""Tells which subagent called one of our tools.

The call reaches our server with no word of who made it. The agent announces it too, before or after, and says so there.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from .parts import ToolCall


class Call(NamedTuple):
    tool: str
    arguments: Mapping[str, object]


class Callers:
    def __init__(self, moved: Callable[[ToolCall], None]) -> None:
        self._moved = moved
        self._announced: dict[str, tuple[Call, str | None]] = {}  # by the agent's id for it, with the caller's card
        self._arrived: list[tuple[Call, ToolCall]] = []
        self._paired: set[str] = set()

    def announced(self, call_id: str, call: Call, parent: str | None, *, is_over: bool) -> None:
        """It may be said many times, as the arguments come in."""
        if call_id in self._paired:
            return
        self._announced.pop(call_id, None)
        index = next((index for index, (other, _) in enumerate(self._arrived) if other == call), None)
        if index is not None:
            self._pair(call_id, self._arrived.pop(index)[1], parent)
        elif not is_over:
            self._announced[call_id] = call, parent

    def arrived(self, call: Call, card: ToolCall) -> None:
        call_id = next((call_id for call_id, (other, _) in self._announced.items() if other == call), None)
        if call_id is None:
            self._arrived.append((call, card))
        else:
            self._pair(call_id, card, self._announced.pop(call_id)[1])

    def _pair(self, call_id: str, card: ToolCall, parent: str | None) -> None:
        self._paired.add(call_id)
        if parent:
            card.parent = parent
            self._moved(card)
