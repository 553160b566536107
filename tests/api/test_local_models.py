"""Personas on a local model, with stand-ins for the servers. No test here may try the usual ports."""

import contextlib
import json
import sys
import tomllib

import httpx2
import pytest

from notebook_chat import AgentError, Persona, local_models
from notebook_chat.agents import addresses
from notebook_chat.storage.settings import write_persona
from tests.agents.fakes import cli, program
from tests.api.viewer import begin, do
from tests.support.model_servers import ModelServer, notices
from tests.support.scripted import AGENT, until

TOOLS = [{"type": "function", "function": {"name": name}} for name in ("shell", "delegate")]


@pytest.fixture
def serve():
    with contextlib.ExitStack() as stack:
        yield lambda kind="Ollama": stack.enter_context(contextlib.closing(ModelServer(kind)))


@pytest.fixture(autouse=True)
def goose(workspace, monkeypatch):
    """The scripted agent, as the only program on the machine."""
    program(workspace / "bin/goose", f'#!/bin/sh\nexec "{sys.executable}" -S "{AGENT}" --no-cost\n')
    monkeypatch.setenv("PATH", str(workspace / "bin"))
    monkeypatch.setenv("HOME", str(workspace))
    monkeypatch.setattr("notebook_chat.agents.vendors.goose.LocalGoose.asking_mode", None)


@contextlib.contextmanager
def as_the_agent(chat):
    """Gives a function that calls the model as the agent would, during a turn."""
    chat.post("hang")
    member = chat._display.room.roster.get(chat.active)
    endpoint = until(lambda: member.turn and member.turn.session)._relay.endpoint

    def call(key=endpoint.key, **body):
        body = {"model": "any", "stream": True, "messages": [{"role": "system", "content": "Help."}], **body}
        headers = {"Authorization": f"Bearer {key}", "X-Hosted-Key": "secret"}
        url = f"{endpoint.url}/v1/chat/completions"
        return httpx2.post(url, json=body, headers=headers, trust_env=False, timeout=None)

    yield call
    chat.stop()
    until(lambda: not chat.busy)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("localhost:11434", "http://localhost:11434"),
        (" HTTP://LocalHost:1234/v1/ ", "http://localhost:1234"),
        ("127.0.0.1:8080/v1/chat/completions", "http://127.0.0.1:8080"),
        ("http://0.0.0.0:11434/api/", "http://127.0.0.1:11434"),
        ("localhost:1234/api/v1/chat/completions", "http://localhost:1234"),
        ("8081", "http://127.0.0.1:8081"),
        (":8081/v1", "http://127.0.0.1:8081"),
        ("[::1]:8080", "http://[::1]:8080"),
        ("https://gpu.example/llm/v1", "https://gpu.example/llm"),
    ],
)
def test_an_address_is_read_as_people_type_it(typed, meant):
    assert Persona("Local", server=typed).server == meant
    assert ("is not this machine" in addresses.caution(meant)) == ("example" in meant)


def test_what_cannot_be_a_server_is_refused_with_the_fix():
    for typed in ("ftp://host:1", "host:99999", "two words:80", "http://", "[::1", "host:80/a b"):
        with pytest.raises(ValueError, match="such as localhost:11434"):
            Persona("Local", server=typed)
    with pytest.raises(ValueError, match="needs its port"):
        Persona("Local", server="localhost")
    with pytest.raises(ValueError, match="Leave that part out"):
        Persona("Local", server="me:secret@host:80")
    with pytest.raises(ValueError, match="goose or opencode"):
        Persona("Local", "claude", server="localhost:1")


def test_each_server_s_chat_models_are_listed_with_what_they_can_do(serve, make_chat, monkeypatch):
    proxy, chat = serve(), make_chat()
    monkeypatch.setenv("ALL_PROXY", proxy.url)
    expected = {
        "Ollama": [("qwen3", True, None), ("gemma3:1b", False, None), ("gpt-4o", True, None)],
        "llama.cpp": [("tiny-Q8_0", False, 32768)],
        "LM Studio": [("qwen/qwen3-4b", True, 4096), ("claude", False, None)],
        "": [("tiny-Q8_0", None, None)],
    }
    for kind, models in expected.items():
        (found,) = do(chat, "find_local_models", address=serve(kind).url).servers
        assert (found.kind, [(model.name, model.tools, model.context) for model in found.models]) == (kind, models)
    assert [persona.name for persona in local_models(serve("LM Studio").url)] == ["qwen3-4b", "claude-2"]
    assert proxy.visits == []

    proxy.pages.clear()
    assert "is not a model server" in begin(chat, "find_local_models", address=proxy.url)().error


def test_the_agent_that_is_installed_is_preferred(workspace):
    assert Persona("Local", server="localhost:1").agent == "goose"
    (workspace / "bin/goose").rename(workspace / "bin/opencode")
    assert Persona("Local", server="localhost:1").agent == "opencode"


