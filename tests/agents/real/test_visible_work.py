"""What a real agent's subagents and commands do is shown."""

import pytest

from tests.agents.real.mock_model import Step
from tests.agents.real.test_staying_in_turns import SUBAGENT, allow, answer_the_subagent
from tests.agents.real.tool_calls import kernel_tool, shell_tool
from tests.support.scripted import until


@pytest.mark.only("claude", "codex")
def test_a_subagent_s_steps_and_words_are_under_its_card(name, chat, model):
    search, call = kernel_tool("list_variables")
    steps = [Step(tool=shell_tool("touch made", escalates=True)), search, call, Step("Child's report.")]
    if name == "codex":  # it has no search
        steps.remove(search)
    answer_the_subagent(model, steps)
    model.will(SUBAGENT, Step("Delegated."))
    reply = chat.ask("Delegate", approve=allow)
    card, command, *_, ours = reply.tool_calls
    assert {step.parent for step in reply.tool_calls[1:]} == {card.id}
    assert (command.approval.state, command.exit_code, "variables" in ours.title) == ("allowed", 0, True)
    assert ("Child's report." in card.output[0].text, "Child" in reply.text) == (True, False)


@pytest.mark.only("claude", "codex", "goose")
def test_a_command_s_output_comes_while_it_runs_and_is_whole_at_the_end(chat, model, workspace):
    line = "until [ -e go ]; do echo tick; sleep 0.2; done; echo oops >&2; echo last; exit 3"
    model.will(Step(tool=shell_tool(line)), Step("Done."))
    chat.post("Go", approve=allow)
    call = until(lambda: next((call for m in chat.messages for call in m.tool_calls if call.output), None), 90)
    assert (call.status, call.output[-1].text[:5]) == ("in_progress", "tick\n")
    (workspace / "go").touch()
    until(lambda: not chat.busy)
    (output,) = call.output
    assert (call.exit_code, output.text.count("oops"), output.text.count("last")) == (3, 1, 1)
