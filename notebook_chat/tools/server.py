"""One chat's MCP endpoint: HTTP on loopback, with a token for each agent process."""

import asyncio
import contextlib
import re
import secrets
import socket
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from pydantic import ValidationError

from .. import background, heavy
from ..agents import library_logs, loopback
from ..agents.mcp_server import OWN_SERVER, McpServer
from ..conversation.texts import encodable
from ..upgrades import RestartNeeded
from .tool import Result, Tool

_PROGRESS_SECONDS = 10
_RETRY_SECONDS = 0.2


class ToolServer:
    def __init__(self, tools: Mapping[str, type[Tool]], call: Callable[[str, Tool], Awaitable[Result]]) -> None:
        self._tools, self._call = tools, call
        self._tokens: dict[str, str] = {}  # by persona
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._closing = asyncio.Event()
        self._ready = asyncio.Event()  # or it has failed
        self._serving = background.spawn(self._serve())

    def entry_for(self, persona: str) -> McpServer:
        """A new token each time, which ends the one that the persona's last process held."""
        token = self._tokens[persona] = secrets.token_urlsafe(32)
        url, headers = f"http://127.0.0.1:{self._listener.getsockname()[1]}/mcp", {"Authorization": f"Bearer {token}"}
        arguments = {name: list(tool.model_fields) for name, tool in self._tools.items()}
        return McpServer(OWN_SERVER, url, headers, own_tools=arguments, ready=self._ready)

    @property
    def has_ended(self) -> bool:
        return self._serving.done()

    async def close(self) -> None:
        self._closing.set()
        await self._serving

    async def _serve(self) -> None:
        with self._listener:  # if this fails, agents then fail at once, and do not wait
            while not self._closing.is_set():
                try:
                    await self._run()
                except RestartNeeded as error:
                    background.log.error("The kernel tools could not be served. %s", error)
                    break
                except Exception as error:
                    if not background.is_shortage(error):
                        background.log.exception("The kernel tools could not be served")
                        break
                    await asyncio.sleep(_RETRY_SECONDS)
        self._ready.set()

    async def _run(self) -> None:
        await heavy.load("mcp")
        library_logs.keep_quiet()

        async def app(scope: Any, receive: Any, send: Any) -> None:
            if self._identify(dict(scope["headers"]).get(b"authorization", b"")) is None:
                await _refuse(send, 401, "This needs the bearer token that the chat gave.")
            elif scope["method"] == "GET":  # we have nothing to say between calls
                await _refuse(send, 405, "")
            else:
                await sessions.handle_request(scope, receive, send)

        sdk, hosts = heavy.mcp.server, {"allowed_hosts": ["127.0.0.1:*"], "allowed_origins": ["http://127.0.0.1:*"]}
        # Sessions and streams, so that a call can report progress while it waits for a person, and be cancelled.
        sessions = sdk.streamable_http_manager.StreamableHTTPSessionManager(
            sdk.lowlevel.Server(OWN_SERVER, on_list_tools=self._list_tools, on_call_tool=self._call_tool),
            session_idle_timeout=None,
            security_settings=sdk.transport_security.TransportSecuritySettings.model_validate(hosts),
        )
        http = loopback.server_for(app)
        async with sessions.run():
            serving = background.spawn(http.serve([self._listener]))
            self._ready.set()
            await self._closing.wait()
            http.should_exit = http.force_exit = True
        await serving

    def _identify(self, authorization: bytes) -> str | None:
        headers = {persona: f"Bearer {token}".encode() for persona, token in self._tokens.items()}
        return next((persona for persona in headers if secrets.compare_digest(authorization, headers[persona])), None)

    async def _list_tools(self, _context: Any, _params: Any) -> "heavy.mcp.types.ListToolsResult":
        return heavy.mcp.types.ListToolsResult(tools=[_listed(tool) for tool in self._tools.values()])

    async def _call_tool(self, context: Any, params: Any) -> "heavy.mcp.types.CallToolResult":
        persona = self._identify(context.request.headers.get("authorization", "").encode()) or ""
        progress, types = asyncio.create_task(_show_progress(context.session)), heavy.mcp.types
        try:
            result = await self._result(persona, params.name, params.arguments or {})
        finally:
            progress.cancel()
        content: list[Any] = [types.TextContent(text=_never_json(encodable(result.text)))]
        content += [types.ImageContent(data=image.data, mime_type=image.mime) for image in result.images]
        return heavy.mcp.types.CallToolResult(content=content, is_error=result.failed)

    async def _result(self, persona: str, name: str, arguments: dict[str, Any]) -> Result:
        if name not in self._tools:
            return Result(f"There is no tool {name!r}. Use one of {', '.join(self._tools)}.", failed=True)
        try:
            tool = self._tools[name].model_validate({k: value for k, value in arguments.items() if value is not None})
        except ValidationError as error:
            problems = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            return Result(f"Wrong arguments for {name}. {problems}.", failed=True)
        return await self._call(persona, tool)


async def _refuse(send: Any, status: int, text: str) -> None:
    await send({"type": "http.response.start", "status": status, "headers": [(b"allow", b"POST, DELETE")]})
    await send({"type": "http.response.body", "body": text.encode()})


def _never_json(text: str) -> str:
    """Gemini reads a result that is valid JSON as structured content, and fails unless it is an object."""
    return f"Output:\n{text}" if re.match(r'\s*([-\d\["]|true|false|null)', text) else text


def _listed(tool: type[Tool]) -> "heavy.mcp.types.Tool":
    schema = tool.model_json_schema()
    properties = {
        name: {key: value for key, value in field.items() if key not in ("title", "default")}
        for name, field in schema["properties"].items()
    }
    return heavy.mcp.types.Tool(
        name=tool.called,
        description=" ".join((tool.__doc__ or "").split()),
        input_schema={"type": "object", "properties": properties, "required": schema.get("required", [])},
    )


async def _show_progress(session: Any) -> None:
    """Clients give up on a silent call, and a person may take minutes to approve one."""
    waited = 0
    with contextlib.suppress(Exception):  # the client has gone
        while True:
            await asyncio.sleep(_PROGRESS_SECONDS)
            waited += _PROGRESS_SECONDS
            await session.report_progress(waited)
