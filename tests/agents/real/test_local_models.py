"""Goose and OpenCode on a local model's server, and OpenCode's own rules."""

import contextlib
import json

import pytest

from notebook_chat import AgentError, Persona, local_models
from tests.agents.real.mock_model import Step
from tests.agents.real.setups import KEY, SETTINGS
from tests.agents.real.tool_calls import first_offered, shell_tool
from tests.support.model_servers import ModelServer, notices
from tests.support.scripted import until

both = pytest.mark.only("goose", "opencode")


@pytest.fixture
def ollama():
    with contextlib.closing(ModelServer()) as server:
        yield server


@both
def test_a_local_model_works_for_nothing_and_apart_from_the_hosted_one_that_is_set_up(
    name, ollama, model, connect, make_chat, workspace, monkeypatch
):
    connect(signed_in=True)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("HTTP_PROXY", model.url)
    chat = make_chat(Persona("Local", name, server=ollama.url, model="gpt-4o"))
    ollama.will(Step(tool=shell_tool("env > made.txt")), Step("Done here."))
    asked = []
    reply = chat.ask("Make a file", approve=lambda request: asked.append(request) or True)
    assert (reply.text, reply.model, reply.cost, chat.cost, len(asked)) == ("Done here.", "gpt-4o:latest", 0, 0, 1)
    assert KEY not in (workspace / "made.txt").read_text()

    chat.configure(model="gemma3:1b")
    reply = chat.ask("And now?")
    assert (reply.text, reply.model, reply.tokens) == ("Mock title", "gemma3:1b", 10)
    assert notices(chat) == ["gemma3:1b cannot call tools"]
    assert "Done here." in json.dumps(ollama.asked[-1][0])
    assert [body["model"] for body, _ in ollama.asked] == ["gpt-4o:latest", "gpt-4o:latest", "gemma3:1b"]
    assert not any("authorization" in headers.lower() for _, headers in ollama.asked)
    assert model.visits == []


@both
def test_a_small_context_and_a_stopped_server_name_their_fixes(name, home, make_chat):
    with contextlib.closing(ModelServer()) as ollama:
        ollama.context = 512
        chat = make_chat(Persona("Local", name, server=ollama.url))
        with pytest.raises(AgentError, match=r"context of 512 tokens is too small.*OLLAMA_CONTEXT_LENGTH=\d+"):
            chat.ask("Hello")
        ollama.context, ollama.loaded = 65536, [{"name": "qwen3:latest", "context_length": 65536}]
        assert chat.ask("Hello").text == "OK."
    with pytest.raises(AgentError, match=r"is not answering.*ollama serve"):
        chat.ask("Still there?")
    assert chat.messages[-1].text == ""
    with contextlib.closing(ModelServer(port=ollama.server_port)):
        assert chat.ask("And now?").text == "OK."


@both
def test_stop_reaches_a_model_that_has_not_begun_to_answer(name, ollama, home, make_chat):
    chat = make_chat(Persona("Local", name, server=ollama.url))
    ollama.is_slow = True
    chat.post("Take your time")
    until(lambda: ollama.asked, 120)
    chat.stop()
    until(lambda: ollama.hung_up_on and not chat.busy)
    assert (chat.messages[-1].stop_reason, chat.messages[-1].parts) == ("cancelled", [])
    ollama.is_slow = False
    assert chat.ask("Go on").text == "OK."


@both
def test_a_hosted_model_and_a_local_one_never_take_up_each_other_s_session(name, ollama, model, connect, make_chat):
    connect(signed_in=True)
    chat = make_chat(Persona("Helper", name))
    chat.ask("To the hosted one")
    chat.ask("To the local one", to=Persona("Helper", name, server=ollama.url, model="qwen3"))
    assert [len(model.requests), len(ollama.requests)] == [1, 1]
    back = chat.ask("To the hosted one again", to=Persona("Helper", name))
    assert (back.model, len(model.requests), len(ollama.requests)) == (chat.messages[1].model, 2, 1)


@pytest.mark.only("goose")
def test_the_usual_ports_are_tried_only_on_request(name, home, make_chat):
    with pytest.raises(AgentError, match="No model server answers on the usual ports"):
        local_models()
    with contextlib.ExitStack() as stack:
        ports = {"Ollama": 11434, "llama.cpp": 8080, "LM Studio": 1234}
        servers = [stack.enter_context(contextlib.closing(ModelServer(*usual))) for usual in ports.items()]
        make_chat()
        assert [server.visits for server in servers] == [[], [], []]
        found = [persona.name for persona in local_models()]
    assert found == ["qwen3", "gemma3-1b", "gpt-4o", "tiny-Q8_0", "qwen3-4b", "claude-2"]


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
