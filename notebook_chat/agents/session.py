"""One agent process holding one ACP session."""

import asyncio
import contextlib
from collections.abc import Sequence
from datetime import datetime

from ..conversation.controls import ContextUse, Option, Value
from ..conversation.messages import Charge, Message
from ..conversation.parts import Image
from ..conversation.reply import Reply
from ..limits import EXIT_SECONDS, REQUEST_SECONDS, START_SECONDS
from . import child, forms, kiro, model_names, prices, raw, tools, updates, vendors
from .catalog import Agent
from .contract import ListedSession, McpServer, Owner
from .facts import Facts
from .failures import AgentFailure, sign_in_failure, sign_in_mend
from .link import Link
from .meter import Meter, Totals
from .own_tools import is_own_tool
from .process import AgentProcess
from .raw import Json
from .updates import ReplyReader

_LISTED_PAGES = 20
_CHUNKS = ("agent_message_chunk", "agent_thought_chunk")


class Session:
    def __init__(self, name: str, agent: Agent, process: AgentProcess, cwd: str, owner: Owner) -> None:
        self.agent, self.process, self.cwd, self.owner = agent, process, cwd, owner
        self.id = ""
        self.facts = Facts()
        self.meter = Meter(agent, Totals())
        requests = {"session/request_permission": self._permit, "elicitation/create": self._inquire}
        self.link = Link(name, agent, process, self._notified, requests)
        self._unlisted_model = process.launch.env.get(agent.model_variable, "")
        self._reader: ReplyReader | None = None  # stays after its turn, for updates that come late

    @property
    def takes_images(self) -> bool:
        return self.link.can("promptCapabilities", "image")

    @property
    def can_delete(self) -> bool:
        return self.link.can("sessionCapabilities", "delete")

    async def initialize(self) -> None:
        try:
            await self.link.initialize()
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
        self.id = raw.text(result, "sessionId")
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
        result = await self.link.request(method, {"sessionId": self.id, **request})
        if option.key == "model":
            self._unlisted_model = str(value)
        options.show(option.key, value)
        options.read(result)  # a change of model changes the other options
        self.owner.facts_changed()

    async def prompt(self, blocks: Sequence[str | Image], reply: Reply) -> None:
        """Run a turn, filling in `reply`."""
        message = reply.message
        reader = self._reader = ReplyReader(reply)
        if all(step.status == "completed" for step in self.facts.plan):
            self.facts.plan = []
        self.facts.turn_failed = False
        model = self.facts.options.get("model")
        self._name_model(message, str(model.value) if model else self._unlisted_model)
        if (effort := self.facts.options.get("effort")) and effort.value != "default":
            message.effort = str(effort.value)
        # Context goes as text, since some agents drop an image that is sent with an embedded resource.
        content = [
            {"type": "text", "text": block}
            if isinstance(block, str)
            else {"type": "image", "data": block.data, "mimeType": block.mime}
            for block in blocks
        ]
        result: Json = {}
        try:
            result = await self.link.request("session/prompt", {"sessionId": self.id, "prompt": content}, None)
        finally:
            reader.flush()
            self.meter.count(message, result.get("usage"), used_tools=bool(reader.calls))
        message.stop_reason = raw.text(result, "stopReason") or "end_turn"
        used = raw.objects(result, "_meta", "quota", "model_usage")
        if used := [entry for entry in used if raw.text(entry, "model") not in model_names.PLACEHOLDERS]:
            main = max(used, key=lambda entry: raw.count(entry, "token_count", "totalTokens") or 0)
            self._name_model(message, raw.text(main, "model"))
        if self.meter.needs_estimate(message):
            await prices.estimate(message)
        if self.facts.turn_failed and message.stop_reason == "end_turn":
            raise AgentFailure(f"{self.link.name} could not finish its reply. Try again.", detail=message.text[-500:])

    async def cancel(self) -> None:
        await self.link.notify("session/cancel", {"sessionId": self.id})

    async def list_sessions(self) -> list[ListedSession]:
        if not self.link.can("sessionCapabilities", "list"):
            return []
        entries, request = [], {"cwd": self.cwd}
        for _ in range(_LISTED_PAGES):
            page = await self.link.request("session/list", request)
            entries += raw.objects(page, "sessions")
            if not (cursor := raw.text(page, "nextCursor")):
                break
            request = request | {"cursor": cursor}
        return [
            ListedSession(raw.text(entry, "sessionId"), raw.text(entry, "title"), _time(raw.text(entry, "updatedAt")))
            for entry in entries
            if raw.text(entry, "cwd") in ("", self.cwd)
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
        if self.id and params.get("sessionId", self.id) != self.id:
            return
        if method == kiro.METADATA or raw.dig(params, "update", "_meta", "kiro"):
            self._read_kiro(*kiro.figures(method, params))
        if method != "session/update":
            self.facts.read_notification(method, params)
            self.owner.facts_changed()
            return
        update = params.get("update")
        kind = raw.text(update, "sessionUpdate")
        if not isinstance(update, dict):
            return
        if self._reader:
            self._reader.read(kind, update)
        elif kind == "notice":
            self.owner.notice(updates.notice(update))
        if kind not in _CHUNKS:
            self.facts.read_update(kind, update)
            if kind == "usage_update":
                self._read_usage(update)
            self.owner.facts_changed()

    def _read_kiro(self, context: float | None, spent: float | None) -> None:
        if context is not None:
            self.facts.context = ContextUse(fraction=context)
        if spent is not None and self._reader:
            self._reader.reply.message.charge = Charge(amount=spent, unit="credits")
            self._reader.reply.revise()

    def _read_usage(self, update: Json) -> None:
        total = raw.number(update, "cost", "amount")
        if self._reader is None:
            if total is not None:
                self.meter.set_baseline(total)
            return
        reply = self._reader.reply
        self._name_model(reply.message, raw.text(update, "_meta", "_claude/model"))
        if total is not None and not self._reader.has_begun and self.meter.is_baseline(total):
            self.meter.set_baseline(total)
        elif total is not None:
            if reply.message.cost_basis == "estimated":  # the real figure came late
                reply.message.cost, reply.message.cost_basis = None, "reported"
            self.meter.charge(reply.message, total, raw.text(update, "cost", "currency") or "USD")
            reply.revise()

    def _name_model(self, message: Message, answered: str) -> None:
        if answered not in model_names.PLACEHOLDERS and message.streaming:
            option = self.facts.options.get("model")
            listed = option.find(answered) if option else None
            message.model, message.model_name = answered, model_names.readable(answered, listed.name if listed else "")

    async def _permit(self, request: Json) -> Json:
        choices, choice = tools.choices(request), None
        if self._reader and self._reader.reply.message.streaming:
            call = request.get("toolCall")
            record = self._reader.tool(call if isinstance(call, dict) else {})
            if is_own_tool(record.fields):
                choice = next((choice for choice in choices if choice.kind == "allow_once"), None)
            elif choices:
                choice = await self.owner.permit(record.card, record.question, choices)
        return {"outcome": {"outcome": "selected", "optionId": choice.id} if choice else {"outcome": "cancelled"}}

    async def _inquire(self, request: Json) -> Json:
        if request.get("mode", "form") != "form" or not (self._reader and self._reader.reply.message.streaming):
            return {"action": "decline"}
        self._reader.flush()
        question = forms.question(request)
        await self.owner.inquire(question)
        if question.state == "answered":
            return {"action": "accept", "content": question.answers}
        return {"action": "decline" if question.state == "declined" else "cancel"}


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
