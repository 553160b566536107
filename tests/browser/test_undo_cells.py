"""What a turn did to the cells is listed, undone and redone, in JupyterLab."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.test_cells import call, insert, opened, printed  # noqa: F401
from tests.browser.test_live_kernel import CHAT, send, sources, started
from tests.kernel.support import tool, use
from tests.support.scripted import until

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
