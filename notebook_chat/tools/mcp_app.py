"""Speaks MCP over HTTP, with the official SDK. Slow to import."""

import asyncio
import contextlib
import inspect
import logging
import re
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import TYPE_CHECKING, Any

import uvicorn
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import ValidationError
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.server import ServerState

from ..agents.acp.own_tools import SERVER_NAME
from ..conversation.texts import encodable
from ..hosts import background
from ..kernel.tools import TOOLS, Result, Tool

if TYPE_CHECKING:
    from .server import ToolServer

_PROGRESS_SECONDS = 10
_KEEP_ALIVE_SECONDS = 24 * 3600  # a client may reuse a connection just as we close it, so it closes first

_requests = 0  # being answered, by any chat's server


class _Config(uvicorn.Config):
    def configure_logging(self) -> None:
        """Logging is the user's."""


@contextlib.asynccontextmanager
async def serving(server: "ToolServer") -> AsyncIterator[Callable[[socket.socket], Awaitable[object]]]:
    """Gives a function that takes over an accepted connection. uvicorn's own serve loop would tick while idle."""
    listed = [_listed(tool) for tool in TOOLS.values()]

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        caller = server.identify(context.request.headers.get("authorization", "")) or ""
        progress = asyncio.create_task(_show_progress(context.session))
        try:
            result = await _call(server, caller, params)
        finally:
            progress.cancel()
        content: list[Any] = [types.TextContent(text=_never_json(encodable(result.text)))]
        content += [types.ImageContent(data=image.data, mime_type=image.mime) for image in result.images]
        return types.CallToolResult(content=content, is_error=result.failed)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if server.identify(Headers(scope=scope).get("authorization", "")) is None:
            await PlainTextResponse("This needs the bearer token that the chat gave.", 401)(scope, receive, send)
        elif scope["method"] == "GET":  # we have nothing to say between calls
            await PlainTextResponse("", 405, {"Allow": "POST, DELETE"})(scope, receive, send)
        else:
            with _answering():
                await sessions.handle_request(scope, receive, send)

    # Sessions and streams, so that a call can report progress while it waits for a person, and be cancelled.
    mcp = Server(SERVER_NAME, on_list_tools=list_tools, on_call_tool=call_tool)
    loopback = TransportSecuritySettings(allowed_hosts=["127.0.0.1:*"], allowed_origins=["http://127.0.0.1:*"])
    sessions = StreamableHTTPSessionManager(mcp, session_idle_timeout=None, security_settings=loopback)
    config = _Config(app, http=H11Protocol, ws="none", lifespan="off", timeout_keep_alive=_KEEP_ALIVE_SECONDS)
    state, loop = ServerState(), asyncio.get_running_loop()
    config.load()
    _keep_out_of_logs()
    async with sessions.run():
        try:
            yield lambda accepted: loop.connect_accepted_socket(
                lambda: H11Protocol(config, state, {}), socket.socket(fileno=accepted.detach())
            )
        finally:
            for connection in list(state.connections):
                connection.transport.abort()
            for task in state.tasks:
                task.cancel()


async def _call(server: "ToolServer", caller: str, params: types.CallToolRequestParams) -> Result:
    if params.name not in TOOLS:
        return Result(f"There is no tool {params.name!r}. Use one of {', '.join(TOOLS)}.", failed=True)
    given = {name: value for name, value in (params.arguments or {}).items() if value is not None}
    try:
        tool = TOOLS[params.name].model_validate(given)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
        return Result(f"Wrong arguments for {params.name}. {problems}.", failed=True)
    return await server.call(caller, tool)


def _never_json(text: str) -> str:
    """Gemini reads a result that is valid JSON as structured content, and fails unless it is an object."""
    return f"Output:\n{text}" if re.match(r'\s*([-\d\["]|true|false|null)', text) else text


def _listed(tool: type[Tool]) -> types.Tool:
    schema = tool.model_json_schema()
    properties = {
        name: {key: value for key, value in field.items() if key not in ("title", "default")}
        for name, field in schema["properties"].items()
    }
    return types.Tool(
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


@contextlib.contextmanager
def _answering() -> Iterator[None]:
    """The SDK's streams leave a task behind that polls for uvicorn's shutdown for ever. It ends with the last one."""
    global _requests
    _requests += 1
    try:
        yield
    finally:
        _requests -= 1
        for task in asyncio.all_tasks() if _requests == 0 else ():
            coroutine: Any = task.get_coro()
            if inspect.iscoroutine(coroutine) and coroutine.__name__ in ("_poll_for_shutdown", "_shutdown_watcher"):
                task.cancel()


def _keep_out_of_logs() -> None:
    """A user's root handler would print our every request into a cell. Their own use of these libraries still logs."""
    for name in ["uvicorn.access", *logging.root.manager.loggerDict]:
        if name.partition(".")[0] in ("mcp", "uvicorn", "sse_starlette"):
            logging.getLogger(name).addFilter(_is_not_ours)


def _is_not_ours(_record: logging.LogRecord) -> bool:
    return not background.is_current()
