"""One agent process holding one ACP session."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from typing import Any

from ...conversation.controls import ContextUse, Option, Value
from ...conversation.parts import Image
from ...conversation.reply import Reply
from ...hosts import background
from ...limits import EXIT_SECONDS, REQUEST_SECONDS, START_SECONDS
from .. import kiro, pick, vendors
from ..catalog import Agent
from ..failures import AgentFailure, sign_in_failure, sign_in_mend
from ..interface import ListedSession, McpServer, Owner
from ..pick import Json
from ..process import child
from ..process.agent_process import AgentProcess
from . import forms, prices, reply_reader, tool_cards
from .figures import Figures
from .link import Link
from .meter import Meter, Totals
from .own_tools import is_own_tool
from .own_work import CHUNKS, Signs
from .reply_reader import ReplyReader
from .session_info import Facts

_LISTED_PAGES = 20
_LATE_SECONDS = 0.25  # some agents send the last of a reply just after ending its turn


class Session:
    def __init__(self, name: str, agent: Agent, process: AgentProcess, cwd: str, owner: Owner) -> None:
        self.agent, self.process, self.cwd, self.owner = agent, process, cwd, owner
        self.id = ""
        self.facts = Facts()
        self.meter = Meter(agent, Totals())
        self.signs = Signs()
        requests = {"session/request_permission": self._permit, "elicitation/create": self._inquire}
        self.link = Link(name, agent, process, self._notified, requests)
        self._unlisted_model = process.launch.env.get(agent.model_variable, "")
        self._turn: tuple[ReplyReader, Figures] | None = None  # stays after its turn, for updates that come late
        self._ended_at: float | None = -math.inf  # None during a turn
        self._unfollowed: list[Json] | None = None  # updates of work that has no reply yet
        self._followed = asyncio.Event()
        self._heard = asyncio.Event()
        self._changing_options = self._waiting_for_answers = 0
        self._stopping = False

    @property
    def has_unfollowed_work(self) -> bool:
        return self._unfollowed is not None

    @property
    def used_tools(self) -> bool:
        """Its own, in the latest turn."""
        return bool(self._turn and not all(is_own_tool(call.fields) for call in self._turn[0].calls.values()))

    @property
    def takes_images(self) -> bool:
        return self.link.can("promptCapabilities", "image")

    @property
    def can_delete(self) -> bool:
        return self.link.can("sessionCapabilities", "delete")

    async def initialize(self) -> None:
        needed = [background.load(prices.MODULE)] if self.agent.reports_each_call else []
        try:
            await asyncio.gather(self.link.initialize(), *needed)
        except AgentFailure as error:
            if error.failure.kind == "crash" and await self._fails_sign_in_check():
                raise sign_in_failure(self.link.name, self.agent, error.failure.detail) from None
            raise

    async def _fails_sign_in_check(self) -> bool:
        how, check = self.process.launch, self.agent.signed_in_check
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(REQUEST_SECONDS):
                return bool(check and (await child.output_of([*how.program, *check], how.env, how.cwd))[0])
        return False

    async def ask_sign_in_state(self) -> None:
        if self.link.can("auth", "status"):
            self.facts.read_notification("auth/status_update", await self.link.request("auth/status", {}))

    def signed_out(self) -> AgentFailure | None:
        return sign_in_failure(self.link.name, self.agent) if self.facts.signed_out else None

    def hosted_fallback(self) -> AgentFailure | None:
        """Set when the agent, for want of an account, has turned to a model that its makers host."""
        model, prefix = self.facts.options.get("model"), self.agent.hosted_models
        if not (prefix and model and str(model.value).startswith(prefix)):
            return None
        if vendors.of(self.agent).has_hosted_account(self.process.launch.env):
            return None
        return AgentFailure(
            f"{self.link.name} would send your messages to {model.value}, a free model that its makers host. "
            f"Nothing has been sent. Choose a model, that one or another, in the chat or with model=…. "
            f"For other providers' models: {sign_in_mend(self.agent)}",
            kind="sign_in",
        )

    async def begin(self, servers: Sequence[McpServer]) -> None:
        self.meter = Meter(self.agent, Totals())
        result = await self.link.request("session/new", self._setting(servers), START_SECONDS)
        self.id = pick.text(result, "sessionId")
        if not self.id:
            raise AgentFailure(f"{self.link.name} opened a session without an id. Check that it speaks ACP.")
        self.facts.options.read(result)

    async def resume(self, session_id: str, totals: Totals, servers: Sequence[McpServer]) -> bool:
        """False if the agent no longer has the session. Its replay is dropped, as no reply is being read."""
        self.meter = Meter(self.agent, totals.model_copy(deep=True))
        if self.link.can("sessionCapabilities", "resume"):
            method = "session/resume"
        elif self.link.can("loadSession"):
            method = "session/load"
        else:
            return False
        try:
            result = await self.link.request(method, {"sessionId": session_id, **self._setting(servers)}, START_SECONDS)
        except AgentFailure as error:
            if error.code is None or error.failure.kind == "sign_in":
                raise
            return False  # agents use four different codes for an unknown session
        self.id = session_id
        self.facts.options.read(result)
        return True

    async def set_option(self, option: Option, value: Value) -> None:
        options = self.facts.options
        request: Json
        match options.form_of(option):
            case "model":
                method, request = "session/set_model", {"modelId": value}
            case "mode":
                method, request = "session/set_mode", {"modeId": str(value)}
            case "config":
                method, request = "session/set_config_option", {"configId": option.id, "value": value}
                if isinstance(value, bool):
                    request["type"] = "boolean"
        self._changing_options += 1
        try:
            result = await self.link.request(method, {"sessionId": self.id, **request})
        finally:
            self._changing_options -= 1
        if option.key == "model":
            self._unlisted_model = str(value)
        options.show(option.key, value)
        options.read(result)  # a change of model changes the other options
        self.owner.facts_changed()

    async def prompt(self, blocks: Sequence[str | Image], reply: Reply) -> None:
        """Run a turn, filling in `reply`."""
        # Context goes as text, since some agents drop an image that is sent with an embedded resource.
        content = [
            {"type": "text", "text": block}
            if isinstance(block, str)
            else {"type": "image", "data": block.data, "mimeType": block.mime}
            for block in blocks
        ]
        self._stopping = False
        async with self._reading(reply) as result:
            result |= await self.link.request("session/prompt", {"sessionId": self.id, "prompt": content}, None)
            if self.signs.working_subagents:
                await self._until_over()
                result |= {"stopReason": "cancelled"} if self._stopping else {}

    async def follow(self, reply: Reply) -> None:
        """Fill in `reply` with the work that the agent has begun by itself, until that is over."""
        async with self._reading(reply):
            await self._until_over()

    async def cancel(self) -> None:
        self._stopping = True
        self._heard.set()
        if self.agent.has_goals:
            background.spawn(self._pause_goal())
        for session_id in (self.id, *self.signs.working_subagents):
            await self.link.notify("session/cancel", {"sessionId": session_id})

    async def _pause_goal(self) -> None:
        with contextlib.suppress(AgentFailure):  # there is none
            await self.link.request("_session/goal", {"sessionId": self.id, "action": "pause"})

    @contextlib.asynccontextmanager
    async def _reading(self, reply: Reply) -> AsyncIterator[Json]:
        """Gives an object for the prompt's response to be put in."""
        message, result = reply.message, Json()
        reader, figures = self._open_turn(reply)
        try:
            yield result
        finally:
            self._ended_at = asyncio.get_running_loop().time()
            reader.flush()
            figures.count(result, reader.calls.values(), stopped=self._stopping)
        message.stop_reason = pick.text(result, "stopReason") or ("cancelled" if self._stopping else "end_turn")
        await figures.estimate()
        if self.facts.turn_failed and message.stop_reason == "end_turn":
            raise AgentFailure(f"{self.link.name} could not finish its reply. Try again.", detail=message.text[-500:])

    def _open_turn(self, reply: Reply) -> tuple[ReplyReader, Figures]:
        owed = self._turn[1].unsettled if self._turn else None
        turn = self._turn = (
            ReplyReader(reply),
            Figures(reply, self.meter, self.facts.options, self._unlisted_model, owed),
        )
        if all(step.status == "completed" for step in self.facts.plan):
            self.facts.plan = []
        self.facts.turn_failed = False
        waiting, self._unfollowed, self._ended_at = self._unfollowed or [], None, None
        for update in waiting:
            self._read(pick.text(update, "sessionUpdate"), update)
        self._followed.set()
        return turn

    async def _until_over(self) -> None:
        exited = background.spawn(self.process.exited.wait())
        exited.add_done_callback(lambda _: self._heard.set())
        try:
            while not exited.done():
                asking, busy = self._waiting_for_answers > 0, bool(self._turn and self._turn[0].tools_open)
                self._heard.clear()
                try:
                    async with asyncio.timeout(
                        self.signs.patience(asking=asking, tools_open=busy, stopping=self._stopping)
                    ):
                        await self._heard.wait()
                except TimeoutError:
                    return
        finally:
            exited.cancel()
        raise self.link.crash()

    async def list_sessions(self) -> list[ListedSession]:
        if not self.link.can("sessionCapabilities", "list"):
            return []
        entries, request = [], {"cwd": self.cwd}
        for _ in range(_LISTED_PAGES):
            page = await self.link.request("session/list", request)
            entries += pick.objects(page, "sessions")
            if not (cursor := pick.text(page, "nextCursor")):
                break
            request = request | {"cursor": cursor}
        return [
            ListedSession(
                pick.text(entry, "sessionId"), pick.text(entry, "title"), _time(pick.text(entry, "updatedAt"))
            )
            for entry in entries
            if pick.text(entry, "cwd") in ("", self.cwd)
        ]

    async def delete(self, session_id: str) -> None:
        await self.link.request("session/delete", {"sessionId": session_id})

    async def close(self, *, patient: bool = True) -> None:
        if patient and self.id and self.link.can("sessionCapabilities", "close") and not self.process.exited.is_set():
            with contextlib.suppress(AgentFailure):
                await self.link.request("session/close", {"sessionId": self.id}, 1)
        await self.process.end(EXIT_SECONDS if patient else 0)
        await self.link.close()
        self.meter.process_ended(cleanly=self.process.exit_code in (0, -15, 143))

    def _setting(self, servers: Sequence[McpServer]) -> Json:
        takes_http = self.agent.takes_http_servers or self.link.can("mcpCapabilities", "http")
        entries = [_entry(server) for server in servers if takes_http or not server.url]
        meta = self.process.launch.session_meta
        return {"cwd": self.cwd, "mcpServers": entries} | ({"_meta": meta} if meta else {})

    def _notified(self, method: str, params: Json) -> None:
        if self.id and (sender := params.get("sessionId", self.id)) != self.id:
            if method == "session/update" and isinstance(sender, str) and sender in self.signs.subagents:
                self._read_subagent(sender, params.get("update"))
            return
        if method == kiro.METADATA or pick.dig(params, "update", "_meta", "kiro"):
            self._read_kiro(*kiro.figures(method, params))
        if method != "session/update":
            self.facts.read_notification(method, params)
            self.owner.facts_changed()
            return
        update = params.get("update")
        kind = pick.text(update, "sessionUpdate")
        if not isinstance(update, dict):
            return
        self.signs.read(kind, update)
        self._heard.set()
        if self._ended_at is not None and self._begins_work(kind, update):
            self._begin_work()
        if self._unfollowed is None:
            self._read(kind, update)
        else:
            self._unfollowed.append(update)
        if kind not in CHUNKS:
            self.facts.read_update(kind, update)
            self.owner.facts_changed()

    def _read_subagent(self, session_id: str, update: Any) -> None:
        """Its steps and its cost join the reply. What it says is for its parent."""
        kind = pick.text(update, "sessionUpdate")
        if kind in ("tool_call", "tool_call_update", "subagent_update"):
            self._notified("session/update", {"update": update})
        elif kind == "usage_update" and self._turn and (size := pick.count(update, "used")):
            self._turn[1].add_subagent_call(session_id, size, stopping=self._stopping)

    def _begins_work(self, kind: str, update: Json) -> bool:
        if not self.signs.explicit:
            # It may be replaying a session, confirming an option or finishing its last reply.
            since = asyncio.get_running_loop().time() - (self._ended_at or 0)
            if self._turn is None or self._changing_options or (kind in CHUNKS and since < _LATE_SECONDS):
                return False
        return self.signs.begins_work(kind, update)

    def _begin_work(self) -> None:
        if self._unfollowed is None:
            self._unfollowed, self._stopping = [], False
            self._followed.clear()
            self.owner.work_began()

    def _read(self, kind: str, update: Json) -> None:
        if self._turn:
            reader, figures = self._turn
            reader.read(kind, update)
            if kind.startswith(("agent_", "tool_call")):
                figures.acted()
            elif kind == "usage_update":
                figures.read_usage(update, stopping=self._stopping)
        elif kind == "notice":
            self.owner.notice(reply_reader.notice(update))
        elif kind == "usage_update" and (total := pick.number(update, "cost", "amount")) is not None:
            self.meter.set_baseline(total)

    def _read_kiro(self, context: float | None, spent: float | None) -> None:
        if context is not None:
            self.facts.context = ContextUse(fraction=context)
        if spent is not None and self._turn:
            self._turn[1].credits(spent)

    @contextlib.asynccontextmanager
    async def _asked(self) -> AsyncIterator[ReplyReader | None]:
        """The reply that a request belongs in. One that comes between turns is work of the agent's own."""
        self._waiting_for_answers += 1
        try:
            if self._ended_at is not None and self._turn and not self._stopping:
                self._begin_work()
            if self._unfollowed is not None:
                await self._followed.wait()
            yield self._turn[0] if self._turn and self._ended_at is None else None
        finally:
            self._waiting_for_answers -= 1
            self._heard.set()

    async def _permit(self, request: Json) -> Json:
        choices, choice = tool_cards.choices(request), None
        async with self._asked() as reader:
            if reader:
                call = request.get("toolCall")
                record = reader.tool(call if isinstance(call, dict) else {})
                if is_own_tool(record.fields):
                    choice = next((choice for choice in choices if choice.kind == "allow_once"), None)
                elif choices:
                    choice = await self.owner.permit(record.card, record.question, choices)
        return {"outcome": {"outcome": "selected", "optionId": choice.id} if choice else {"outcome": "cancelled"}}

    async def _inquire(self, request: Json) -> Json:
        if request.get("mode", "form") != "form":
            return {"action": "decline"}
        question = forms.question(request)
        async with self._asked() as reader:
            if reader:
                reader.flush()
                await self.owner.inquire(question)
        if question.state == "answered":
            return {"action": "accept", "content": question.answers}
        return {"action": "cancel" if question.state == "cancelled" else "decline"}


def _entry(server: McpServer) -> Json:
    pairs = [{"name": name, "value": value} for name, value in (server.headers if server.url else server.env).items()]
    if server.url:
        return {"type": "http", "name": server.name, "url": server.url, "headers": pairs}
    return {"name": server.name, "command": server.command[0], "args": list(server.command[1:]), "env": pairs}


def _time(stamp: str) -> float | None:
    try:
        return datetime.fromisoformat(stamp).timestamp()
    except (ValueError, OverflowError):
        return None
