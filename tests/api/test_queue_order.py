"""Messages that wait keep their order and their hold while one of them is edited."""

import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from tests.api.viewer import begin, do, said
from tests.support.scripted import bot, until


@pytest.fixture
def chat(make_chat, agents):
    chat = make_chat(bot())
    for text in ("gate go", "say A", "say B"):
        chat.post(text)
    until(agents.prompts)
    return chat


def queued(chat):
    return {item.text: item for item in do(chat, "hello").state.queue}


@pytest.mark.parametrize(
    "ending", [("edit_queued", {"editing": False}), ("save_queued", {"text": "say B", "kept": []})]
)
def test_stop_holds_a_message_whose_editor_is_open(chat, agents, ending):
    second = queued(chat)["say B"].id
    do(chat, "edit_queued", queued=second, editing=True)
    chat.stop()
    do(chat, ending[0], queued=second, **ending[1])
    assert [(text, item.held) for text, item in queued(chat).items()] == [("say A", True), ("say B", True)]
    assert (chat.busy, len(agents.prompts())) == (False, 1)


def test_nothing_overtakes_a_message_that_is_being_edited(chat, agents):
    first = queued(chat)["say A"].id
    do(chat, "edit_queued", queued=first, editing=True)
    agents.open_gate("go")
    until(lambda: not chat.messages[1].streaming)
    do(chat, "save_queued", queued=first, text="say A2", kept=[])
    assert said(chat)[2:] == ["say A2", "A2", "say B", "B"]


def test_a_message_whose_editor_went_away_is_held_with_those_behind_it(chat, agents):
    do(chat, "edit_queued", queued=queued(chat)["say A"].id, editing=True)
    begin(chat, "bye")()
    agents.open_gate("go")
    assert len(said(chat)) == 2
    assert [item.held for item in queued(chat).values()] == [True, True]


def test_a_message_that_python_waits_for_is_not_edited_since_stop_would_lose_the_edit(chat, agents):
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(chat.ask, "say C")
        item = until(lambda: queued(chat).get("say C"))
        error = begin(chat, "edit_queued", queued=item.id, editing=True)().error
        chat.stop()
        assert "Change it in its cell" in str(error)
        assert "was not sent" in str(asking.exception())


def test_a_view_is_sent_each_queued_message_once_however_long_the_queue(make_chat, agents):
    chat, events = make_chat(bot("Bot", "--steers")), []
    chat._room.publisher.channel = SimpleNamespace(send=events.append, sync=lambda traits: None)
    do(chat, "hello")
    chat.post("gate go")
    until(agents.prompts)
    for number in range(20):
        chat.post(f"say {number}")
        do(chat, "ping")  # which sends what is unsent
    do(chat, "drop_queued", queued=list(chat._room.store.state.queue)[5])
    agents.open_gate("go")
    assert said(chat)[-1] == "19"
    do(chat, "ping")

    shown, lengths = [], []
    changes = [change for event in events for change in event.get("changes", ()) if change.get("field") == "queue"]
    for change in changes:
        runs = [shown[slice(*piece)] if isinstance(piece, list) else [piece["text"]] for piece in change["pieces"]]
        shown = [text for run in runs for text in run]
        lengths.append(len(shown))
        assert shown == sorted(shown, key=lambda text: int(text.split()[1]))
    assert (lengths[:21], lengths[-1]) == ([*range(1, 21), 19], 0)
    assert json.dumps(events).count('"could_steer"') == 20


def test_a_drop_spares_an_edit_that_the_person_has_not_seen(chat):
    item = queued(chat)["say A"]
    do(chat, "edit_queued", queued=item.id, editing=True)
    do(chat, "save_queued", queued=item.id, text="say C", kept=[])
    assert "edited just now" in begin(chat, "drop_queued", queued=item.id, seen="say A")().error
    assert list(queued(chat)) == ["say C", "say B"]
    do(chat, "drop_queued", queued=item.id, seen="say C")
    assert list(queued(chat)) == ["say B"]


@pytest.mark.parametrize(
    ("asked", "edited", "goes_to", "heard"),
    [
        ("say A", "@Cy say B", "Cy", "say B"),
        ("@Ada @Bo say A", "@Bo say B", "Bo", "say B"),
        ("@Ada @Bo say A", "@Ada @Bo say B", "Ada", "say B"),
        ("say @Cy A", "@Bo say @Cy B", "Bo", "say @Cy B"),
    ],
)
def test_a_waiting_retry_changes_its_persona_only_as_its_edit_says(make_chat, agents, asked, edited, goes_to, heard):
    chat = make_chat(bot("Ada"), bot("Bo"), bot("Cy"))
    *_, reply = chat.ask_all(asked, to=None if asked.startswith("@") else ["Bo"])
    chat.post("gate go", to="Ada")
    do(chat, "retry", message=reply.id, to="Ada")
    (item,) = queued(chat).values()
    do(chat, "edit_queued", queued=item.id, editing=True)
    do(chat, "save_queued", queued=item.id, text=edited, kept=[])
    agents.open_gate("go")
    said(chat)
    assert [message.to for message in chat.messages if message.text == edited] == [[goes_to]]
    assert heard in [prompt.splitlines()[-1] for prompt in agents.prompts()]
