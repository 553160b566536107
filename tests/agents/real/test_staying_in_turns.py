"""Whatever a real agent does is shown, counted, and ended by Stop."""

import pytest

from tests.agents.real.mock_model import Step
from tests.agents.real.tool_calls import first_offered, shell_tool
from tests.api.viewer import do
from tests.support.scripted import is_running, until

STALL = Step("Counting up slowly from zebra", stalls=True)


def allow(request):
    return True


def in_background(command):
    return Step(tool=first_offered({"Bash": {"command": command, "run_in_background": True}}))


@pytest.mark.only("codex")
def test_a_goal_is_a_reply_of_its_own_that_stop_ends_for_good(chat, model):
    model.will(Step("Set.", fresh=1000, out=50), Step("On it.", fresh=1000, out=50), STALL)
    first = chat.ask("/goal keep going")
    until(lambda: "Counting" in chat.messages[-1].text)
    assert chat.busy
    chat.stop()
    own = chat.messages[-1]
    assert (own.unprompted, own.stop_reason, own.tokens, own.cost) == (True, "cancelled", 1050, first.cost)
    for _ in range(2):
        chat.ask("Something else")
    assert (len(model.requests), len(chat.messages)) == (5, 7)


@pytest.mark.only("codex")
def test_a_goal_keeps_to_the_budget_and_its_cost_is_counted(name, connect, model, make_chat):
    connect(signed_in=True)
    chat = make_chat(name, budget=0.01)
    each = chat.ask("/goal keep going").cost
    until(lambda: chat.messages[-1].stop_reason == "budget")
    chat.close()
    assert chat.cost >= 0.01
    assert len(model.requests) <= round(chat.cost / each) + 1 <= 0.01 / each + 3


@pytest.mark.only("claude")
def test_what_follows_a_background_command_is_a_reply_with_its_approvals_and_cost(chat, model, workspace):
    do(chat, "hello")
    waiting = in_background("while [ ! -e go ]; do sleep 0.1; done; touch done")
    model.will(waiting, Step("Started."), Step(tool=shell_tool("touch made")), Step("Finished."))
    first = chat.ask("Go", approve=allow)
    cost = first.cost
    (workspace / "go").touch()
    approval = until(
        lambda: chat.messages[-1].unprompted and next((c.approval for c in chat.messages[-1].tool_calls), 0)
    )
    assert chat.busy
    do(chat, "approve", approval=approval.id, choice=approval.choices[0].id)
    until(lambda: not chat.busy)
    own = chat.messages[-1]
    assert (first.text, first.cost, own.text, own.stop_reason) == ("Started.", cost, "Finished.", "end_turn")
    assert ((workspace / "made").exists(), own.cost > 0) == (True, True)


@pytest.mark.only("claude")
def test_stop_ends_work_that_claude_began_itself(chat, model, workspace):
    model.will(in_background("while [ ! -e go ]; do sleep 0.1; done; touch done"), Step("Started."), STALL)
    chat.ask("Go", approve=allow)
    (workspace / "go").touch()
    until(lambda: "Counting" in chat.messages[-1].text)
    chat.stop()
    assert (chat.busy, chat.messages[-1].stop_reason) == (False, "cancelled")
    model.will(Step("Back."))
    assert (chat.ask("Again").text, len(chat.messages)) == ("Back.", 5)


def test_stop_ends_a_command_that_was_approved(chat, model, workspace):
    model.will(Step(tool=shell_tool("sh -c 'sleep 1; echo $$ > pid; sleep 600; touch late'", escalates=True)), STALL)
    chat.post("Go", approve=allow)
    pid = int(until(lambda: (workspace / "pid").exists() and (workspace / "pid").read_text(), 90))
    chat.stop()
    until(lambda: not is_running(pid), 5)
    assert (chat.messages[-1].stop_reason, (workspace / "late").exists()) == ("cancelled", False)
    model.will(Step("Back."))
    assert chat.ask("Again").text == "Back."


def test_a_shell_command_has_the_kind_execute(chat, model, workspace):
    model.will(Step(tool=shell_tool("touch made", escalates=True)), Step("Done."))
    asked = []
    chat.ask("Go", approve=lambda request: asked.append(request.kind) or request.kind != "execute")
    assert (asked, (workspace / "made").exists()) == (["execute"], False)


