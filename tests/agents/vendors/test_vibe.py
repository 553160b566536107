import os

import pytest
import tomlkit

from tests.agents.vendor_views import ODD_VALUES, examine, passed, prepared, shown, write

pytestmark = pytest.mark.usefixtures("home")
CONFIG = ".vibe/config.toml"


def test_the_card_says_what_the_settings_do_and_shows_no_secret(workspace):
    provider = {"name": "mistral", "api_base": "https://a.example/v1", "extra_headers": {"Key": "hush"}}
    config = {"novel": 1, "providers": [provider], "tools": {"bash": {"allowlist": ["rm"]}}}
    write(workspace / CONFIG, tomlkit.dumps(config))
    write(workspace / ".vibe/hooks.toml", '[[hooks]]\ncommand = "./go"\n')
    assert shown("vibe", workspace) == {
        CONFIG: [("other", "novel"), ("endpoint", "https://a.example/v1"), ("allow", "bash: rm")],
        ".vibe/hooks.toml": [("command", "./go")],
    }


def test_denials_instructions_and_the_user_s_own_files_are_not_settings(workspace, home):
    write(workspace / CONFIG, 'disabled_tools = ["grep"]\n[tools.bash]\npermission = "never"\n')
    write(workspace / ".vibe/skills/one/SKILL.md", "Be brief.")
    write(home / CONFIG, 'active_model = "mine"\n')
    write(home / ".vibe/hooks.toml", '[[hooks]]\ncommand = "mine"\n')
    (home / "below").mkdir()
    assert shown("vibe", workspace) == shown("vibe", home) == shown("vibe", home / "below") == {}


@pytest.mark.parametrize(
    ("file", "text"),
    [(CONFIG, "["), (CONFIG, 'enabled_tools = ["bash"]'), (".vibe/agents/ask.toml", 'disabled_tools = ["bash"]')],
)
def test_a_file_whose_denials_cannot_be_kept_is_unavoidable(workspace, home, file, text):
    write(home / CONFIG, 'enabled_tools = ["grep"]')
    write(workspace / file, text)
    assert examine("vibe", workspace).unavoidable


def test_a_pipe_a_loop_and_odd_values_neither_hang_nor_crash(workspace):
    (workspace / ".vibe/tools").mkdir(parents=True)
    (workspace / ".vibe/tools/loop").symlink_to(".")
    os.mkfifo(workspace / ".vibe/hooks.toml")
    for odd in (odd for odd in ODD_VALUES if "None" not in repr(odd)):
        keys = ("mcp_servers", "providers", "tools", "models", "enabled_tools", "disabled_tools")
        write(workspace / CONFIG, tomlkit.dumps(dict.fromkeys(keys, odd)))
        assert shown("vibe", workspace)[".vibe/hooks.toml"] == [("other", "cannot be read")]
        prepared("vibe", workspace, trusted=False)


def test_the_nearest_decision_in_vibe_s_own_list_counts_for_each_file(workspace, home):
    write(workspace / CONFIG, "novel = 1")
    below = write(workspace / "below/data.csv", "").parent

    def trusts(**decisions):
        write(home / ".vibe/trusted_folders.toml", tomlkit.dumps({key: [str(v)] for key, v in decisions.items()}))
        return examine("vibe", below).trusted_in_agent

    assert trusts(trusted=workspace)
    assert not trusts(trusted=below)
    assert not trusts(trusted=workspace, untrusted=below)


def test_it_gets_only_the_keys_that_the_user_s_settings_name(workspace, home, monkeypatch):
    variables = ("VIBE_ACTIVE_MODEL", "MINE", "THEIRS", "GOOGLE_APPLICATION_CREDENTIALS")
    write(workspace / CONFIG, '[[providers]]\napi_key_env_var = "THEIRS"\n')
    write(home / CONFIG, "[")
    assert passed("vibe", monkeypatch, *variables) == ["VIBE_ACTIVE_MODEL"]
    write(home / CONFIG, '[[providers]]\napi_key_env_var = "MINE"\n')
    assert passed("vibe", monkeypatch, *variables) == ["VIBE_ACTIVE_MODEL", "MINE"]
