import asyncio
import signal
import threading

import pytest
import traitlets

from notebook_chat import AgentError
from tests.support.scripted import bot, script, until, update


def test_a_reply_carries_its_text_and_figures(make_chat):
    chat = make_chat(bot())
    reply = chat.ask("hello")
    assert (reply.author, reply.text, reply.thinking) == ("Bot", "Echo: hello", "Just echo it.")
    assert (reply.model, reply.tokens, reply.cost, reply.stop_reason) == ("swift", 1240, 0.03, "end_turn")
    assert [message.text for message in chat.messages] == ["hello", "Echo: hello"]
    assert (chat.roster, chat.active, chat.cost, chat.busy) == (["Bot"], "Bot", 0.03, False)


def test_making_a_chat_starts_no_agent(make_chat, agents):
    chat = make_chat(bot())
    chat.configure("bot", model="deep")
    assert agents.started() == []
    chat.ask("one")
    chat.ask("two")
    assert len(agents.started()) == 1


def test_unknown_figures_are_none(make_chat):
    reply = make_chat(bot("Bot", "--no-cost")).ask(script({"say": "Hi"}, {"result": {"usage": None}}))
    assert (reply.tokens, reply.cost, reply.thinking) == (None, None, None)


def test_parts_keep_the_order_they_happened_in(make_chat):
    reply = make_chat(bot()).ask("edit", approve=lambda request: True)
    assert [part.type for part in reply.parts] == ["thinking", "text", "tool", "text"]


def test_ask_async_leaves_the_loop_free(make_chat, agents):
    chat = make_chat(bot())

    async def main():
        asking = asyncio.ensure_future(chat.ask_async("gate go"))
        await asyncio.to_thread(until, agents.prompts)
        agents.open_gate("go")
        return await asking

    assert asyncio.run(main()).text == "Before after."


def test_cancelling_ask_async_stops_the_turn(make_chat, agents):
    chat = make_chat(bot())

    async def main():
        asking = asyncio.ensure_future(chat.ask_async("hang"))
        await asyncio.to_thread(until, agents.prompts)
        asking.cancel()

    asyncio.run(main())
    until(lambda: not chat.busy)
    assert chat.messages[-1].stop_reason == "cancelled"


def test_posted_messages_are_answered_in_order(make_chat, agents):
    chat = make_chat(bot())
    for text in ("gate go", "say two", "say three"):
        chat.post(text)
    assert chat.busy
    agents.open_gate("go")
    until(lambda: not chat.busy)
    assert [m.text for m in chat.messages] == ["gate go", "Before after.", "say two", "two", "say three", "three"]


def test_stop_sends_nothing_that_was_waiting(make_chat, agents):
    chat = make_chat(bot())
    chat.post("hang")
    chat.post("say later")
    until(agents.prompts)
    chat.stop()
    assert (chat.busy, chat.messages[-1].stop_reason) == (False, "cancelled")
    assert chat.ask("say now").text == "now"
    assert not any("later" in prompt for prompt in agents.prompts())


def test_a_timeout_stops_the_turn_and_keeps_the_partial_reply(make_chat):
    chat = make_chat(bot())
    chat.ask("warm up")
    with pytest.raises(AgentError, match="Raise timeout="):
        chat.ask("hang", timeout=1)
    assert (chat.messages[-1].text, chat.busy) == ("Waiting", False)
    assert chat.ask("say fine").text == "fine"


def test_an_interrupt_cancels_the_turn(make_chat, agents):
    chat = make_chat(bot())
    threading.Thread(target=lambda: until(agents.prompts) and signal.raise_signal(signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        chat.ask("hang")
    until(lambda: not chat.busy)
    assert chat.messages[-1].stop_reason == "cancelled"
    assert len(agents.running()) == 1


def test_a_closed_chat_stays_readable(make_chat, agents):
    chat = make_chat(bot())
    chat.ask("hello")
    chat.close()
    chat.close()
    assert (len(chat.messages), agents.running(), len(agents.received("session/close"))) == (2, [], 1)
    with pytest.raises(AgentError, match="closed"):
        chat.ask("again")


def test_a_script_saves_nothing_and_every_chat_is_new(make_chat, workspace):
    make_chat(bot(), name="same").ask("hello")
    assert make_chat(bot(), name="same").messages == []
    assert not (workspace / ".data/notebook_chat/journals").exists()


@pytest.mark.parametrize("trait", ["roster", "cost", "busy"])
def test_derived_traits_are_read_only(make_chat, trait):
    chat = make_chat(bot())
    with pytest.raises(traitlets.TraitError, match="read-only"):
        setattr(chat, trait, getattr(chat, trait))


def test_an_agent_names_the_chat_until_a_person_does(make_chat):
    chat = make_chat(bot())
    chat.ask(script(update("session_info_update", title="By the agent")))
    assert chat.title == "By the agent"
    chat.title = "Mine"
    chat.ask(script(update("session_info_update", title="Another")))
    assert chat.title == "Mine"


def test_observers_see_each_change_off_the_agents_thread_and_cannot_ask(make_chat):
    chat, seen = make_chat(bot()), []

    def observer(change):
        with pytest.raises(AgentError, match="trait observer"):
            chat.ask("again")
        seen.append((change.new, threading.current_thread().name == "notebook-chat"))

    chat.observe(observer, "busy")
    chat.ask("hello")
    assert seen == [(True, False), (False, False)]


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ({"kernel": "yes"}, '"off", "schema", "ask" or "auto"'),
        ({"save": "disk"}, 'True, "full", "local" or False'),
        ({"height": "tall"}, "pixels"),
        ({"dock": "right"}, "dock must be True or False"),
        ({"budget": -1}, "number of dollars"),
        ({"cwd": "missing"}, "Create it"),
    ],
)
def test_a_bad_argument_names_its_fix(make_chat, arguments, fix):
    with pytest.raises(ValueError, match=fix):
        make_chat(**arguments)


def test_a_mistyped_persona_lists_the_real_ones(make_chat):
    with pytest.raises(ValueError, match=r"no persona 'clode'.*Claude"):
        make_chat("clode")


@pytest.mark.parametrize(
    ("text", "fix"),
    [(" \n", "empty"), ("x" * 1_000_001, "limit is 1,000,000"), (3, "attach=")],
    ids=["empty", "long", "number"],
)
def test_a_message_that_cannot_be_sent_is_refused_before_anything_starts(make_chat, agents, text, fix):
    chat = make_chat(bot())
    with pytest.raises(ValueError, match=fix):
        chat.ask(text)
    assert (chat.messages, agents.started()) == ([], [])


@pytest.mark.parametrize("timeout", ["5", -1, float("nan")])
def test_a_bad_timeout_is_refused_before_anything_is_sent(make_chat, timeout):
    chat = make_chat(bot())
    with pytest.raises(ValueError, match="number of seconds"):
        chat.ask("hello", timeout=timeout)
    assert chat.messages == []


def test_a_message_to_a_running_agent_does_not_overtake_one_that_starts_another(make_chat):
    chat = make_chat(bot("Warm"))
    chat.ask("say ready")

    async def both(cold):
        await asyncio.gather(chat.ask_async("say first", to=cold), chat.ask_async("say second", to="Warm"))

    for number in range(8):
        asyncio.run(both(bot(f"Cold{number}")))
    assert [m.text for m in chat.messages if m.role == "person"][1:] == ["say first", "say second"] * 8