@pytest.mark.only("codex")
def test_ten_calls_in_a_turn_cost_ten_times_one(chat, model):
    size = {"fresh": 39_900, "out": 100}
    model.will(Step("One.", **size))
    one = chat.ask("One call").cost
    model.will(*[Step(tool=shell_tool("true"), **size)] * 9, Step("Ten.", **size))
    reply = chat.ask("Ten calls")
    assert (reply.tokens, reply.cost, reply.cost_basis) == (400_000, pytest.approx(10 * one), "estimated")


@pytest.mark.only("claude", "codex", "copilot")
def test_a_subagent_s_tokens_are_counted(chat, model):
    job = {"description": "Look", "prompt": "Look around"}
    delegate = {
        "Agent": job | {"subagent_type": "general-purpose", "run_in_background": False},
        "spawn_agent": {"message": "Look around", "task_name": "look"},
        "task": job | {"agent_type": "explore", "name": "look"},
    }
    model.will(Step(tool=first_offered(delegate)), Step(fresh=300, out=30), Step())
    reply = chat.ask("Delegate", approve=allow)
    assert len(model.requests) == 3
    assert not reply.tokens_at_least
    assert reply.tokens in (550, 560)  # Claude's sum includes a call for the title


def answer_the_subagent(model, steps):
    """Its calls, which come in among its parent's, take these steps. Returns the list that they are noted in."""
    plain, calls = model.step_for, []

    def step_for(request, tools):
        first = str(request.body.get("messages", [""])[0])
        if not (tools and ("CHILD-JOB" in first or "x-openai-subagent" in request.headers.lower())):
            return plain(request, tools)
        calls.append(request)
        return steps.pop(0) if steps else Step()

    model.step_for = step_for
    return calls


SUBAGENT = Step(
    tool=first_offered(
        {
            "Agent": {"description": "Look", "prompt": "CHILD-JOB", "run_in_background": True},
            "spawn_agent": {"message": "Look around", "task_name": "look"},
        }
    )
)
LARGE = Step(tool=shell_tool("true"), fresh=40_000)


@pytest.mark.only("codex")
def test_a_subagent_keeps_to_the_budget(name, connect, model, make_chat):
    connect(signed_in=True)
    chat, calls = make_chat(name, budget=0.05), answer_the_subagent(model, [LARGE] * 20)
    model.will(SUBAGENT, Step("Delegated."))
    reply = chat.ask("Delegate")
    chat.close()
    assert (reply.stop_reason, chat.cost > 0.05, len(calls) <= 3) == ("budget", True, True)


@pytest.mark.only("claude")
def test_a_stopped_subagent_s_cost_is_marked_and_not_charged_to_the_next_reply(chat, model, workspace):
    answer_the_subagent(model, [*[LARGE] * 3, Step(tool=shell_tool("sh -c 'echo 1 > pid; sleep 600'"))])
    model.will(SUBAGENT, Step("Delegated."))
    chat.post("Delegate", approve=allow)
    until((workspace / "pid").exists)
    chat.stop()
    stopped = chat.messages[1]
    assert (stopped.cost_basis, stopped.tokens_at_least) == ("at_least", True)
    assert chat.ask("Again").cost < 0.01 < stopped.cost


@pytest.mark.only("claude")
def test_a_subagent_of_claude_s_own_work_keeps_its_card(chat, model, workspace):
    do(chat, "hello")
    answer_the_subagent(model, [Step(tool=shell_tool("touch made"))])
    waiting = in_background("while [ ! -e go ]; do sleep 0.1; done; touch done")
    model.will(waiting, Step("Started."), SUBAGENT, Step("Delegated."))
    chat.ask("Go", approve=allow)
    (workspace / "go").touch()
    until(lambda: any(message.cost for message in chat.messages[2:]))  # its parent's turn has ended
    (approval,) = until(lambda: [c.approval for m in chat.messages[2:] for c in m.tool_calls if c.approval])
    do(chat, "approve", approval=approval.id, choice=approval.choices[0].id)
    until((workspace / "made").exists)
