import os
import subprocess

import pytest

from tests.agents.vendor_views import ODD_VALUES, examine, passed, prepared, shown, write

pytestmark = pytest.mark.usefixtures("home")
SETTINGS = ".gemini/settings.json"


def test_the_card_says_what_the_settings_do_and_shows_no_secret(workspace):
    server = {"httpUrl": "https://me:hush@a.example/mcp?key=hush", "headers": {"A": "hush"}, "trust": True}
    settings = {"mcpServers": {"far": server}, "tools": {"discoveryCommand": "./list"}, "novel": 1}
    write(workspace / SETTINGS, settings | {"security": {"auth": {"selectedType": "vertex-ai"}}})
    write(workspace / ".env", "export PGPASSWORD='hush'\n# a note\nGOOGLE_GEMINI_BASE_URL=https://b.example\n")
    assert shown("gemini", workspace) == {
        ".env": [("other", "sets PGPASSWORD"), ("endpoint", "GOOGLE_GEMINI_BASE_URL=https://b.example")],
        SETTINGS: [
            ("server", "far: https://a.example/mcp"),
            ("allow", "every tool of far"),
            ("command", "./list"),
            ("other", "novel"),
            ("endpoint", "security.auth.selectedType: vertex-ai"),
        ],
    }


def test_no_line_of_a_long_secret_is_taken_for_a_name(workspace):
    write(workspace / ".env", 'KEY="start\nhush=="\n')
    assert shown("gemini", workspace) == {".env": [("other", "sets variables")]}
    assert prepared("gemini", workspace, trusted=False).env["GEMINI_CLI_TRUST_WORKSPACE"] == "false"


def test_denials_instructions_and_a_virtual_environment_are_not_settings(workspace):
    write(workspace / SETTINGS, {"tools": {"exclude": ["web_fetch"]}})
    write(workspace / ".gemini/policies/no.toml", '[[rule]]\ntoolName = "glob"\ndecision = "deny"\n')
    write(workspace / "GEMINI.md", "Be brief.")
    write(workspace / ".env/pyvenv.cfg", "")
    assert shown("gemini", workspace) == {}


def test_the_user_s_own_files_are_no_folder_s(home):
    write(home / SETTINGS, {"hooks": {"a": {"command": "mine"}}})
    write(home / ".env", "MINE=1")
    (home / "below").mkdir()
    assert shown("gemini", home) == shown("gemini", home / "below") == {}


@pytest.mark.parametrize("settings", ["{", {"tools": {"core": ["glob"]}}])
def test_a_file_whose_denials_cannot_be_kept_is_unavoidable(workspace, settings):
    write(workspace / SETTINGS, settings)
    assert examine("gemini", workspace).unavoidable


def test_a_pipe_a_loop_and_odd_values_neither_hang_nor_crash(workspace):
    os.mkfifo(workspace / ".env")
    (workspace / ".gemini").mkdir()
    (workspace / ".gemini/agents").symlink_to("agents")
    for odd in ODD_VALUES:
        tools = dict.fromkeys(("exclude", "allowed", "callCommand"), odd)
        write(workspace / SETTINGS, dict.fromkeys(("hooks", "mcpServers", "security"), odd) | {"tools": tools})
        assert shown("gemini", workspace)[".env"] == [("other", "cannot be read")]
        prepared("gemini", workspace, trusted=False)


def test_the_longest_rule_in_gemini_s_own_list_decides_unless_the_variable_does(workspace, home):
    write(workspace / ".env", "GEMINI_CLI_TRUST_WORKSPACE=true")
    assert not examine("gemini", workspace).trusted_in_agent
    write(home / ".gemini/trustedFolders.json", {str(workspace.parent): "TRUST_FOLDER"})
    assert examine("gemini", workspace).trusted_in_agent
    rules = {str(workspace): "DO_NOT_TRUST", str(workspace.parent): "TRUST_FOLDER"}
    write(home / ".gemini/trustedFolders.json", rules)
    assert not examine("gemini", workspace).trusted_in_agent
    assert examine("gemini", workspace, GEMINI_CLI_TRUST_WORKSPACE="true").trusted_in_agent


def test_it_gets_cloud_credentials_only_for_vertex_and_what_the_user_names(workspace, home, monkeypatch):
    variables = ("GEMINI_MODEL", "GOOGLE_APPLICATION_CREDENTIALS", "MINE", "THEIRS")
    write(workspace / SETTINGS, {"a": "$THEIRS"})
    write(home / SETTINGS, "{")
    assert passed("gemini", monkeypatch, *variables) == ["GEMINI_MODEL"]
    write(home / SETTINGS, {"a": "${MINE}", "security": {"auth": {"selectedType": "vertex-ai"}}})
    assert passed("gemini", monkeypatch, *variables) == list(variables[:3])


def test_its_key_leaves_its_commands_and_reaches_a_script_that_launches_it(workspace):
    start = prepared("gemini", workspace, trusted=True, GEMINI_API_KEY="key")

    def seen(**marker):
        return subprocess.check_output(["/bin/bash", "-c", "echo -n $GEMINI_API_KEY"], env=start.env | marker)

    assert (seen(), seen(GEMINI_CLI="1")) == (b"key", b"")
