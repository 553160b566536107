"""Using the scripted agent from a test."""

import json
import sys
import time
from pathlib import Path

import psutil

from notebook_chat import Persona

AGENT = str(Path(__file__).with_name("scripted_agent.py"))


def bot(name="Bot", *flags, **settings):
    return Persona(name, command=[sys.executable, "-S", AGENT, "--name", name, *flags], **settings)


def script(*steps):
    """A prompt that has the agent run these steps."""
    return f"script {json.dumps(steps)}"


def update(kind, /, **fields):
    return {"update": {"sessionUpdate": kind, **fields}}


def until(condition, timeout=30):
    """Wait for `condition()` to be true, and return it."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return result


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Agents:
    """What the scripted agents that work in a folder have seen."""

    def __init__(self, folder):
        self.folder = Path(folder)

    def log(self):
        file = self.folder / ".agent/log.jsonl"
        return [json.loads(line) for line in file.read_text().split("\n")[:-1]] if file.exists() else []

    def received(self, method, name=None):
        return [entry for entry in self.log() if entry.get("method") == method and name in (None, entry["name"])]

    def prompts(self, name=None):
        """The text of each prompt, with its blocks joined."""
        requests = self.received("session/prompt", name)
        return ["".join(block.get("text", "") for block in entry["params"]["prompt"]) for entry in requests]

    def started(self, name=None):
        return [entry["pid"] for entry in self.received("start", name)]

    def running(self, name=None):
        return [pid for pid in self.started(name) if is_running(pid)]

    def open_gate(self, name):
        (self.folder / name).touch()
