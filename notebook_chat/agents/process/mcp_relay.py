"""An MCP server on stdio that hands every message to ours, for agents that cannot reach one over HTTP.

The agent runs this file as a script. It uses the standard library alone, as the SDK would add a second to each start.
"""

import contextlib
import json
import os
import queue
import socket
import sys
import threading
from collections.abc import Iterator
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import Any
from urllib.parse import urlsplit

URL, HEADERS = "NBCHAT_MCP_URL", "NBCHAT_MCP_TOKEN_HEADERS"  # in the environment, as anyone can read a command line

Json = dict[str, Any]

_OWN_VERSION = "io.modelcontextprotocol/protocolVersion"  # since 2026, a request needs no session and names this
_PARSE_ERROR, _INTERNAL_ERROR = -32700, -32603
_LEAVING_SECONDS = 1
_BROKEN = (OSError, HTTPException, ValueError)
_CLOSED = "the chat has closed, or the kernel has ended"


class Relay:
    def __init__(self, url: str, headers: dict[str, str]) -> None:
        self._url = urlsplit(url)
        self._headers = headers | {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        self._session: dict[str, str] = {}  # its headers
        self._open: dict[str, HTTPConnection] = {}  # requests that await an answer, by id
        self._writing = threading.Lock()

    def take(self, line: bytes) -> None:
        """Returns once the server has the message, so that a cancellation cannot overtake its call."""
        try:
            message = json.loads(line)
        except ValueError:
            message = None
        for each in message if isinstance(message, list) else [message]:
            if isinstance(each, dict):
                self._post(each)
            else:
                self._fail(None, _PARSE_ERROR, "That is not a JSON-RPC message.")

    def leave(self) -> None:
        """Ending the session ends its calls."""
        if self._session:
            with contextlib.suppress(*_BROKEN):
                connection = HTTPConnection(self._url.netloc, timeout=_LEAVING_SECONDS)
                connection.request("DELETE", self._url.path, headers=self._headers | self._session)
                connection.getresponse()

    def _post(self, message: Json) -> None:
        method, params = message.get("method"), _object(message.get("params"))
        version = _object(params.get("_meta")).get(_OWN_VERSION)
        headers = {} if method == "initialize" else self._session
        if version:
            headers = {"MCP-Protocol-Version": version, "Mcp-Method": str(method)}
            headers |= {"Mcp-Name": str(params["name"])} if "name" in params else {}
        cancelled = self._open.pop(repr(params.get("requestId")), None) if method == "notifications/cancelled" else None
        connection, response = HTTPConnection(self._url.netloc), None
        if is_request := bool(method and "id" in message):
            self._open[repr(message["id"])] = connection
        try:
            if cancelled and cancelled.sock and not self._session:  # with no session, hanging up is the way to cancel
                cancelled.sock.shutdown(socket.SHUT_RDWR)
            connection.request("POST", self._url.path, json.dumps(message), self._headers | headers)
            response = None if version and is_request else connection.getresponse()  # those come only with the answer
            if is_request:
                threading.Thread(target=self._answer, args=(message, connection, response), daemon=True).start()
                return
        except _BROKEN:
            self._give_up(message, _CLOSED)
        connection.close()

    def _answer(self, request: Json, connection: HTTPConnection, response: HTTPResponse | None) -> None:
        key, problem = repr(request["id"]), _CLOSED
        with contextlib.closing(connection), contextlib.suppress(*_BROKEN):
            response = response or connection.getresponse()
            problem = problem if response.status == 200 else f"HTTP {response.status}"
            for message in _messages(response):
                if "method" in message:
                    self._write(message)
                    continue
                if request["method"] == "initialize" and "result" in message:
                    session, version = response.getheader("Mcp-Session-Id", ""), message["result"]["protocolVersion"]
                    self._session = {"Mcp-Session-Id": session, "MCP-Protocol-Version": version}
                if self._open.pop(key, None):
                    self._write(message | {"id": request["id"]})  # a refusal over HTTP names no request
        self._give_up(request, problem)

    def _give_up(self, request: Json, problem: str) -> None:
        """Unless it has been answered or cancelled."""
        if self._open.pop(repr(request.get("id")), None) is not None:
            self._fail(request["id"], _INTERNAL_ERROR, f"The kernel's tools could not be reached: {problem}.")

    def _fail(self, request_id: object, code: int, text: str) -> None:
        self._write({"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": text}})

    def _write(self, message: Json) -> None:
        with self._writing, contextlib.suppress(OSError):  # the agent has gone, and our input is about to end
            sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
            sys.stdout.buffer.flush()


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _messages(response: HTTPResponse) -> Iterator[Json]:
    """Our server writes each on one line, as an event or as the whole body."""
    for line in response:
        if (data := line.removeprefix(b"data:").strip()).startswith(b"{"):
            yield json.loads(data)


def main() -> None:
    relay = Relay(os.environ[URL], json.loads(os.environ[HEADERS]))
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def pass_on() -> None:
        while True:
            relay.take(lines.get())

    # On a thread, so that the end of the input is seen even while the kernel does not answer.
    threading.Thread(target=pass_on, daemon=True).start()
    for line in sys.stdin.buffer:
        if line.strip():
            lines.put(line)
    relay.leave()
    os._exit(0)  # a thread that holds the output's lock would make an orderly exit abort


if __name__ == "__main__":
    main()
