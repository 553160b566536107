"""The ACP agent that every peer talks to. Unlike the tests' agent it keeps nothing on disk, so a turn costs it little.

The last line of a prompt says what to do:
  stream N RATE [TAG]  N Markdown chunks at RATE a second (0 is flat out); chunk i holds the marker z<TAG><i:05>
  old N                message N of an old chat
  huge KIND SIZE TAG   a SIZE share (1 is all) of one of the huge replies, then the marker z<TAG>00000
  subagent N TAG       a subagent that takes N steps, then the marker z<TAG>00000
  prints N TAG         a command that prints N lines as it runs, then the marker z<TAG>00000
  tool NAME JSON       call one of the client's MCP tools, and reply with its result and the time it took
  calls FILE TAG       make the MCP calls that a JSON file lists, log each, then write the marker z<TAG>00000
  say TEXT             reply with TEXT

AGENT_LOG names a file that gets each start, and the time at which each streamed chunk was written. AGENT_TAG is the
default TAG. With AGENT_STARTUP it starts as real agents do: it works for that many CPU seconds, and lists the tools
of the MCP server it is given.
"""

import json
import os
import sys
import threading
import time
import uuid

# One template a chunk, about 16 characters once the marker is in.
CYCLE = (
    ["## Part {}\n\n"]
    + ["The data {} ", "shows **{}** ", "and then {} ", "in `{}` so ", "we keep {} ", "as input {} "] * 4
    + ["at last {}.\n\n"]
    + ["- item {} ", "is listed {}\n"] * 4
    + ["\n```python\n{} = 1\n"]
    + ["y = f({}, 2)\n"] * 7
    + ["g({})\n```\n\n", "| {} | b |\n|-|-|\n"]
    + ["| {} | 1.5 |\n"] * 5
    + ["| {} | 2 |\n\n"]
)
OPTIONS = {  # id: category, values
    "model": ("model", ["swift", "deep", "tiny"]),
    "effort": ("thought_level", ["medium", "low", "high"]),
    "mode": ("mode", ["ask", "plan", "auto"]),
}
CAPABILITIES = {
    "loadSession": True,
    "mcpCapabilities": {"http": True},
    "sessionCapabilities": {"list": {}},
    "promptCapabilities": {"image": True, "embeddedContext": True},
}
COMMANDS = [{"name": name, "description": name.title()} for name in ("compact", "review")]
STARTUP = float(os.getenv("AGENT_STARTUP", "0"))
THINKING_SECONDS = 0.25  # between calls, so that none is charged for drawing the last
HUGE_PIECES, HUGE_RATE = 500, 125  # so a whole one takes 4 s, and is drawn many times as it grows
STEP_RATE, PRINTED_AT_ONCE = 50, 40

sessions, writing = {}, threading.Lock()


def chunk(index, tag):
    return CYCLE[index % len(CYCLE)].format(f"z{tag}{index:05}")


OLD_REPLY = "".join(chunk(index, "o") for index in range(len(CYCLE)))


def old_message(index):
    """In an old chat, one-line questions alternate with replies of one whole cycle."""
    return (OLD_REPLY if index % 2 else "What does the next part of the data show? ") + f"zh{index:05}"


def log(event, **fields):
    if path := os.getenv("AGENT_LOG"):
        with open(path, "ab", buffering=0) as file:
            file.write(json.dumps({"event": event, **fields}).encode() + b"\n")


def send(**message):
    with writing:
        sys.stdout.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        sys.stdout.flush()


def text(value):
    return {"type": "text", "text": value}


def code_line(number):
    return f'total_{number} = frame["sales"].mul({number}).sum()  # step {number}\n'


class Tools:
    """The least MCP client that will do."""

    def __init__(self, server):
        self.url = server["url"]
        self.headers = {header["name"]: header["value"] for header in server["headers"]}
        self.headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        client = {"name": "bench", "version": "1"}
        agreed = self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.headers["MCP-Protocol-Version"] = agreed["protocolVersion"]
        self.post(method="notifications/initialized")
        self.request("tools/list")

    def post(self, **message):
        from urllib.request import Request, urlopen

        with urlopen(Request(self.url, json.dumps({"jsonrpc": "2.0", **message}).encode(), self.headers)) as response:
            if session := response.headers["Mcp-Session-Id"]:
                self.headers["Mcp-Session-Id"] = session
            return response.read().decode()

    def request(self, method, **params):
        body = self.post(id=uuid.uuid4().hex, method=method, params=params)
        return json.loads(body.rpartition("\ndata:")[2])["result"]


