"""A model server on loopback, for real agents to talk to.

A request that offers tools is a main one, and takes the next scripted step. Any other (a title, a routing decision,
a summary) gets a fixed answer that costs 7 tokens in and 3 out.
"""

import contextlib
import gzip
import json
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.agents.real.model_apis import anthropic, chat, gemini, responses, unstreamed

APIS = {"/messages": anthropic, "/responses": responses, "/chat/": chat, "enerateContent": gemini}


@dataclass
class Step:
    """One response. `fresh` excludes `cached`, and `out` includes `reasoning`."""

    text: str = "OK."
    think: str = ""
    tool: Callable[[dict], tuple | None] | None = None  # picks a call from the offered tools; skipped if it finds none
    fresh: int = 100
    cached: int = 0
    out: int = 10
    reasoning: int = 0
    status: int = 200
    stalls: bool = False  # after its text, until the server closes

    def chunks(self, text):
        return re.findall(r"\S+\s*", text)


@dataclass
class Request:
    model: str
    body: dict
    headers: str

    @property
    def text(self):
        return json.dumps(self.body)


def offered_tools(body):
    """Flatten every API's tool list to {name: definition}."""
    tools = list(body.get("tools") or [])
    for item in body.get("input") or []:
        if isinstance(item, dict) and item.get("type") in ("additional_tools", "tool_search_output"):
            tools += item.get("tools", [])
    found = {}
    for tool in tools:
        if tool.get("type") == "namespace":
            found |= {f"{tool['name']}::{t['name']}": t for t in tool["tools"]}
        else:
            for t in tool.get("functionDeclarations") or [tool.get("function") or tool]:
                found[t.get("name") or t.get("type")] = t
    return found


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def parse_request(self):
        self.server.visits.append(self.raw_requestline)
        return super().parse_request()

    def reply(self, payload, status=200):
        data = json.dumps(payload).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def handle(self):
        with contextlib.suppress(OSError):  # the agent may hang up
            super().handle()

    def do_GET(self):
        page = self.server.pages.get(self.path.partition("?")[0])
        self.reply(page() if page else {}, 200 if page else 404)

    do_HEAD = do_GET

    def read_body(self):
        if self.headers.get("Transfer-Encoding") == "chunked":
            raw = b""
            while size := int(self.rfile.readline(), 16):
                raw += self.rfile.read(size + 2)[:-2]
        else:
            raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        return gzip.decompress(raw) if self.headers.get("Content-Encoding") == "gzip" else raw

    def do_POST(self):
        data, path = self.read_body(), self.path
        if re.search("count_?tokens", path, re.I):
            return self.reply({"input_tokens": 5, "totalTokens": 5})
        api = next((api for mark, api in APIS.items() if mark in path), None)
        if api is None:
            return self.do_GET()
        body = json.loads(data)
        model = body.get("model") or re.search(r"models/([^:]+)", path)[1]
        tools = offered_tools(body)
        step = self.server.step_for(Request(model, body, str(self.headers)), tools)
        if step.status != 200:
            kind = "authentication_error" if step.status == 401 else "invalid_request_error"
            error = {"type": kind, "code": step.status, "message": "mock refusal"}
            return self.reply({"type": "error", "error": error}, step.status)
        if not (body.get("stream") or "streamGenerate" in path):
            return self.reply(unstreamed(path, step, model))
        call = step.tool(tools) if step.tool else None
        events = chat(step, call, model, "mistral" in model) if api is chat else api(step, call, model)
        return self.stream(step, events, named=api in (anthropic, responses))

    def stream(self, step, events, named):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            data = event if event == "[DONE]" else json.dumps(event)
            self.wfile.write((f"event: {event['type']}\n" if named else "").encode() + f"data: {data}\n\n".encode())
            if step.stalls and step.text.split()[-1] in data:
                self.server.closing.wait()


class MockModel(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, port=0, handler=Handler):
        super().__init__(("127.0.0.1", port), handler)
        self.script, self.requests, self.visits = [], [], []
        self.pages = {}  # by path: functions that give JSON
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def will(self, *steps):
        self.script = list(steps)

    def step_for(self, request, tools):
        formats = ("text", "output_config", "generationConfig", "response_format")
        schema = json.dumps([request.body.get(key) for key in formats])
        if tools and '"title"' not in schema:
            self.requests.append(request)
            while self.script and self.script[0].tool and not self.script[0].tool(tools):
                self.script.pop(0)
            return self.script.pop(0) if self.script else Step()
        if "complexity_" in schema:  # Gemini's router
            return Step(json.dumps({"complexity_reasoning": "mock", "complexity_score": 10}), fresh=7, out=3)
        return Step('{"title": "Mock title"}' if '"title"' in schema else "Mock title", fresh=7, out=3)

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()
