"""Edit and Retry take the agents' memory back."""

import json

import pytest

from notebook_chat.tools import situation
from tests.api.viewer import begin, do, said
from tests.support.scripted import bot, until


def edit(chat, old, new):
    message = next(each for each in chat.messages if each.text == old)
    do(chat, "resend", message=message.id, text=new, kept=[])
    return said(chat)[-1]


def standing(chat):
    return [message.text for message in chat.messages if not message.replaced]


def test_an_edit_forks_at_the_cursor_and_keeps_choices_tools_and_cost(make_chat, agents, workspace):
    chat = make_chat(bot("Bot", "--forks", "--system-prompt", instructions="Be brief."))
    chat.configure(model="deep", mode="plan")
    for text in ("say one", "say two", "say ```python\\nthree()\\n```"):
        chat.ask(text)
    assert edit(chat, "say two", "recall") == "say one"
    assert standing(chat) == ["say one", "one", "recall", "say one"]
    assert (chat.messages[-1].shared, chat.messages[-1].cost, chat.cost) == (None, 0.03, pytest.approx(0.12))
    (opened,), (fork,) = agents.received("session/new"), agents.received("session/fork")
    assert all(fork["params"][key] == opened["params"][key] for key in ("cwd", "systemPrompt"))
    assert fork["params"]["mcpServers"][0]["url"] == opened["params"]["mcpServers"][0]["url"]
    assert agents.received("session/prompt")[-1]["config"] == {"model": "deep", "effort": "high", "mode": "plan"}
    assert "Be brief." in opened["params"]["systemPrompt"]["content"][0]["text"]
    assert "<instructions>" not in "".join(agents.prompts())

    for _ in range(2):
        do(chat, "retry", message=(replaced := chat.messages[-1]).id)
        assert said(chat)[-1] == "say one"
    assert "replaced meanwhile" in begin(chat, "retry", message=replaced.id)().error
    assert chat.ask("recall").text == "say one | recall"
    assert len(agents.running()) == 1

    assert chat.export(workspace / "chat.html").read_text().count("Replaced: ") == 6
    assert '"code"' not in chat.export(workspace / "chat.ipynb").read_text()
    other = make_chat(bot("Other"))
    other.load(chat.export(workspace / "chat.json"))
    assert standing(other) == standing(chat)

    assert do(chat, "list_history", agents=True).entries == []
    do(chat, "delete")
    until(lambda: not list(workspace.glob(".agent/*.session")))


@pytest.mark.parametrize("flags", [(), ("--forks",)], ids=["no cursors", "a fork that fails"])
def test_otherwise_a_new_session_gets_a_recap_without_the_old_message(make_chat, agents, workspace, flags):
    chat = make_chat(bot("Bot", *flags))
    chat.ask("say one")
    chat.ask("say regretted")
    for file in workspace.glob(".agent/*.session") if flags else ():
        file.unlink()
    edit(chat, "say regretted", "recall")
    reply, prompt = chat.messages[-1], agents.prompts()[-1]
    assert (reply.text, reply.parts[0].title) == ("", "Bot started a new session")
    assert ("say one" in prompt, "<instructions>" in prompt, "regretted" in prompt) == (True, True, False)


def test_others_are_not_told_and_one_that_had_heard_forgets(make_chat, agents):
    chat = make_chat(bot("Ada", "--forks"), bot("Bob", "--forks"), bot("Cy"))
    chat.ask("say first", to="Bob")
    chat.ask("say regretted", to="Ada")
    chat.ask("say doubtful", to="Bob")
    assert do(chat, "check_reach", message=chat.messages[2].id).later == 1
    edit(chat, "say regretted", "say better")
    until(lambda: not agents.running("Bob"))  # it could otherwise go on by itself, with all that it had heard
    assert chat.ask("recall", to="Bob").text == "say first"
    chat.ask("hello", to="Cy")
    for name in ("Bob", "Cy"):
        prompt = agents.prompts(name)[-1]
        assert ("better" in prompt, "regretted" in prompt, "doubtful" in prompt) == (True, False, False)


def test_a_retry_leaves_alone_what_could_not_rest_on_the_reply(make_chat, agents):
    chat = make_chat(bot("Ada"), bot("Bob"))
    chat.post("@Ada @Bob say both")
    said(chat)
    chat.post("gate go", to="Ada")
    until(lambda: chat.messages[-1].text == "Before ")
    stuck = chat.messages[-1]
    chat.ask("say aside", to="Bob")
    chat.stop()
    do(chat, "retry", message=stuck.id)
    agents.open_gate("go")
    said(chat)
    assert [message for message in chat.messages if message.replaced] == [stuck]
    assert chat.ask("recall", to="Bob").text == "say both | say aside"


def test_an_edit_stops_the_turn_that_it_replaces_and_goes_before_what_waits(make_chat):
    chat = make_chat(bot("Bot", "--forks"))
    chat.ask("say one")
    chat.post("hang")
    until(lambda: chat.messages[-1].text == "Waiting")
    chat.post("recall")
    assert "empty" in begin(chat, "resend", message=chat.messages[2].id, text=" ", kept=[])().error
    assert len(standing(chat)) == 4
    assert edit(chat, "hang", "say two") == "say one | say two"
    assert chat.messages[3].stop_reason == "cancelled"


def test_a_question_that_only_failed_is_forgotten_too(make_chat):
    chat = make_chat(bot("Bot", "--forks"))
    chat.ask("say one")
    chat.post("error Overloaded")
    said(chat)
    assert edit(chat, "error Overloaded", "recall") == "say one"


def test_what_another_copy_has_replaced_is_forgotten_and_the_fork_hears_of_a_restart(make_chat, workspace, monkeypatch):
    chat = make_chat(bot("Bot", "--forks"))
    chat.ask("say one")
    monkeypatch.setattr(situation, "_THIS_IMPORT", "of another kernel")
    assert "a restart" in chat.ask("say regretted").situation.summary
    copy = json.loads((file := chat.export(workspace / "chat.json")).read_text())
    for message in copy["messages"][2:]:
        message |= {"replaced": True, "revision": message.get("revision", 0) + 1}
    file.write_text(json.dumps(copy))
    chat.load(file)
    reply = chat.ask("recall")
    assert (reply.text, "a restart" in reply.situation.summary) == ("say one", True)


def test_the_loss_of_a_session_that_was_begun_elsewhere_is_said(make_chat, workspace):
    (workspace / ".agent").mkdir(exist_ok=True)
    (workspace / ".agent/outside.session").write_text(json.dumps({"cost": 0, "prompts": ["In a terminal"]}))
    chat = make_chat(bot())
    chat.ask("hello")
    (entry,) = do(chat, "list_history", agents=True).entries
    do(chat, "open_history", entry=entry.id)
    do(chat, "retry", message=chat.ask("recall").id)
    assert said(chat) == ["recall", "In a terminal", ""]
    assert "no longer remembers the session that was resumed" in chat.export(workspace / "chat.md").read_text()
