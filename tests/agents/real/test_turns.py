"""What must be true of every agent."""

import base64
import json

import psutil
import pytest

from notebook_chat import AgentError, Persona
from notebook_chat.conversation.parts import Diff, Text
from tests.agents.real.mock_model import Step
from tests.agents.real.setups import OTHER_MODEL, SETTINGS
from tests.agents.real.tool_calls import edit_tool, first_offered, plan_tool, read_tool, shell_tool
from tests.agents.watching import shown
from tests.support.scripted import until

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
REPORTS_COST = ("claude", "opencode", "goose", "vibe")


def allow(request):
    return True


def kill_agents(chat):
    for process in psutil.Process().children(recursive=True):
        if process.is_running() and "reaper" not in " ".join(process.cmdline()):
            process.kill()
    until(lambda: not shown(chat).running)


def test_replies_carry_thinking_the_model_and_each_turn_s_own_tokens(chat, model, name):
    model.will(Step("Hello there.", think="Let me think.", fresh=1000, cached=200, out=50, reasoning=20))
    first = chat.ask("Say hello")
    assert first.text == "Hello there."
    assert "Let me think." in first.thinking
    assert (first.tokens, first.tokens_at_least, first.stop_reason) == (1250, False, "end_turn")
    split = first.token_split
    assert (split.input, split.cache_read, split.output) == ((1200, None, 50) if name == "goose" else (1000, 200, 50))
    assert first.model_name.split()[0].partition("-")[0] in ("Claude", "GPT", "Gemini", "Mistral")
    asked = json.dumps({k: v for k, v in model.requests[0].body.items() if k.startswith(("think", "reason", "gener"))})
    assert any(sign in asked for sign in ("enabled", "summarized", "summary", "includeThoughts", "high")), asked

    shell = Step(tool=shell_tool("echo made-$((6 * 7))"), fresh=2000, cached=400, out=70)
    model.will(shell, Step("Ran.", fresh=3000, cached=600, out=90))
    second = chat.ask("Run a command", approve=allow)
    assert (second.tokens, second.tokens_at_least) == ((3690, True) if name in ("opencode", "goose") else (6160, False))
    (call,) = second.tool_calls
    assert call.status == "completed"
    assert "made-42" in "".join(part.text for part in call.output if isinstance(part, Text))
    assert "Run a command" not in second.text


def test_a_model_switch_reaches_the_api_and_leaves_the_agent_s_settings_alone(chat, model, name, home):
    chat.ask("First")
    settings = home / SETTINGS[name]
    before = settings.exists() and settings.read_bytes()
    chosen, asked_for, footer = OTHER_MODEL[name]
    chat.configure(model=chosen)
    reply = chat.ask("Second")
    assert model.requests[0].model != model.requests[-1].model == asked_for
    assert reply.model_name == footer
    chat.close()
    assert (settings.exists() and settings.read_bytes()) == before


@pytest.mark.only("claude", "codex", "opencode", "goose", "vibe")
def test_an_effort_switch_reaches_the_api(chat, model, name, home):
    settings = home / SETTINGS[name]
    before = settings.exists() and settings.read_bytes()
    chat.ask("First")
    effort = "off" if name == "vibe" else "max"
    chat.configure(effort=effort)
    assert chat.ask("Second").effort == effort
    keys = ("thinking", "reasoning", "reasoning_effort", "output_config")
    first, last = ([request.body.get(key) for key in keys] for request in (model.requests[0], model.requests[-1]))
    assert first != last
    assert name != "vibe" or settings.read_bytes() == before


def test_it_asks_before_an_edit_or_a_command_and_obeys_the_answer(chat, model, workspace):
    file, asked = workspace / "a.py", []
    file.write_text("x = 1\n")

    def answer(verdict):
        return lambda request: asked.append(request) or verdict

    model.will(Step(tool=read_tool(str(file))), Step("Read."))
    chat.ask("Read it", approve=allow)
    for verdict, content in [(False, "x = 1\n"), (True, "x = 2\n")]:
        asked.clear()
        model.will(Step(tool=edit_tool(str(file))), Step("Done."))
        reply = chat.ask("Edit it", approve=answer(verdict))
        assert file.read_text() == content
        (request,) = asked
        assert any("x = 1" in diff.old and "x = 2" in diff.new for diff in request.diffs)
        assert all(call.status not in ("pending", "in_progress") for call in reply.tool_calls)
        assert any(isinstance(part, Diff) for part in reply.tool_calls[-1].output)

    for escalates in (False, True):
        asked.clear()
        model.will(Step(tool=shell_tool("touch made.txt", escalates)), Step("Done."))
        chat.ask("Run it", approve=answer(False))
        assert not (workspace / "made.txt").exists()
    assert "touch made.txt" in asked[0].input


