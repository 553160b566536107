"""Any JSON from an agent, a browser or a saved record gives a clean result or a clear error."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notebook_chat import AgentError
from notebook_chat.errors import Refusal
from notebook_chat.storage.record import Record
from tests.api.viewer import begin, do, said
from tests.properties.strategies import damaged
from tests.support.lab import ROOT
from tests.support.saved import MIME, bundles
from tests.support.scripted import bot, script, update

RECORD = bundles(json.loads((ROOT / "tests/fixtures/format-1.ipynb").read_text()))[0][MIME]
TEXT = {"type": "text", "text": "words"}
OPTION = {"id": "x", "name": "X", "category": "thought_level", "type": "select", "currentValue": "a"}
FIELD = {"type": "integer", "title": "N", "default": 1, "minimum": 0, "enum": [1]}
CALL = {"toolCallId": "a", "title": "T", "kind": "edit", "status": "pending", "rawInput": {"command": "ls"}}
CONTENT = [{"type": "content", "content": TEXT}, {"type": "diff", "path": "p", "oldText": "a", "newText": "b"}]
UPDATES = [
    update("agent_message_chunk", content=TEXT, messageId="m"),
    update("agent_thought_chunk", content={"type": "image", "mimeType": "image/png", "data": "AAAA"}),
    update("tool_call", **CALL, content=CONTENT, locations=[{"path": "p"}], rawOutput="out"),
    update("plan", entries=[{"content": "step", "status": "pending"}]),
    update("usage_update", used=1, size=2, cost={"amount": 1, "currency": "USD"}),
    update("config_option_update", configOptions=[{**OPTION, "options": [{"name": "G", "options": [{"value": "a"}]}]}]),
    update("available_commands_update", availableCommands=[{"name": "c", "input": {"hint": "h"}}]),
    update("session_info_update", title="title"),
    update("current_mode_update", currentModeId="plan"),
    update("notice", severity="warning", title="t"),
    update("compaction_update", compactionId="c", status="completed", summary=[TEXT]),
]
REQUESTS = {
    "session/request_permission": {"toolCall": CALL, "options": [{"optionId": "no", "kind": "reject_once"}]},
    "elicitation/create": {"mode": "form", "requestedSchema": {"properties": {"n": FIELD}, "required": ["n"]}},
}
RESULT = {"usage": {"totalTokens": 3, "inputTokens": 2, "outputTokens": 1}, "_meta": {"quota": {"model_usage": [{}]}}}
CHIP = {"kind": "image", "label": "a", "text": "t", "image": {"mime": "image/png", "data": "AAAA"}}
COMMANDS = [
    {"type": "send", "text": "@Bot #x", "active": "Bot", "attachments": [CHIP]},
    {"type": "rename", "title": "T"},
    {"type": "search_history", "query": "a"},
    {"type": "notebook_changed", "notebook": "a.ipynb"},
    {"type": "set_budget", "dollars": 2.5},
    {"type": "set_option", "persona": "Bot", "option": "model", "value": "deep"},
    {"type": "pass_key", "persona": "Bot", "variable": "KEY", "passed": False},
    {"type": "upload", "name": "a.csv", "data": "YSxi"},
    {"type": "attach", "reference": {"kind": "file", "name": "a.csv", "label": "a"}},
    {"type": "complete_reference", "query": "a"},
    {"type": "search", "query": "a"},
    {"type": "import", "text": "{}", "first": True, "last": True},
    {
        "type": "save_persona",
        "defaults": {"name": "Mine", "agent": "demo", "command": "a 'b'", "allowed_models": ["m"]},
    },
    {"type": "answer_question", "question": "q", "answers": {"n": 1}},
]


def objects(sample):
    return damaged([sample]).filter(lambda value: isinstance(value, dict))


steps = st.one_of(
    damaged([step["update"] for step in UPDATES]).map(lambda value: {"update": value}),
    objects(RESULT).map(lambda value: {"result": value}),
    *(
        st.fixed_dictionaries({"request": st.just(name), "params": objects(sample)})
        for name, sample in REQUESTS.items()
    ),
)


@pytest.fixture
def chat(make_chat, caplog):
    yield make_chat(bot())
    assert [record.getMessage() for record in caplog.get_records("call") if record.levelname == "ERROR"] == []


@settings(max_examples=300)
@given(st.lists(steps, max_size=4))
def test_a_turn_survives_whatever_an_agent_sends(chat, steps):
    reply = chat.ask(script(*steps, {"say": "the end"}), timeout=60)
    assert reply.text.endswith("the end")
    assert type(reply).model_validate_json(reply.model_dump_json()) == reply


@settings(max_examples=400)
@given(damaged(COMMANDS).filter(lambda command: isinstance(command, dict) and "kind" not in command))
def test_any_command_from_a_browser_is_carried_out_or_refused(chat, workspace, monkeypatch, command):
    for name in ("PATH", "HOME"):  # whatever persona is named, no real agent is found
        monkeypatch.setenv(name, str(workspace))
    assert "failed inside" not in (begin(chat, "", **command)().error or "")
    said(chat)
    do(chat, "hello").model_dump_json()
    assert all(do(chat, "export", format=kind).text for kind in ("md", "json"))
    do(chat, "new_chat")


@settings(max_examples=300)
@given(damaged([RECORD]))
def test_any_saved_record_opens_and_exports_or_is_refused(make_chat, workspace, record):
    chat = make_chat()
    (workspace / "chat.json").write_text(json.dumps(record))
    try:
        chat.load(workspace / "chat.json")
    except (Refusal, AgentError) as error:
        assert "cannot be imported" in str(error)
        assert chat.messages == []
    else:
        assert all(
            chat.export(workspace / f"out.{ending}").stat().st_size for ending in ("md", "html", "json", "ipynb")
        )
    chat.close()


def test_no_saved_field_needs_the_none_that_saving_leaves_out():
    shapes = Record.model_json_schema()["$defs"]
    required = [(name, field) for name, shape in shapes.items() for field in shape.get("required", [])]
    assert ("CellChange", "after") in required
    assert [(n, f) for n, f in required if {"type": "null"} in shapes[n]["properties"][f].get("anyOf", [])] == []
