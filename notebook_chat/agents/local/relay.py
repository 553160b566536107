"""Stands between an agent and a model server, on loopback.

The agent knows one model, under a name that means nothing to it, so it can neither price it nor treat it as a hosted
one. Only the body of a request goes on, so no key does. And the server's failures reach the chat as they are.
"""

import asyncio
import json
import re
import secrets
import socket
from collections.abc import Callable, Collection
from typing import Any, Self

from ... import background, heavy
from ...errors import Refusal
from .. import loopback
from ..failures import AgentFailure
from ..persona import Persona
from ..pick import Json
from ..vendors.base import LOCAL_MODEL, Endpoint
from . import requests, servers
from .servers import LocalModel, LocalServer

_HANG_UP_SECONDS = 0.3
_ERROR_EVENT = re.compile(rb'^data: ?(\{"error".*)', re.M)


class Relay:
    def __init__(self, server: LocalServer, model: LocalModel, withheld_tools: Collection[str]) -> None:
        self.server, self.model, self._withheld_tools = server, model, withheld_tools
        self.failed: Callable[[AgentFailure], bool] = lambda _: False  # true if the agent is being stopped for it
        self.learned: Callable[[], None] = lambda: None  # that the model has no tools
        self._listener = socket.create_server(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.endpoint = Endpoint(url, secrets.token_urlsafe(32), model.context)
        self._closing, self._halted = asyncio.Event(), asyncio.Event()
        self._serving: asyncio.Task[None] | None = None

    @classmethod
    async def to(cls, persona: Persona, wanted: object) -> Self:
        """It begins with the server's first model if the wanted one is not there."""
        try:
            server = await servers.describe(persona.server or "")
        except Refusal as error:
            raise AgentFailure(str(error)) from None
        if not server.models:
            raise AgentFailure(f"{server.title} has no model to chat with. Download or load one, then try again.")
        # A subagent can be given any provider that its agent has a key for.
        return cls(server, server.model(wanted) or server.models[0], persona.agent_spec.delegating_tools)

    def start(self) -> None:
        self._serving = background.spawn(self._serve())

    def halt(self) -> None:
        """End the requests that are open."""
        self._halted.set()
        self._halted = asyncio.Event()

    async def close(self) -> None:
        self._closing.set()
        if self._serving:
            await self._serving

    async def _serve(self) -> None:
        with self._listener:
            async with await servers.connect() as self._client:
                http = loopback.server_for(self._app)
                serving = background.spawn(http.serve([self._listener]))
                await self._closing.wait()
                http.should_exit = http.force_exit = True
                await serving

    async def _app(self, scope: Any, receive: Any, send: Any) -> None:
        given = dict(scope["headers"]).get(b"authorization", b"")
        if not secrets.compare_digest(given, f"Bearer {self.endpoint.key}".encode()):
            await _answer(send, 401, {"error": {"message": "This needs the key that the chat gave."}})
        elif scope["path"].endswith("/models"):
            await _answer(send, 200, {"object": "list", "data": [{"id": LOCAL_MODEL, "object": "model"}]})
        elif not scope["path"].endswith("/chat/completions"):
            await _answer(send, 404, {"error": {"message": "Only chat completions are served."}})
        elif body := await _body(receive):
            await self._complete(json.loads(body), receive, _Response(send))

    async def _complete(self, request: Json, receive: Any, response: "_Response") -> None:
        """The model is stopped as soon as the agent hangs up or is told to stop."""
        over, halted = background.spawn(receive()), background.spawn(self._halted.wait())
        passing = background.spawn(self._pass_on(request, response))
        try:
            await asyncio.wait([over, halted], return_when=asyncio.FIRST_COMPLETED)
            passing.cancel()
            if not (await asyncio.wait([over], timeout=_HANG_UP_SECONDS))[0]:
                await response.end(b"\n\ndata: [DONE]\n\n")  # Goose heeds no Stop until its model has begun
        finally:
            for task in (over, halted, passing):
                task.cancel()

    async def _pass_on(self, request: Json, response: "_Response") -> None:
        try:
            await self._ask(request, response)
            return
        except AgentFailure as error:
            failure = error
        except heavy.httpx2.HTTPError:
            failure = AgentFailure(servers.not_answering(self.server.address, self.server.kind))
        if not self.failed(failure):  # given an error, it would try again and again, or say it as the model's words
            await response.end(json.dumps({"error": {"message": str(failure)}}).encode(), 400)

    async def _ask(self, request: Json, out: "_Response") -> None:
        server, model = self.server, self.model
        body = requests.fitted(request, model, self._withheld_tools)
        url, headers = f"{server.address}/v1/chat/completions", {"Content-Type": "application/json"}
        async with self._client.stream("POST", url, content=json.dumps(body), headers=headers) as response:
            if not response.is_success:
                answer = (await response.aread()).decode(errors="replace") or f"HTTP {response.status_code}"
                if "tools" not in body or not requests.refuses_tools(answer):
                    raise requests.refusal(server, model, body, answer)
                model.tools = False
                self.learned()
                await self._ask(request, out)
                return
            if server.kind == "Ollama":  # it cuts a prompt to fit, and says nothing
                loaded = await servers.Asker(self._client, server.address).ollama_contexts()
                model.context = loaded.get(model.id) or model.context
                if model.context and (needed := requests.least_tokens(body)) > model.context:
                    raise requests.too_small(server, model, needed)
            out.content_type = response.headers.get("content-type", out.content_type)
            async for chunk in response.aiter_bytes():
                if error := _ERROR_EVENT.search(chunk):
                    raise requests.refusal(server, model, body, error[1].decode(errors="replace"))
                await out.add(chunk)
        await out.end()


class _Response:
    """To the agent. Its status and type are those in force when its first piece goes out."""

    def __init__(self, send: Any) -> None:
        self._send, self._begun = send, False
        self.content_type = "text/event-stream"

    async def add(self, piece: bytes, status: int = 200, *, more: bool = True) -> None:
        if not self._begun:
            self._begun, headers = True, [(b"content-type", self.content_type.encode())]
            await self._send({"type": "http.response.start", "status": status, "headers": headers})
        await self._send({"type": "http.response.body", "body": piece, "more_body": more})

    async def end(self, piece: bytes = b"", status: int = 200) -> None:
        await self.add(piece, status, more=False)


async def _answer(send: Any, status: int, page: Json) -> None:
    response = _Response(send)
    response.content_type = "application/json"
    await response.end(json.dumps(page).encode(), status)


async def _body(receive: Any) -> bytes:
    """Empty if the agent hangs up first."""
    pieces = []
    while (event := await receive())["type"] == "http.request":
        pieces.append(event["body"])
        if not event.get("more_body"):
            return b"".join(pieces)
    return b""
