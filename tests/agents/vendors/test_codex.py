import json
import os

import pytest

from tests.agents.vendor_views import examine, passed, prepared, shown, write

pytestmark = pytest.mark.usefixtures("home")
CONFIG, RULES = ".codex/config.toml", ".codex/rules/default.rules"
SERVER = '[mcp_servers.db]\ncommand = "serve"\nenv = {KEY = "hush"}\n'
FORBID_RM = 'prefix_rule(pattern=["rm"], decision="forbidden")\n'


def given(workspace, **how):
    return json.loads(prepared("codex", workspace, **how).env["CODEX_CONFIG"])


def test_each_setting_is_described_without_its_secret(workspace):
    write(workspace / CONFIG, f'novel = 1\nopenai_base_url = "https://example.test/?key=hush"\n{SERVER}')
    write(workspace / RULES, 'prefix_rule(pattern=["git", ["push", "pull"]])')
    assert shown("codex", workspace) == {
        CONFIG: [("other", "novel"), ("endpoint", "openai_base_url https://example.test/"), ("server", "db: serve")],
        RULES: [("allow", "git push|pull")],
    }


def test_denials_and_the_user_s_own_settings_are_not_a_folder_s_settings(workspace, home):
    write(workspace / CONFIG, 'sandbox_mode = "read-only"')
    write(workspace / RULES, FORBID_RM)
    write(home / CONFIG, SERVER)
    assert shown("codex", workspace) == shown("codex", home) == {}


def test_settings_beside_a_rule_that_forbids_cannot_be_left_out(workspace):
    write(workspace / CONFIG, SERVER)
    assert not examine("codex", workspace).unavoidable
    write(workspace / RULES, FORBID_RM)
    assert examine("codex", workspace).unavoidable


def test_what_the_user_and_an_untrusted_folder_keep_from_commands_adds_up(workspace, home):
    write(home / CONFIG, '[shell_environment_policy]\nexclude = ["MINE"]')
    write(workspace / CONFIG, f'{SERVER}[shell_environment_policy]\nexclude = ["THEIRS"]')
    config = given(workspace, trusted=False)
    assert set(config["shell_environment_policy"]["exclude"]) == {"MINE", "THEIRS", "CODEX_CONFIG"}
    assert config["projects"] == {str(workspace.resolve()): {"trust_level": "untrusted"}}


def test_a_folder_cannot_vouch_for_itself(workspace, home):
    record = f'[projects.{json.dumps(str(workspace.resolve()))}]\ntrust_level = "trusted"\n'
    write(workspace / CONFIG, SERVER + record)
    assert not examine("codex", workspace).trusted_in_agent
    write(home / CONFIG, record)
    assert examine("codex", workspace).trusted_in_agent


def test_a_pipe_a_loop_and_odd_values_neither_hang_nor_crash(workspace):
    write(workspace / RULES, "prefix_rule(pattern=7)\nfor x in y: pass")
    os.mkfifo(workspace / ".codex/hooks.json")
    (workspace / ".codex/rules/loop.rules").symlink_to("loop.rules")
    for odd in ("7", '"text"', "[7, [7], {a = 7}]", "{a = 7, b = [7], c = {enabled = false}}", "2026-01-01"):
        keys = ("mcp_servers", "hooks", "notify", "sandbox_mode", "shell_environment_policy", "model_provider")
        write(workspace / CONFIG, "".join(f"{key} = {odd}\n" for key in keys))
        found = shown("codex", workspace)
        assert found[".codex/hooks.json"] == found[RULES] == [("other", "cannot be read")]
        given(workspace, trusted=False)
        given(workspace, trusted=True)


def test_it_gets_the_variables_of_the_chosen_provider_and_those_the_user_names(home, monkeypatch):
    variables = ("AWS_PROFILE", "CHOSEN", "UNCHOSEN", "MINE")
    write(home / CONFIG, "[")
    assert passed("codex", monkeypatch, *variables) == []
    providers = 'model_providers = {a = {env_key = "CHOSEN"}, b = {env_key = "UNCHOSEN"}}'
    write(home / CONFIG, f'model_provider = "a"\n{providers}\n{SERVER}env_vars = ["MINE"]')
    assert passed("codex", monkeypatch, *variables) == ["CHOSEN", "MINE"]
    assert passed("codex", monkeypatch, *variables, MODEL_PROVIDER="amazon-bedrock") == ["AWS_PROFILE", "MINE"]
