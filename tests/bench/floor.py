"""The floor: the least ACP client, and an anywidget that only appends plain text. No Markdown, controls or saving."""

import json
import subprocess
import threading
import time

import anywidget

from .agent import old_message, text

ESM = """
export default { render({ model, el }) {
  el.innerHTML = '<div style="height:500px;overflow:auto"></div><textarea aria-label="Message"></textarea>';
  const [log, box] = el.children;
  model.on("msg:custom", ({ texts }) => {
    for (const text of texts) log.appendChild(document.createElement("div")).textContent = text;
    log.scrollTop = log.scrollHeight;
  });
  box.onkeydown = event => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    model.send({ prompt: box.value });
    box.value = "";
  };
  model.send({});
} }
"""


class RawClient:
    def __init__(self, env=None):
        self.process = subprocess.Popen(["claude-agent-acp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)

    def send(self, method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"sessionId": "s", **params}}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def call(self, method, **params):
        self.send(method, **params)
        while "id" not in json.loads(self.process.stdout.readline()):
            pass

    def begin(self):
        self.call("initialize", protocolVersion=1)
        self.call("session/new", cwd=".")

    def ask(self, prompt):
        self.call("session/prompt", prompt=[text(prompt)])

    def close(self):
        self.process.communicate()


class Bare(anywidget.AnyWidget):
    _esm = ESM

    def __init__(self, messages=0):
        super().__init__()
        self.old = [old_message(index) for index in range(messages)]
        self.agent, self.pending, self.wake = None, [], threading.Event()
        self.on_msg(lambda _, content, buffers: self.handle(content))

    def handle(self, content):
        if "prompt" not in content:
            self.send({"texts": self.old[-30:]})
            return
        if self.agent is None:
            self.agent = RawClient()
            for target in (self.read, self.flush):
                threading.Thread(target=target, daemon=True).start()
            self.agent.send("session/load", cwd=".")
        self.agent.send("session/prompt", prompt=[text(content["prompt"])])

    def read(self):
        for line in self.agent.process.stdout:
            update = json.loads(line).get("params", {}).get("update", {})
            if update.get("sessionUpdate") == "agent_message_chunk":
                self.pending.append(update["content"]["text"])
                self.wake.set()

    def flush(self):
        """The first chunk goes at once, later ones at most 40 times a second."""
        while self.wake.wait():
            self.wake.clear()
            self.send({"texts": ["".join(self.pending.pop(0) for _ in range(len(self.pending)))]})
            time.sleep(0.025)
