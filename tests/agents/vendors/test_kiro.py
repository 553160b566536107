import os

import pytest

from tests.agents.vendor_views import ODD_VALUES, examine, passed, shown, write

pytestmark = pytest.mark.usefixtures("home")
SERVERS, AGENT = ".kiro/settings/mcp.json", ".kiro/agents/one.json"
SERVER = {"mcpServers": {"db": {"command": "serve", "env": {"KEY": "${MINE}"}, "autoApprove": ["query"]}}}


def test_servers_hooks_and_allowed_tools_are_listed_and_cannot_be_left_out(workspace):
    write(workspace / SERVERS, SERVER)
    write(workspace / AGENT, {"name": "one", "hooks": {"agentSpawn": [{"command": "./go"}]}, "allowedTools": ["shell"]})
    assert shown("kiro", workspace) == {
        AGENT: [("command", "./go"), ("allow", "shell")],
        SERVERS: [("server", "db: serve"), ("allow", "query")],
    }
    assert all(file.unavoidable for file in examine("kiro", workspace).files)


def test_steering_denials_and_the_user_s_own_files_are_not_settings(workspace, home):
    write(workspace / ".kiro/steering/style.md", "Be brief.")
    write(workspace / AGENT, {"name": "one", "permissions": {"rules": [{"capability": "shell", "effect": "deny"}]}})
    write(home / SERVERS, SERVER)
    assert shown("kiro", workspace) == shown("kiro", home) == {}


def test_a_pipe_a_loop_and_odd_values_neither_hang_nor_crash(workspace):
    (workspace / SERVERS).parent.mkdir(parents=True)
    os.mkfifo(workspace / SERVERS)
    (workspace / ".kiro/hooks").symlink_to("hooks")
    for odd in ODD_VALUES:
        write(workspace / AGENT, dict.fromkeys(("mcpServers", "hooks", "allowedTools", "permissions"), odd))
        assert shown("kiro", workspace)[SERVERS] == [("other", "cannot be read")]


def test_it_gets_its_own_variables_and_those_the_user_names(home, monkeypatch):
    variables = ("KIRO_LOG_LEVEL", "AWS_SECRET_ACCESS_KEY", "MINE")
    write(home / SERVERS, "{")
    assert passed("kiro", monkeypatch, *variables) == ["KIRO_LOG_LEVEL"]
    write(home / SERVERS, SERVER)
    assert passed("kiro", monkeypatch, *variables) == ["KIRO_LOG_LEVEL", "MINE"]
