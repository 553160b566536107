"""Starts an agent only to learn its version and whether it is signed in."""

from dataclasses import dataclass, field

from ...conversation.parts import Choice, Notice, Question, ToolCall
from .. import pick
from ..acp.session import Session
from ..catalog import Agent
from ..failures import AgentFailure
from ..log import AgentLog
from ..pick import Json
from ..process.agent_process import AgentProcess
from ..process.launch import Launch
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
    def facts_changed(self) -> None: ...
    def work_began(self) -> None: ...
    def notice(self, notice: Notice) -> None: ...
    async def permit(self, call: ToolCall, question: str, choices: list[Choice]) -> None: ...
    async def inquire(self, question: Question) -> None: ...


async def probe(name: str, agent: Agent, how: Launch) -> Findings:
    """Sends no prompt, so it costs nothing."""
    session = Session(name, agent, await AgentProcess.start(how, AgentLog()), how.cwd, _Nobody())
    try:
        await session.initialize()
        await session.begin([])
        await session.ask_sign_in_state()
        failure = session.hosted_fallback() or session.signed_out()
    except AgentFailure as error:
        failure = error
    finally:
        await session.close()
    if failure is None or failure.failure.kind == "sign_in":
        status.remember(agent, is_signed_in=failure is None)
    return Findings(session.link.handshake, session.facts.account, failure)
