"""The routes to a local model that docs/agents.md gives, and OpenCode's own rules."""

import json

import pytest

from notebook_chat import Persona
from tests.agents.real.mock_model import Step
from tests.agents.real.setups import SETTINGS
from tests.agents.real.tool_calls import first_offered, shell_tool


def local(name, url):
    if name == "goose":
        return Persona("Local", "goose", env={"GOOSE_PROVIDER": "ollama", "GOOSE_MODEL": "qwen3", "OLLAMA_HOST": url})
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1"}, "models": {"qwen3": {}}}
    config = {"enabled_providers": ["local"], "model": "local/qwen3", "provider": {"local": provider}}
    return Persona("Local", "opencode", env={"OPENCODE_CONFIG_CONTENT": json.dumps(config)})


@pytest.mark.only("goose", "opencode")
def test_one_persona_reaches_an_openai_compatible_server_with_no_account(
    name, model, home, make_chat, workspace, monkeypatch
):
    monkeypatch.setenv("OPENCODE_DISABLE_MODELS_FETCH", "1")
    chat = make_chat(local(name, model.url))
    model.will(Step(tool=shell_tool("touch made.txt")), Step("Done here."))
    asked = []
    reply = chat.ask("Make a file", approve=lambda request: asked.append(request) or True)
    assert (reply.text, reply.model_name, reply.cost) == ("Done here.", "qwen3", None)
    assert (len(asked), (workspace / "made.txt").exists()) == (1, True)
    assert {request.model for request in model.requests} == {"qwen3"}


@pytest.mark.only("opencode")
def test_what_opencode_s_settings_deny_stays_denied(chat, model, home, workspace):
    settings = home / SETTINGS["opencode"]
    rules = '// mine\n"permission": {"bash": {"touch *": "deny", "mkdir *": "allow",},},'
    settings.write_text("{" + rules + settings.read_text()[1:])
    asked = []
    for command in ("touch made.txt", "mkdir made"):
        model.will(Step(tool=shell_tool(command)), Step("Done."))
        chat.ask("Go", approve=lambda request: asked.append(request.input) or True)
    assert (asked, (workspace / "made.txt").exists()) == (["mkdir made"], False)


@pytest.mark.only("opencode")
def test_opencode_cannot_hand_work_to_a_subagent_whose_questions_nobody_sees(chat, model, workspace):
    task = first_offered({"task": {"description": "Make it", "prompt": "Make a file", "subagent_type": "general"}})
    model.will(Step(tool=task), Step(tool=shell_tool("touch made.txt")), Step("Done."))
    asked = []
    reply = chat.ask("Delegate", approve=lambda request: asked.append(request.input) or True, timeout=90)
    assert (reply.text, asked, (workspace / "made.txt").exists()) == ("Done.", ["touch made.txt"], True)
