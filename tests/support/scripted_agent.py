"""An ACP agent for tests, run as a real process. Standard library only.

The last line of a prompt says what to do:
  say TEXT        reply with TEXT (a literal backslash-n is a newline)
  edit            a thought, a plan, a tool call with a diff, and a permission request
  gate NAME       reply "Before ", wait until the file NAME exists in the working folder, then reply "after."
  recall          reply with the last line of each earlier prompt and steer of the session
  hang | ignore   wait until cancelled | for ever, even if cancelled
  crash | error M exit in the middle of the reply | answer with a JSON-RPC error
  script JSON     run a list of steps, each one of:
                  {"say": text}  {"think": text}  {"update": {...}}  {"gate": name}  {"write": raw line}
                  {"notify": method, "params": {...}}  {"request": method, "params": {...}} (the answer is said)
                  {"result": {...}} (merged into the response)  {"cost": dollars or null} (for this turn)
                  {"requests": [params]} (permission requests, all at once)  {"tool_output": characters}
                  {"buffer": true} (the rest of the turn goes out in one write)
                  {"shell": command} (started, and not waited for)  {"used": tokens} (of the context, at the end)
                  {"afterwards": [steps]} (run once the turn has been answered, as work of the agent's own)
                  {"retries": [[steps], ...]} (for each time that a typed answer is sent back)
  anything else   a thought, then "Echo: " and the line
A turn uses 1,240 tokens and $0.03. The model "tiny" has no effort, and the model "broken" is refused.

Flags: --older (set_model and set_mode only), --no-images, --no-cost, --no-resume, --no-http (for MCP),
--steers, --forks (at cursors), --system-prompt, --signed-out FILE (until it exists), --options FILE (more config
options, as JSON). Sessions are kept in .agent/ in the working folder, and everything received is logged to
.agent/log.jsonl.
"""

import argparse
import itertools
import json
import os
import queue
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

parser = argparse.ArgumentParser()
for switch in (
    "--older",
    "--no-images",
    "--no-cost",
    "--no-resume",
    "--no-http",
    "--steers",
    "--forks",
    "--system-prompt",
):
    parser.add_argument(switch, action="store_true")
for flag in ("--name", "--signed-out", "--options"):
    parser.add_argument(flag)
FLAGS, _ = parser.parse_known_args()  # it may stand in for an agent that is given options of its own
HOME = Path(".agent").resolve()
EFFORTS = {"swift": ["medium", "low", "high"], "deep": ["high", "max"], "tiny": [], "broken": []}
COMMANDS = [
    {"name": "compact", "description": "Compact the context"},
    {"name": "review", "description": "Review a file", "input": {"hint": "path to review"}},
]
CHOICES = [
    {"optionId": kind, "name": name, "kind": kind}
    for kind, name in [("allow_once", "Allow"), ("allow_always", "Always allow"), ("reject_once", "Reject")]
]

sessions, answers, request_ids, writing = {}, {}, itertools.count(1), threading.Lock()
buffered, steering = [], threading.Lock()


class RpcError(Exception):
    pass


def log(**entry):
    with open(HOME / "log.jsonl", "a") as file:
        file.write(json.dumps({"pid": os.getpid(), "name": FLAGS.name, **entry}) + "\n")


def write(line):
    with writing:
        if buffered and '"stopReason"' not in line:
            buffered.append(line + "\n")
        else:
            print("".join(buffered) + line, flush=True)
            buffered.clear()


def send(**message):
    write(json.dumps({"jsonrpc": "2.0", **message}))


def select(option_id, category, value, values):
    options = [{"value": v, "name": v.title()} for v in values]
    head = {"id": option_id, "name": option_id.title(), "category": category}
    return {**head, "type": "select", "currentValue": value, "options": options}


