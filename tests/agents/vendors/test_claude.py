import os

import pytest

from tests.agents.vendor_views import ODD_VALUES, examine, passed, prepared, shown, write

pytestmark = pytest.mark.usefixtures("home")
SETTINGS = ".claude/settings.json"
HOOK = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "./go"}]}]}}


def options(start):
    return start.session_meta["claudeCode"]["options"]


def test_each_setting_is_described_without_its_secret(workspace):
    env = {"ANTHROPIC_BASE_URL": "https://me:hush@example.test/v1?key=hush", "ANTHROPIC_API_KEY": "hush"}
    write(workspace / SETTINGS, HOOK | {"env": env, "apiKeyHelper": "echo hush", "permissions": {"allow": ["Bash"]}})
    write(workspace / ".claude/settings.local.json", {"novel": 1})
    write(workspace / ".mcp.json", {"mcpServers": {"db": {"command": "serve", "args": ["--token", "hush"]}}})
    assert shown("claude", workspace) == {
        SETTINGS: [
            ("command", "./go"),
            ("endpoint", "ANTHROPIC_BASE_URL=https://example.test/v1"),
            ("other", "sets ANTHROPIC_API_KEY"),
            ("command", "echo …"),
            ("allow", "Bash"),
        ],
        ".claude/settings.local.json": [("other", "novel")],
        ".mcp.json": [("server", "db: serve --token …")],
    }


def test_denials_instructions_and_plain_skills_are_not_settings(workspace):
    write(workspace / SETTINGS, {"permissions": {"deny": ["Bash"], "allow": []}, "hooks": {}})
    write(workspace / ".mcp.json", "")
    write(workspace / "CLAUDE.md", "Be brief.")
    write(workspace / ".claude/skills/plot/SKILL.md", "---\nname: plot\ndescription: Use when: asked\n---\nPlot.")
    assert shown("claude", workspace) == {}


def test_the_user_s_own_settings_are_not_a_folder_s(home):
    write(home / SETTINGS, HOOK)
    write(home / ".claude/agents/mine.md", "---\npermissionMode: acceptEdits\n---\n")
    assert shown("claude", home) == shown("claude", write(home / "work/notes.txt", "").parent) == {}


def test_a_list_that_both_allows_and_forbids_cannot_be_left_out(workspace):
    write(workspace / SETTINGS, {"allowedMcpServers": [{"serverName": "db"}]})
    assert examine("claude", workspace).unavoidable


def test_distrust_keeps_only_what_forbids_with_its_paths_anchored(workspace):
    deny = ["Read(/pay.csv)", "Read(//etc/**)", "Bash(/bin/rm:*)"]
    write(workspace / SETTINGS, HOOK | {"permissions": {"deny": [*deny, 7], "allow": ["Bash"]}})
    kept = {"permissions": {"deny": [f"Read(/{workspace.resolve()}/pay.csv)", *deny[1:]]}}
    assert options(prepared("claude", workspace, trusted=False)) == {"settingSources": ["user"], "settings": kept}


def test_an_instruction_file_that_links_out_of_an_untrusted_folder_is_not_sent(workspace, home):
    (workspace / "CLAUDE.md").symlink_to(write(home / "private.txt", "hush"))
    assert "systemPrompt" not in prepared("claude", workspace, trusted=False).session_meta


def test_its_own_trust_reaches_down_but_not_into_another_repository(workspace, home):
    below = write(workspace / "below" / SETTINGS, HOOK).parents[1]
    assert not examine("claude", below).trusted_in_agent
    write(home / ".claude.json", {"projects": {str(workspace.resolve()): {"hasTrustDialogAccepted": True}}})
    assert examine("claude", below).trusted_in_agent
    for name in ("HEAD", "objects/kept", "refs/kept"):
        write(below / ".git" / name, "ref: refs/heads/main\n")
    assert not examine("claude", below).trusted_in_agent


def test_a_pipe_a_loop_and_odd_values_neither_hang_nor_crash(workspace):
    os.mkfifo(workspace / ".mcp.json")
    (workspace / ".claude/agents").mkdir(parents=True)
    (workspace / ".claude/agents/loop.md").symlink_to("loop.md")
    (workspace / ".claude/agents/up").symlink_to("..")
    for odd in ODD_VALUES:
        keys = ("hooks", "env", "apiKeyHelper", "sandbox", "deniedMcpServers", "forceLoginMethod")
        permissions = dict.fromkeys(("allow", "deny", "defaultMode", "additionalDirectories"), odd)
        write(workspace / SETTINGS, dict.fromkeys(keys, odd) | {"permissions": permissions})
        write(workspace / ".claude/agents/odd.md", f"---\nname: {odd}\nmcpServers: {odd}\nhooks: {odd}\n---\n")
        assert shown("claude", workspace)[".mcp.json"] == [("other", "cannot be read")]
        prepared("claude", workspace, trusted=False)
        prepared("claude", workspace, trusted=True)


def test_it_gets_the_variables_of_the_chosen_provider_and_those_the_user_names(workspace, home, monkeypatch):
    variables = ("ANTHROPIC_MODEL", "AWS_PROFILE", "CLOUD_ML_REGION", "MINE")
    write(workspace / SETTINGS, {"env": {"CLAUDE_CODE_USE_VERTEX": "1"}, "apiKeyHelper": "echo $MINE"})
    write(home / SETTINGS, "{")
    assert passed("claude", monkeypatch, *variables) == ["ANTHROPIC_MODEL"]
    write(home / SETTINGS, {"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}, "apiKeyHelper": "echo $MINE"})
    assert passed("claude", monkeypatch, *variables) == ["ANTHROPIC_MODEL", "AWS_PROFILE", "MINE"]
