"""Agents that are noisy, early, late, out of order, very large, or simply broken."""

import json
import sys

import pytest

from notebook_chat import AgentError, Persona
from tests.support.scripted import bot, script, until, update


def python(code):
    return Persona("Odd", command=[sys.executable, "-c", code])


def test_a_crash_keeps_the_partial_reply_and_the_next_message_resumes(make_chat, agents):
    chat = make_chat(bot())
    chat.ask("one")
    with pytest.raises(AgentError, match=r"(?s)exited with code 3.*frobnicator"):
        chat.ask("crash")
    assert chat.messages[-1].text == "About to exit"
    assert chat.ask("say back").text == "back"
    assert len(agents.received("session/load")) == 1
    assert not any("REPLAYED" in message.text for message in chat.messages)


def test_a_lost_session_is_disclosed_and_recapped(make_chat, agents):
    chat = make_chat(bot("Bot", "--no-resume"))
    chat.ask("say the code word is plum")
    with pytest.raises(AgentError):
        chat.ask("crash")
    assert "new session" in chat.ask("hello").parts[0].title
    assert "plum" in agents.prompts()[-1]


def test_an_agent_that_ignores_stop_is_ended_and_restarted(make_chat, agents):
    chat = make_chat(bot())
    chat.post("ignore")
    until(agents.prompts)
    chat.stop()
    assert (chat.busy, chat.messages[-1].stop_reason) == (False, "cancelled")
    assert chat.ask("say back").text == "back"
    assert agents.running() == agents.started()[1:]


def test_stop_ends_an_agent_that_never_finishes_starting(make_chat, workspace):
    chat = make_chat(python("open('up', 'w'); import time; time.sleep(600)"))
    chat.post("hello")
    until((workspace / "up").exists)
    chat.stop()
    assert (chat.busy, chat.messages[-1].stop_reason) == (False, "cancelled")


def test_an_early_exit_shows_its_error_lines(make_chat):
    with pytest.raises(AgentError, match=r"(?s)exited with code 1.*SyntaxError"):
        make_chat(python("def")).ask("hello")


def test_errors_are_not_classified_by_keyword(make_chat):
    chat = make_chat(bot())
    with pytest.raises(AgentError, match="Prompt is too long: 210000 tokens") as raised:
        chat.ask("error Prompt is too long: 210000 tokens")
    assert "sign" not in str(raised.value)
    assert chat.ask("say fine").text == "fine"


def test_secrets_are_masked_in_errors(make_chat):
    agent = python("import os, sys; sys.exit('bad key ' + os.environ['MY_KEY'])")
    with pytest.raises(AgentError, match="bad key") as raised:
        make_chat(Persona("Odd", command=agent.command, env={"MY_KEY": "hunter2hunter2"})).ask("hello")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "noise",
    ["Loading…", "[1, 2]", "{", "null", '{"id": 999, "result": {}}', '{"id": {}, "result": 1}', '{"method": 7}', "{}"],
)
def test_stray_output_does_not_disturb_a_reply(make_chat, noise):
    assert make_chat(bot()).ask(script({"say": "one "}, {"write": noise}, {"say": "two"}), timeout=60).text == "one two"


def test_text_is_whole_when_the_response_follows_in_the_same_write(make_chat):
    chat = make_chat(bot())
    assert chat.ask(script({"buffer": True}, *({"say": f"{n} "} for n in range(2000)))).text.split() == list(
        map(str, range(2000))
    )


def test_another_sessions_updates_are_ignored(make_chat):
    foreign = {"sessionId": "other", **update("agent_message_chunk", content={"type": "text", "text": "wrong"})}
    assert (
        make_chat(bot()).ask(script({"notify": "session/update", "params": foreign}, {"say": "right"})).text == "right"
    )


def test_a_tool_update_may_precede_its_call_and_open_calls_are_closed(make_chat):
    reply = make_chat(bot()).ask(
        script(
            update("tool_call_update", toolCallId="a", status="completed"),
            update("tool_call", toolCallId="a", title="Read"),
            update("tool_call", toolCallId="b", title="Left open", status="in_progress"),
        )
    )
    assert (reply.tool_calls[0].title, reply.tool_calls[0].status) == ("Read", "completed")
    assert reply.tool_calls[1].status not in ("pending", "in_progress")


def test_a_character_that_is_cut_between_two_chunks_is_whole(make_chat):
    def chunk(kind, text):
        return update(f"agent_{kind}_chunk", content={"type": "text", "text": text})

    def printed(text):
        return update("tool_call_update", toolCallId="a", _meta={"terminal_output_delta": {"data": text}})

    reply = make_chat(bot()).ask(
        script(
            update("tool_call", toolCallId="a", title="Run", kind="execute", status="in_progress"),
            chunk("thought", "\ud83e"),
            chunk("thought", "\udd14"),
            chunk("message", "Up \ud83d"),
            printed("\ud83c"),
            chunk("message", "\udcc8\ud83d"),
            printed("\udf89"),
            chunk("message", "\udcc9"),
        )
    )
    assert (reply.thinking, reply.text, reply.tool_calls[0].output[0].text) == ("🤔", "Up 📈📉", "🎉")


def test_half_a_surrogate_pair_can_still_be_exported(make_chat, workspace):
    chat = make_chat(bot())
    chat.ask(script({"say": "a\ud83db"}))
    assert json.loads(chat.export(workspace / "chat.json").read_text())["messages"][1]["parts"][0]["text"] == "a?b"


def test_huge_tool_output_is_cut_with_a_mark(make_chat):
    output = make_chat(bot()).ask(script({"tool_output": 20_000_000})).tool_calls[0].output[0].text
    assert len(output) < 250_000
    assert "characters cut" in output


def test_an_endless_line_is_refused_at_the_limit(make_chat):
    with pytest.raises(AgentError, match="over 64 MB"):
        make_chat(python("import sys\nwhile True: sys.stdout.write('x' * 65536)")).ask("hello")