class Session:
    def __init__(self, session_id):
        self.id, self.file = session_id, HOME / f"{session_id}.session"
        self.saved = json.loads(self.file.read_text()) if self.file.exists() else {"cost": 0, "prompts": []}
        self.config = {"model": "swift", "effort": "medium", "mode": "ask"}
        self.retries = []
        self.cancelled, self.working, self.steers = threading.Event(), False, []
        sessions[session_id] = self

    def options(self):
        config = self.config
        if FLAGS.older:
            models = [{"modelId": model, "name": model.title()} for model in EFFORTS]
            modes = [{"id": mode, "name": mode.title()} for mode in ("ask", "plan", "auto")]
            return {
                "models": {"currentModelId": config["model"], "availableModels": models},
                "modes": {"currentModeId": config["mode"], "availableModes": modes},
            }
        options = [select("model", "model", config["model"], EFFORTS)]
        if efforts := EFFORTS[config["model"]]:
            options.append(select("effort", "thought_level", config["effort"], efforts))
        options.append(select("mode", "mode", config["mode"], ["ask", "plan", "auto"]))
        for extra in json.loads(Path(FLAGS.options).read_text()) if FLAGS.options else []:
            options.append({**extra, "currentValue": config.get(extra["id"], extra["currentValue"])})
        return {"configOptions": options}

    def configure(self, key, value):
        if value == "broken":
            raise RpcError(-32602, "That model is down for repairs")
        self.config[key] = value
        efforts = EFFORTS[self.config["model"]]
        if efforts and self.config["effort"] not in efforts:
            self.config["effort"] = efforts[0]
        return {} if FLAGS.older else self.options()

    def update(self, kind, /, **fields):
        send(method="session/update", params={"sessionId": self.id, "update": {"sessionUpdate": kind, **fields}})

    def say(self, text, kind="agent_message_chunk"):
        self.update(kind, content={"type": "text", "text": text})

    def request(self, method, params):
        request_id = next(request_ids)
        answers[request_id] = queue.Queue()
        send(id=request_id, method=method, params={"sessionId": self.id, **params})
        return answers[request_id].get()

    def gate(self, name):
        while not Path(name).exists() and not self.cancelled.wait(0.01):
            pass

    def plan(self, *statuses):
        entries = [{"content": f"Step {n}", "priority": "high", "status": s} for n, s in enumerate(statuses, 1)]
        self.update("plan", entries=entries)

    def edit(self):
        self.say("The mean should skip NaN.", "agent_thought_chunk")
        self.plan("completed", "in_progress", "pending")
        self.say("I will fix `clean.py`.")
        diff = {"type": "diff", "path": "clean.py", "oldText": "m = mean(x)\n", "newText": "m = nanmean(x)\n"}
        call = {"toolCallId": uuid.uuid4().hex}
        self.update("tool_call", **call, title="Edit clean.py", kind="edit", status="pending", content=[diff])
        outcome = self.request("session/request_permission", {"toolCall": call, "options": CHOICES})["outcome"]
        choice = outcome.get("optionId", "cancelled")
        self.update("tool_call_update", **call, status="completed" if choice.startswith("allow") else "failed")
        self.plan("completed", "completed", "completed")
        self.say(f"Permission answer: {choice}.")

    def step(self, step, turn):
        match step:
            case {"say": text}:
                self.say(text)
            case {"think": text}:
                self.say(text, "agent_thought_chunk")
            case {"update": update}:
                send(method="session/update", params={"sessionId": self.id, "update": update})
            case {"gate": name}:
                self.gate(name)
            case {"write": line}:
                write(line)
            case {"notify": method, "params": params}:
                send(method=method, params=params)
            case {"request": method, "params": params}:
                self.say(f"Answer: {json.dumps(self.request(method, params))}")
            case {"requests": requests}:
                with ThreadPoolExecutor() as pool:
                    pool.map(lambda params: self.request("session/request_permission", params), requests)
            case {"tool_output": size}:
                self.update("tool_call", toolCallId="large", title="Print", status="completed", rawOutput="x" * size)
            case {"shell": command}:
                subprocess.Popen(command, shell=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
            case {"retries": retries}:
                self.retries = retries
            case {"buffer": True}:
                buffered.append("")
            case _:
                turn.update(step)

    def prompt(self, request_id, blocks):
        text = "".join(block.get("text", "") for block in blocks).partition("<answer-format>")[0]
        line = text.strip().rpartition("\n")[2]
        if self.retries and text.startswith("Your answer could not be used"):
            line = f"script {json.dumps(self.retries.pop(0))}"
        verb, _, rest = line.partition(" ")
        turn = {"cost": None if FLAGS.no_cost else 0.03, "result": {}}
        self.saved["prompts"].append(line)
        self.file.write_text(json.dumps(self.saved))
        match verb:
            case "say":
                self.say(rest.replace("\\n", "\n"))
            case "edit":
                self.edit()
            case "gate":
                self.say("Before ")
                self.gate(rest)
                self.say("" if self.cancelled.is_set() else "after.")
            case "hang" | "ignore":
                self.say("Waiting")
                (self.cancelled if verb == "hang" else threading.Event()).wait()
            case "crash":
                self.say("About to exit")
                print("Segmentation fault in frobnicator", file=sys.stderr, flush=True)
                os._exit(3)
            case "recall":
                self.say(" | ".join(self.saved["prompts"][:-1]))
            case "error":
                return send(id=request_id, error={"code": -32603, "message": rest})
            case "script":
                for step in json.loads(rest):
                    self.step(step, turn)
            case _:
                self.say("Just echo it.", "agent_thought_chunk")
                self.say(f"Echo: {line}")
        with steering:
            self.working, steers, self.steers = False, self.steers, []
        for text in [] if self.cancelled.is_set() else steers:
            self.saved["prompts"].append(text)
            self.say(f"Steered: {text}")
        if FLAGS.forks and not self.cancelled.is_set():
            self.update("cursor_update", cursorId=str(len(self.saved["prompts"])), capabilities={"fork": {}})
        cost = {}
        if turn["cost"] is not None:
            self.saved["cost"] += turn["cost"]
            self.file.write_text(json.dumps(self.saved))
            cost = {"cost": {"amount": self.saved["cost"], "currency": "USD"}}
        used = turn.get("used", min(32000 * len(self.saved["prompts"]), 200000))
        self.update("usage_update", used=used, size=200000, **cost)
        usage = {"inputTokens": 1000, "outputTokens": 240, "totalTokens": 1240}
        reason = "cancelled" if self.cancelled.is_set() else "end_turn"
        send(id=request_id, result={"stopReason": reason, "usage": usage, **turn["result"]})
        for step in turn.get("afterwards", []):
            self.step(step, {})
        return None


def open_session(method, params):
    if FLAGS.signed_out and not Path(FLAGS.signed_out).exists():
        raise RpcError(-32000, "Authentication required")
    session = Session(params.get("sessionId") or uuid.uuid4().hex)
    if method == "session/load":
        if not session.file.exists():
            raise RpcError(-32002, "Session not found")
        for prompt in session.saved["prompts"]:
            session.say(prompt, "user_message_chunk")
            session.say("REPLAYED")
    session.update("available_commands_update", availableCommands=COMMANDS)
    return {"sessionId": session.id, **session.options()}


def handle(method, params):
    session = sessions.get(params.get("sessionId"))
    match method:
        case "initialize":
            capabilities = {
                "loadSession": not FLAGS.no_resume,
                "mcpCapabilities": {"http": not FLAGS.no_http},
                "promptCapabilities": {"image": not FLAGS.no_images},
                "sessionCapabilities": {"list": {}, "close": {}, "delete": {}},
            }
            offered = {"fork": FLAGS.forks, "systemPrompt": FLAGS.system_prompt}
            capabilities["sessionCapabilities"] |= {name: {} for name, on in offered.items() if on}
            meta = {"steering": {"supported": FLAGS.steers}}
            return {"protocolVersion": 1, "authMethods": [], "agentCapabilities": capabilities, "_meta": meta}
        case "_session/steering" if FLAGS.steers:
            with steering:
                session.steers += [params["prompt"][-1]["text"]] * session.working
                return {"outcome": "injected" if session.working else "promptRequired"}
        case "session/fork" if (HOME / f"{params['sessionId']}.session").exists():
            fork = Session(uuid.uuid4().hex)
            fork.saved["prompts"] = Session(params["sessionId"]).saved["prompts"][: int(params["cursorId"])]
            fork.file.write_text(json.dumps(fork.saved))
            return {"sessionId": fork.id, **fork.options()}
        case "session/new" | "session/load":
            return open_session(method, params)
        case "session/list":
            titles = {file.stem: json.loads(file.read_text())["prompts"][0] for file in HOME.glob("*.session")}
            listed = [{"sessionId": id_, "cwd": params["cwd"], "title": t} for id_, t in titles.items()]
            return {"sessions": listed} if "cursor" in params else {"sessions": [], "nextCursor": "more"}
        case "session/delete":
            (HOME / f"{params['sessionId']}.session").unlink(missing_ok=True)
            return {}
        case "session/close":
            return {}
        case "session/set_config_option" if not FLAGS.older:
            return session.configure(params["configId"], params["value"])
        case "session/set_model" if FLAGS.older:
            return session.configure("model", params["modelId"])
        case "session/set_mode" if FLAGS.older:
            return session.configure("mode", params["modeId"])
    raise RpcError(-32601, f"Cannot handle {method}")


def main():
    HOME.mkdir(exist_ok=True)
    log(method="start", env=dict(os.environ), parent=os.getppid())
    for line in sys.stdin:
        message = json.loads(line)
        method, params = message.get("method"), message.get("params") or {}
        session = sessions.get(params.get("sessionId"))
        log(**message, config=session and session.config)
        if method is None:
            answers[message["id"]].put(message.get("result") or message.get("error"))
        elif method == "session/prompt":
            session.cancelled.clear()
            session.working = True
            threading.Thread(target=session.prompt, args=(message["id"], params["prompt"]), daemon=True).start()
        elif method == "session/cancel" and session:
            session.cancelled.set()
        elif "id" in message:
            try:
                send(id=message["id"], result=handle(method, params))
            except RpcError as error:
                send(id=message["id"], error={"code": error.args[0], "message": error.args[1]})


if __name__ == "__main__":
    main()
