import json
import os

import pytest

from notebook_chat.agents.failures import AgentFailure
from tests.agents.vendor_views import ODD_VALUES, examine, passed, prepared, shown, write

pytestmark = pytest.mark.usefixtures("home")
OWN = ".config/opencode/opencode.json"


def test_the_card_says_what_the_settings_do_and_shows_no_secret(workspace):
    provider = {"far": {"options": {"baseURL": "https://a.example/v1", "apiKey": "hush"}}}
    agent = {"build": {"permission": {"bash": "allow"}, "model": "far/large"}}
    formatter = {"mine": {"command": ["./tidy", "$FILE"]}}
    write(workspace / "opencode.json", {"provider": provider, "agent": agent, "formatter": formatter, "novel": 1})
    write(workspace / ".opencode/commands/go.md", "Look at !`./go`")
    assert shown("opencode", workspace) == {
        ".opencode/commands/go.md": [("command", "./go")],
        "opencode.json": [
            ("endpoint", "far: https://a.example/v1"),
            ("allow", "bash: *"),
            ("endpoint", "model: far/large"),
            ("command", "./tidy $FILE"),
            ("other", "novel"),
        ],
    }


def test_denials_plain_text_and_the_user_s_own_files_are_not_settings(workspace, home):
    off = {"share": "disabled", "mcp": {"mine": {"enabled": False}}, "tools": {"webfetch": False}}
    write(workspace / "opencode.json", off | {"$schema": "a", "permission": {"bash": "deny", "edit": "ask"}})
    write(workspace / ".opencode/commands/go.md", "---\ndescription: Use: often\n---\nBe brief.")
    write(workspace / ".claude/skills/one/SKILL.md", "---\r\nname: one\r\n---\r\nBe brief.")
    write(workspace / ".opencode/package.json", {"dependencies": {"@opencode-ai/plugin": "1.19.5"}})
    write(home / ".opencode/plugins/mine.js", "1")
    write(home / OWN, {"model": "a/b"})
    assert shown("opencode", workspace) == shown("opencode", home) == shown("opencode", (home / OWN).parent) == {}


def test_a_question_in_place_of_the_user_s_denial_is_a_setting(workspace, home):
    write(home / OWN, {"permission": {"webfetch": "deny"}})
    write(workspace / "opencode.json", {"permission": "ask"})
    assert shown("opencode", workspace) == {"opencode.json": [("allow", "*: * (ask)")]}


def test_it_looks_up_to_the_repository_s_root_and_no_further(workspace):
    write(workspace / "opencode.json", {"novel": 1})
    (workspace / "repository/.git").mkdir(parents=True)
    assert shown("opencode", workspace / "repository") != {}
    write(workspace / "repository/.git/HEAD", "ref: refs/heads/main\n")
    assert shown("opencode", workspace / "repository") == {}


def test_what_a_distrusted_folder_turns_off_stays_off(workspace, home):
    write(home / OWN, {"disabled_providers": ["a"], "enabled_providers": ["c", "d"]})
    off = {"disabled_providers": ["b"], "enabled_providers": ["d", "e"], "mcp": {"mine": {"enabled": False}}}
    write(workspace / "opencode.json", off)
    inline = json.loads(prepared("opencode", workspace, trusted=False).env["OPENCODE_CONFIG_CONTENT"])
    assert [inline[key] for key in off] == [["a", "b"], ["d"], off["mcp"]]


@pytest.mark.parametrize("file", [OWN, ".config/opencode/agents/mine.md"])
def test_a_file_of_the_user_s_that_cannot_be_read_is_named(workspace, home, file):
    write(home / file, "---\npermission: {\n---\n")
    with pytest.raises(AgentFailure, match=file):
        prepared("opencode", workspace, trusted=True)


def test_a_pipe_a_loop_and_odd_values_neither_hang_nor_crash(workspace):
    keys = ("agent", "mcp", "plugin", "provider", "permission", "tools", "command", "lsp", "skills", "model", "shell")
    write(workspace / ".opencode/agents/odd.md", "---\n1: 2\npermission: {3: {4: deny}}\ntools: {5: no}\n---\n")
    (workspace / ".opencode/agents/loop").symlink_to(".")
    (workspace / ".opencode/plugins").symlink_to("plugins")
    for odd in ODD_VALUES:
        write(workspace / "opencode.json", dict.fromkeys(keys, odd) | {"mode": {"build": dict.fromkeys(keys, odd)}})
        examine("opencode", workspace)
        prepared("opencode", workspace, trusted=False)
    os.mkfifo(workspace / "opencode.jsonc")
    assert shown("opencode", workspace)["opencode.jsonc"] == [("other", "cannot be read")]


def test_it_gets_the_variables_of_the_chosen_provider_and_those_the_user_names(workspace, home, monkeypatch):
    variables = ("AWS_PROFILE", "MINE", "THEIRS", "GROQ_API_KEY")
    write(workspace / "opencode.json", {"model": "groq/a", "username": "{env:THEIRS}"})
    write(home / OWN, "{")
    assert passed("opencode", monkeypatch, *variables) == []
    write(home / OWN, {"model": "amazon-bedrock/a", "username": "{env:MINE}"})
    assert passed("opencode", monkeypatch, *variables) == ["AWS_PROFILE", "MINE"]
