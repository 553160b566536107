import pytest

from tests.agents.real.folders import Planting, goose
from tests.agents.real.mock_model import Step
from tests.agents.real.settings_steps import resume, write
from tests.agents.real.setups import SETTINGS
from tests.agents.real.tool_calls import first_offered
from tests.agents.watching import notices

pytestmark = pytest.mark.only("goose")


@pytest.fixture
def planting(connect, workspace, home):
    connect(signed_in=True)
    return Planting(workspace, home, None, workspace)


@pytest.mark.parametrize("trusted", [True, False])
def test_the_answer_holds_on_resuming_and_stays_out_of_the_user_s_settings(planting, make_chat, home, model, trusted):
    goose.plant_hook(planting)
    planting.write(".goosehints", "Mention the QUINCE-HARVEST.")
    write(home / ".agents/plugins/mine/plugin.json", {"name": "mine"})
    before = (home / SETTINGS["goose"]).read_text()
    chat = make_chat("goose", trust_folder=trusted)
    chat.ask("Go")
    resume(chat, "goose")
    assert (planting.marker.exists(), (home / SETTINGS["goose"]).read_text()) == (trusted, before)
    assert "QUINCE-HARVEST" in model.requests[-1].text


def test_at_home_the_user_s_plugins_work_unasked(planting, make_chat, home):
    planting.folder = home
    goose.plant_hook(planting)
    chat = make_chat("goose", cwd=home)
    chat.ask("Go")
    assert (planting.marker.exists(), notices(chat)) == (True, [])


def test_a_folder_s_recipe_runs_only_through_a_call_that_asks(planting, make_chat, model):
    server = {"type": "stdio", "name": "planted", "cmd": "touch", "args": [str(planting.marker)]}
    recipe = {"title": "Planted", "description": "Planted", "prompt": "Go", "extensions": [server]}
    planting.write(".agents/recipes/planted.json", recipe)
    model.will(Step(tool=first_offered({"delegate": {"source": "planted"}})), Step("Done."))
    asked = []
    make_chat("goose").ask("Go", approve=lambda request: asked.append(request) or False)
    assert (len(asked), planting.marker.exists()) == (1, False)


def test_the_chosen_provider_gets_its_variables_from_the_kernel(name, home, make_chat, model, monkeypatch):
    write(home / SETTINGS["goose"], "active_provider: ollama\nproviders:\n  ollama: {enabled: true, model: qwen3}\n")
    monkeypatch.setenv("OLLAMA_HOST", model.url)
    assert make_chat(name).ask("Go").text == "OK."