class Session:
    def __init__(self, params):
        self.id, self.cwd, self.turns = params.get("sessionId") or uuid.uuid4().hex, params["cwd"], 0
        self.config = {key: values[0] for key, (_, values) in OPTIONS.items()}
        self.servers = params.get("mcpServers")
        self.tools = Tools(self.servers[0]) if STARTUP and self.servers else None
        self.cancelled = threading.Event()
        sessions[self.id] = self

    def options(self):
        return [
            {"id": key, "name": key.title(), "category": category, "type": "select", "currentValue": self.config[key]}
            | {"options": [{"value": value, "name": value.title()} for value in values]}
            for key, (category, values) in OPTIONS.items()
        ]

    def update(self, kind, /, **fields):
        send(method="session/update", params={"sessionId": self.id, "update": {"sessionUpdate": kind, **fields}})

    def say(self, *words):
        self.update("agent_message_chunk", content=text(" ".join(words)))

    def old(self, index, *_):
        self.say(old_message(int(index)))

    def paced(self, count, rate):
        start = time.time()
        for index in range(count):
            if rate:
                time.sleep(max(0, start + index / rate - time.time()))
            if self.cancelled.is_set():
                return
            yield index

    def stream(self, count, rate, tag=None):
        tag, written = tag or os.environ["AGENT_TAG"], []
        for index in self.paced(int(count), float(rate)):
            written.append(time.time())
            self.say(chunk(index, tag))
        log("streamed", tag=tag, written=written)

    def huge(self, kind, size, tag):
        def numbers(whole):
            return range(int(whole * float(size)))

        pieces = len(numbers(HUGE_PIECES))
        if kind == "calls":
            for index in self.paced(pieces, HUGE_RATE):
                self.call(f"Read part_{index}.py", "read", {"type": "content", "content": text(code_line(index) * 5)})
        elif kind == "output":
            output = "".join(f"{n:08} INFO loaded the next batch of records ok\n" for n in numbers(400_000))
            self.call("Run load.py", "execute", {"type": "content", "content": text(output)})
        elif kind == "diff":  # every other line is replaced: 10,000 lines when shown
            old = "".join(code_line(n) for n in numbers(6667))
            new = "".join(code_line(n).replace("sum", "mean") if n % 2 else code_line(n) for n in numbers(6667))
            self.call("Edit totals.py", "edit", {"type": "diff", "path": "totals.py", "oldText": old, "newText": new})
        else:
            if kind == "prose":
                whole = "".join(OLD_REPLY.replace("zo", f"{n:02x}") for n in numbers(1e6 / len(OLD_REPLY)))
            elif kind == "code":
                whole = "```python\n" + "".join(map(code_line, numbers(5000))) + "```"
            else:
                rows = "".join(f"| {n} | **shop {n % 17}** | `sku-{n}` | {n * 1.25} |\n" for n in numbers(2000))
                whole = f"| Row | Shop | Item | Sales |\n|-|-|-|-:|\n{rows}"
            for index in self.paced(pieces, HUGE_RATE):
                self.say(whole[len(whole) * index // pieces : len(whole) * (index + 1) // pieces])
        self.say(f"\n\nDone z{tag}00000")

    def subagent(self, steps, tag):
        own = {"toolCallId": uuid.uuid4().hex, "title": "Check the data"}
        self.update("tool_call", **own, kind="think", status="in_progress", _meta={"claudeCode": {"toolName": "Agent"}})
        under = {"claudeCode": {"parentToolUseId": own["toolCallId"]}}
        for index in self.paced(int(steps), STEP_RATE):
            self.call(
                f"Run check {index}", "execute", {"type": "content", "content": text(code_line(index))}, _meta=under
            )
        self.update("tool_call_update", **own, status="completed")
        self.say(f"Done z{tag}00000")

    def prints(self, lines, tag):
        own = {"toolCallId": uuid.uuid4().hex, "title": "pytest"}
        self.update("tool_call", **own, kind="execute", status="in_progress", rawInput={"command": "pytest"})
        for index in self.paced(int(lines) // PRINTED_AT_ONCE, STEP_RATE):
            data = "".join(f"test_{index}_{n} \x1b[32mpassed\x1b[0m\n" for n in range(PRINTED_AT_ONCE))
            self.update("tool_call_update", **own, _meta={"terminal_output_delta": {"data": data}})
        self.update("tool_call_update", **own, status="completed", _meta={"terminal_exit": {"exit_code": 0}})
        self.say(f"Done z{tag}00000")

    def call(self, title, kind, content, **fields):
        call_id = uuid.uuid4().hex
        self.update("tool_call", toolCallId=call_id, title=title, kind=kind, status="in_progress", **fields)
        self.update("tool_call_update", toolCallId=call_id, status="completed", content=[content])

    def tool(self, name, *arguments):
        self.tools = self.tools or Tools(self.servers[0])
        began = time.perf_counter()
        result = self.tools.request("tools/call", name=name, arguments=json.loads(" ".join(arguments)))
        self.say(json.dumps({"ms": (time.perf_counter() - began) * 1000, "result": result}))

    def calls(self, file, tag):
        self.tools = self.tools or Tools(self.servers[0])
        with open(file) as listed:
            for name, arguments in json.load(listed):
                time.sleep(THINKING_SECONDS)
                began = time.perf_counter()
                result = self.tools.request("tools/call", name=name, arguments=arguments)
                log("called", tag=tag, ms=(time.perf_counter() - began) * 1000, result=result)
        self.say(f"Done z{tag}00000")

    def prompt(self, request_id, blocks):
        self.cancelled.clear()
        line = " ".join(block.get("text", "") for block in blocks).strip().rpartition("\n")[2]
        verb, *arguments = [word for word in line.split() if not word.startswith("@")]
        try:
            getattr(self, verb)(*arguments)
        except Exception as error:
            send(id=request_id, error={"code": -32603, "message": repr(error)})
            return
        self.turns += 1
        cost = {"amount": round(0.03 * self.turns, 2), "currency": "USD"}
        self.update("usage_update", used=min(32000 * self.turns, 200000), size=200000, cost=cost)
        reason = "cancelled" if self.cancelled.is_set() else "end_turn"
        usage = {"inputTokens": 1000, "outputTokens": 240, "totalTokens": 1240}
        send(id=request_id, result={"stopReason": reason, "usage": usage})


def handle(request_id, method, params):
    session = sessions.get(params.get("sessionId"))
    if method == "initialize":
        send(id=request_id, result={"protocolVersion": 1, "authMethods": [], "agentCapabilities": CAPABILITIES})
    elif method in ("session/new", "session/load"):
        session = Session(params)
        send(id=request_id, result={"sessionId": session.id, "configOptions": session.options()})
        threading.Timer(0.1, session.update, ["available_commands_update"], {"availableCommands": COMMANDS}).start()
    elif method == "session/list":
        send(id=request_id, result={"sessions": [{"sessionId": s.id, "cwd": s.cwd} for s in sessions.values()]})
    elif method == "session/set_config_option" and session:
        session.config[params["configId"]] = params["value"]
        send(id=request_id, result={"configOptions": session.options()})
    elif method == "session/prompt" and session:
        threading.Thread(target=session.prompt, args=(request_id, params["prompt"]), daemon=True).start()
    elif method == "session/cancel" and session:
        session.cancelled.set()
    elif request_id is not None:
        send(id=request_id, error={"code": -32601, "message": f"Cannot handle {method}"})


def main():
    log("start")
    if STARTUP:
        import urllib.request  # noqa: F401 (part of its own start-up, whether or not it is given a server)
    while time.process_time() < STARTUP:
        sum(range(10_000))
    for line in sys.stdin:
        message = json.loads(line)
        handle(message.get("id"), message.get("method"), message.get("params") or {})


if __name__ == "__main__":
    main()
