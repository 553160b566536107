"""A chat keeps what it began with, and starts its agents as the settings say now."""

import json

import pytest

from notebook_chat import AgentError
from notebook_chat.folders import settings_file
from tests.agents.watching import shown
from tests.api.viewer import do, said
from tests.support.scripted import bot


def set_ada(**settings):
    settings_file().parent.mkdir(exist_ok=True)
    lines = [f"{key} = {json.dumps(value)}" for key, value in ({"command": bot("Ada").command} | settings).items()]
    settings_file().write_text("\n".join(["[personas.Ada]", *lines]))


@pytest.fixture
def chat(make_chat):
    set_ada(instructions="Be brief.", model="swift")
    chat = make_chat("Ada")
    chat.ask("say first")
    set_ada(instructions="Be thorough.", model="deep")
    do(chat, "read_settings")
    return chat


def test_a_chat_keeps_the_instructions_and_the_model_that_it_began_with(chat, agents):
    assert chat.ask("say second").model == "swift"
    assert "Be thorough." not in "".join(agents.prompts())


def test_new_chat_starts_from_the_settings_and_history_goes_back_to_its_own(chat, agents):
    do(chat, "new_chat")
    assert chat.ask("say second").model == "deep"
    assert "Be thorough." in agents.prompts()[-1]
    do(chat, "open_history", entry=do(chat, "list_history").entries[0].id)
    assert chat.ask("say third").model == "swift"
    assert "Be thorough." not in agents.prompts()[-1]


def test_a_changed_command_or_list_of_models_holds_from_the_next_message(chat, agents):
    set_ada(command=bot("Replacement").command, allowed_models=["tiny"])
    assert chat.ask("hello").model == "tiny"
    assert (len(agents.prompts("Replacement")), agents.running("Ada")) == (1, [])


def test_a_chat_whose_persona_was_deleted_stays_readable_and_goes_on_with_another(chat, agents):
    do(chat, "forget_persona", persona="Ada")
    assert (said(chat), shown(chat).defined) == (["say first", "first"], False)
    with pytest.raises(AgentError, match="ask another persona"):
        chat.ask("hello")
    assert chat.ask("say second", to=bot("Bo")).text == "second"
    assert "first" in agents.prompts("Bo")[0]
