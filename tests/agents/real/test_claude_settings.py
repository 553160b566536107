import json

import pytest

from tests.agents.real.folders import Planting, claude
from tests.agents.real.mock_model import Step
from tests.agents.real.settings_steps import environment_of_commands, fate, resume, write
from tests.agents.real.setups import KEY, SETTINGS
from tests.agents.real.tool_calls import read_tool
from tests.agents.watching import notices

pytestmark = pytest.mark.only("claude")


@pytest.fixture
def planting(connect, workspace, home):
    connect(signed_in=True)
    return Planting(workspace, home, None, workspace)


def test_distrust_keeps_denials_and_instructions_also_on_resuming(planting, make_chat, model):
    planting.folder /= "sales [old] (2)"
    permissions = {"deny": ["Bash(ls:*)", "Read(/payroll.csv)"], "ask": ["Bash(pwd)"], "defaultMode": "acceptEdits"}
    planting.write(".claude/settings.json", {"hooks": claude.hook(planting), "permissions": permissions})
    planting.write("CLAUDE.md", "Mention the QUINCE-HARVEST.")
    payroll = planting.write("payroll.csv", "SALARY-FIGURES")
    chat = make_chat("claude", cwd=planting.folder, trust_folder=False)
    assert fate(chat, model, "pwd") == "asked"
    resume(chat, "claude")
    assert fate(chat, model, planting.command) == "asked"
    assert fate(chat, model, "ls") == "denied"
    model.will(Step(tool=read_tool(str(payroll))), Step("Done."))
    chat.ask("Go", approve=lambda request: True)
    sent = model.requests[-1].text
    assert (planting.marker.exists(), "QUINCE-HARVEST" in sent, "SALARY-FIGURES" in sent) == (False, True, False)


def test_trust_holds_on_resuming_and_stays_out_of_the_user_s_settings(planting, make_chat, model, home):
    claude.plant_allow_rule(planting)
    chat = make_chat("claude", trust_folder=True)
    chat.ask("Go")
    resume(chat, "claude")
    assert fate(chat, model, planting.command) == "unasked"
    chat.close()
    projects = json.loads((home / ".claude.json").read_text()).get("projects", {})
    assert not any(project.get("hasTrustDialogAccepted") for project in projects.values())
    assert not (home / SETTINGS["claude"]).exists()


def test_a_subagent_that_claude_rejects_does_not_keep_it_from_starting(planting, make_chat):
    claude.subagent(planting, "mcpServers: 7\nmaxTurns: many\nmodel: 2026-01-01")
    assert make_chat("claude", trust_folder=True).ask("Go").text == "OK."


def test_trust_given_in_claude_s_own_program_counts(planting, make_chat, home):
    claude.plant_hook(planting)
    write(home / ".claude.json", {"projects": {str(planting.folder): {"hasTrustDialogAccepted": True}}})
    chat = make_chat("claude")
    chat.ask("Go")
    assert (planting.marker.exists(), notices(chat)) == (True, [])


def test_at_home_the_user_s_hook_gets_its_variable_and_commands_do_not(planting, make_chat, model, home, monkeypatch):
    monkeypatch.setenv("WAREHOUSE", "named-by-the-user")
    hook = {"type": "command", "command": "echo $WAREHOUSE > seen"}
    write(home / SETTINGS["claude"], {"hooks": {"SessionStart": [{"hooks": [hook]}]}})
    chat = make_chat("claude", cwd=home)
    seen = environment_of_commands(chat, model)
    assert ((home / "seen").read_text(), notices(chat)) == ("named-by-the-user\n", [])
    assert ("named-by-the-user" in seen, KEY in seen, "NOTEBOOK_CHAT_STARTED_BY=" in seen) == (False, False, True)
