"""A JSON-RPC connection to one agent, past its handshake."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from ... import heavy
from ...limits import REQUEST_SECONDS, START_SECONDS, shorten
from ...signals import Signal
from .. import pick
from ..failures import AgentFailure
from ..pick import Json
from ..process.agent_process import AgentProcess
from ..vendors.base import AgentSpec

PROTOCOL_VERSION = 1
AUTH_REQUIRED = -32000
DELEGATED = "browser-auth-delegated"  # a sign-in whose page the client opens

Notified = Callable[[str, Json], None]
Asked = Callable[[Json], Awaitable[Json]]

# No `fs` or `terminal`: no agent needs them, and they would let one write the open notebook through us.
_CAPABILITIES = {
    "fs": {"readTextFile": False, "writeTextFile": False},
    "terminal": False,
    "auth": {"terminal": True},
    "elicitation": {"form": {}, "url": {}},
    "session": {"notices": {}, "compaction": {}, "cursors": {}, "configOptions": {"boolean": {}}},
    "_meta": {"terminal-auth": True, DELEGATED: True, "terminal_output_delta": True, "subagent-transcript": True},
}
_VERSION = version("notebook-chat")


class _Shortcut:
    """A transport that takes session updates itself: the SDK would spend a task and a tracing span on each chunk."""

    def __init__(self, process: AgentProcess, notified: Notified) -> None:
        self.close = process.close
        self._process, self._notified = process, notified
        self.unanswered: list[object] = []  # the ids of the agent's requests
        self.answered: Signal[()] = Signal()

    async def send(self, message: Json) -> None:
        await self._process.send(message)
        if "method" not in message and message.get("id") in self.unanswered:
            self.unanswered.remove(message.get("id"))
            self.answered()

    async def receive(self) -> Json | None:
        caught_up = False
        while message := await self._process.receive():
            params = message.get("params")
            if message.get("method") is not None and "id" in message:
                self.unanswered.append(message["id"])
            if message.get("method") != "session/update" or "id" in message or not isinstance(params, dict):
                break
            if not caught_up:  # the SDK has only scheduled the message before, which must take effect first
                await asyncio.sleep(0)
                caught_up = True
            try:
                self._notified("session/update", params)
            except Exception as error:
                self._process.log.write(f"Could not read an update: {error!r}")
        return message


class Link:
    """Make one after `heavy.load("acp")`."""

    def __init__(self, name: str, agent: AgentSpec, process: AgentProcess, notified: Notified) -> None:
        self.name, self.agent, self.process = name, agent, process
        self.handshake: Json = {}
        self.requests: dict[str, Asked] = {}  # those that we answer
        self.notifications: dict[str, Callable[[Json], None]] = {}  # those that belong to no session
        self._notified = notified
        self._transport = _Shortcut(process, notified)
        self.answered = self._transport.answered  # an answer of ours has been written, so what is sent now follows it
        self._connection = heavy.acp.connection.Connection(self._handle, self._transport)

    @property
    def owes_an_answer(self) -> bool:
        return bool(self._transport.unanswered)

    async def initialize(self) -> None:
        client = {"name": "notebook-chat", "version": _VERSION}
        capabilities = _CAPABILITIES | ({"subagents": {}} if self.agent.subagent_tokens == "own_sessions" else {})
        request = {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": capabilities, "clientInfo": client}
        self.handshake = await self.request("initialize", request, START_SECONDS)
        if (spoken := self.handshake.get("protocolVersion")) != PROTOCOL_VERSION:
            raise AgentFailure(
                f"{self.name} speaks ACP version {spoken!r}, not {PROTOCOL_VERSION}. Update it, or notebook-chat."
            )

    def can(self, *path: str) -> bool:
        """Capabilities are `true` or an object, which may be empty."""
        return pick.dig(self.handshake, "agentCapabilities", *path) not in (None, False)

    async def request(self, method: str, params: Json, timeout: float | None = REQUEST_SECONDS) -> Json:
        """The raw result: the SDK's models drop `usage` and `models`, which real agents rely on."""
        try:
            async with asyncio.timeout(timeout):
                result = await self._connection.send_request(method, params)
        except heavy.acp.RequestError as error:
            raise self._refusal(method, error) from None
        except ConnectionError:
            raise self.crash() from None
        except TimeoutError:
            message = f"{self.name} did not answer {method} within {timeout:.0f} s. Try again, or see its log."
            raise AgentFailure(message, detail="\n".join(self.process.last_errors)) from None
        return result if isinstance(result, dict) else {}

    async def notify(self, method: str, params: Json) -> None:
        try:
            await self._connection.send_notification(method, params)
        except ConnectionError:
            self.process.log.write(f"Could not send {method}: the agent has gone")

    async def close(self) -> None:
        await self._connection.close()

    async def _handle(self, method: str, params: Any, is_notification: bool) -> Json | None:
        # The SDK gives each message a task. A notification must not await, or updates would lose their order.
        params = params if isinstance(params, dict) else {}
        if is_notification:
            if isinstance(method, str) and method in self.notifications:
                self.notifications[method](params)
            else:
                self._notified(method, params)
            return None
        if not isinstance(method, str) or method not in self.requests:
            raise heavy.acp.RequestError.method_not_found(method)
        return await self.requests[method](params)

    def _refusal(self, method: str, error: "heavy.acp.RequestError") -> AgentFailure:
        data = error.data
        detail = pick.text(data) or pick.text(data, "details") or pick.text(data, "message")
        detail = detail or (json.dumps(data, ensure_ascii=False) if data else "")
        log = self.process.log
        log.write(f"{method} failed ({error.code}): {error} {detail}")
        message, detail = shorten(log.mask(str(error)), 4000), shorten(log.mask(detail), 4000)
        if error.code == AUTH_REQUIRED:
            return self.agent.sign_in_failure(self.name, f"{message}\n{detail}".strip(), error.code)
        if method == "session/new" and error.code == self.agent.signed_out_code:
            return self.agent.sign_in_failure(self.name, detail, error.code)
        return AgentFailure(f"{self.name}: {message}", detail=detail, code=error.code)

    def crash(self) -> AgentFailure:
        what = self.process.fault or f"exited with code {self.process.exit_code}"
        message = f"{self.name} {what}. The next message starts it again."
        return AgentFailure(message, kind="crash", detail="\n".join(self.process.last_errors))