def test_the_card_s_persona_is_kept_on_this_machine_and_never_in_the_chat(serve, make_chat, workspace):
    server, chat, settings = serve(), make_chat("demo"), workspace / ".config/notebook_chat.toml"
    choice = {"address": server.url, "model": "gpt-4o:latest", "name": "gpt-4o", "agent": "goose"}
    assert [do(chat, "add_local_model", **choice).name for _ in range(2)] == ["gpt-4o", "gpt-4o"]
    kept = {"agent": "goose", "server": server.url, "model": "gpt-4o:latest"}
    assert tomllib.loads(settings.read_text()) == {"personas": {"gpt-4o": kept}}
    assert (chat.ask("say hello").author, make_chat("gpt-4o").ask("say again").text) == ("gpt-4o", "again")
    assert str(server.server_port) + '"' not in chat.export("chat.json").read_text()

    assert f"gpt-4o: Ollama at 127.0.0.1:{server.server_port} answers" in cli("doctor").stdout

    do(chat, "forget_persona", persona="gpt-4o")
    elsewhere, visits = make_chat(), len(server.visits)
    elsewhere.load("chat.json")
    with pytest.raises((AgentError, ValueError), match=r"not defined here|no persona"):
        elsewhere.ask("say hello", to="gpt-4o")
    assert len(server.visits) == visits


@pytest.mark.parametrize(
    "mine",
    [
        'personas.Claude.model = "opus" # mine\npersonas.Codex.effort = "low"\ndefault_persona = "Codex"\n',
        '[personas.Claude]\nmodel = "opus"\n[later] # mine\n[personas.Codex]\neffort = "low"',
        'personas = {Claude = {model = "opus"}} # mine\n',
    ],
)
def test_a_new_persona_changes_nothing_else_in_the_settings_however_they_are_laid_out(workspace, mine):
    settings, new = program(workspace / ".config/notebook_chat.toml", mine), {"server": "http://127.0.0.1:1"}
    write_persona("llama3.2", new)
    meant = tomllib.loads(mine)
    meant["personas"]["llama3.2"] = new
    assert (tomllib.loads(settings.read_text()), "# mine" in settings.read_text()) == (meant, True)


def test_a_new_persona_does_not_take_the_name_of_one_with_a_mistake_in_it(serve, make_chat, workspace):
    mine = '[personas.gpt-4o]\nagent = "gose"\n'
    settings, choice = program(workspace / ".config/notebook_chat.toml", mine), {"model": "gpt-4o:latest"}
    with pytest.warns(UserWarning, match="gose"):
        chat = make_chat("demo")
    assert do(chat, "add_local_model", address=serve().url, name="gpt-4o", agent="goose", **choice).name == "gpt-4o-2"
    assert settings.read_text().startswith(mine)


def test_a_model_that_is_named_like_a_hosted_one_costs_nothing(serve, make_chat):
    server = serve()
    chat = make_chat(Persona("Local", server=server.url, model="gpt-4o"), budget=0.000001)
    first, second = chat.ask("say one"), chat.ask("say two")
    assert (first.tokens, first.cost, second.cost) == (1240, 0, 0)
    assert not chat._display.room.engine.budget.spending.partial
    with pytest.raises(ValueError, match=r"has no model 'nomic'\. It has qwen3, gemma3:1b, gpt-4o"):
        chat.configure(model="nomic")

    other = serve("")  # it may be a gateway, so its cost is not known
    other.pages["/v1/models"] = lambda: {"data": [{"id": "gpt-4o"}]}
    assert chat.ask("say yes", to=Persona("Other", server=other.url)).cost is None


def test_a_model_gets_no_key_and_no_tools_that_it_would_refuse(serve, make_chat):
    server = serve()
    server.says_capabilities = False
    chat = make_chat(Persona("Local", server=server.url, model="gemma3:1b"))
    with as_the_agent(chat) as call:
        assert (call(key="wrong").status_code, server.asked) == (401, [])
        assert [call(tools=TOOLS).status_code for _ in range(2)] == [200, 200]
    assert [body.get("tools") for body, _ in server.asked] == [TOOLS[:1], None, None]
    assert ["Help." in json.dumps(body) for body, _ in server.asked] == [True, False, False]
    assert not any("secret" in headers or "Bearer" in headers for _, headers in server.asked)
    assert notices(chat) == ["gemma3:1b cannot call tools"]


def test_a_model_without_tools_is_told_of_none_until_another_takes_over(serve, make_chat, agents):
    chat = make_chat(Persona("Local", server=serve().url, model="gemma3:1b", instructions="Be brief."))
    chat.ask("say one")
    chat.configure(model="qwen3")
    chat.ask("say two")
    told = [("Be brief." in prompt, "run_python" in prompt) for prompt in agents.prompts()]
    assert told == [(True, False), (True, True)]


def test_a_small_context_and_a_stopped_server_name_their_fixes(make_chat):
    with contextlib.closing(ModelServer("llama.cpp")) as server:
        server.context = 4096
        server.refusal = {"message": "request exceeds the available context size", "n_prompt_tokens": 20_000}
        chat = make_chat(Persona("Local", server=server.url))
        with as_the_agent(chat) as call:
            call()
            until(lambda: not chat.busy)
    assert "of 4,096 tokens is too small" in chat.messages[-1].failure.message
    assert "--ctx-size 32768" in chat.messages[-1].failure.message
    with pytest.raises(AgentError, match=r"is not answering\. Start it"):
        chat.ask("say hello")
