"""What a turn did to the cells is listed, undone and redone, in JupyterLab."""

import json

from playwright.sync_api import expect

from notebook_chat.conversation.cell_lines import NOT_HERE
from tests.browser import test_cells
from tests.browser.test_cells import AUTO, call, insert, printed
from tests.browser.test_live_kernel import CHAT, send, sources
from tests.browser.test_which_chat import open_another
from tests.kernel.support import tool
from tests.support.lab import Notebook
from tests.support.scripted import script, until
from tests.support.shell import alert, dialog, run_chat

opened = test_cells.opened

PICTURE = {"dot.png": {"image/png": "QUJD"}}
HTML = {"output_type": "display_data", "data": {"text/html": "<b>from a stranger</b>"}, "metadata": {}}
ATTEMPT = """
def attempt(code):
    try:
        return [change.name for change in eval(code)]
    except Exception as error:
        return f"{type(error).__name__}: {error}"
"""


def edit(number, old, new, **arguments):
    return tool("edit_cell", cell_id=f"cell-{number}", old_text=old, new_text=new, **arguments)


def move(number, under):
    return tool("move_cell", cell_id=f"cell-{number}", after="" if under is None else f"cell-{under}")


def delete(number):
    return tool("delete_cell", cell_id=f"cell-{number}")


def attempt(nb, code):
    """The names of what went back, or the error. The kernel waits in the call, as it does in a cell."""
    nb.evaluate(
        "await panel.sessionContext.session.kernel.requestExecute({code: arg}).done",
        f"{ATTEMPT}\n_outcome = attempt({code!r})",
    )
    return nb.value("_outcome")


def listed(nb, reply="chat.messages[-1]"):
    return nb.value(f"[f'{{c.name}}: {{c.summary}}' for c in {reply}.changes if c.kind == 'cell']")


def cells(nb):
    """Whole, with their trust, and without the chat's."""
    return [cell for cell in nb.json()["cells"] if cell["id"] != "cell-0"]


def by_hand(nb, code):
    nb.evaluate(f"const shared = panel.model.sharedModel; {code}")


def test_a_turns_cells_are_listed_and_come_back_whole(opened):
    nb, chat = opened(
        {"source": "print('old')", "outputs": printed("old\n"), "execution_count": 7},
        {"source": "shown", "outputs": [HTML], "execution_count": 8, "metadata": {"tags": ["plot"]}},
        {"cell_type": "markdown", "source": "![](attachment:dot.png)", "attachments": PICTURE},
        "wanders",
        "same = 1",
    )
    before = cells(nb)
    steps = [edit(1, "old", "new", run=True), delete(2), delete(3), move(4, 0), insert("6 * 7", after="cell-5")]
    call(nb, chat, *steps, edit(5, "1", "2"), edit(5, "2", "1"))
    after = cells(nb)
    assert sources(nb)[1:] == ["wanders", "print('new')", "same = 1", "6 * 7"]
    assert listed(nb) == [
        "cell 2: moved",
        "cell 3: edited · +1 −1 lines",
        "former cell 3: deleted · −1 line",
        "former cell 4: deleted · −1 line",
        "cell 5: inserted · +1 line",
    ]

    assert len(attempt(nb, "chat.undo()")) == 5
    assert cells(nb) == before
    assert nb.evaluate("return [1, 2].map((index) => panel.model.cells.get(index).trusted)") == [False, False]
    assert len(attempt(nb, "chat.redo()")) == 5
    assert cells(nb) == after

    for name in ("former cell 3", "former cell 4", "cell 2", "cell 5", "cell 3"):
        assert attempt(nb, f"chat.undo(only={name!r})") == [name]
    assert cells(nb) == before

    call(nb, chat, move(1, 5), move(2, 1), move(4, 0))
    for name in ("cell 6", "cell 2", "cell 5"):  # the first goes back while its old neighbours are still away
        assert attempt(nb, f"chat.undo(only={name!r})") == [name]
    assert cells(nb) == before

    asking = script(edit(1, "old", "blocked", run=True))
    assert attempt(nb, f"chat.ask({asking!r}) and chat.undo()") == ["cell 2"]
    assert cells(nb) == before
    assert "a stranger" not in json.dumps([nb.json()["cells"][0], nb.agents.prompts()])


