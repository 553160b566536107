"""An agent that calls our tools."""

import json
import sys
from pathlib import Path

from notebook_chat import Persona
from tests.support.scripted import script

AGENT = str(Path(__file__).with_name("tool_agent.py"))
IMPORTS = "from tests.kernel.support import run, tool, tool_bot, use, yes"


def tool_bot(name="Bot", *flags, **settings):
    return Persona(name, command=[sys.executable, "-S", AGENT, "--name", name, *flags], **settings)


def tool(name, /, **arguments):
    return {"tool": name, "arguments": arguments}


def use(name, /, **arguments):
    """A prompt that has the agent call one tool."""
    return script(tool(name, **arguments))


def run(code):
    return use("run_python", code=code)


def yes(request):
    return True


def results(agents):
    """What our server has told the agents."""
    file = agents.folder / ".agent/results.jsonl"
    return [json.loads(line) for line in file.read_text().split("\n")[:-1]] if file.exists() else []


def told(agents):
    return results(agents)[-1]["content"][0]["text"].removeprefix("Output:\n")