@pytest.mark.only("claude", "codex")
def test_plans_are_on(chat, model):
    model.will(
        Step(tool=first_offered({"ToolSearch": {"query": "select:TaskCreate"}})),
        Step(tool=plan_tool()),
        Step("Planned."),
    )
    chat.ask("Plan", approve=allow)
    assert [step.text for step in shown(chat).plan] == ["Look"]


def test_stop_ends_the_turn_and_the_session_goes_on(chat, model):
    model.will(Step("Counting up slowly from zebra", stalls=True))
    chat.post("Count")
    until(lambda: "Counting" in chat.messages[-1].text, 90)
    chat.stop()
    stopped = chat.messages[-1]
    assert stopped.stop_reason == "cancelled"
    assert shown(chat).running
    model.will(Step("Back.", fresh=500, out=5))
    reply = chat.ask("Again")
    assert (reply.text, reply.tokens) == ("Back.", 505)


def test_an_image_reaches_the_model(chat, model, workspace):
    (workspace / "dot.png").write_bytes(base64.b64decode(PIXEL))
    chat.ask("What is this?", attach=workspace / "dot.png")
    assert "iVBORw0KGgo" in model.requests[-1].text or "/9j/" in model.requests[-1].text


def test_a_new_process_resumes_the_session_with_its_choices(chat, model, name):
    chosen, asked_for, _ = OTHER_MODEL[name]
    chat.configure(model=chosen)
    model.will(Step("The word is quince.", fresh=700, out=7))
    chat.ask("FIRST-PROMPT")
    chat.remove(name)
    chat.add(Persona(name.title().replace("Opencode", "OpenCode"), name, model=chosen))
    model.will(Step("Still quince.", fresh=900, out=9))
    reply = chat.ask("What was the word?", to=name)
    assert (reply.text, reply.tokens, reply.shared) == ("Still quince.", 909, None)
    assert "FIRST-PROMPT" in model.requests[-1].text
    assert model.requests[-1].model == asked_for


@pytest.mark.only(*REPORTS_COST)
def test_equal_turns_cost_the_same_after_a_cancel_an_error_a_reload_and_a_kill(chat, model, name):
    def cost():
        model.will(Step("Priced.", fresh=20_000, out=2000))
        reply = chat.ask("Price this", to=name)
        assert (reply.tokens, reply.cost_basis) == (22_000, "reported")
        return reply.cost

    # Titles are billed into whichever turn comes next, and a cancelled call's input into its own or the next.
    expected = pytest.approx(cost(), rel=0.02)
    assert chat.cost > 0
    model.will(Step("Counting up slowly from zebra", stalls=True))
    chat.post("Count")
    until(lambda: "Counting" in chat.messages[-1].text)
    chat.stop()
    assert cost() == expected
    model.will(*[Step(status=400)] * 9)
    try:
        chat.ask("Fail")
    except AgentError as error:
        assert "mock refusal" in str(error)
    assert not chat.messages[-1].cost
    assert not chat.messages[-1].tokens
    assert cost() == expected
    chat.remove(name)
    assert cost() == expected
    kill_agents(chat)
    assert cost() == expected
    assert chat.cost == pytest.approx(sum(message.cost or 0 for message in chat.messages))


@pytest.mark.only("claude", "codex", "gemini", "opencode", "vibe")
def test_a_refusal_by_the_api_fails_the_turn(chat, model):
    model.will(*[Step(status=400)] * 9)
    with pytest.raises(AgentError, match="mock refusal"):
        chat.ask("Fail")
    assert chat.messages[-1].failure.kind == "error"
    model.will(Step("Back."))
    assert chat.ask("Again").text == "Back."
