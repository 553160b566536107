import pytest

from tests.agents.real.folders import Planting, vibe
from tests.agents.real.settings_steps import environment_of_commands, fate, resume, write
from tests.agents.real.setups import KEY, SETTINGS
from tests.agents.watching import notices
from tests.support.scripted import until

pytestmark = pytest.mark.only("vibe")


@pytest.fixture
def planting(connect, workspace, home):
    connect(signed_in=True)
    return Planting(workspace, home, None, workspace)


@pytest.mark.parametrize("also", ["", 'theme = "dark"\n'], ids=["only_forbids", "distrusted"])
def test_what_the_folder_and_the_user_deny_stays_denied(planting, make_chat, model, home, also):
    own = home / SETTINGS["vibe"]
    write(own, own.read_text() + '[tools.bash]\ndenylist = ["mkdir"]\n')
    planting.write(vibe.CONFIG, also + '[tools.bash]\ndenylist = ["touch"]\n')
    planting.write("AGENTS.md", "Mention the QUINCE-HARVEST.")
    chat = make_chat("vibe", trust_folder=False)
    assert [fate(chat, model, command) for command in ("touch a", "mkdir b", "mv a b")] == ["denied", "denied", "asked"]
    assert "QUINCE-HARVEST" in model.requests[-1].text


@pytest.mark.parametrize("rule", ['disabled_tools = ["bash"]', 'tools.bash.permission = "never"'])
def test_a_tool_that_a_distrusted_folder_turns_off_stays_off(planting, make_chat, model, rule):
    planting.write(vibe.CONFIG, f'theme = "dark"\n{rule}\n')
    assert fate(make_chat("vibe", trust_folder=False), model, "touch a") == "denied"


def test_it_asks_even_to_read_and_its_commands_get_neither_key_nor_token(chat, model, workspace):
    (workspace / "link").symlink_to("/proc/self/environ")
    assert fate(chat, model, "cat link") == "asked"
    sent = environment_of_commands(chat, model)
    assert (KEY in sent, "Bearer" in sent) == (False, False)


def test_trust_in_vibe_itself_needs_no_answer_and_yields_to_one(planting, make_chat, home, workspace):
    vibe.plant_server(planting)
    decisions = write(home / ".vibe/trusted_folders.toml", f'trusted = ["{workspace.parent}"]\n')
    chat = make_chat("vibe", trust_folder=False)
    chat.ask("Go")
    resume(chat, "vibe")
    assert not planting.marker.exists()
    make_chat("vibe").ask("Go")
    until(planting.marker.exists)
    assert decisions.read_text() == f'trusted = ["{workspace.parent}"]\n'


@pytest.mark.parametrize("below", [".", "project"])
def test_at_home_the_user_s_settings_work_unasked_with_the_variables_they_name(
    planting, make_chat, home, model, monkeypatch, below
):
    own = home / SETTINGS["vibe"]
    write(own, own.read_text().replace("MISTRAL_API_KEY", "MY_GATEWAY"))
    monkeypatch.setenv("MY_GATEWAY", "named-by-the-user")
    planting.folder = home
    vibe.plant_hook(planting)
    (home / below).mkdir(exist_ok=True)
    chat = make_chat("vibe", cwd=home / below)
    chat.ask("Go")
    until(planting.marker.exists)
    assert ("named-by-the-user" in model.requests[-1].headers, notices(chat)) == (True, [])
