"""Undo of what real agents do with their own tools."""

import pytest

from tests.agents.real.mock_model import Step
from tests.agents.real.tool_calls import edit_tool, read_tool, shell_tool
from tests.kernel.support import yes
from tests.undo.file_support import listed

UNASKED = {"claude": "acceptEdits", "codex": "agent-full-access"}


@pytest.mark.only("claude", "codex")
def test_an_edit_and_a_command_are_undone_whether_or_not_the_agent_asks(chat, model, name, workspace):
    edited, removed = workspace / "a.py", workspace / "b.csv"
    edited.write_text("# top\nx = 1\n")
    removed.write_text("rows")
    for asks in (True, False):
        steps = [Step(tool=edit_tool(str(edited))), Step(tool=shell_tool("mv b.csv c.csv", escalates=asks))]
        model.will(*[Step(tool=read_tool(str(edited)))] * (name == "claude"), *steps, Step("Done."))
        reply = chat.ask("Change them", approve=yes)
        found = listed(reply)
        assert found["a.py"] == "edited · +1 −1 lines"
        assert found["c.csv"] == "changed during this turn · moved from b.csv"
        chat.undo(reply, only=["a.py", "c.csv"])
        assert (edited.read_text(), removed.read_text()) == ("# top\nx = 1\n", "rows")
        chat.configure(mode=UNASKED[name])
