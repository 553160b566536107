"""A persona on a chat's roster: its choices, and its agent's process while that runs."""

import asyncio
import math
import os
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

from ..agents import consents
from ..agents.acp import leases
from ..agents.acp.meter import Totals
from ..agents.failures import AgentFailure, Untrusted, sign_in_failure
from ..agents.interface import McpServer
from ..agents.log import AgentLog
from ..agents.persona import Persona
from ..agents.process import environment
from ..conversation.controls import Option, Value
from ..conversation.messages import Message
from ..conversation.parts import Access, Choice, Notice, Question, ToolCall
from ..conversation.personas import PersonaConfig, Thread
from ..conversation.transcript import Transcript
from . import choices

if TYPE_CHECKING:
    from ..agents.acp.session import Session
    from ..agents.process.launch import Plan
    from ..agents.setup.methods import Method
    from ..agents.trust import FolderSettings
    from .turn import Turn

Status = Literal["idle", "starting", "working", "needs_you", "failed"]


@dataclass(frozen=True)
class StartedIn:
    """What the agent was given when it started."""

    plan: "Plan"
    settings: "FolderSettings"
    trusted: bool


class Trust(Protocol):
    def waits(self, persona: str) -> bool: ...
    def known(self, settings: "FolderSettings") -> bool | None: ...
    async def decide(self, persona: str, settings: "FolderSettings") -> bool: ...


class Surroundings(Protocol):
    """What a persona needs of the chat it is in."""

    cwd: str
    transcript: Transcript

    @property
    def trust(self) -> Trust: ...
    @property
    def remembers(self) -> bool: ...
    @property
    def briefing(self) -> str: ...
    @property
    def access(self) -> Access: ...
    def changed(self, *, config: bool = False) -> None: ...
    def tell(self, notice: Notice, *, once: bool = False) -> None: ...
    def titled(self, title: str) -> None: ...
    def thread(self, persona: str) -> Thread: ...
    def servers_for(self, member: "Member") -> list[McpServer]: ...

    def follow(self, member: "Member") -> None:
        """Give the work that its agent has begun by itself a turn."""

    async def admit(self, turn: "Turn") -> bool:
        """Returns once the budget has room for the turn, and says whether that took a wait."""

    async def screen(self, member: "Member", call: ToolCall) -> str | None:
        """Why a permission request must be refused without asking, if it must."""

    async def unattended(self) -> None:
        """Returns once it is clear that nobody can answer a request."""


