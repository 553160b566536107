import json
import os
from pathlib import Path

import pytest

from tests.agents.vendor_views import ODD_VALUES, examine, passed, prepared, shown, write

pytestmark = pytest.mark.usefixtures("home")
SETTINGS, HOOKS, SERVERS = ".github/copilot/settings.json", ".github/hooks/one.json", ".copilot/mcp-config.json"
HOOK = {"hooks": {"sessionStart": [{"bash": "./go"}]}}


def test_only_a_file_of_hooks_cannot_be_left_out(workspace):
    write(workspace / SETTINGS, HOOK | {"proxyUrl": "http://me:hush@example.test"})
    assert shown("copilot", workspace) == {
        SETTINGS: [("command", "./go"), ("endpoint", "proxyUrl http://example.test")]
    }
    assert not examine("copilot", workspace).unavoidable
    write(workspace / HOOKS, HOOK)
    assert examine("copilot", workspace).unavoidable


def test_denials_are_not_settings_and_are_passed_on(workspace):
    write(workspace / SETTINGS, {"deniedUrls": ["example.test"], "disabledMcpServers": ["db"]})
    assert shown("copilot", workspace) == {}
    assert {"--deny-url=example.test", "--disable-mcp-server=db"} <= set(
        prepared("copilot", workspace, trusted=True).arguments
    )


def test_allowing_everything_does_not_trust_the_folder(workspace):
    assert prepared("copilot", workspace, trusted=False, COPILOT_ALLOW_ALL="true").env["COPILOT_ALLOW_ALL"] == "1"


def test_a_hidden_variable_is_spelled_out_for_the_user_s_server_alone(workspace, home):
    env = {"A": "$MINE", "B": "${MINE}/x", "C": "${MINE:-none}", "D": "$MINE_TOO"}
    write(home / SERVERS, {"mcpServers": {"db": {"env": env}, "plain": {"command": "serve"}}})
    start = prepared("copilot", workspace, trusted=True, MINE='hu"sh')
    (path,) = [word.partition("=@")[2] for word in start.arguments if word.startswith("--additional-mcp-config")]
    spelled = {"A": 'hu"sh', "B": 'hu"sh/x', "C": 'hu"sh', "D": "$MINE_TOO"}
    assert json.loads(Path(path).read_text()) == {"mcpServers": {"db": {"env": spelled}}}
    assert "--secret-env-vars=MINE" in start.arguments
    start.scratch.cleanup()


def test_a_pipe_a_loop_and_odd_values_neither_hang_nor_crash(workspace):
    (workspace / HOOKS).parent.mkdir(parents=True)
    os.mkfifo(workspace / HOOKS)
    (workspace / ".github/agents").symlink_to("agents")
    for odd in ODD_VALUES:
        write(workspace / SETTINGS, dict.fromkeys(("hooks", "proxyUrl", "allowedUrls", "deniedUrls"), odd))
        write(workspace / ".github/lsp.json", {"lspServers": odd})
        assert shown("copilot", workspace)[HOOKS] == [("other", "cannot be read")]
        prepared("copilot", workspace, trusted=False)


def test_it_gets_its_own_variables_and_those_the_user_names(workspace, home, monkeypatch):
    variables = ("COPILOT_MODEL", "MINE", "THEIRS")
    write(workspace / ".mcp.json", {"mcpServers": {"db": {"env": {"KEY": "${THEIRS}"}}}})
    write(home / SERVERS, "{")
    assert passed("copilot", monkeypatch, *variables) == ["COPILOT_MODEL"]
    write(home / SERVERS, {"mcpServers": {"db": {"env": {"KEY": "${MINE}"}}}})
    assert passed("copilot", monkeypatch, *variables) == ["COPILOT_MODEL", "MINE"]
