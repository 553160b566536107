"""Puts a message into the turn that is running, in either of the two ways that agents offer."""

from collections.abc import Callable, Sequence

from ...conversation.parts import Image
from .. import pick
from ..failures import AgentFailure
from ..pick import Json
from .link import Link


class Steering:
    def __init__(self, link: Link, prompt_of: Callable[[Sequence[str | Image]], Json]) -> None:
        self._link, self._prompt_of = link, prompt_of
        self._run_id = ""  # an agent that names its run takes a message for that run

    @property
    def is_offered(self) -> bool:
        return bool(self._run_id) or pick.dig(self._link.handshake, "_meta", "steering", "supported") is True

    @property
    def is_ready(self) -> bool:
        return not self._link.owes_an_answer

    def read(self, update: Json) -> None:
        if isinstance(run := pick.dig(update, "_meta", "goose"), dict) and "activeRunId" in run:
            self._run_id = pick.text(run, "activeRunId")

    async def steer(self, blocks: Sequence[str | Image]) -> bool:
        request = self._prompt_of(blocks)
        try:
            if self._run_id:
                await self._link.request("_goose/unstable/session/steer", request | {"expectedRunId": self._run_id})
                return True
            # Otherwise one that comes just too late would start a turn that no prompt waits for.
            request["_meta"] = {"steering": {"idleBehavior": "promptRequired"}}
            outcome = pick.text(await self._link.request("_session/steering", request), "outcome")
        except AgentFailure as error:
            if error.code is None and error.kind != "crash":
                raise
            return False
        return outcome in ("injected", "startedNewTurn")
