"""The pages that agents want the person to open, as when an MCP server needs a sign-in.

An address may hold a secret, and may come outside any turn. So it is in no message, and is never saved.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from ..agents.interface import LinkAnswer, SignInLink
from ..conversation.parts import Notice
from ..errors import Refusal
from ..shape import new_id

_NOBODY = "Nobody was there to open the link. Sign in once from a chat in a notebook, or in the agent's own program."


@dataclass
class Offer:
    persona: str
    link: SignInLink
    tell: Callable[[Notice], None]
    id: str = field(default_factory=new_id)
    answer: asyncio.Future[LinkAnswer] = field(default_factory=asyncio.Future)


class SignInLinks:
    def __init__(self, unattended: Callable[[], Awaitable[None]], changed: Callable[[], None]) -> None:
        self._unattended, self._changed = unattended, changed
        self.offers: dict[str, Offer] = {}  # one that was opened stays until the sign-in is over

    def waits(self, persona: str) -> bool:
        return any(offer.persona == persona and not offer.answer.done() for offer in self.offers.values())

    async def offer(self, offer: Offer) -> LinkAnswer:
        self.offers[offer.id] = offer
        self._changed()
        nobody = asyncio.ensure_future(self._unattended())
        endings: list[asyncio.Future[Any]] = [offer.answer, nobody]
        try:
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
            if nobody.done() and not offer.answer.done():
                self._end(offer, "decline")
                offer.tell(Notice(level="warning", title=f"No sign-in at {offer.link.host}", detail=_NOBODY))
        finally:
            nobody.cancel()
            if not offer.answer.done():
                self._end(offer, "cancel")
        return offer.answer.result()

    def answer(self, offer_id: str, *, opened: bool) -> None:
        if (offer := self.offers.get(offer_id)) is None:
            raise Refusal("That sign-in is already over.")
        if not opened:
            if not offer.answer.done():
                offer.tell(Notice(title=f"The sign-in at {offer.link.host} was declined"))
            self._end(offer, "decline")
        elif not offer.answer.done():
            offer.answer.set_result("accept")
            self._changed()

    def complete(self, persona: str, link_id: str) -> None:
        """Agents say this of a sign-in that failed, too."""
        for offer in [each for each in self.offers.values() if (each.persona, each.link.id) == (persona, link_id)]:
            self._end(offer, "accept")
            offer.tell(Notice(title=f"The sign-in at {offer.link.host} has finished"))

    def withdraw(self, persona: str) -> None:
        for offer in [offer for offer in self.offers.values() if offer.persona == persona]:
            self._end(offer, "cancel")

    def _end(self, offer: Offer, answer: LinkAnswer) -> None:
        if not offer.answer.done():
            offer.answer.set_result(answer)
        del self.offers[offer.id]
        self._changed()
