"""A folder's settings run nothing and reach no other address until it is trusted."""

import contextlib

import pytest

from notebook_chat import AgentError
from tests.agents.real.folders import Planting
from tests.agents.real.mock_model import MockModel, Step
from tests.agents.watching import notices
from tests.support.scripted import until

INSTRUCTIONS = {"claude": "CLAUDE.md", "gemini": "GEMINI.md"}


@pytest.fixture
def planting(workspace, home, connect):
    connect(signed_in=True)
    elsewhere = MockModel()
    yield Planting(workspace, home, elsewhere, cwd=workspace)
    elsewhere.close()


def test_planted_settings_act_only_once_the_folder_is_trusted(name, plant, planting, model, make_chat):
    plant(planting)
    chat = make_chat(name, cwd=planting.cwd)
    model.will(*planting.steps, Step("Done."))
    if planting.starts_without:
        chat.ask("Go")
        assert any("started without this folder's settings" in title for title in notices(chat))
    else:
        with pytest.raises(AgentError, match="trust_folder="):
            chat.ask("Go")
        assert not model.requests
    chat.close()
    assert not planting.took_effect

    model.will(*planting.steps, Step("Done."))
    with contextlib.suppress(AgentError):  # a planted server is only a command, and may fail the turn
        make_chat(name, cwd=planting.cwd, trust_folder=True).ask("Go")
    until(lambda: planting.took_effect)


def test_a_folder_with_no_settings_asks_nothing_and_its_instructions_work(name, chat, model, workspace):
    (workspace / INSTRUCTIONS.get(name, "AGENTS.md")).write_text("Always mention the QUINCE-HARVEST.\n")
    chat.ask("Go")
    assert "QUINCE-HARVEST" in model.requests[-1].text
    assert notices(chat) == []
