"""One agent process holding one ACP session."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from typing import Self

import psutil

from ... import background, heavy, processes
from ...conversation.controls import Option, Value
from ...conversation.parts import Image
from ...conversation.personas import Checkpoint, Totals
from ...conversation.reply import Reply
from ...limits import EXIT_SECONDS, REQUEST_SECONDS, START_SECONDS
from ...upgrades import RestartNeeded
from .. import library_logs, pick
from ..catalog import CATALOG
from ..failures import AgentFailure
from ..interface import Owner, SessionInfo
from ..log import AgentLog
from ..mcp_server import McpServer
from ..pick import Json
from ..process import child
from ..process.agent_process import AgentProcess
from ..process.launch import Launch, over_stdio
from ..vendors.base import AgentSpec, Extras
from . import leases, session_info
from .abilities import SessionStore, SignInState
from .cursors import Cursors
from .link import Link
from .meter import Meter
from .options import Options
from .own_work import CHUNKS
from .replies import Replies
from .steering import Steering

_LEAVING_SECONDS = 0.3  # for the commands that an agent has ended itself to be gone


class Session:
    def __init__(
        self, name: str, spec: AgentSpec, process: AgentProcess, owner: Owner, own_servers: Sequence[McpServer]
    ) -> None:
        self.spec, self._process, self._owner = spec, process, owner
        self.id = ""
        self.info = SessionInfo()
        self.is_outdated: Callable[[], bool] = bool
        self.resumed = self._keeps_lease = self._resumable = self._cancelled = False
        self.link = Link(name, spec, process, self._notified)
        self.own_work = self._replies = Replies(self.link, self.info, owner, own_servers, self._changed)
        self.account = SignInState(self.link, self.info)
        self.link.requests = {"session/request_permission": self._replies.permit}
        self.link.requests["elicitation/create"] = self._replies.inquire
        self.link.answered.listeners.append(owner.info_changed)  # it can be steered again
        self.briefed = ""
        self._steering, self._cursors = Steering(self.link, self._prompt_of), Cursors(self.info)
        self._options = Options()
        self._leased: Totals | None = None

    @classmethod
    async def start(
        cls, name: str, spec: AgentSpec, how: Launch, log: AgentLog, owner: Owner, own_servers: Sequence[McpServer]
    ) -> Self:
        process = await AgentProcess.start(how, log)
        try:
            await heavy.load("acp")  # while the agent starts
            if spec.reports_each_call:
                await heavy.load("genai_prices")
        except BaseException as error:
            await process.end(0)
            if isinstance(error, RestartNeeded):
                raise AgentFailure(str(error)) from error
            raise
        library_logs.keep_quiet()
        return cls(name, spec, process, owner, own_servers)

    @property
    def stored(self) -> SessionStore:
        return SessionStore(self.link)

    @property
    def steering(self) -> Steering | None:
        return self._steering if self._steering.is_offered else None

    @property
    def takes_http(self) -> bool:
        """For MCP servers. Stdio is all that ACP requires."""
        return self.spec.takes_http_servers or self.link.can("mcpCapabilities", "http")

    async def initialize(self, briefing: str = "") -> None:
        try:
            await self.link.initialize()
        except AgentFailure as error:
            if error.kind == "crash" and await self._fails_sign_in_check():
                raise self.spec.sign_in_failure(self.link.name, error.detail) from None
            raise
        self.info.takes_images = self.link.can("promptCapabilities", "image")
        self.briefed = briefing if self.link.can("sessionCapabilities", "systemPrompt") else ""

    async def begin(self) -> None:
        self._count_from(Totals())
        result = await self.link.request("session/new", self._setting(), START_SECONDS)
        self.id = pick.text(result, "sessionId")
        if not self.id:
            raise AgentFailure(f"{self.link.name} opened a session without an id. Check that it speaks ACP.")
        self._read_options(result)

    async def resume(self, session_id: str, totals: Totals) -> bool:
        """False if the agent no longer has the session. Its replay is dropped, as no reply is being read."""
        resumes = self.link.can("sessionCapabilities", "resume")
        if not (resumes or self.link.can("loadSession")):
            return False
        self._count_from(totals.model_copy())
        return await self._reopen("session/resume" if resumes else "session/load", {"sessionId": session_id})

    async def fork(self, point: Checkpoint) -> bool:
        """False if the agent no longer has that place."""
        if not self.link.can("sessionCapabilities", "fork"):
            return False
        self._count_from(Totals())
        return await self._reopen("session/fork", {"sessionId": point.session_id, "cursorId": point.cursor})

    async def _reopen(self, method: str, source: Json) -> bool:
        try:
            result = await self.link.request(method, source | self._setting(), START_SECONDS)
        except AgentFailure as error:
            if error.code is None or error.kind == "sign_in":
                raise
            return False  # agents use four different codes for an unknown session
        self.id = pick.text(result, "sessionId") if method == "session/fork" else source["sessionId"]
        self._read_options(result)
        options = {option.id: option.value for option in self._options.all}
        self.resumed = self._resumable = bool(self.id) and self.spec.goes_on_with(options)
        return self.resumed

    def take_lease(self) -> None:
        self._keeps_lease = True
        self._keep_lease(held=True)

    async def set_option(self, option: Option, value: Value) -> None:
        method, request = self._options.request_to_set(option, value)
        self._replies.changing_options += 1
        try:
            result = await self.link.request(method, {"sessionId": self.id, **request})
        finally:
            self._replies.changing_options -= 1
        if option.key == "model":
            self._replies.unlisted_model = str(value)
        self._options.show(option.key, value)
        self._read_options(result)  # a change of model changes the other options
        self._changed()

    def _prompt_of(self, blocks: Sequence[str | Image]) -> Json:
        # Context goes as text, since some agents drop an image that is sent with an embedded resource.
        content = [
            {"type": "text", "text": block}
            if isinstance(block, str)
            else {"type": "image", "data": block.data, "mimeType": block.mime}
            for block in blocks
        ]
        return {"sessionId": self.id, "prompt": content}

    async def prompt(self, blocks: Sequence[str | Image], reply: Reply) -> None:
        self._resumable, self._cancelled = True, False
        self._cursors.prompted()
        await self._replies.answer(reply, self.link.request("session/prompt", self._prompt_of(blocks), None))

    async def cancel(self) -> None:
        self._cancelled = True
        self._replies.stop()
        if self.spec.after_cancel:
            background.spawn(self._try(*self.spec.after_cancel))
        for session_id in (self.id, *self._replies.signs.working_subagents):
            await self.link.notify("session/cancel", {"sessionId": session_id})

    async def has_stopped(self) -> bool:
        replies = self._replies
        if replies.unprompted and not replies.signs.explicit:  # silence does not show that it has
            return False
        if not (replies.reader and replies.reader.used_its_own_tools and self._left_running()):
            return True
        await asyncio.sleep(_LEAVING_SECONDS)
        return not self._left_running()

    async def exited(self) -> None:
        await self._process.exited.wait()

    async def close(self, *, patient: bool = True) -> None:
        """After a cancel, what the turn started goes too, but only once the agent can no longer hear of that."""
        left = self._left_running() if self._cancelled and not patient else []
        processes.freeze(left)
        if patient and self.id and self.link.can("sessionCapabilities", "close") and not self._process.exited.is_set():
            await self._try("session/close", {}, 1)
        await self._process.end(EXIT_SECONDS if patient else 0)
        processes.kill([*left, *self._left_running()] if left else [])
        await self.link.close()
        self._replies.meter.process_ended(cleanly=self._process.exit_code in (0, -15, 143))
        self._keep_lease(held=False)

    def _left_running(self) -> list[psutil.Process]:
        return self._process.started_since(self._replies.running_before) if self._replies.reader else []

    async def _try(self, method: str, params: Json, timeout: float = REQUEST_SECONDS) -> None:
        with contextlib.suppress(AgentFailure):
            await self.link.request(method, {"sessionId": self.id, **params}, timeout)

    async def _fails_sign_in_check(self) -> bool:
        how, check = self._process.launch, self.spec.signed_in_check
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(REQUEST_SECONDS):
                return bool(check and (await child.output_of([*how.program, *check], how.env, how.cwd))[0])
        return False

    def _setting(self) -> Json:
        how = self._process.launch
        servers = [over_stdio(each) if each.own_tools and not self.takes_http else each for each in how.servers]
        entries = [_entry(server) for server in servers if self.takes_http or not server.url]
        setting: Json = {"cwd": how.cwd, "mcpServers": entries}
        if self.briefed:  # it takes the place of any in `_meta`, so that is said again
            texts = filter(None, [pick.text(how.session_meta, "systemPrompt", "append"), self.briefed])
            setting["systemPrompt"] = {"mode": "append", "content": [{"type": "text", "text": text} for text in texts]}
        return setting | ({"_meta": how.session_meta} if how.session_meta else {})

    def _count_from(self, totals: Totals) -> None:
        self.info.totals, self._replies.meter = totals, Meter(self.spec, totals)

    def _read_options(self, result: Json) -> None:
        self._options.read(result)
        self.info.options = self._options.all

    def _notified(self, method: str, params: Json) -> None:
        update = params.get("update") if method == "session/update" else {}
        kind, sender = pick.text(update, "sessionUpdate"), params.get("sessionId", self.id)
        if not isinstance(update, dict):
            return
        if self.id and sender != self.id:
            if isinstance(sender, str) and sender in self._replies.signs.subagents:
                self._replies.take_from_subagent(sender, kind, update)
            return
        extras = Extras()
        for spec in () if kind in CHUNKS else CATALOG.values():  # a persona's own command may be any of them
            spec.read_extras(method, params, extras)
        self._cursors.read(kind, update)
        self._replies.take(kind, update, extras)
        if kind not in CHUNKS:
            self._steering.read(update)
            if method == "auth/status_update":
                self.account.read(params)
            elif kind == "current_mode_update" and (mode := pick.text(update, "currentModeId")):
                self._options.show("mode", mode)
            self._read_options(update if kind == "config_option_update" else {})
            session_info.read(self.info, kind or method, update or params, extras)
            self._changed()

    def _changed(self) -> None:
        self._keep_lease(held=True)
        self._owner.info_changed()

    def _keep_lease(self, *, held: bool) -> None:
        if self._keeps_lease and self._resumable and (self._leased != self.info.totals or not held):
            self._leased = self.info.totals.model_copy()
            leases.keep(self.link.name, self.id, self._leased, held=held)


def _entry(server: McpServer) -> Json:
    pairs = [{"name": name, "value": value} for name, value in (server.headers if server.url else server.env).items()]
    if server.url:
        return {"type": "http", "name": server.name, "url": server.url, "headers": pairs}
    return {"name": server.name, "command": server.command[0], "args": list(server.command[1:]), "env": pairs}
