"""Starts an agent only to learn its version and whether it is signed in."""

from dataclasses import dataclass, field

from ...conversation.parts import Choice, Notice, Question, ToolCall
from .. import pick
from ..acp.session import Session
from ..failures import AgentFailure
from ..interface import LinkAnswer, SignInLink
from ..log import AgentLog
from ..pick import Json
from ..process.launch import Launch
from ..vendors.base import AgentSpec
from . import status


@dataclass
class Findings:
    handshake: Json = field(default_factory=dict)
    account: str | None = None
    failure: AgentFailure | None = None

    @property
    def version(self) -> str:
        return pick.text(self.handshake, "agentInfo", "version")


class _Nobody:
    def info_changed(self) -> None: ...
    def work_began(self) -> None: ...
    def notice(self, notice: Notice) -> None: ...
    async def permit(self, call: ToolCall, question: str, choices: list[Choice]) -> None: ...
    async def inquire(self, question: Question) -> None: ...
    def link_completed(self, link_id: str) -> None: ...

    async def offer_link(self, link: SignInLink) -> LinkAnswer:
        return "decline"


async def probe(name: str, agent: AgentSpec, how: Launch) -> Findings:
    """Sends no prompt, so it costs nothing."""
    session = await Session.start(name, agent, how, AgentLog(), _Nobody(), [])
    try:
        await session.initialize()
        await session.begin()
        await session.account.refresh()
        failure = session.account.hosted_fallback() or session.account.signed_out()
    except AgentFailure as error:
        failure = error
    finally:
        await session.close()
    if failure is None or failure.kind == "sign_in":
        status.remember(agent, is_signed_in=failure is None)
    return Findings(session.link.handshake, session.info.account, failure)
