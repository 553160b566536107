"""One chat's MCP endpoint. It listens at once, and loads the SDK only when an agent is about to need it."""

import asyncio
import secrets
import socket
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from ..agents.acp.own_tools import SERVER_NAME
from ..agents.interface import McpServer
from ..hosts import background

if TYPE_CHECKING:
    from ..kernel.tools import Result, Tool

MCP_MODULE = f"{__package__}.mcp_app"

Call = Callable[[str, "Tool"], Awaitable["Result"]]  # by whom, and what


class ToolServer:
    def __init__(self, call: Call) -> None:
        self.call = call
        self._tokens: dict[str, str] = {}  # by caller
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setblocking(False)
        self._loading: asyncio.Task[None] | None = None
        self._serving: asyncio.Task[None] | None = None
        self._closed = False
        self._arrival = background.spawn(self._accept())
        self._arrival.add_done_callback(lambda _: self.load())

    def entry_for(self, caller: str) -> McpServer:
        """A new token each time, which ends the one that the caller's last process held."""
        token = self._tokens[caller] = secrets.token_urlsafe(32)
        url = f"http://127.0.0.1:{self._listener.getsockname()[1]}/mcp"
        return McpServer(SERVER_NAME, url, {"Authorization": f"Bearer {token}"}, loading=self._loading)

    def identify(self, authorization: str) -> str | None:
        for caller, token in self._tokens.items():
            if secrets.compare_digest(authorization.encode(), f"Bearer {token}".encode()):
                return caller
        return None

    def load(self) -> None:
        """Get ready to answer. The SDK takes half a second to import, so that happens off the loop."""
        if self._loading is None and not self._closed:
            self._loading = background.spawn(background.load(MCP_MODULE))
            self._serving = background.spawn(self._serve(self._loading))

    async def close(self) -> None:
        self._closed = True
        tasks = [task for task in (self._arrival, self._serving) if task]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        self._listener.close()
        if not self._arrival.cancelled() and not self._arrival.exception():
            self._arrival.result().close()

    async def _accept(self) -> socket.socket:
        connection, _ = await asyncio.get_running_loop().sock_accept(self._listener)
        return connection

    async def _serve(self, loading: asyncio.Task[None]) -> None:
        try:
            await loading
            from .mcp_app import serving

            async with serving(self) as take:
                await take(await self._arrival)
                while True:
                    await take(await self._accept())
        except Exception:
            background.log.exception("The kernel tools could not be served")
            background.spawn(self.close())  # so that agents fail at once, and do not wait
