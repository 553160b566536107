"""A message goes into the running turn, or else next."""

import pytest

from notebook_chat.conversation.parts import Notice
from tests.api.viewer import begin, do, said
from tests.support.scripted import bot, script, until, update


def at_the_gate(chat, text="gate go"):
    chat.post(text)
    until(lambda: chat.messages[-1].text == "Before ")
    return chat.messages[-1]


def queue(chat):
    return do(chat, "hello").state.queue


def test_a_message_goes_into_the_turn_from_python_the_input_and_the_queue(make_chat, agents, workspace):
    chat = make_chat(bot("Ada", "--steers"), bot("Bob"))
    reply = at_the_gate(chat, "@Ada gate go")
    chat.active = "Bob"
    chat.steer("from <Python>")
    do(chat, "send", text="@Ada from the queue")
    do(chat, "send", text="@Ada from the input", steers=True)
    (waiting,) = until(lambda: len(found := queue(chat)) == 1 and found)
    do(chat, "steer_queued", queued=waiting.id)
    assert "already been sent" in begin(chat, "steer_queued", queued=waiting.id)().error
    until(lambda: not queue(chat))
    agents.open_gate("go")
    said(chat)

    steers = chat.messages[2:]
    assert [(each.text, each.steered) for each in steers] == [
        (text, [reply.id]) for text in ("from <Python>", "@Ada from the input", "@Ada from the queue")
    ]
    before, *marks, after = reply.parts
    assert [mark.steered_by for mark in marks] == [each.id for each in steers]
    assert (before.text, after.text.count("Steered: from")) == ("Before ", 3)
    assert chat.ask("recall", to="Ada").text == "gate go | from <Python> | from the input | from the queue"
    assert chat.messages[-1].shared is None
    assert "from the queue" in chat.ask("hello", to="Bob").shared.text

    for name, steer in {"chat.html": "from &lt;Python&gt;", "chat.md": "> from &lt;Python>"}.items():
        text = chat.export(workspace / name).read_text().partition("recall")[0]
        assert text.index("Before") < text.index(steer) < text.index("after.")


@pytest.mark.parametrize(("flags", "text"), [((), "say steered"), (["--steers"], "/compact")])
def test_what_cannot_go_into_the_turn_goes_next_once_and_says_so(make_chat, agents, flags, text):
    chat = make_chat(bot("Bot", *flags))
    at_the_gate(chat)
    chat.post("say queued")
    chat.steer(text)
    assert [(item.text, item.steer) for item in queue(chat)] == [(text, "wanted"), ("say queued", None)]
    agents.open_gate("go")
    said(chat)
    chat.steer("say idle")
    assert said(chat)[::2] == ["gate go", text, "say queued", "say idle"]
    assert [message.went_next for message in chat.messages[::2]] == [False, True, False, True]
    assert (len(agents.prompts()), agents.received("_session/steering")) == (4, [])


def test_a_message_sent_while_the_agent_starts_goes_in_once_it_works(make_chat, agents):
    chat = make_chat(bot("Bot", "--steers"))
    chat.post("gate go")
    chat.steer("early")
    until(lambda: chat.messages[-1].steered)
    agents.open_gate("go")
    assert said(chat)[1].endswith("Steered: early")


def test_a_message_goes_in_only_after_the_answer_to_an_open_approval(make_chat, agents):
    chat, seen = make_chat(bot("Bot", "--steers")), []

    def approve(request):
        chat.steer("go on")
        seen.extend(item.waits_for_answer for item in queue(chat))
        return True

    asking = {"toolCall": {"toolCallId": "1"}, "options": [{"optionId": "y", "name": "Yes", "kind": "allow_once"}]}
    chat.post(script({"requests": [asking]}, {"gate": "go"}), approve=approve)
    until(lambda: chat.messages[-1].steered)
    assert (seen, [each.get("method") for each in agents.log()[-2:]]) == ([True], [None, "_session/steering"])


def test_an_agent_that_names_its_run_but_refuses_gets_the_message_next(make_chat, agents):
    chat = make_chat(bot())
    running = update("session_info_update", _meta={"goose": {"activeRunId": "run-1"}})
    at_the_gate(chat, script(running, {"say": "Before "}, {"gate": "go"}))
    chat.steer("say late")
    agents.open_gate("go")
    assert said(chat)[2:] == ["say late", "late"]
    assert [each["params"]["expectedRunId"] for each in agents.received("_goose/unstable/session/steer")] == ["run-1"]


def test_one_message_steers_the_persona_that_can_and_goes_next_to_the_other(make_chat, agents):
    chat = make_chat(bot("Ada"), bot("Bob", "--steers"))
    chat.post("@Ada @Bob gate go")
    until(lambda: [message.text for message in chat.messages[1:]] == ["Before "] * 2)
    chat.steer("@Ada @Bob say both")
    agents.open_gate("go")
    assert said(chat)[1:] == ["Before after.", "Before \n\nafter.Steered: say both", "@Ada @Bob say both", "both"]
    assert chat.messages[-1].author == "Ada"


def test_a_message_that_stop_kept_the_agent_from_reading_is_told_with_the_next(make_chat):
    chat = make_chat(bot("Bot", "--steers"))
    reply = at_the_gate(chat)
    chat.steer("use the median")
    chat.stop()
    assert isinstance(reply.parts[-1], Notice)
    assert chat.ask("say on").shared.text.count("use the median") == 1
    assert chat.ask("say on").shared is None


def test_editing_what_still_waits_of_a_message_leaves_the_part_that_steered(make_chat, agents):
    chat = make_chat(bot("Ada"), bot("Bob", "--steers"))
    chat.post("@Ada @Bob gate go")
    until(lambda: [message.text for message in chat.messages[1:]] == ["Before "] * 2)
    chat.steer("@Ada @Bob say both")
    (waiting,) = queue(chat)
    do(chat, "edit_queued", queued=waiting.id, editing=True)
    do(chat, "save_queued", queued=waiting.id, text="say alone", kept=[])
    agents.open_gate("go")
    assert said(chat)[3:] == ["@Ada @Bob say both", "say alone", "alone"]
    assert len({message.id for message in chat.messages}) == 6
