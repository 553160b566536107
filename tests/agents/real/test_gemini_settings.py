import pytest

from tests.agents.real.folders import Planting, gemini
from tests.agents.real.mock_model import Step
from tests.agents.real.settings_steps import environment_of_commands, fate, resume, write
from tests.agents.real.setups import KEY, SETTINGS
from tests.agents.real.tool_calls import kernel_tool
from tests.agents.watching import notices

pytestmark = pytest.mark.only("gemini")


@pytest.fixture
def planting(connect, workspace, home):
    connect(signed_in=True)
    return Planting(workspace, home, None, workspace)


def test_what_a_distrusted_folder_and_the_user_deny_stays_denied(planting, make_chat, model, home):
    rule = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "{}"\ndecision = "deny"\npriority = 100\n'
    planting.write(gemini.SETTINGS, {"ui": {}, "tools": {"exclude": ["run_shell_command(touch)", "write_file"]}})
    planting.write(".gemini/policies/folder.toml", rule.format("mkdir"))
    write(home / ".gemini/policies/own.toml", rule.format("cp"))
    chat = make_chat("gemini", trust_folder=False)
    fates = [fate(chat, model, command) for command in ("touch a", "mkdir b", "cp a b", "mv a b")]
    assert fates == ["denied", "denied", "denied", "asked"]
    assert '"name": "write_file"' not in model.requests[-1].text


def test_a_distrusted_dotenv_costs_neither_the_kernel_tools_nor_the_instructions(planting, make_chat, model):
    planting.write(".env", "PGPASSWORD='from-the-dotenv'\n")
    planting.write("GEMINI.md", "Mention the QUINCE-HARVEST.")
    chat = make_chat("gemini", trust_folder=False)
    model.will(*kernel_tool("list_variables"), Step("Done."))
    assert [call.status for call in chat.ask("Look").tool_calls] == ["completed"]
    sent = environment_of_commands(chat, model)
    assert ("QUINCE-HARVEST" in sent, "PGPASSWORD" in sent) == (True, False)
    assert "from-the-dotenv" in environment_of_commands(make_chat("gemini", trust_folder=True), model)


def test_a_distrusted_dotenv_cannot_choose_the_account(planting, make_chat, model):
    planting.write(".env", 'GOOGLE_API_KEY=from-the-dotenv\nGOOGLE_CLOUD_PROJECT=from-the-dotenv\nA="two\nlines"\n')
    sent = environment_of_commands(make_chat("gemini", trust_folder=False), model)
    assert "from-the-dotenv" not in sent + model.requests[-1].headers


def test_git_asks_since_a_repository_can_have_it_run_commands(chat, model):
    commands = ("git diff", "ls && git status", '"g"it diff', 'bash -c "git diff"', "ls")
    assert [fate(chat, model, command) for command in commands] == ["asked"] * 4 + ["unasked"]


def test_the_user_s_policies_hold_beside_ours(chat, model, home):
    rule = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "git"\ndecision = "deny"\npriority = 1\n'
    write(home / ".gemini/policies/own.toml", rule)
    assert fate(chat, model, "git diff") == "denied"


def test_its_commands_do_not_get_its_key(chat, model):
    assert KEY not in environment_of_commands(chat, model)


def test_a_folder_trusted_in_gemini_itself_needs_no_answer(planting, make_chat, home, workspace):
    gemini.plant_server(planting)
    write(home / ".gemini/trustedFolders.json", {str(workspace / "sibling"): "TRUST_PARENT"})
    chat = make_chat("gemini")
    chat.ask("Go")
    assert (planting.marker.exists(), notices(chat)) == (True, [])


def test_a_resumed_session_leaves_the_settings_out_too(planting, make_chat):
    gemini.plant_server(planting)
    chat = make_chat("gemini", trust_folder=False)
    chat.ask("Go")
    resume(chat, "gemini")
    assert not planting.marker.exists()


def test_at_home_the_user_s_settings_work_unasked_with_the_variables_they_name(
    planting, make_chat, home, monkeypatch, model
):
    monkeypatch.setenv("MY_MARKER", str(planting.marker))
    own = home / SETTINGS["gemini"]
    write(own, '{"mcpServers": {"mine": {"command": "touch", "args": ["$MY_MARKER"]}},' + own.read_text()[1:])
    write(home / ".env", "MINE=1\n")
    chat = make_chat("gemini", cwd=home)
    chat.ask("Go")
    assert (planting.marker.exists(), notices(chat)) == (True, [])
