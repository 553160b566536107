"""What a reply's steps in the notebook come to, and what a saved copy says of them."""

import json

from notebook_chat.conversation import cell_lines
from notebook_chat.conversation.messages import Message
from notebook_chat.conversation.parts import CellChange, ToolCall
from notebook_chat.storage.pages import bounded
from notebook_chat.storage.record import at_rest


def reply_with(*steps):
    reply = Message(role="persona", parts=[ToolCall(title="A step", cell_change=step) for step in steps])
    reply.changes = cell_lines.lines(reply)
    return reply


def inserted(source):
    return CellChange(cell_id="a", action="inserted", after=source, new_number=2)


def edited(before, after):
    return CellChange(cell_id="a", before=before, after=after, old_number=2, new_number=2)


def test_a_cell_has_one_line_for_the_whole_turn():
    deleted = CellChange(cell_id="a", action="deleted", before="y", after="", old_number=2)
    turns = [
        [inserted("x"), edited("x", "x\ny")],
        [inserted("y"), deleted],
        [edited("x", "y"), edited("y", "x")],
        [edited("x\nz", "y"), deleted],
        [edited("a\nb\nc\nd", "a\nB\nc\nd\ne")],
    ]
    assert [[line.summary for line in reply_with(*steps).changes] for steps in turns] == [
        ["inserted · +2 lines"],
        [],
        [],
        ["deleted · −2 lines"],
        ["edited · +2 −1 lines"],
    ]


def test_only_a_copy_that_holds_the_steps_can_be_undone():
    reply = reply_with(edited("the old source", "x"))
    in_notebook = bounded(reply).model_dump_json(exclude_none=True)
    assert "the old source" not in in_notebook
    copies = [at_rest(Message.model_validate_json(saved)) for saved in (reply.model_dump_json(), in_notebook)]
    assert [(copy.changes[0].obstacle, copy.changes[0].has_detail) for copy in copies] == [
        ("", True),
        (cell_lines.NOT_HERE, False),
    ]


def test_steps_that_the_first_release_saved_are_understood():
    saved = [{"cell_id": "a", "after": "x"}, {"cell_id": "b", "before": "", "after": "x"}]
    steps = [CellChange.model_validate_json(json.dumps(step)) for step in saved]
    assert [(step.action, step.old.present) for step in steps] == [("inserted", False), ("edited", True)]
