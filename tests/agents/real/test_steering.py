"""Correcting an agent while it works, and going back."""

import pytest

from notebook_chat import Persona
from tests.agents.real.mock_model import Step, offered_tools
from tests.agents.real.setups import OTHER_MODEL
from tests.agents.real.tool_calls import shell_tool
from tests.api.viewer import do, said
from tests.support.scripted import until

STEERS = ("claude", "codex", "goose")
FORKS = ("claude", "codex")


def at_a_command(chat, model, workspace):
    model.will(Step(tool=shell_tool("touch began; until [ -e go ]; do sleep 0.05; done", True)), Step("Done."))
    chat.post("Work", approve=lambda request: True)
    until((workspace / "began").exists, 90)
    return chat.messages[-1]


def test_steered_text_is_in_the_next_model_call_of_the_same_turn_or_else_goes_next(chat, model, name, workspace):
    reply = at_a_command(chat, model, workspace)
    chat.steer("USE-THE-MEDIAN")
    (workspace / "go").touch()
    said(chat)
    steer = chat.messages[2]
    counts = [request.text.count("USE-THE-MEDIAN") for request in model.requests]
    if name in STEERS:
        assert (steer.steered, len(chat.messages), counts) == ([reply.id], 3, [0, 1])
    else:
        assert (steer.went_next, len(chat.messages), counts) == (True, 4, [0, 0, 1])
    assert chat.ask("And then").shared is None
    assert model.requests[-1].text.count("USE-THE-MEDIAN") == 1


@pytest.mark.only(*STEERS)
def test_a_steer_is_not_lost_to_a_stop(chat, model, name, workspace):
    at_a_command(chat, model, workspace)
    chat.steer("USE-THE-MEDIAN")
    chat.stop()
    chat.ask("Go on")
    # We tell it again, as context. Codex may also have kept it, and does not say.
    possible = [[0, 1], [0, 2]] if name == "codex" else [[0, 1]]
    assert [request.text.count("USE-THE-MEDIAN") for request in model.requests] in possible


@pytest.mark.only(*STEERS)
def test_a_steer_at_an_open_approval_is_in_the_next_model_call(chat, model):
    texts = ["USE-THE-MEDIAN"]

    def approve(request):
        while texts:
            chat.steer(texts.pop())
        return True

    model.will(*(Step(tool=shell_tool(f"touch {name}", True)) for name in "ab"), Step("Done."))
    chat.ask("Work", approve=approve)
    assert [request.text.count("USE-THE-MEDIAN") for request in model.requests] == [0, 1, 1]


def test_after_an_edit_the_old_message_is_in_no_model_call(connect, make_chat, model, name):
    connect(signed_in=True)
    chosen, asked_for, _ = OTHER_MODEL[name]
    chat = make_chat(Persona("Agent", name, model=chosen, instructions="HOUSE-STYLE"))
    model.will(Step("KEPT-REPLY"), Step("OLD-REPLY"), Step("LATER-REPLY"))
    first, old, _ = (chat.ask(text) for text in ("KEPT-QUESTION", "OLD-QUESTION", "LATER-QUESTION"))
    tools, mode = (
        set(offered_tools(model.requests[-1].body)),
        chat._room.roster.get("Agent").session.info.option("mode"),
    )
    model.requests.clear()
    do(chat, "resend", message=old.reply_to, text="NEW-QUESTION", kept=[])
    until(lambda: not chat.busy, 90)
    do(chat, "retry", message=chat.messages[-1].id)
    until(lambda: not chat.busy, 90)

    assert len(model.requests) == 2
    for request in model.requests:
        words = ("KEPT-QUESTION", "KEPT-REPLY", "NEW-QUESTION", "HOUSE-STYLE", "OLD-", "LATER-")
        assert [request.text.count(word) for word in words] == [1, 1, 1, 1, 0, 0]
        assert (request.model, set(offered_tools(request.body))) == (asked_for, tools)
        assert ("<instructions>\\nYou are in a chat" in request.text) == (name not in FORKS)
    reply = chat.messages[-1]
    assert (reply.shared is None, reply.tokens) == (name in FORKS, first.tokens)
    assert reply.cost == pytest.approx(old.cost, rel=0.5)
    assert chat._room.roster.get("Agent").session.info.option("mode") == mode
    assert "(fork)" not in chat.title
