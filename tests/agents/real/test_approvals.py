"""A person's answers, as a real agent gets them."""

import sys

import pytest

from tests.agents.real.mock_model import Step
from tests.agents.real.tool_calls import kernel_tool, shell_tool
from tests.api.viewer import do, said
from tests.support.scripted import until

pytestmark = pytest.mark.only("claude", "codex")


def answer(chat, kind, **more):
    def waiting():
        calls = [call for message in chat.messages for call in message.tool_calls]
        return next((call.approval for call in calls if call.approval and call.approval.state == "pending"), None)

    approval = until(waiting)
    choice = next(choice.id for choice in approval.choices if kind in (choice.id, choice.kind))
    do(chat, "approve", approval=approval.id, choice=choice, **more)


def test_allowing_a_turn_covers_its_kernel_tools_and_not_its_shell(chat, model, monkeypatch, workspace):
    monkeypatch.setattr(sys.modules["__main__"], "prices", [31337], raising=False)
    monkeypatch.setattr(sys.modules["__main__"], "costs", [4242], raising=False)
    do(chat, "hello")
    looks = [step for name in ("prices", "costs") for step in kernel_tool("inspect_variable", name=name, values=True)]
    model.will(*looks, Step(tool=shell_tool("touch made", escalates=True)), Step("Done."))
    chat.post("Go on")
    answer(chat, "turn")
    answer(chat, "reject_once")
    said(chat)
    assert "4242" in model.requests[-1].text
    assert sum(call.allowed_for_turn for call in chat.messages[-1].tool_calls) == 1
    assert not (workspace / "made").exists()


def test_each_reason_reaches_the_model_once(chat, model):
    do(chat, "hello")
    model.will(*kernel_tool("run_python", code="1"), Step(tool=shell_tool("touch made", escalates=True)))
    chat.post("Go on")
    answer(chat, "reject_once", reason="Ask the zebra")
    answer(chat, "reject_once", reason="Mind the okapi")
    said(chat)
    chat.ask("And now?")
    assert [model.requests[-1].text.count(reason) for reason in ("Ask the zebra", "Mind the okapi")] == [1, 1]