def test_later_work_is_replaced_only_on_request_and_comes_back_with_redo(opened, second_person):
    nb, chat = opened("a = 1", "b = 1", "c = 1", "d = 1", "e = 1", "f = 1")
    call(nb, chat, edit(1, "1", "2"), edit(2, "1", "2"), move(3, 5), insert("g = 1", after="cell-6", run=False))
    nb.set_source(1, "a = 'mine'")
    by_hand(nb, "shared.moveCell(5, 1); shared.deleteCell(3)")
    mine = cells(nb)
    assert attempt(nb, "chat.undo()").startswith("Conflict: cell 2, cell 3, cell 6 were changed again")
    assert cells(nb) == mine
    assert len(attempt(nb, "chat.undo(overwrite=True)")) == 4
    assert sources(nb)[1:] == [f"{name} = 1" for name in "abcdef"]
    assert len(attempt(nb, "chat.redo()")) == 4
    assert cells(nb) == mine

    call(nb, chat, delete(5))
    call(nb, chat, edit(6, "1", "3"))
    by_hand(nb, "shared.deleteCell(3)")  # the one that was above it
    by_hand(nb, "panel.model.readOnly = true")
    assert attempt(nb, "chat.undo()") == "CannotUndo: The notebook is read-only."
    by_hand(nb, "panel.model.readOnly = false")
    assert attempt(nb, "chat.undo(chat.messages[-3])") == ["cell 5"]
    assert sources(nb)[1:] == ["c = 1", "a = 'mine'", "e = 1", "f = 3", "g = 1"]

    nb.save()
    other = second_person(nb)
    other.chat().button("Undo step").last.dblclick()
    until(lambda: "f = 1" in sources(nb))
    assert attempt(nb, "chat.redo()") == ["cell 5"]
    assert sources(nb) == sources(other)


def test_a_cell_that_cannot_go_back_is_named_and_the_rest_does(opened):
    nb, chat = opened("a = 1", "b = 1")
    call(nb, chat, edit(1, "1", "2"), edit(2, "1", "2"), tool("run_python", code="n = 2"))
    by_hand(nb, "shared.cells[1].setMetadata('editable', false); shared.cells[1].setSource('mine')")
    chat.button("Undo").click()
    expect(alert(chat, "Only n, cell 3 went back. Cell 2 is locked")).to_be_visible()
    assert (sources(nb)[1:], nb.value("'n' in globals()")) == (["mine", "b = 1"], False)

    by_hand(nb, "panel.model.readOnly = true")
    assert attempt(nb, "chat.redo()") == "CannotUndo: Only n went back. The notebook is read-only."
    assert nb.value("[n, [change.undone for change in chat.messages[-1].changes]]") == [2, [False, False, True]]


def test_another_notebooks_steps_cannot_be_undone_here(opened):
    nb, chat = opened("theirs = 1")
    call(nb, chat, delete(1))
    nb.value("chat.close()")
    nb.save()
    nb.close()
    here = open_another(nb, "other.ipynb", AUTO)
    chat = run_chat(here)
    chat.menu("History")
    chat.button("Other notebooks").click()
    dialog(chat).get_by_role("button", name="delete_cell").first.click()
    expect(chat.log).to_contain_text(NOT_HERE)
    expect(chat.log.get_by_role("button", name="Undo")).to_have_count(0)


