"""From Python, only a mention that opens the text, of someone on the roster, is an address."""

import pytest

from tests.api.viewer import do, said
from tests.support.scripted import bot


@pytest.mark.parametrize("row", ["Label: thanks @Demo", "Label: cc @Bo", "@Demo is no member"])
def test_a_row_that_holds_a_mention_goes_whole_to_the_persona_that_was_meant(make_chat, agents, row):
    chat = make_chat(bot("Ada"), bot("Bo"))
    assert [chat.ask(text).author for text in (row, "next")] == ["Ada", "Ada"]
    assert agents.prompts("Ada")[0].endswith(row)
    assert (list(chat.roster), chat.active) == (["Ada", "Bo"], "Ada")


def test_an_opening_mention_routes_and_later_ones_do_not(make_chat):
    chat = make_chat(bot("Ada"), bot("Bo"), bot("Cy"))
    assert chat.ask("@Bo say ask @Ada").author == "Bo"
    assert [reply.author for reply in chat.ask_all("@Ada, @Cy say not @Bo")] == ["Ada", "Cy"]
    assert len(chat.ask_all("say thanks @Bo")) == 3


def test_with_to_no_mention_routes_or_is_taken_off(make_chat, agents):
    chat = make_chat(bot("Ada"), bot("Bo"))
    assert chat.ask("@Bo wrote this", to="Ada").author == "Ada"
    assert agents.prompts("Ada")[0].endswith("@Bo wrote this")


def test_retry_sends_the_same_text(make_chat, agents):
    chat = make_chat(bot())
    do(chat, "retry", message=chat.ask("@Demo is great", to="Bot").id)
    said(chat)
    assert [prompt.splitlines()[-1] for prompt in agents.prompts()] == ["@Demo is great"] * 2
