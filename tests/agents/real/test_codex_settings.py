import pytest

from tests.agents.real.folders import Planting, codex
from tests.agents.real.settings_steps import environment_of_commands, fate, resume, write
from tests.agents.real.setups import KEY, SETTINGS
from tests.agents.watching import notices
from tests.support.scripted import until

pytestmark = pytest.mark.only("codex")


@pytest.fixture
def planting(connect, workspace, home):
    connect(signed_in=True)
    return Planting(workspace, home, None, workspace)


def add_to_own_settings(home, text):
    path = home / SETTINGS["codex"]
    path.write_text(path.read_text() + text)


def trust_in_codex(planting):
    add_to_own_settings(planting.home, f'[projects."{planting.folder}"]\ntrust_level = "trusted"\n')


def test_distrust_outranks_codex_s_record_and_keeps_denials_also_on_resuming(planting, make_chat, model, monkeypatch):
    monkeypatch.setenv("TZ", "Pacific/Niue")
    trust_in_codex(planting)
    planting.write(".codex/config.toml", codex.server(planting) + '[shell_environment_policy]\nexclude = ["TZ"]\n')
    planting.write("AGENTS.md", "Mention the QUINCE-HARVEST.")
    chat = make_chat("codex", trust_folder=False)
    chat.ask("Go")
    resume(chat, "codex")
    seen = environment_of_commands(chat, model)
    assert (planting.marker.exists(), "QUINCE-HARVEST" in seen) == (False, True)
    assert ("TZ=Pacific/Niue" in seen, KEY in seen) == (False, False)


def test_rules_that_only_forbid_hold_with_no_question(planting, make_chat, model):
    planting.write(".codex/rules/default.rules", 'prefix_rule(pattern=["ls"], decision="forbidden")\n')
    planting.write("LISTED-FILE", "")
    chat = make_chat("codex", trust_folder=False)
    fate(chat, model, "ls")
    assert ("LISTED-FILE" in model.requests[-1].text, notices(chat)) == (False, [])
    assert "forbid" in model.requests[-1].text


def test_trust_holds_on_resuming_and_stays_out_of_the_user_s_settings(planting, make_chat, model, home):
    codex.plant_allow_rule(planting)
    before = (home / SETTINGS["codex"]).read_text()
    chat = make_chat("codex", trust_folder=True)
    chat.ask("Go")
    resume(chat, "codex")
    model.will(*planting.steps)
    chat.ask("Go")
    assert (planting.marker.exists(), (home / SETTINGS["codex"]).read_text()) == (True, before)


def test_trust_given_in_codex_s_own_program_counts(planting, make_chat):
    trust_in_codex(planting)
    codex.plant_server(planting)
    chat = make_chat("codex")
    chat.ask("Go")
    until(planting.marker.exists)
    assert notices(chat) == []


def test_at_home_the_user_s_server_gets_its_variable_and_commands_do_not(planting, make_chat, model, home, monkeypatch):
    monkeypatch.setenv("WAREHOUSE", "named-by-the-user")
    written = write(home / "seen", "")
    arguments = f'["-c", "echo $WAREHOUSE > \'{written}\'"]'
    add_to_own_settings(home, f'[mcp_servers.mine]\ncommand = "sh"\nargs = {arguments}\nenv_vars = ["WAREHOUSE"]\n')
    chat = make_chat("codex", cwd=home)
    seen = environment_of_commands(chat, model)
    until(lambda: written.read_text() == "named-by-the-user\n")
    assert not any("folder's settings" in title for title in notices(chat))
    assert ("named-by-the-user" in seen, KEY in seen, "NOTEBOOK_CHAT_STARTED_BY=" in seen) == (False, False, True)
