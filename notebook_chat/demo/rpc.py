"""JSON-RPC on standard input and output. The ACP SDK would add most of a second to the Demo's start."""

import itertools
import json
import queue
import sys
import threading
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

_writing = threading.Lock()
_ids = itertools.count(1)
_answers: dict[int, "queue.SimpleQueue[Json]"] = {}


class RpcError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def send(**message: Any) -> None:
    with _writing:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def request(method: str, params: Json) -> Json:
    """Blocks until the client answers. An error gives an empty answer."""
    number = next(_ids)
    answer = _answers[number] = queue.SimpleQueue()
    send(id=number, method=method, params=params)
    return answer.get()


def incoming() -> Iterator[Json]:
    """The client's requests and notifications, until it closes our input."""
    for line in filter(bytes.strip, sys.stdin.buffer):
        message = json.loads(line)
        if "method" in message:
            yield message
        elif answer := _answers.pop(message.get("id"), None):
            answer.put(message.get("result") or {})
