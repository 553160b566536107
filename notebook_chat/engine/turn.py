"""One reply of one persona: to a message, or for work that its agent began by itself."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Protocol

from .. import background
from ..agents.failures import AgentFailure
from ..agents.interface import AgentSession, Steering
from ..agents.log import AgentLog
from ..conversation.messages import OPEN_STATUSES, Failure, Message
from ..conversation.parts import Notice
from ..conversation.reply import Reply
from ..conversation.routing import without_address
from ..errors import Refusal
from ..limits import CANCEL_SECONDS
from . import prompting, sendable
from .allowance import Allowance
from .approvals import Approvals, Approver
from .member import Member
from .steering import Steers


class Demand(Protocol):
    """What the answer must be like."""

    @property
    def wording(self) -> str:
        """It follows the question."""

    async def complaint(self, reply: Reply) -> str | None:
        """What to send back about the answer that has just ended, or None if that is all."""


class Turn:
    """Starts at once. Whatever happens, `task` ends without raising and the reply says how it went."""

    def __init__(
        self, member: Member, prompt: Message | None, names: Sequence[str] = (), approver: Approver | None = None
    ) -> None:
        """`names` are those that count as the prompt's address."""
        self.member, self.prompt = member, prompt
        chat = member.chat
        agent = member.persona.agent if member.persona else None
        self.message = Message(
            role="persona",
            author=member.name,
            author_id=agent or "",
            reply_to=prompt.id if prompt else None,
            unprompted=prompt is None,
            streaming=True,
        )
        self.reply = Reply(chat.transcript, chat.transcript.add(self.message))
        self.stopping = asyncio.Event()
        allowance = Allowance(lambda: chat.access == "ask" and not self.stopping.is_set(), chat.changed)
        self.approvals = Approvals(self.reply, approver, allowance, chat.unattended, chat.changed)
        self.endings: list[Callable[[], asyncio.Task[None]]] = []  # each ends something that the turn started
        self.gates: list[Callable[[Turn], Awaitable[bool]]] = []  # each holds its prompt back, and says if it did
        self.closings: list[Callable[[], Awaitable[None]]] = []  # each completes the reply, once the work is over
        self.demand: Demand | None = None
        self.steers = Steers(self.reply)
        self._names = names
        self.session = None if prompt else member.session  # set once the agent is at work
        self._stop_reason: str | None = None
        self._ends_agent = False
        self._deadline: asyncio.Task[None] | None = None
        self._unended: list[asyncio.Task[None]] = []
        self._began = asyncio.get_running_loop().time()
        self._opens_session = chat.store.session(member.name).session_id is None
        member.turns.append(self)
        member.unanswered = None
        self.task = asyncio.create_task(self._run())
        self.task.add_done_callback(self._finish)

    @property
    def steering(self) -> Steering | None:
        """While its agent can take a message into it."""
        over = self.stopping.is_set() or self.steers.is_closed
        return self.session.steering if self.session and not over else None

    def stop(self, reason: str = "cancelled", *, with_agent: bool = False) -> None:
        if not self.stopping.is_set() and not self.task.done():
            self._stop_reason, self._ends_agent = reason, with_agent
            self.stopping.set()
            self.member.chat.links.withdraw(self.member.name)
            self._deadline = asyncio.create_task(self._stop())

    async def _stop(self) -> None:
        if self.session:
            await self.session.cancel()
            self.approvals.cancel()
            await asyncio.sleep(CANCEL_SECONDS)
            detail = "Its process was ended. The next message starts it again."
            self.reply.put(Notice(level="warning", title=f"{self.member.name} did not stop when asked", detail=detail))
        if self.session or not self.member.session:
            self.member.stop_agent(patient=False)
        self.task.cancel()

    async def _run(self) -> None:
        member = self.member
        try:
            await self._work()
        except AgentFailure as error:
            self.message.failure, self.message.stop_reason = self._fit_to_save(error), "error"
            member.failed(member.doubted_key(error) or error)
            # Asked again once it has used a tool, it could do the same work twice.
            if member.failure and member.failure.needs_setup and not self.message.tool_calls:
                member.unanswered = self.prompt
                if self._opens_session:  # Claude keeps a prompt that it refused, and once resumed would hear it twice
                    member.chat.store.update_session(member.name, session_id=None)
            if error.kind in ("sign_in", "crash"):  # a running agent would not see a new login
                member.stop_agent(patient=False)
        except Refusal as error:  # the message's fault, not the agent's
            self.message.failure, self.message.stop_reason = Failure(message=str(error)), "error"
        except asyncio.CancelledError:
            self.message.stop_reason = "cancelled"
        else:
            if member.failure or not member.signed_in:
                member.note_sign_in(signed_in=True)
            member.failed(None)
            member.key_untried = False
        if self._deadline:
            self._deadline.cancel()
            await self._end_what_it_started()
        self.stopping.set()  # nothing is left to stop
        for close in self.closings:
            await close()

    async def _work(self) -> None:
        try:
            await (self._answer(self.prompt) if self.prompt else self._follow())
        finally:
            await self.steers.close()
            if heard := self.steers.heard:  # it is told of any other with the next message
                self._has_heard(heard)

    async def _answer(self, question: Message) -> None:
        member, chat = self.member, self.member.chat
        session = await self._ready()
        while any([await gate(self) for gate in self.gates]) or not self._may_prompt():
            session = await self._ready()  # much may have changed during the wait
        if self.stopping.is_set():
            raise asyncio.CancelledError
        text = without_address(question.text, self._names)
        sendable.check_attachments(question.attachments, chat.access)
        sendable.check_recipient(member, text, question.attachments)
        marked = chat.store.session(member.name).with_checkpoint()
        prompt = prompting.compose(member, question, text, self.reply)
        remember = partial(chat.store.update_session, member.name)
        before, self.session = len(self.message.parts), session
        remember(session_id=session.id, last_reply=self.message.id, cursor=None, checkpoints=marked.checkpoints)
        try:
            await session.prompt([*prompt.blocks, *([self.demand.wording] if self.demand else [])], self.reply)
            while complaint := await self._complaint():
                await session.prompt([complaint], self.reply)
        finally:
            if self.message.stop_reason or len(self.message.parts) > before:  # the agent has heard it
                briefing = "" if self._compacted() else prompt.briefing
                remember(bookmark=prompt.bookmark, briefing=briefing, undone=prompt.undone)
            else:
                prompt.unheard()

    def _may_prompt(self) -> bool:
        return self.member.turn is self and not self.member.chat.store.session(self.member.name).to_forget

    async def _complaint(self) -> str | None:
        if self.demand and self.message.stop_reason == "end_turn" and not self.stopping.is_set():
            return await self.demand.complaint(self.reply)
        return None

    async def _ready(self) -> AgentSession:
        member = self.member
        while (own_work := member.turn) and own_work is not self:
            await asyncio.wait([own_work.task])
        async with member.configuring:  # a choice made just before this message holds for it
            member.stop_if_outdated()
            session = await member.ready()
        if fallback := member.hosted_fallback():
            raise fallback
        for key in member.insisted & member.unmet.keys():
            raise AgentFailure(f"{member.unmet[key]} Change it with chat.configure() or in the input bar.")
        return session

    async def _follow(self) -> None:
        assert self.session and self.session.own_work
        self._has_heard([self.message.id])
        await self.session.own_work.follow(self.reply)
        if self._compacted():
            self.member.chat.store.update_session(self.member.name, briefing="")

    def _has_heard(self, messages: Sequence[str]) -> None:
        store, name = self.member.chat.store, self.member.name
        bookmark = store.session(name).bookmark
        store.update_session(name, bookmark=bookmark.but(heard=[*bookmark.heard, *messages]))

    async def _end_what_it_started(self) -> None:
        self.approvals.cancel()
        endings = [end() for end in self.endings]
        # An agent would hear of a command's end and go on from there, so it is ended with them. It resumes later.
        if self.session and (
            self._ends_agent or self.member.session is not self.session or not await self.session.has_stopped()
        ):
            await asyncio.shield(self.member.stop_agent(patient=False))
        if endings:
            self._unended = list((await asyncio.wait(endings, timeout=CANCEL_SECONDS))[1])

    def _fit_to_save(self, failure: AgentFailure) -> Failure:
        """Any `env` value may be a secret, whatever its name. The live log keeps those that do not look like one."""
        log = AgentLog()
        log.hide(self.member.persona.env.values() if self.member.persona else ())
        return Failure(kind=failure.kind, message=log.mask(failure.message), detail=log.mask(failure.detail))

    def _compacted(self) -> bool:
        return any(isinstance(part, Notice) and part.compaction for part in self.message.parts)

    def _ended_in_a_tool(self) -> bool:
        return any(call.status in ("cancelled", *OPEN_STATUSES) for call in self.message.tool_calls[-1:])

    def _finish(self, task: asyncio.Task[None]) -> None:
        message = self.message
        if self._deadline:
            self._deadline.cancel()
        self.stopping.set()
        self.approvals.cancel()
        # An agent whose tool was stopped may end its turn as usual before it reads the cancel.
        cut_short = self._deadline and message.stop_reason == "end_turn" and self._ended_in_a_tool()
        if task.cancelled() or cut_short or self._unended or message.stop_reason == "cancelled":
            message.stop_reason = self._stop_reason or "cancelled"
        elif error := task.exception():
            message.failure = Failure(message=f"The turn failed inside notebook-chat: {error!r}. Try again.")
            message.stop_reason = "error"
        if self._unended:
            background.spawn(self._say_when_stopped(message.stop_reason))
            message.stop_reason = "still_running"
        message.seconds = round(asyncio.get_running_loop().time() - self._began, 2)
        self.member.turns.remove(self)
        if self.member.restart_due:
            self.member.restart()
        self.reply.finish()

    async def _say_when_stopped(self, reason: str | None) -> None:
        await asyncio.wait(self._unended)
        self.message.stop_reason = reason
        self.reply.revise()
