"""Each agent reaches live variables through our MCP server."""

import json
import re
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
        "move_cell": {"cell_id": "1", "after": ""},
        "delete_cell": {"cell_id": "1"},
    }.items():
        asked, cards = use(tool, **arguments)
        assert (len(asked) <= 1, len(cards)) == (True, 1)


def test_the_note_of_what_has_changed_reaches_the_model(chat, model, namespace):
    model.will(Step("Done."))
    reply = chat.ask("Go on")
    assert "prices (list of 2)" in reply.situation.text
    assert ("prices (list of 2)" in model.requests[-1].text, "31337" in model.requests[-1].text) == (True, False)


@pytest.mark.parametrize(
    "line", ["row {} " + "of plain words " * 6, "{}", "売上の合計 {} " * 4], ids=["long", "short", "wide"]
)
def test_every_page_of_a_long_result_reaches_the_model_whole(chat, model, line):
    def passed_on(tool, **arguments):
        model.will(*kernel_tool(tool, **arguments), Step("Done."))
        chat.ask("Go on", approve=lambda request: True)
        return json.dumps(model.requests[-1].body, ensure_ascii=False)

    lines = [line.replace("{}", f"<{n}>") for n in range(50_000 // len(line.replace("{}", "<1234>").encode()))]
    heard = passed_on("run_python", code=f"for n in range({len(lines)}): print({line!r}.replace('{{}}', f'<{{n}}>'))")
    result, pages = re.search(r"read_more\(result=\W+(\w+)\W+page=1\) gives page 1 of (\d+)", heard).groups()
    for page in range(int(pages)):
        heard += passed_on("read_more", result=result, page=page + 1)
    assert [each for each in lines if each.strip() not in heard] == []