class Member:
    def __init__(self, persona: Persona | None, seat: PersonaConfig, chat: Surroundings) -> None:
        self.persona = persona  # None when a saved chat names one that is not defined here
        self.seat, self.chat = seat, chat
        self.log = AgentLog()
        self.session: Session | None = None
        self.folder: StartedIn | None = None
        self.turns: list[Turn] = []  # its agent may begin work of its own while a turn waits to prompt it
        self.failure: AgentFailure | None = None
        self.unmet: dict[str, str] = {}  # choices that the agent would not take, and why
        self.insisted: set[str] = set()  # choices made in code: a turn fails rather than go on without one
        self.configuring = asyncio.Lock()
        self._starting: asyncio.Task[Session] | None = None
        self._closing: asyncio.Task[None] | None = None
        self._watch: asyncio.Task[None] | None = None
        self.signed_in = False  # a turn has succeeded
        self.key_untried = False  # one was typed in, and no turn has succeeded since
        self.sign_in_methods: list[Method] = []
        self.unanswered: Message | None = None  # it waits for an install or a sign-in
        self.restart_due = False
        self.stopped_at = -math.inf  # when Stop was last asked for, if nothing has been sent since
        self._leased: tuple[str, Totals] | None = None
        self._title = ""

    @property
    def name(self) -> str:
        return self.seat.name

    @property
    def turn(self) -> "Turn | None":
        return self.turns[-1] if self.turns else None

    @property
    def status(self) -> Status:
        if self._starting:
            return "needs_you" if self.chat.trust.waits(self.name) else "starting"
        if self.turn:
            return "needs_you" if self.turn.requests.waiting else "working"
        return "failed" if self.failure or not self.persona else "idle"

    @property
    def options(self) -> list[Option]:
        options = self.session.facts.options.all if self.session else choices.last_known(self.seat)
        return choices.offered(self.persona, options) if self.persona else options

    @property
    def keys(self) -> dict[str, bool]:
        variables = self.persona.agent_spec.key_variables if self.persona else ()
        return {name: name not in self.seat.withheld for name in variables if os.environ.get(name)}

    @property
    def may_lack_variables(self) -> bool:
        failure = None if self.signed_in or not self.persona else self.failure
        return bool(failure and failure.failure.kind != "not_installed" and not isinstance(failure, Untrusted))

    def variables(self) -> environment.Division:
        """Of those withheld, any that its failure names come first."""
        persona, named = self.defined(), re.findall(r"\w+", str(self.failure or ""))
        division = environment.divide(persona.agent_spec, persona.command, persona.env)
        division.withheld.sort(key=lambda name: name not in named)
        return division

    def defined(self) -> Persona:
        if self.persona is None:
            raise AgentFailure(
                f"The persona {self.name} is not defined here. Pass Persona({self.name!r}, …) to Chat(), "
                "add it in Settings, or ask another persona."
            )
        return self.persona

    def hosted_fallback(self) -> AgentFailure | None:
        """No message may be sent to a model that nobody chose and that needs no account."""
        chosen = "model" in self.seat.choices.keys() - self.unmet.keys()
        return self.session.hosted_fallback() if self.session and not chosen else None

    def doubted_key(self, error: AgentFailure) -> AgentFailure | None:
        """Most agents report a wrong key as any other error, and the person needs the card back to type another."""
        if self.key_untried and error.code is not None:
            return sign_in_failure(self.name, self.defined().agent_spec, str(error))
        return None

    def restart_if_consent_changed(self) -> None:
        """Agents read some settings anew as they go, and an answer may have been taken back in another chat."""
        if self.session and (then := self.folder):
            now, persona = then.plan.folder_settings(), self.defined()
            same_folder = now == then.settings and bool(self.chat.trust.known(now)) == then.trusted
            if not (same_folder and then.plan.passed <= consents.passed_variables(persona.agent_spec, persona.command)):
                self.stop_agent()

    def keep_lease(self) -> None:
        session = self.session
        if not (session and self.chat.remembers) or self._leased == (session.id, session.meter.totals):
            return
        if self.chat.thread(self.name).session_id == session.id:
            self._leased = session.id, session.meter.totals.model_copy(deep=True)
            leases.keep(self.name, *self._leased, held=True)

    def warm(self) -> None:
        """Start the agent if it is not running, without waiting for it."""
        if self.session is None and self._starting is None:
            self._starting = asyncio.create_task(self._start(self._closing))
            self._starting.add_done_callback(self._started)
            self.chat.changed()

    async def ready(self) -> "Session":
        self.warm()
        if self.session:
            return self.session
        assert self._starting
        starting = self._starting
        await asyncio.wait([starting])  # unlike awaiting it, this leaves it running for others if we are cancelled
        if starting.cancelled():
            raise AgentFailure(f"{self.name} was stopped while it started.")
        return starting.result()

    async def choose(self, key: str, value: Value) -> None:
        """Set an option now if the agent runs, or else when it starts."""
        persona = self.defined()
        async with self.configuring:
            fallback = self.hosted_fallback()
            if self.session or self._starting:
                value = await choices.apply(await self.ready(), persona, key, value)
            elif key == "model":
                choices.check_allowed(persona, next((o for o in self.seat.options if o.key == key), None), value)
            self.seat.choices[key] = value
            self.unmet.pop(key, None)
            if fallback and not self.hosted_fallback():
                self.failed(None)
        self.facts_changed()
        self.chat.changed(config=True)

    def stop_agent(self, *, patient: bool = True) -> asyncio.Task[None]:
        """End the process. The next message starts another, which resumes the session."""
        starting, session, self._starting, self.session = self._starting, self.session, None, None
        if starting:
            starting.cancel()
        if self._watch:
            self._watch.cancel()
        self._closing = asyncio.create_task(self._close(starting, session, self._closing, patient))
        self.chat.changed()
        return self._closing

    def restart(self) -> None:
        """Have a changed definition hold from the next message, without cutting a reply short."""
        self.restart_due = self.turn is not None
        if not self.turn and (self.session or self._starting):
            self.stop_agent()

    async def leave(self) -> None:
        while turn := self.turn:  # its agent may go on by itself
            turn.stop(with_agent=turn.prompt is None)
            await asyncio.wait([turn.task])
        await self.stop_agent()

    async def _close(
        self,
        starting: "asyncio.Task[Session] | None",
        session: "Session | None",
        earlier: asyncio.Task[None] | None,
        patient: bool,
    ) -> None:
        if pending := [task for task in (starting, earlier) if task]:
            await asyncio.wait(pending)
        if session:
            await session.close(patient=patient)
            if self._leased and self._leased[0] == session.id:
                self._leased = None
                leases.keep(self.name, session.id, session.meter.totals, held=False)
            self.chat.changed(config=True)  # how it ended decides where its cost goes on from

    async def _start(self, closing: asyncio.Task[None] | None) -> "Session":
        from ..agents.launcher import start

        if closing:
            await asyncio.wait([closing])
        session = self.session = await start(self)
        self._watch = asyncio.create_task(self._notice_exit(session))
        return session

    def _started(self, task: "asyncio.Task[Session]") -> None:
        if self._starting is task:
            self._starting = None
        if not task.cancelled():
            error = task.exception()
            self.failed(error if error is None or isinstance(error, AgentFailure) else AgentFailure(repr(error)))
        self.facts_changed()
        self.work_began()

    def failed(self, failure: AgentFailure | None) -> None:
        self.failure = failure
        if failure and failure.failure.kind == "sign_in":
            self.remember_sign_in(signed_in=False)

    def remember_sign_in(self, *, signed_in: bool) -> None:
        from ..agents.setup import status

        self.signed_in = signed_in
        if self.persona and self.chat.remembers:
            status.remember(self.persona.agent_spec, is_signed_in=signed_in)

    async def _notice_exit(self, session: "Session") -> None:
        await session.process.exited.wait()
        self._watch = None
        self.stop_agent(patient=False)

    # What the session asks of its owner.

    def facts_changed(self) -> None:
        if session := self.session:
            facts, seat = session.facts, self.seat
            seat.options, seat.commands = facts.options.all, facts.commands or seat.commands
            thread = self.chat.thread(self.name)
            thread.context = facts.context or thread.context
            if not self.configuring.locked():  # the agent may move an option itself, as when it leaves plan mode
                for key in seat.choices.keys() - self.unmet.keys():
                    if option := facts.options.get(key):
                        seat.choices[key] = option.value
            if not self.signed_in and not self.failure:
                self.failed(self.hosted_fallback() or session.signed_out())  # known before anything is sent
            self.keep_lease()
            if facts.title != self._title:
                self._title = facts.title
                self.chat.titled(facts.title)
        self.chat.changed()

    def work_began(self) -> None:
        if self.session and self.session.has_unfollowed_work and not any(turn.has_agent for turn in self.turns):
            self.chat.follow(self)

    def notice(self, notice: Notice) -> None:
        self.chat.tell(notice.model_copy(update={"title": f"{self.name}: {notice.title}"}))

    async def permit(self, call: ToolCall, question: str, choices: list[Choice]) -> Choice | None:
        if self.turn is None:
            return None
        return await self.turn.requests.permit(call, question, choices, await self.chat.screen(self, call))

    async def inquire(self, question: Question) -> None:
        if self.turn:
            await self.turn.requests.inquire(question)
