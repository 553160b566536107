"""One conversation with the Demo: its options, its simulated figures, and what a scene can do in it."""

import json
import re
import threading
import uuid
from typing import Any

from ..agents.mcp_server import OWN_SERVER
from . import rpc
from .mcp_client import McpClient
from .rpc import Json, RpcError

_CONTEXT_TOKENS = 20_000  # small, so that the ring visibly fills
_CHARS_PER_TOKEN = 4
_DOLLARS_PER_TOKEN = {"sketch": 4e-6, "study": 2e-5}
_WORD_SECONDS = 0.012

_SELECTS = {
    "model": {"sketch": "A pretend small model", "study": "A pretend large model, which can think harder"},
    "effort": {"low": "No thinking", "medium": "A short thought", "high": "A longer thought", "max": "The longest"},
    "mode": {"ask": "Asks before its pretend edit", "plan": "Changes and runs nothing", "auto": "Edits without asking"},
}
_CATEGORIES = {"model": "model", "effort": "thought_level", "mode": "mode"}


class Cancelled(Exception):
    pass


class Session:
    def __init__(self, session_id: str, servers: list[Json]) -> None:
        self.id = session_id
        self.config: Json = {"model": "sketch", "effort": "medium", "mode": "ask", "fast": False}
        self.cancelled = threading.Event()
        self.kernel = next((McpClient(server) for server in servers if server["name"] == OWN_SERVER), None)
        self.turns = self.used = 0
        self.subject = ""  # the table that was last talked about
        self.message = self.context = ""  # what the person wrote, and what came with it
        self.images = 0
        self.schema: Json | None = None  # of the answer, if Python asked for a type
        self._cost = 0.0
        self._read = self._written = 0  # characters, this turn

    # Options

    def options(self) -> list[Json]:
        selects = [
            {
                "id": key,
                "name": key.title(),
                "category": _CATEGORIES[key],
                "type": "select",
                "currentValue": self.config[key],
                "options": [
                    {"value": value, "name": value.title(), "description": _SELECTS[key][value]}
                    for value in self._values(key)
                ],
            }
            for key in _SELECTS
        ]
        fast = {"id": "fast", "name": "Fast", "description": "Reply at once, without pretending to type"}
        return [*selects, {**fast, "type": "boolean", "currentValue": self.config["fast"]}]

    def configure(self, key: str, value: object) -> None:
        if value not in ([True, False] if key == "fast" else self._values(key)):
            raise RpcError(-32602, f"{value!r} is not a choice for {key}.")
        self.config[key] = value
        if self.config["effort"] not in self._values("effort"):
            self.config["effort"] = "high"

    def _values(self, key: str) -> list[str]:
        return [value for value in _SELECTS.get(key, ()) if value != "max" or self.config["model"] == "study"]

    # Figures

    def begin_turn(self, blocks: list[Json]) -> None:
        texts = [block["text"] for block in blocks if block["type"] == "text"]
        self._read, self._written = sum(map(len, texts)), 0
        wanted = re.search(r"\n(\{.*\})\n</answer-format>\Z", texts[-1]) if texts else None
        self.schema = json.loads(wanted[1]) if wanted else None
        attached = not texts or bool(re.search(r"</(\w+)>\n$", texts[-1]))
        self.message, self.context = ("", "".join(texts)) if attached else (texts[-1].strip(), "".join(texts[:-1]))
        self.images = sum(block["type"] == "image" for block in blocks)

    def end_turn(self) -> Json:
        read, written = self.used + self._read // _CHARS_PER_TOKEN + 1, self._written // _CHARS_PER_TOKEN
        self.turns, self.used = self.turns + 1, min(read + written, _CONTEXT_TOKENS)
        self._cost += (read + 5 * written) * _DOLLARS_PER_TOKEN[self.config["model"]]
        self.report_usage()
        return {"inputTokens": read, "outputTokens": written, "totalTokens": read + written}

    def report_usage(self) -> None:
        cost = {"amount": round(self._cost, 6), "currency": "USD"}
        self.update("usage_update", used=self.used, size=_CONTEXT_TOKENS, cost=cost)

    # What a scene can do

    def update(self, kind: str, /, **fields: Any) -> None:
        rpc.send(method="session/update", params={"sessionId": self.id, "update": {"sessionUpdate": kind, **fields}})

    def pause(self, seconds: float) -> None:
        if self.cancelled.wait(0 if self.config["fast"] else seconds):
            raise Cancelled

    def say(self, text: str, kind: str = "agent_message_chunk") -> None:
        self._written += len(text)
        words = re.findall(r"\s*\S+\s*", text)
        stride = len(words) // 200 + 1  # a long passage takes no longer than a short one
        for start in range(0, len(words), stride):
            self.update(kind, content={"type": "text", "text": "".join(words[start : start + stride])})
            self.pause(_WORD_SECONDS)

    def think(self, *thoughts: str) -> None:
        for thought in thoughts[: list(_SELECTS["effort"]).index(self.config["effort"])]:
            self.say(f"{thought} ", "agent_thought_chunk")
            self.pause(0.5)

    def plan(self, steps: list[str], done: int) -> None:
        statuses = ["completed"] * done + ["in_progress"] + ["pending"] * len(steps)
        entries = [
            {"content": step, "priority": "medium", "status": status}
            for step, status in zip(steps, statuses, strict=False)
        ]
        self.update("plan", entries=entries)

    def use(self, tool: str, **arguments: Any) -> tuple[str, bool]:
        """Call a kernel tool. Gives its text, and whether it succeeded."""
        if self.kernel is None:
            return 'This chat has kernel="off".', False
        result = self.kernel.call(tool, arguments)
        self.pause(0)
        text = str(result["content"][0]["text"])
        self._read += len(text)
        return text, not result.get("isError")

    def ask(self, message: str, properties: Json, required: list[str]) -> Json | None:
        schema = {"type": "object", "properties": properties, "required": required}
        params = {"sessionId": self.id, "mode": "form", "message": message, "requestedSchema": schema}
        answer = rpc.request("elicitation/create", params)
        self.pause(0)
        return answer.get("content") or {} if answer.get("action") == "accept" else None

    def propose(self, title: str, diff: Json) -> bool:
        """Show an edit, and ask for it unless the mode says not to."""
        call, allowed = {"toolCallId": uuid.uuid4().hex}, True
        self.update("tool_call", **call, title=title, kind="edit", status="pending", content=[{"type": "diff", **diff}])
        if self.config["mode"] != "auto":
            choices = {"allow_once": "Allow", "allow_always": "Allow all edits", "reject_once": "Reject"}
            options = [{"optionId": kind, "name": name, "kind": kind} for kind, name in choices.items()]
            params = {"sessionId": self.id, "toolCall": call, "options": options}
            chosen = rpc.request("session/request_permission", params).get("outcome", {}).get("optionId", "")
            self.pause(0)
            allowed = chosen.startswith("allow")
            if chosen == "allow_always":
                self.config["mode"] = "auto"
                self.update("config_option_update", configOptions=self.options())
        self.update("tool_call_update", **call, status="completed" if allowed else "failed")
        return allowed
