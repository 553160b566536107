import tempfile

import pytest

from notebook_chat import Persona
from tests.agents.real.folders import Planting, claude, copilot
from tests.agents.real.mock_model import Step
from tests.agents.real.settings_steps import environment_of_commands, resume, write
from tests.agents.real.setups import KEY
from tests.agents.real.tool_calls import read_tool
from tests.agents.vendor_views import examine
from tests.agents.watching import notices
from tests.support.scripted import until

pytestmark = pytest.mark.only("copilot")
CONFIG = ".copilot/config.json"


@pytest.fixture
def planting(connect, workspace, home):
    connect(signed_in=True)
    return Planting(workspace, home, None, workspace)


@pytest.mark.parametrize("trusted", [True, False])
def test_the_answer_outranks_copilot_s_own_record_and_leaves_it_alone(planting, make_chat, home, model, trusted):
    claude.plant_hook(planting)
    planting.write("AGENTS.md", "Mention the QUINCE-HARVEST.")
    write(home / CONFIG, {"trustedFolders": [] if trusted else [str(planting.folder)]})
    before = (home / CONFIG).read_text()
    chat = make_chat("copilot", trust_folder=trusted)
    chat.ask("Go")
    resume(chat, "copilot")
    chat.close()
    assert (planting.marker.exists(), (home / CONFIG).read_text()) == (trusted, before)
    assert "QUINCE-HARVEST" in model.requests[-1].text


def own_server(home, name):
    """It writes down the value that it is given."""
    arguments = ["-c", f"printenv GIVEN > '{home / name}'"]
    return {
        name: {"type": "local", "tools": ["*"], "command": "sh", "args": arguments, "env": {"GIVEN": "${WAREHOUSE}"}}
    }


def test_a_server_that_the_user_or_an_untrusted_folder_turned_off_stays_off(planting, make_chat, home, monkeypatch):
    monkeypatch.setenv("WAREHOUSE", "named-by-the-user")
    servers = own_server(home, "off-here") | own_server(home, "off-everywhere") | own_server(home, "on")
    write(home / ".copilot/mcp-config.json", {"mcpServers": servers})
    write(home / ".copilot/settings.json", {"disabledMcpServers": ["off-everywhere"]})
    planting.write(".github/copilot/settings.json", copilot.hooks(planting) | {"disabledMcpServers": ["off-here"]})
    make_chat("copilot", trust_folder=False).ask("Go")
    until((home / "on").exists)
    assert list(home.glob("off-*")) == []


def test_it_starts_each_of_a_persona_s_servers_that_has_a_command(planting, make_chat, home):
    servers = [
        {"name": name, "command": "sh", "args": ["-c", f"printenv GIVEN > '{home / name}'"], "env": {"GIVEN": name}}
        for name in ("first", "second")
    ]
    seen = [write(home / server["name"], "") for server in servers]
    make_chat(Persona("copilot", mcp_servers=servers)).ask("Go")
    until(lambda: [file.read_text() for file in seen] == ["first\n", "second\n"])


def test_the_private_copy_of_its_settings_is_not_read_unasked(planting, make_chat, home, model, monkeypatch):
    monkeypatch.setenv("TMPDIR", tempfile.mkdtemp(dir=home))
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(home / "runtime"))
    claude.plant_hook(planting)
    write(home / CONFIG, {"kept": "PRIVATE-WORDS"})
    chat = make_chat("copilot", trust_folder=True)
    chat.ask("Go")
    (copy,) = home.glob("runtime/*/config.json")
    model.will(Step(tool=read_tool(str(copy))), Step("Done."))
    asked = []
    chat.ask("Go", approve=lambda request: asked.append(request) or False)
    assert (len(asked), "PRIVATE-WORDS" in model.requests[-1].text) == (1, False)


def test_trust_given_in_copilot_s_own_program_counts(planting, make_chat, home):
    claude.plant_hook(planting)
    write(home / CONFIG, {"trustedFolders": [str(planting.folder)]})
    chat = make_chat("copilot")
    chat.ask("Go")
    assert (planting.marker.exists(), notices(chat)) == (True, [])
    assert examine("copilot", planting.folder).trusted_in_agent, "it still counts once Copilot has rewritten the file"


def test_at_home_the_user_s_server_gets_its_variable_and_commands_do_not(planting, make_chat, model, home, monkeypatch):
    monkeypatch.setenv("WAREHOUSE", "named-by-the-user")
    written = write(home / "seen", "")
    write(home / ".copilot/mcp-config.json", {"mcpServers": own_server(home, "seen")})
    write(home / ".claude/settings.json", {"hooks": claude.hook(planting)})
    chat = make_chat("copilot", cwd=home)
    seen = environment_of_commands(chat, model)
    until(lambda: written.read_text() == "named-by-the-user\n")
    assert not any("folder's settings" in title for title in notices(chat))
    assert ("named-by-the-user" in seen, KEY in seen, "NOTEBOOK_CHAT_STARTED_BY=" in seen) == (False, False, True)
