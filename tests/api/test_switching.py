"""New chat, History and Import lose no message and mix no conversations."""

import json

from tests.api.viewer import begin, do, said
from tests.support.scripted import bot, until


def test_a_message_sent_while_the_old_chat_winds_down_opens_the_new_one(make_chat, agents):
    chat = make_chat(bot())
    chat.post("ignore")
    until(lambda: chat.messages[-1].text == "Waiting")
    switched = begin(chat, "new_chat")
    do(chat, "send", text="say fresh")
    assert (switched().error, said(chat)) == (None, ["say fresh", "fresh"])
    old, new = agents.received("session/prompt")
    assert old["params"]["sessionId"] != new["params"]["sessionId"]


def test_a_list_that_is_out_of_date_can_neither_rewind_nor_delete_the_open_conversation(make_chat):
    chat = make_chat(bot())
    chat.ask("say one")
    do(chat, "new_chat")
    (entry,) = do(chat, "list_history").entries
    do(chat, "open_history", entry=entry.id)
    chat.ask("say two")
    errors = [begin(chat, kind, entry=entry.id)().error for kind in ("open_history", "delete")]
    assert said(chat) == ["say one", "one", "say two", "two"]
    assert all("Open History again" in error for error in errors)


def test_delete_takes_only_the_conversation_that_the_person_was_asked_about(make_chat):
    chat = make_chat(bot())
    chat.ask("say one")
    first = do(chat, "hello", notebook=None, shared=False).state.conversation
    do(chat, "new_chat")
    chat.ask("say two")
    assert "nothing was deleted" in begin(chat, "delete", seen=first)().error
    assert said(chat) == ["say two", "two"]

    second = do(chat, "hello", notebook=None, shared=False).state.conversation
    do(chat, "delete", seen=second)
    chat.ask("say three")
    do(chat, "delete", seen=second)
    assert said(chat) == ["say three", "three"]


def test_a_deleted_conversation_cannot_be_opened_from_an_old_list(make_chat):
    chat = make_chat(bot())
    chat.ask("say one")
    do(chat, "new_chat")
    (entry,) = do(chat, "list_history").entries
    do(chat, "delete", entry=entry.id)
    assert begin(chat, "open_history", entry=entry.id)().error
    assert said(chat) == []


def test_importing_an_old_export_keeps_what_was_said_since(make_chat, workspace):
    chat = make_chat(bot())
    chat.ask("say one")
    file = chat.export(workspace / "chat.json")
    chat.ask("say two")
    do(chat, "new_chat")
    chat.load(file)
    assert said(chat) == ["say one", "one", "say two", "two"]


def test_a_retry_that_waited_through_new_chat_brings_its_question(make_chat):
    chat = make_chat(bot())
    chat.post("gate go")
    until(lambda: chat.messages[-1].text)
    do(chat, "retry", message=chat.messages[-1].id, to="Bot")  # it waits, as it replaces nothing
    do(chat, "new_chat")
    (held,) = do(chat, "hello").state.queue
    do(chat, "send_queued", queued=held.id)
    assert [message.role for message in chat.messages] == ["person", "persona"]


def test_a_saved_message_sent_again_gets_one_reply_however_it_names_its_personas(make_chat, workspace):
    chat = make_chat(bot())
    chat.ask("say one")
    file = chat.export(workspace / "chat.json")
    record = json.loads(file.read_text())
    for to in (["bot", "BOT"], []):
        record["messages"][0]["to"] = to
        file.write_text(json.dumps(record))
        other = make_chat(bot())
        other.load(file)
        do(other, "resend", message=other.messages[0].id, text="say two", kept=[])
        assert said(other)[2:] == ["say two", "two"]


def test_delete_takes_the_waiting_messages_with_it(make_chat):
    chat = make_chat(bot())
    chat.post("hang")
    chat.post("say regretted")
    do(chat, "delete")
    assert do(chat, "hello").state.queue == []


def test_an_export_that_is_imported_twice_is_there_once(make_chat, workspace):
    chat = make_chat(bot())
    chat.ask("say one")
    file = chat.export(workspace / "chat.json")
    do(chat, "delete")
    for _ in range(2):
        chat.load(file)
    assert (said(chat), do(chat, "list_history").entries) == (["say one", "one"], [])
