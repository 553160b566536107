"""A persona on a chat's roster: its choices, and its agent while that runs."""

import asyncio
import math
from collections.abc import Callable
from functools import partial
from typing import Literal, Protocol

from ..agents.failures import AgentFailure, Untrusted
from ..agents.interface import Account, AgentSession, LinkAnswer, SignInLink, StartRequest
from ..agents.persona import Persona
from ..conversation.controls import Option, Value
from ..conversation.messages import Message
from ..conversation.parts import Approval, Choice, Notice, Question, ToolCall
from ..conversation.personas import PersonaConfig, SessionState
from ..conversation.reply import Reply
from ..conversation.taking_back import gone_back
from . import choices
from .approvals import Approvals
from .context import Context
from .sign_in_links import Offer

Status = Literal["idle", "starting", "working", "needs_you", "failed"]


class Occupant(Protocol):
    """A turn, as its persona sees it."""

    reply: Reply
    approvals: Approvals
    task: asyncio.Task[None]
    stopping: asyncio.Event
    session: AgentSession | None  # set once the agent is at work

    def stop(self, *, with_agent: bool = False) -> None: ...


class Member:
    def __init__(self, name: str, chat: Context, follow: Callable[["Member"], None]) -> None:
        """`follow` gives the work that its agent has begun by itself a turn."""
        self.name, self.chat, self._follow = name, chat, follow
        self.persona: Persona | None = None  # None when a saved chat names one that is not defined here
        self.session: AgentSession | None = None
        self.turns: list[Occupant] = []  # its agent may begin work of its own while a turn waits to prompt it
        self.failure: AgentFailure | None = None
        self.unmet: dict[str, str] = {}  # choices that the agent would not take, and why
        self.insisted: set[str] = set()  # choices made in code: a turn fails rather than go on without one
        self.configuring = asyncio.Lock()
        self.instructions_from_code = ""
        self.signed_in = False  # a turn has succeeded
        self.key_untried = False  # one was typed in, and no turn has succeeded since
        self.unanswered: Message | None = None  # it waits for an install or a sign-in
        self.restart_due = False
        self.stopped_at = -math.inf  # when Stop was last asked for, if nothing has been sent since
        self._starting: asyncio.Task[AgentSession] | None = None
        self._closing: asyncio.Task[None] | None = None
        self._watch: asyncio.Task[None] | None = None
        self._title = ""
        self.off_roster: PersonaConfig | None = None  # its choices then, which a namesake on the roster does not share

    @property
    def config(self) -> PersonaConfig:
        return self.off_roster or self.chat.store.state.personas[self.name.casefold()]

    def reconfigure(self, **changes: object) -> None:
        if not self.off_roster:
            self.chat.store.update_persona(self.name, **changes)

    @property
    def turn(self) -> Occupant | None:
        return self.turns[-1] if self.turns else None

    @property
    def status(self) -> Status:
        if self.turn and self.chat.links.waits(self.name):
            return "needs_you"
        if self._starting:
            return "needs_you" if self.chat.trust.waits(self.name) else "starting"
        if self.turn:
            return "needs_you" if self.turn.approvals.waiting else "working"
        return "failed" if self.failure or not self.persona else "idle"

    @property
    def options(self) -> list[Option]:
        options = self.session.info.options if self.session else choices.last_known(self.config)
        return choices.offered(self.persona, options) if self.persona else list(options)

    @property
    def may_lack_variables(self) -> bool:
        failure = None if self.signed_in or not self.persona else self.failure
        return bool(failure and failure.kind != "not_installed" and not isinstance(failure, Untrusted))

    @property
    def briefing(self) -> str:
        instructions = self.instructions_from_code or self.config.instructions
        calls_tools = not self.session or self.session.info.calls_tools  # told of tools, a model pretends to use them
        return "\n\n".join(filter(None, [self.chat.briefing() * calls_tools, instructions]))

    def defined(self) -> Persona:
        if self.persona is None:
            raise AgentFailure(
                f"The persona {self.name} is not defined here. Pass Persona({self.name!r}, …) to Chat(), "
                "add it in Settings, or ask another persona."
            )
        return self.persona

    def hosted_fallback(self) -> AgentFailure | None:
        """No message may be sent to a model that nobody chose and that needs no account."""
        chosen, account = "model" in self.config.choices.keys() - self.unmet.keys(), self._account
        return account.hosted_fallback() if account and not chosen else None

    def doubted_key(self, error: AgentFailure) -> AgentFailure | None:
        """Most agents report a wrong key as any other error, and the person needs the card back to type another."""
        if self.key_untried and error.code is not None:
            return self.defined().agent_spec.sign_in_failure(self.name, str(error))
        return None

    def warm(self) -> None:
        """Start the agent if it is not running, without waiting for it."""
        if self.session is None and self._starting is None:
            self._starting = asyncio.create_task(self._start(self._closing))
            self._starting.add_done_callback(self._started)
            self.chat.changed()

    async def ready(self) -> AgentSession:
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
                choices.check_allowed(persona, next((o for o in self.config.options if o.key == key), None), value)
            self.reconfigure(choices={**self.config.choices, key: value})
            self.unmet.pop(key, None)
            if fallback and not self.hosted_fallback():
                self.failed(None)
        self.info_changed()

    def stop_agent(self, *, patient: bool = True) -> asyncio.Task[None]:
        """End the process. The next message starts another, which resumes the session."""
        starting, session, self._starting, self.session = self._starting, self.session, None, None
        for task in filter(None, (starting, self._watch)):
            task.cancel()
        self.chat.links.withdraw(self.name)
        self._closing = asyncio.create_task(self._close(starting, session, self._closing, patient))
        self.chat.changed()
        return self._closing

    def restart(self) -> None:
        """Have a changed definition hold from the next message, without cutting a reply short."""
        self.restart_due = self.turn is not None
        if not self.turn and (self.session or self._starting):
            self.stop_agent()

    def stop_if_outdated(self) -> None:
        if self.session and (self._go_back() or self.session.is_outdated()):
            self.stop_agent()

    def _go_back(self) -> bool:
        """Leave a session that has heard what was replaced. Starting anew gives the next one all that this one had."""
        store = self.chat.store
        if not (session := store.session(self.name)).to_forget:
            return False
        earlier = gone_back(session, store.transcript)
        store.update_session(self.name, **dict(earlier or session.but(to_forget=[])))
        return earlier is not None

    async def leave(self) -> None:
        while turn := self.turn:  # its agent may go on by itself
            turn.stop(with_agent=turn.reply.message.unprompted)
            await asyncio.wait([turn.task])
        await self.stop_agent()

    def failed(self, failure: AgentFailure | None) -> None:
        self.failure = failure
        if failure and failure.kind == "sign_in":
            self.note_sign_in(signed_in=False)

    def note_sign_in(self, *, signed_in: bool) -> None:
        self.signed_in = signed_in
        if self.persona:
            self.chat.agents.note_sign_in(self.persona, signed_in=signed_in)

    @property
    def _account(self) -> Account | None:
        return self.session.account if self.session else None

    async def _start(self, closing: asyncio.Task[None] | None) -> AgentSession:
        if closing:
            await asyncio.wait([closing])
        self._go_back()
        chat, persona, earlier = self.chat, self.defined(), self.chat.store.session(self.name)
        servers, tell = partial(chat.servers_for, self.name), chat.tell_once
        request = StartRequest(persona, self.config, chat.cwd, earlier, self.briefing, servers, chat.trust, tell, self)
        session = await chat.agents.start(request)
        try:
            if not session.resumed:
                chat.store.update_session(self.name, **dict(SessionState(former_ids=earlier.former_ids)))
                if earlier.begun_elsewhere:
                    title = f"{self.name} no longer remembers the session that was resumed"
                    chat.transcript.tell(
                        Notice(level="warning", title=title, detail="It knows only what is shown here.")
                    )
            elif not earlier.session_id:
                chat.store.update_session(self.name, session_id=session.id)
            reported, self.unmet = self.unmet, await choices.apply_all(session, persona, self.config.choices)
        except BaseException:
            await session.close(patient=False)
            raise
        for key in [key for key in self.unmet if key not in self.insisted and key not in reported]:
            now, why = session.info.option(key), self.unmet[key]
            title, detail = f"{self.name}'s saved {key} was not applied", why
            detail += f" It is using {now.value_name} instead." if now else ""
            chat.transcript.tell(Notice(level="warning", title=title, detail=detail))
        self.session, self._watch = session, asyncio.create_task(self._notice_exit(session))
        return session

    def _started(self, task: asyncio.Task[AgentSession]) -> None:
        if self._starting is task:
            self._starting = None
        if not task.cancelled():
            error = task.exception()
            self.failed(error if error is None or isinstance(error, AgentFailure) else AgentFailure(repr(error)))
        self.info_changed()
        self.work_began()

    async def _notice_exit(self, session: AgentSession) -> None:
        await session.exited()
        self._watch = None
        self.stop_agent(patient=False)

    async def _close(
        self,
        starting: asyncio.Task[AgentSession] | None,
        session: AgentSession | None,
        earlier: asyncio.Task[None] | None,
        patient: bool,
    ) -> None:
        if pending := [task for task in (starting, earlier) if task]:
            await asyncio.wait(pending)
        if session:
            await session.close(patient=patient)
            self._keep_totals(session)  # how it ended decides where its cost goes on from

    def _keep_totals(self, session: AgentSession) -> None:
        if self.chat.store.session(self.name).session_id == session.id:
            self.chat.store.update_session(self.name, totals=session.info.totals.model_copy())

    # What the session asks of its owner.

    def info_changed(self) -> None:
        if session := self.session:
            info, store, chosen = session.info, self.chat.store, dict(self.config.choices)
            if not self.configuring.locked():  # the agent may move an option itself, as when it leaves plan mode
                chosen |= {o.key: o.value for o in info.options if o.key in chosen and o.key not in self.unmet}
            commands = info.commands or self.config.commands
            self.reconfigure(options=info.options, commands=commands, choices=chosen)
            context = info.context or store.session(self.name).context
            store.update_session(self.name, context=context, cursor=info.cursor)
            self._keep_totals(session)
            if not self.signed_in and not self.failure and self._account:  # known before anything is sent
                self.failed(self.hosted_fallback() or self._account.signed_out())
            if info.title != self._title:
                self._title = info.title
                store.retitle(info.title, by_person=False)
        self.chat.changed()

    def work_began(self) -> None:
        own_work = self.session.own_work if self.session else None
        if own_work and own_work.is_pending and not any(turn.session for turn in self.turns):
            self._follow(self)

    def notice(self, notice: Notice) -> None:
        self.chat.transcript.tell(notice.model_copy(update={"title": f"{self.name}: {notice.title}"}))

    async def permit(self, call: ToolCall, question: str, choices: list[Choice]) -> Choice | None:
        if (turn := self.turn) is None:
            return None
        approval, call.caution = Approval(question=question, choices=choices), self.chat.caution(call)
        choice = await turn.approvals.permit(call, approval, self.chat.screen(turn.reply, call))
        if approval.state != "allowed":
            return choice
        await self.chat.prepare(turn.reply.message, call)
        return None if turn.stopping.is_set() else choice

    async def offer_link(self, link: SignInLink) -> LinkAnswer:
        def tell(notice: Notice) -> None:
            (self.turn.reply.put if self.turn else self.notice)(notice)

        return await self.chat.links.offer(Offer(self.name, link, tell))

    def link_completed(self, link_id: str) -> None:
        self.chat.links.complete(self.name, link_id)

    async def inquire(self, question: Question) -> None:
        if self.turn:
            await self.turn.approvals.inquire(question)
