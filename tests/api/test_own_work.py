"""Work that an agent begins by itself is a reply like any other."""

import pytest

from tests.api.viewer import do
from tests.support.replies import permission, tool
from tests.support.scripted import bot, script, until, update

DONE = tool("look", "Look")
WORKING = tool("look", "Look", status="in_progress")


def claude_ends(total, origin):
    cost = {"amount": total, "currency": "USD"}
    return update("usage_update", used=1, size=10, cost=cost, _meta={"_claude/origin": {"kind": origin}})


def codex_is(status):
    return update("session_info_update", _meta={"codex": {"threadStatus": {"type": status}}})


def subagent(state):
    return update("subagent_update", sessionId="child", title="Helper", state={"state": state})


def with_own_work(*steps):
    """A turn of $0.03, after which the agent goes on once the gate "later" opens."""
    return script({"say": "Started."}, claude_ends(0.03, "human"), {"afterwards": [{"gate": "later"}, *steps]})


@pytest.fixture
def chat(make_chat):
    return make_chat(bot("Bot", "--no-cost"))


def test_it_is_a_reply_of_its_own_with_its_cost_and_keeps_the_chat_busy(chat, agents):
    first = chat.ask(with_own_work({"say": "It finished."}, {"gate": "end"}, claude_ends(0.08, "task-notification")))
    agents.open_gate("later")
    until(lambda: chat.busy)
    chat.post("say next")
    agents.open_gate("end")
    until(lambda: not chat.busy)
    own, _, last = chat.messages[2:]
    assert (first.text, first.cost) == ("Started.", 0.03)
    assert (own.text, own.unprompted, own.cost, own.stop_reason) == ("It finished.", True, 0.05, "end_turn")
    assert (last.text, last.shared, chat.cost) == ("next", None, 0.08)


def test_its_approvals_get_a_card(chat, agents):
    do(chat, "hello")
    chat.ask(with_own_work(WORKING, permission("look", allow_once="Yes"), DONE, claude_ends(0.04, "task")))
    agents.open_gate("later")
    approval = until(lambda: next((call.approval for call in chat.messages[-1].tool_calls), None))
    do(chat, "approve", approval=approval.id, choice="allow_once")
    until(lambda: not chat.busy)
    assert '"optionId": "allow_once"' in chat.messages[-1].text


def test_work_that_follows_a_turn_at_once_is_not_part_of_it(chat):
    goal = [codex_is("active"), {"say": "Going on."}, codex_is("idle"), codex_is("active"), {"say": " Done."}]
    chat.ask(script(codex_is("active"), {"say": "Set."}, codex_is("idle"), {"afterwards": [*goal, codex_is("idle")]}))
    until(lambda: len(chat.messages) == 3 and not chat.busy)
    assert [message.text for message in chat.messages[1:]] == ["Set.", "Going on. Done."]


def test_a_turn_lasts_as_long_as_its_subagents(chat, agents):
    steps = [{"sessionId": "child", **step} for step in (WORKING, update("usage_update", used=500, size=1000))]
    later = [*({"notify": "session/update", "params": step} for step in steps), {"gate": "later"}, subagent("idle")]
    chat.post(script(codex_is("active"), subagent("running"), codex_is("idle"), {"afterwards": later}))
    until(lambda: [call.title for call in chat.messages[-1].tool_calls] == ["Subagent Helper", "Look"])
    assert chat.busy
    agents.open_gate("later")
    until(lambda: not chat.busy)
    assert (len(chat.messages), chat.messages[-1].tokens) == (2, 1240 + 500)


def test_stop_ends_it_and_an_agent_that_cannot_say_so(chat, agents):
    chat.ask(script({"afterwards": [WORKING]}))
    until(lambda: len(chat.messages) == 3)
    chat.stop()
    assert (chat.busy, chat.messages[-1].stop_reason, agents.running()) == (False, "cancelled", [])
    assert chat.ask("say back").text == "back"


def test_stop_between_two_turns_ends_the_work_that_follows(chat, agents):
    chat.ask(with_own_work({"say": "More."}))
    chat.stop()
    agents.open_gate("later")
    until(lambda: len(chat.messages) == 3 and not chat.busy)
    assert (chat.messages[-1].stop_reason, agents.running()) == ("cancelled", [])


def test_it_is_stopped_when_the_budget_is_spent(chat, agents):
    chat.ask(with_own_work({"say": "More."}))
    chat.budget = 0.01
    agents.open_gate("later")
    until(lambda: len(chat.messages) == 3 and not chat.busy)
    assert (chat.messages[-1].stop_reason, agents.running()) == ("budget", [])


def test_an_option_change_announced_as_a_tool_call_is_no_reply(chat):
    title = update("session_info_update", title="Heard")
    chat.ask(script({"afterwards": [tool("switch", "Model changed"), title]}))
    until(lambda: chat.title == "Heard")
    assert (len(chat.messages), chat.busy) == (2, False)


def test_stop_reaches_a_subagent_that_works_alone(chat, agents):
    chat.post(script(codex_is("active"), subagent("running"), codex_is("idle"), {"afterwards": [{"say": "Alone."}]}))
    until(lambda: chat.messages[-1].text)
    chat.stop()
    assert "child" in [entry["params"]["sessionId"] for entry in agents.received("session/cancel")]
    assert (chat.messages[-1].stop_reason, chat.ask("say next").text) == ("cancelled", "next")


def test_a_request_that_follows_the_end_of_claude_s_turn_keeps_its_card(chat, agents):
    do(chat, "hello")
    chat.ask(with_own_work(permission("look", allow_once="Yes"), {"say": " Thanks."}))
    agents.open_gate("later")
    approval = until(lambda: next((call.approval for call in chat.messages[-1].tool_calls), None))
    chat.ask("hello", to=bot("Other"))
    do(chat, "approve", approval=approval.id, choice="allow_once")
    until(lambda: chat.messages[2].text.endswith("Thanks."))


def test_it_counts_also_while_a_message_to_the_agent_waits_for_the_budget(make_chat, agents):
    chat = make_chat(bot("Ada"), bot("Bo", "--no-cost"), budget=1)
    chat.ask(with_own_work({"say": "Own work."}, claude_ends(5.03, "task-notification")), to="Bo")
    chat.post("hang", to="Ada")
    until(lambda: agents.prompts("Ada"))
    chat.post("say question", to="Bo")
    agents.open_gate("later")
    until(lambda: not chat.busy)
    waited, own = chat.messages[-2:]
    assert (own.text, own.cost, waited.stop_reason, len(agents.prompts("Bo"))) == ("Own work.", 5, "budget", 1)
