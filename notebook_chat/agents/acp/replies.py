"""Puts each of an agent's updates and requests in the reply that it belongs to, also where no prompt asked for one."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence

from ... import background, processes
from ...conversation.parts import Notice
from ...conversation.reply import Reply
from ...limits import LATE_SECONDS, keep_latest
from .. import pick
from ..failures import AgentFailure
from ..interface import Owner, SessionInfo
from ..mcp_server import McpServer
from ..pick import Json
from ..vendors.base import Extras
from . import forms, reply_reader, tool_cards
from .figures import Figures
from .link import Link
from .meter import Meter
from .own_work import CHUNKS, Signs
from .reply_reader import SENDER, ReplyReader, parent_of

_LINGERING_CALLS = 100


class Replies:
    def __init__(
        self, link: Link, info: SessionInfo, owner: Owner, own_servers: Sequence[McpServer], counted: Callable[[], None]
    ) -> None:
        self._counted = counted  # the totals have moved
        self._link, self._info, self._owner, self._own_servers = link, info, owner, own_servers
        self.meter = Meter(link.agent, info.totals)
        self.signs = Signs()
        self.unlisted_model = link.process.launch.env.get(link.agent.model_variable, "")
        self.reader: ReplyReader | None = None  # stays after its turn, for updates that come late
        self.running_before: set[int] = set()  # the processes there were as the latest turn began
        self.stopping = self.unprompted = False
        self.changing_options = 0
        self._figures: Figures | None = None
        self._ended_at: float | None = -math.inf  # None during a turn
        self._unfollowed: list[tuple[str, Json, Extras]] | None = None  # updates of work that has no reply yet
        self._followed, self._heard = asyncio.Event(), asyncio.Event()
        self._waiting_for_answers = 0
        self._failed = False
        self._subagent_titles: dict[str, str] = {}
        self._lingering: dict[str, ReplyReader] = {}  # by id: commands of earlier turns that may still print
        link.notifications["elicitation/complete"] = lambda said: owner.link_completed(pick.text(said, "elicitationId"))

    @property
    def is_pending(self) -> bool:
        return self._unfollowed is not None

    async def answer(self, reply: Reply, response: Awaitable[Json]) -> None:
        self.stopping = self.unprompted = False
        async with self._reading(reply) as result:
            result |= await response
            if self.signs.working_subagents:
                await self._until_over()
                result |= {"stopReason": "cancelled"} if self.stopping else {}

    async def follow(self, reply: Reply) -> None:
        self.unprompted = True
        async with self._reading(reply):
            await self._until_over()

    def stop(self) -> None:
        self.stopping = True
        self._heard.set()

    def take(self, kind: str, update: Json, extras: Extras) -> None:
        self._heard.set()
        if not _is_said_by_subagent(kind, update):
            self.signs.read(kind, update, extras)
            if self._ended_at is not None and self._begins_work(kind, update, extras):
                self._begin_work()
        if self._unfollowed is None:
            self._read(kind, update, extras)
        else:
            self._unfollowed.append((kind, update, extras))

    def take_from_subagent(self, session_id: str, kind: str, update: Json) -> None:
        """Its steps and its cost join the reply."""
        if kind in ("tool_call", "tool_call_update", "subagent_update", "agent_message_chunk"):
            self.take(kind, update | {SENDER: session_id}, Extras())
        elif kind == "usage_update" and self._figures and (size := pick.count(update, "used")):
            self._figures.add_subagent_call(session_id, size, stopping=self.stopping)

    async def permit(self, request: Json) -> Json:
        choices, choice = tool_cards.choices(request), None
        async with self._asked() as reader:
            if reader:
                call, sender = request.get("toolCall"), pick.text(request, "sessionId")
                mark = {SENDER: sender} if sender in self.signs.subagents else {}
                record = reader.tool((call if isinstance(call, dict) else {}) | mark)
                if record.is_ours:
                    choice = next((choice for choice in choices if choice.kind == "allow_once"), None)
                elif choices:
                    choice = await self._owner.permit(record.card, record.question, choices)
        return {"outcome": {"outcome": "selected", "optionId": choice.id} if choice else {"outcome": "cancelled"}}

    async def inquire(self, request: Json) -> Json:
        if request.get("mode") == "url":
            if link := forms.link(request):
                return {"action": await self._owner.offer_link(link)}
            detail = "Its address does not begin with http:// or https://. Check the MCP server that asked."
            tell = self.reader.reply.put if self.reader and self._ended_at is None else self._owner.notice
            tell(Notice(level="warning", title="A sign-in link was declined", detail=detail))
        if request.get("mode", "form") != "form":
            return {"action": "decline"}
        question = forms.question(request)
        async with self._asked() as reader:
            if reader:
                reader.flush()
                await self._owner.inquire(question)
        if question.state == "answered":
            return {"action": "accept", "content": question.answers}
        return {"action": "cancel" if question.state == "cancelled" else "decline"}

    @contextlib.asynccontextmanager
    async def _reading(self, reply: Reply) -> AsyncIterator[Json]:
        """Gives an object for the prompt's response to be put in."""
        message, result, owed = reply.message, Json(), self._figures.unsettled if self._figures else None
        self._remember_commands()
        reader = self.reader = ReplyReader(reply, self._own_servers, self._subagent_titles)
        figures = self._figures = Figures(reply, self.meter, self._info, self.unlisted_model, owed)
        if all(step.status == "completed" for step in self._info.plan):
            self._info.plan = []
        waiting, self._unfollowed, self._ended_at, self._failed = self._unfollowed or [], None, None, False
        self.running_before = processes.running()
        for update in waiting:
            self._read(*update)
        self._followed.set()
        try:
            yield result
        finally:
            self._ended_at = asyncio.get_running_loop().time()
            reader.flush()
            figures.count(result, reader.calls.values(), stopped=self.stopping)
            self._counted()
        message.stop_reason = pick.text(result, "stopReason") or ("cancelled" if self.stopping else "end_turn")
        await figures.estimate()
        self._counted()
        if self._failed and message.stop_reason == "end_turn":
            raise AgentFailure(f"{self._link.name} could not finish its reply. Try again.", detail=message.text[-500:])

    async def _until_over(self) -> None:
        exited = background.spawn(self._link.process.exited.wait())
        exited.add_done_callback(lambda _: self._heard.set())
        try:
            while not exited.done():
                asking, busy = self._waiting_for_answers > 0, bool(self.reader and self.reader.tools_open)
                patience = self.signs.patience(asking=asking, tools_open=busy, stopping=self.stopping)
                self._heard.clear()
                async with asyncio.timeout(patience):
                    await self._heard.wait()
        except TimeoutError:
            return
        finally:
            exited.cancel()
        raise self._link.crash()

    def _begins_work(self, kind: str, update: Json, extras: Extras) -> bool:
        if not self.signs.explicit:
            # It may be replaying a session, confirming an option or finishing its last reply.
            since = asyncio.get_running_loop().time() - (self._ended_at or 0)
            if self.reader is None or self.changing_options or (kind in CHUNKS and since < LATE_SECONDS):
                return False
        return self.signs.begins_work(kind, update, extras)

    def _begin_work(self) -> None:
        if self._unfollowed is None:
            self._unfollowed, self.stopping = [], False
            self._followed.clear()
            self._owner.work_began()

    def _remember_commands(self) -> None:
        if reader := self.reader:
            for call_id, record in reader.calls.items():
                if record.may_print_more:
                    keep_latest(self._lingering, call_id, reader, _LINGERING_CALLS)

    def _read(self, kind: str, update: Json, extras: Extras) -> None:
        self._failed |= extras.failed
        call_id = pick.text(update, "toolCallId")
        if kind == "tool_call":
            self._lingering.pop(call_id, None)  # an agent may use an id again
        if (
            kind == "tool_call_update"
            and self.reader
            and call_id in self._lingering
            and call_id not in self.reader.calls
        ):
            self._lingering[call_id].read(kind, update)
        elif self.reader and self._figures:
            self.reader.read(kind, update)
            if not _is_said_by_subagent(kind, update):
                self._figures.read(kind, update, extras, stopping=self.stopping)
        elif kind == "notice":
            self._owner.notice(reply_reader.notice(update))
        elif kind == "usage_update" and (total := pick.number(update, "cost", "amount")) is not None:
            self.meter.set_baseline(total)

    @contextlib.asynccontextmanager
    async def _asked(self) -> AsyncIterator[ReplyReader | None]:
        """The reply that a request belongs in. One that comes between turns is work of the agent's own."""
        self._waiting_for_answers += 1
        try:
            if self._ended_at is not None and self.reader and not self.stopping:
                self._begin_work()
            if self._unfollowed is not None:
                await self._followed.wait()
            yield self.reader if self._ended_at is None else None
        finally:
            self._waiting_for_answers -= 1
            self._heard.set()


def _is_said_by_subagent(kind: str, update: Json) -> bool:
    """Its words say nothing of its parent's turn, or of that turn's figures."""
    return kind in CHUNKS and bool(parent_of(update))
