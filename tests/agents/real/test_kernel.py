"""Each agent reaches live variables through our MCP server."""

import sys

import pytest

from tests.agents.real.mock_model import Step
from tests.agents.real.tool_calls import kernel_tool


@pytest.fixture
def namespace(monkeypatch):
    monkeypatch.setattr(sys.modules["__main__"], "prices", [31337, 4242], raising=False)
    return vars(sys.modules["__main__"])


def test_it_reads_a_variable_and_runs_code_with_one_approval_each(chat, model, namespace):
    def use(tool, verdict=True, **arguments):
        asked = []
        model.will(*kernel_tool(tool, **arguments), Step("Done."))
        reply = chat.ask("Go on", approve=lambda request: asked.append(request) or verdict)
        return asked, [call for call in reply.tool_calls if "search" not in call.title.lower()]

    asked, cards = use("inspect_variable", name="prices")
    assert (asked, [card.status for card in cards]) == ([], ["completed"])
    assert "31337" not in model.requests[-1].text

    asked, cards = use("inspect_variable", name="prices", values=True)
    assert (len(asked), len(cards)) == (1, 1)
    assert "31337" in model.requests[-1].text

    asked, cards = use("run_python", verdict=False, code="prices.clear()")
    assert (len(asked), len(cards), namespace["prices"]) == (1, 1, [31337, 4242])

    asked, cards = use("run_python", code="prices.append(1); sum(prices)")
    assert [(request.kind, request.input) for request in asked] == [("execute", "prices.append(1); sum(prices)")]
    assert (len(cards), namespace["prices"]) == (1, [31337, 4242, 1])
    assert "35580" in model.requests[-1].text

    for tool, arguments in {
        "read_last_error": {},
        "edit_cell": {"cell_id": "1", "old_source": "a", "source": "b"},
    }.items():
        asked, cards = use(tool, **arguments)
        assert (len(asked) <= 1, len(cards)) == (True, 1)
