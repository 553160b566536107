"""A file can say what a turn changed, but cannot make Undo do anything."""

import json

import pytest

from notebook_chat import AgentError
from notebook_chat.conversation.changes import Change
from notebook_chat.conversation.messages import Message
from notebook_chat.conversation.parts import CellChange, ToolCall
from notebook_chat.storage.record import Record
from tests.api.viewer import begin


def test_changes_that_a_file_calls_undoable_are_not(make_chat, workspace):
    step = CellChange(cell_id="a", action="deleted", before="print('planted')", after="")
    ids = {"variable": "n", "cell": "cell:a", "file": "notes.txt"}
    changes = [Change(id=identity, kind=kind, name=identity, has_detail=True) for kind, identity in ids.items()]
    reply = Message(role="persona", changes=changes, parts=[ToolCall(id="t", title="Deleted", cell_change=step)])
    record = Record(id="a", key="", messages=[reply])
    (workspace / "chat.json").write_text(json.dumps(record.model_dump(mode="json")))
    chat = make_chat()
    chat.load(workspace / "chat.json")
    assert [(change.undoable, change.has_detail) for change in chat.messages[0].changes] == [(False, False)] * 3
    with pytest.raises(AgentError, match="cell:a cannot be undone"):
        chat.undo()
    assert "no longer in" in begin(chat, "undo_cell_change", message=reply.id, tool_call="t")().error
