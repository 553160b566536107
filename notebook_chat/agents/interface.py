"""What a session needs from its owner, and what it gives back. Light to import, unlike the session itself."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..conversation.parts import Choice, Notice, Question, ToolCall


class Owner(Protocol):
    def facts_changed(self) -> None: ...

    def work_began(self) -> None:
        """The agent is doing what no prompt asked for. Its updates wait for `Session.follow`."""

    def notice(self, notice: Notice) -> None:
        """The agent said something outside any turn."""

    async def permit(self, call: ToolCall, question: str, choices: list[Choice]) -> Choice | None:
        """None means cancelled."""

    async def inquire(self, question: Question) -> None:
        """Returns once `question` is no longer pending."""


@dataclass(frozen=True)
class McpServer:
    """Reached at `url`, or else started with `command`."""

    name: str
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    command: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    loading: asyncio.Future[Any] | None = None  # until this is done, it would be slow to answer


@dataclass(frozen=True)
class ListedSession:
    id: str
    title: str
    updated: float | None
