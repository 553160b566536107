"""Decides whether an agent may load its folder's settings, asking the person where one can answer."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from ..agents.failures import Untrusted
from ..agents.trust import FolderSettings
from ..conversation.parts import Notice
from ..errors import Refusal
from ..shape import new_id

TrustAnswer = Literal["trust", "without", "cancel"]


@dataclass
class TrustQuestion:
    settings: FolderSettings
    personas: list[str] = field(default_factory=list)  # those that wait for it
    id: str = field(default_factory=new_id)
    answer: asyncio.Future[TrustAnswer] = field(default_factory=asyncio.Future)


class FolderTrust:
    def __init__(
        self, unattended: Callable[[], Awaitable[None]], tell: Callable[[Notice], None], changed: Callable[[], None]
    ) -> None:
        self._unattended, self._tell, self._changed = unattended, tell, changed
        self.from_code: bool | None = None
        self._asking: dict[tuple[str, FolderSettings], TrustQuestion] = {}  # an agent's personas share a card

    @property
    def questions(self) -> list[TrustQuestion]:
        return [asking for asking in self._asking.values() if not asking.answer.done()]

    def leave_to_code(self, trusted: bool | None) -> None:
        """Its word also answers the cards that wait."""
        self.from_code = trusted
        for asking in self._asking.values():
            if trusted is not None and not asking.answer.done():
                asking.answer.set_result("trust" if trusted else "without")

    def waits(self, persona: str) -> bool:
        return any(persona in asking.personas for asking in self._asking.values())

    def known(self, settings: FolderSettings) -> bool | None:
        """None if the person has yet to decide."""
        if not settings.files:
            return True
        return settings.kept_answer() if self.from_code is None else self.from_code

    async def decide(self, persona: str, settings: FolderSettings) -> bool:
        """Whether the agent may load them. Raises if it must not start at all."""
        trusted = self.known(settings)
        if trusted is None:
            trusted = await self._ask(persona, settings)
        if not trusted and settings.unavoidable:
            raise _not_started(persona, settings, "It has no way to leave them out", "or work in another folder")
        if trusted is None and settings.binding:
            raise _not_started(persona, settings, "They choose where messages go", "or False to leave them out")
        if trusted is None:
            detail = f"Nobody was there to trust {settings.names}. Pass trust_folder=True to load them."
            self._tell(Notice(title=f"{persona} started without this folder's settings", detail=detail))
        return bool(trusted)

    def answer(self, request_id: str, answer: TrustAnswer) -> None:
        asking = next((asking for asking in self._asking.values() if asking.id == request_id), None)
        if asking is None or asking.answer.done():
            raise Refusal("That has already been answered.")
        settings = asking.settings
        if answer == "without" and settings.binding:
            raise Refusal("That is not one of the choices.")
        if answer != "cancel":
            settings.keep_answer(trusted=answer == "trust")
        asking.answer.set_result(answer)

    async def _ask(self, persona: str, settings: FolderSettings) -> bool | None:
        """None if nobody can answer."""
        key = settings.agent.name, settings
        asking = self._asking.get(key) or self._asking.setdefault(key, TrustQuestion(settings))
        asking.personas.append(persona)
        self._changed()
        nobody: asyncio.Future[Any] = asyncio.ensure_future(self._unattended())
        try:
            await asyncio.wait([asking.answer, nobody], return_when=asyncio.FIRST_COMPLETED)
        finally:
            nobody.cancel()
            asking.personas.remove(persona)
            if not asking.personas:
                del self._asking[key]
            self._changed()
        if not asking.answer.done():
            return None
        if asking.answer.result() == "cancel":
            raise _not_started(persona, settings, "They were not trusted", "or try again and click Trust")
        return asking.answer.result() == "trust"


def _not_started(persona: str, settings: FolderSettings, why: str, otherwise: str) -> Untrusted:
    return Untrusted(
        f"{persona} was not started, because this folder has settings for it: {settings.names}. {why}. "
        f"If you trust them, pass trust_folder=True to Chat(), {otherwise}."
    )
