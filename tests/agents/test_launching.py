import json
import os
import tomllib
from pathlib import Path

import pytest

from notebook_chat import AgentError, Persona
from notebook_chat.agents.catalog import CATALOG
from notebook_chat.agents.process import launch
from tests.agents.fakes import NODE, NODE_AGENT, SHELL_AGENT, program
from tests.agents.watching import offer


@pytest.fixture(autouse=True)
def signed_in(home):
    (home / "signed-in").touch()


def environment(name, **env):
    program(Path.home() / "bin" / CATALOG[name].command[0], SHELL_AGENT)
    return launch.plan(Persona("Any", agent=name, env=env), os.getcwd()).launch(trusted=True).env


def test_an_agent_under_nvm_is_found_and_run_by_the_node_beside_it(home, make_chat):
    versions = home / ".nvm/versions/node"
    program(home / "bin/node", "#!/bin/sh\nexit 9\n")
    program(versions / "v9.11.0/bin/gemini", "#!/bin/sh\nexit 9\n")
    program(versions / "v22.1.0/bin/gemini", NODE_AGENT)
    (versions / "v22.1.0/bin/node").symlink_to(NODE)
    chat = make_chat("gemini")
    assert (offer(chat, "Gemini"), offer(chat, "Codex")) == ("ready", "not_installed")
    assert chat.ask("say found").text == "found"


def test_a_missing_node_is_named_and_then_found_under_nvm(home, make_chat):
    program(home / "bin/gemini", NODE_AGENT)
    chat = make_chat("gemini")
    with pytest.raises(AgentError, match=r"needs Node\.js.*notebook-chat install gemini"):
        chat.ask("hello")
    program(home / ".nvm/versions/node/v22.1.0/bin/node", f'#!/bin/sh\nexec "{NODE}" "$@"\n')
    assert chat.ask("say found").text == "found"


def test_on_windows_the_cmd_shim_is_run_by_its_full_path(home, make_chat, monkeypatch):
    monkeypatch.setattr("notebook_chat.agents.locate.WINDOWS", True)
    monkeypatch.setenv("USERPROFILE", str(home))
    program(home / "AppData/Roaming/npm/gemini", "#!/bin/sh\nexit 9\n")
    program(home / "AppData/Roaming/npm/gemini.cmd", SHELL_AGENT)
    assert " " in str(home)
    assert make_chat("gemini").ask("say shim").text == "shim"


def test_a_program_in_the_notebook_s_folder_is_not_taken_for_an_agent(workspace, make_chat, monkeypatch):
    monkeypatch.setenv("PATH", f".{os.pathsep}")
    program(workspace / "gemini", SHELL_AGENT)
    with pytest.raises(AgentError, match="not installed"):
        make_chat("gemini").ask("hello")
    assert make_chat(Persona("Mine", command=["./gemini"])).ask("say named").text == "named"


def test_thinking_and_plans_are_on_unless_the_user_has_said_otherwise(home):
    assert environment("goose")["GOOSE_THINKING_EFFORT"] == "medium"
    assert environment("claude", CLAUDE_CODE_ENABLE_TODO_TOOLS="0")["CLAUDE_CODE_ENABLE_TODO_TOOLS"] == "0"
    merged = json.loads(environment("codex", CODEX_CONFIG='{"model": "m"}')["CODEX_CONFIG"])
    assert (merged["model"], merged["tools"]) == ("m", {"update_plan": {"enabled": True}})
    program(home / ".config/goose/config.yaml", "GOOSE_THINKING_EFFORT: off\n")
    program(home / ".codex/config.toml", "[tools.update_plan]\nenabled = false\n")
    assert "GOOSE_THINKING_EFFORT" not in environment("goose")
    assert "tools" not in json.loads(environment("codex")["CODEX_CONFIG"])


def test_vibe_s_private_settings_are_removed_when_it_ends(home, make_chat, tmp_path_factory, monkeypatch):
    scratch = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    program(home / "bin/vibe-acp", SHELL_AGENT)
    program(home / ".vibe/config.toml", "theme = 'dark'\n")
    program(home / ".vibe/logs/kept", "")
    chat = make_chat("vibe")
    chat.ask("hello")
    (copy,) = scratch.glob("*/config.toml")
    assert (copy.is_symlink(), tomllib.loads(copy.read_text())["theme"]) == (False, "dark")
    chat.close()
    assert list(scratch.iterdir()) == []
    assert (home / ".vibe/logs/kept").exists()
