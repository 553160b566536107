"""An agent gets what it needs of the kernel's environment, and what the person passes."""

import json
import sys

import pytest

from notebook_chat import AgentError, Persona
from tests.api.viewer import do
from tests.support.scripted import AGENT, bot, until

SECRETS = ("PGPASSWORD", "DATABASE_URL", "AWS_SECRET_ACCESS_KEY", "JUPYTERHUB_API_TOKEN", "PROCESSOR_API_KEY")
NEEDY = [
    sys.executable,
    "-c",
    f"import os, runpy; os.environ['CORP_GATEWAY']; runpy.run_path({AGENT!r}, run_name='__main__')",
]


@pytest.fixture(autouse=True)
def secrets(workspace, monkeypatch):
    for name in (*SECRETS, "CORP_GATEWAY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, f"value-of-{name}")


def given(agents):
    return agents.received("start")[-1]["env"]


def test_the_kernel_s_secrets_are_withheld(make_chat, agents, monkeypatch):
    needed = {"LC_ALL": "C.UTF-8", "https_proxy": "http://127.0.0.1:9", "SSL_CERT_FILE": "ca.pem"}
    for name, value in needed.items():
        monkeypatch.setenv(name, value)
    make_chat(bot(agent="claude", mode="ask", env={"MINE": "1"})).ask("hello")
    assert given(agents).items() >= {**needed, "MINE": "1", "ANTHROPIC_API_KEY": "value-of-ANTHROPIC_API_KEY"}.items()
    assert given(agents).keys().isdisjoint([*SECRETS, "OPENAI_API_KEY"])


def test_a_failed_start_names_what_was_withheld_and_one_click_passes_it_for_good(make_chat, agents):
    chat = make_chat(Persona("Needy", command=NEEDY))
    with pytest.raises(AgentError, match=r"not given the kernel's .*PGPASSWORD.*Persona\(env=") as raised:
        chat.ask("hello")
    assert "value-of" not in str(raised.value)
    assert do(chat, "hello").state.personas[0].may_lack_variables
    assert do(chat, "list_variables", persona="Needy").withheld[0] == "CORP_GATEWAY"
    do(chat, "pass_variable", persona="Needy", variable="CORP_GATEWAY", passed=True)
    until(lambda: do(chat, "hello").state.personas[0].running)

    assert make_chat(Persona("Again", command=NEEDY)).ask("say in").text == "in"
    assert "PGPASSWORD" not in given(agents)
    make_chat(bot()).ask("hello")
    assert "CORP_GATEWAY" not in given(agents)


def test_a_variable_that_is_taken_back_leaves_the_agents_of_other_chats_too(make_chat, agents, workspace):
    first, second = make_chat(bot()), make_chat(bot())
    do(first, "pass_variable", persona="Bot", variable="DATABASE_URL", passed=True)
    second.ask("hello")
    assert "DATABASE_URL" in given(agents)
    assert "value-of" not in json.dumps([file.read_text() for file in (workspace / ".data").rglob("*.json")])
    do(first, "pass_variable", persona="Bot", variable="DATABASE_URL", passed=False)
    second.ask("hello")
    assert "DATABASE_URL" not in given(agents)