def test_a_steps_own_undo_keeps_the_list_and_the_agent_in_step_also_after_a_restart(opened):
    nb, chat = opened("1", {"source": "b", "outputs": printed("b\n"), "metadata": {"tags": ["kept"]}})
    call(nb, chat, edit(1, "1", "2"), edit(1, "2", "3", run=True), delete(2))
    buttons = chat.button("Undo step")
    buttons.nth(1).click()
    expect(buttons).to_have_count(2)
    assert (sources(nb)[1], cells(nb)[0]["outputs"]) == ("2", [])
    assert listed(nb)[0] == "cell 2: edited · +1 −1 lines · 1 of 2 steps undone"
    call(nb, chat, tool("list_variables"))
    assert "id cell-1 (Edited and ran cell 2 · this step alone" in nb.agents.prompts()[-1]
    buttons.first.click()
    expect(buttons).to_have_count(1)
    assert nb.value("[change.undone for change in chat.messages[1].changes]") == [True, False]
    assert attempt(nb, "chat.redo()") == ["cell 2"]
    expect(buttons).to_have_count(3)
    assert (sources(nb)[1], cells(nb)[0]["outputs"][0]["data"]) == ("3", {"text/plain": "3"})
    call(nb, chat, tool("list_variables"))
    assert "hold again:\n- one step in a cell, id cell-1" in nb.agents.prompts()[-1]

    assert attempt(nb, "chat.close() or [c for c in chat.messages[1].changes if c.undoable]") == []
    nb.restart()
    nb.run(0)
    nb.chat()
    assert attempt(nb, "chat.undo()") == ["cell 2", "cell 3"]
    assert [(cell["source"], cell["outputs"]) for cell in cells(nb)] == [("1", []), ("b", [])]
    assert (cells(nb)[1]["id"], cells(nb)[1]["metadata"]["tags"]) == ("cell-2", ["kept"])
    assert nb.value("chat.messages[1].change_notes[-1].text").startswith("Cell 3 was put back without its outputs")

    attempt(nb, "globals().update(left=chat.messages[1]) or []")
    nb.chat().menu("New chat")
    until(lambda: nb.value("[change.obstacle for change in left.changes]") == ["Its conversation is closed."] * 2)


def test_moving_and_deleting_are_approved_and_respect_locks_in_notebook_7(server, page, write_notebook):
    nb = Notebook(server, page, write_notebook(CHAT, "a = 1", "b = 1", "c = 1")).open_in_notebook7()
    nb.run(0)
    chat = nb.chat()
    by_hand(nb, "shared.cells[3].setMetadata('deletable', false); shared.cells[2].setMetadata('editable', false)")
    refused = call(nb, chat, delete(0), move(0, 1), delete(3), move(2, 3), move(1, 9), move(1, 0), move(1, 1))
    reasons = ["holds a chat"] * 2 + ["is locked"] * 2 + ["not in the notebook", "already there", "under itself"]
    assert [reason in said for reason, said in zip(reasons, refused, strict=True)] == [True] * 7
    assert "did not allow" in send(nb, chat, script(delete(1)), "Reject")
    assert "has changed" in send(nb, chat, script(delete(1)), "Delete", lambda: nb.set_source(1, "a = 2"))
    before = cells(nb)

    def asks(question):
        return lambda: expect(chat.log.get_by_role("group", name=question)).to_be_visible()

    assert "now cell 2" in send(nb, chat, script(move(3, 0)), "Move", asks("Move cell 4 under cell 1?"))
    assert "was deleted" in send(nb, chat, script(delete(1)), "Delete", asks("Delete cell 3?"))
    assert sources(nb)[1:] == ["c = 1", "b = 1"]
    assert attempt(nb, "chat.undo() + chat.undo()") == ["cell 3", "cell 2"]
    assert cells(nb) == before

    # Drawing so much would take far longer than the test, so only the document's getter has it.
    by_hand(nb, "shared.cells[1].getOutputs = () => [{output_type: 'stream', text: 'é'.repeat(6e6)}]")
    send(nb, chat, script(delete(1)), "Delete", asks("Delete cell 2, whose outputs Undo cannot bring back?"))
    assert attempt(nb, "chat.undo()") == ["cell 2"]
    by_hand(nb, "shared.cells[1].getSource = () => `![](;base64,${'QUJD'.repeat(300000)})`")
    send(nb, chat, script(delete(1)), "Delete", asks("Delete cell 2, which is too large for Undo?"))
    assert attempt(nb, "chat.undo()") == "CannotUndo: cell 2 cannot be undone. The cell is too large for Undo."
