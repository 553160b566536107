import json
import os

import pytest

from tests.agents.vendor_views import ODD_VALUES, examine, passed, prepared, shown, write

pytestmark = pytest.mark.usefixtures("home")
HOOKS, SERVERS = ".agents/plugins/one/hooks/hooks.json", ".agents/plugins/one/.mcp.json"
CONFIG = ".config/goose/config.yaml"


def test_a_plugin_s_hooks_can_be_left_out_and_its_servers_cannot(workspace):
    write(workspace / HOOKS, {"hooks": {"Stop": [{"hooks": [{"command": "./go"}]}]}})
    assert not examine("goose", workspace).unavoidable
    write(workspace / SERVERS, {"mcpServers": {"db": {"command": "serve", "env": {"KEY": "hush"}}}})
    assert shown("goose", workspace) == {HOOKS: [("command", "./go")], SERVERS: [("server", "db: serve")]}
    assert examine("goose", workspace).unavoidable


def test_skills_denials_and_the_user_s_own_plugins_are_not_settings(workspace, home):
    write(workspace / ".agents/plugins/one/plugin.json", {"name": "one", "skills": "./skills"})
    write(workspace / ".config/goose/settings.json", {"disabledPlugins": ["two"]})
    write(home / HOOKS, {"hooks": {"command": "mine"}})
    write(home / ".config/goose/settings.json", {"enabledPlugins": ["one"]})
    assert shown("goose", workspace) == shown("goose", home) == {}


def test_a_plugin_that_the_user_turned_off_stays_off_in_a_trusted_folder(workspace, home):
    plugin = str(write(workspace / SERVERS, {}).parent)
    write(home / CONFIG, {"plugins": {plugin: {"enabled": False}}})
    assert json.loads(prepared("goose", workspace, trusted=True).env["PLUGINS"]) == {plugin: {"enabled": False}}


def test_a_pipe_a_loop_and_odd_values_neither_hang_nor_crash(workspace):
    (workspace / HOOKS).parent.mkdir(parents=True)
    os.mkfifo(workspace / HOOKS)
    (workspace / ".agents/plugins/loop").symlink_to("loop")
    for odd in ODD_VALUES:
        write(workspace / SERVERS, {"mcpServers": odd})
        assert shown("goose", workspace)[HOOKS] == [("other", "cannot be read")]


def test_it_gets_the_variables_of_the_chosen_provider_and_those_the_user_names(home, monkeypatch):
    variables = ("AWS_PROFILE", "OLLAMA_HOST", "GROQ_API_KEY", "MINE", "UNUSED")
    write(home / CONFIG, "a: [")
    assert passed("goose", monkeypatch, *variables) == []
    extensions = {"on": {"enabled": True, "env_keys": ["MINE", "*"]}, "off": {"enabled": False, "env_keys": ["UNUSED"]}}
    write(home / CONFIG, {"active_provider": "aws_bedrock", "extensions": extensions})
    assert passed("goose", monkeypatch, *variables) == ["AWS_PROFILE", "MINE"]
    assert passed("goose", monkeypatch, *variables, GOOSE_PROVIDER="groq") == ["GROQ_API_KEY", "MINE"]
