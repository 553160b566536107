import json

import pytest

from notebook_chat import AgentError
from tests.support.scripted import bot, script, update


def config_of_last_prompt(agents):
    return agents.received("session/prompt")[-1]["config"]


@pytest.mark.parametrize("flags", [(), ("--older",)])
def test_a_change_holds_from_the_next_message(make_chat, agents, flags):
    chat = make_chat(bot("Bot", *flags))
    assert chat.ask("one").model == "swift"
    chat.configure("Bot", model="DEEP", mode="plan")
    assert chat.ask("two").model == "deep"
    assert config_of_last_prompt(agents).items() >= {"model": "deep", "mode": "plan"}.items()


def test_the_model_is_set_before_an_effort_that_only_it_has(make_chat, agents):
    assert make_chat(bot(effort="max", model="deep")).ask("hello").effort == "max"
    assert [entry["params"]["configId"] for entry in agents.received("session/set_config_option")] == [
        "model",
        "effort",
    ]


def test_a_refused_change_says_why_and_changes_nothing(make_chat):
    chat = make_chat(bot())
    chat.ask("one")
    with pytest.raises(AgentError, match="down for repairs"):
        chat.configure(model="broken")
    with pytest.raises(ValueError, match="Choose from swift, deep"):
        chat.configure(model="imaginary")
    assert chat.ask("two").model == "swift"


def test_a_model_from_the_code_is_never_silently_replaced(make_chat, agents):
    chat = make_chat(bot(model="imaginary"))
    with pytest.raises(AgentError, match="no model 'imaginary'"):
        chat.ask("hello")
    assert agents.prompts() == []
    chat.configure(model="deep")
    assert chat.ask("hello").model == "deep"


def test_the_allowed_list_binds_the_default_and_the_api(make_chat):
    chat = make_chat(bot(allowed_models=["deep", "tiny"]))
    with pytest.raises(ValueError, match="Choose from deep, tiny"):
        chat.configure(model="swift")
    assert chat.ask("hello").model == "deep"


def test_other_options_go_by_their_id(make_chat, agents, workspace):
    (workspace / "more.json").write_text(
        json.dumps([{"id": "fast", "name": "Fast", "type": "boolean", "currentValue": False}])
    )
    chat = make_chat(bot("Bot", "--options", "more.json"))
    chat.configure(fast=True)
    chat.ask("hello")
    assert config_of_last_prompt(agents)["fast"] is True


def test_choices_are_applied_again_after_a_crash(make_chat, agents):
    chat = make_chat(bot())
    chat.configure(model="deep", effort="max", mode="plan")
    with pytest.raises(AgentError):
        chat.ask("crash")
    chat.ask("hello")
    assert config_of_last_prompt(agents) == {"model": "deep", "effort": "max", "mode": "plan"}


def test_a_mode_that_the_agent_leaves_is_not_forced_back(make_chat, agents):
    chat = make_chat(bot(mode="plan"))
    chat.ask(script(update("current_mode_update", currentModeId="ask")))
    with pytest.raises(AgentError):
        chat.ask("crash")
    chat.ask("hello")
    assert config_of_last_prompt(agents)["mode"] == "ask"
