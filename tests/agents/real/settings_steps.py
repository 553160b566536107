"""What the tests of an agent's settings do with it."""

import json

from notebook_chat import Persona
from tests.agents.real.mock_model import Step
from tests.agents.real.tool_calls import shell_tool


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def fate(chat, model, command):
    """Whether a command is "denied", "asked" about, or run "unasked"."""
    asked = []
    model.will(Step(tool=shell_tool(command)), Step("Done."))
    reply = chat.ask("Go", approve=lambda request: asked.append(request) or False)
    ran = any(call.status == "completed" for call in reply.tool_calls)
    return "asked" if asked else "unasked" if ran else "denied"


def environment_of_commands(chat, model):
    model.will(Step(tool=shell_tool("env")), Step("Done."))
    chat.ask("Go", approve=lambda request: True)
    assert "HOME=" in model.requests[-1].text
    return model.requests[-1].text


def resume(chat, name):
    """Asks again in a new process, which must go on with the same session."""
    title = chat.active
    chat.remove(name)
    chat.add(Persona(title, name))
    assert chat.ask("Again", to=name).shared is None
