"""Just enough MCP to call a tool over HTTP. The SDK's client would add a second to the Demo's start."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

from .rpc import Json

_VERSION = "2025-06-18"


class McpClient:
    def __init__(self, server: Json) -> None:
        """`server` is an entry of ACP's `mcpServers`."""
        self._url = urlsplit(server["url"])
        self._headers = {header["name"]: header["value"] for header in server["headers"]}
        self._headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        self._last_id = 0

    def call(self, tool: str, arguments: Json) -> Json:
        if not self._last_id:
            hello = {"protocolVersion": _VERSION, "capabilities": {}, "clientInfo": {"name": "demo", "version": "1"}}
            self._headers["MCP-Protocol-Version"] = self._request("initialize", hello)["protocolVersion"]
            self.notify("notifications/initialized", {})
        return self._request("tools/call", {"name": tool, "arguments": arguments})

    def notify(self, method: str, params: Json) -> None:
        self._post({"method": method, "params": params})

    def _request(self, method: str, params: Json) -> Json:
        self._last_id += 1
        for message in self._post({"id": self._last_id, "method": method, "params": params}):
            if isinstance(result := message.get("result"), dict):
                return result
        raise OSError(f"the MCP server gave no result for {method}")

    def _post(self, message: Json) -> list[Json]:
        connection = HTTPConnection(self._url.netloc)
        try:
            connection.request("POST", self._url.path, json.dumps({"jsonrpc": "2.0", **message}), self._headers)
            response = connection.getresponse()
            if session := response.getheader("Mcp-Session-Id"):
                self._headers["Mcp-Session-Id"] = session
            lines = response.read().splitlines()
        finally:
            connection.close()
        return [json.loads(data) for line in lines if (data := line.removeprefix(b"data:").strip()).startswith(b"{")]
