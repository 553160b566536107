"""The note of what has changed, where a browser can tell of the notebook's cells."""

from playwright.sync_api import expect

from tests.kernel.support import IMPORTS, run, use
from tests.kernel.test_situation import lines
from tests.support.scripted import until


def test_it_names_the_cells_that_the_person_changed_and_can_be_opened(notebook):
    sources = [f"x{n} = {n}" for n in range(1, 200)]
    nb = notebook(f"{IMPORTS}\nchat = Chat(tool_bot(), kernel='auto'); chat", *sources)
    nb.run(0)
    chat = nb.chat()

    def heard(send):
        count = len(nb.agents.prompts())
        send()
        prompt = until(lambda: nb.agents.prompts()[count:])[0]
        until(lambda: not nb.value("chat.busy"))
        return lines(prompt)

    def say(text="hello"):
        return heard(lambda: chat.send(text))

    assert say(use("edit_cell", cell_id="cell-9", old_text="9 = 9", new_text="9 = 'é'", run=True)) == []
    assert say() == []
    chat.button("Undo").last.click()
    expect(chat.button("Redo").last).to_be_visible()
    assert (say()[0].startswith("variable x9"), "<situation>" in nb.agents.prompts()[-1]) == (True, False)

    nb.set_source(150, "x150 = 'hunter2'")
    nb.set_source(20, "changed and changed back")
    nb.set_source(20, sources[19])
    for index, source in [(1, "x1 = ['größe']"), (2, "x1['hunter2']")]:
        nb.set_source(index, source)
        nb.run(index)
    nb.evaluate(
        "const cells = panel.model.sharedModel; cells.deleteCell(100);"
        "cells.insertCells(3, [{cell_type: 'markdown', id: 'notes', source: 'hunter2'}, {cell_type: 'code'}])"
    )
    assert say() == [
        "The user ran: cell 2 (id cell-1)",
        "Failed when the user ran them: cell 3 (id cell-2, TypeError)",
        "Edited: cell 2 (id cell-1), cell 3 (id cell-2), cell 152 (id cell-150, not run since)",
        "Added: cell 4 (id notes)",
        "Deleted: a cell (id cell-100, was cell 101)",
        "New variables: x1 (list of 1)",
    ]
    chat.button("Was told of 5 cells, 1 variable").press("Enter")
    note, _, rest = nb.agents.prompts()[-1].partition("\n<active_cell ")
    assert (note, rest.endswith("\nhello")) == (chat.log.locator(".step .card").last.inner_text().strip(), True)

    nb.run(0)
    chat = nb.chat()
    nb.set_source(5, "x3 = None")
    nb.set_source(6, "%%chat\nhello")
    assert heard(lambda: nb.run(6)) == ["Edited: cell 6 (id cell-3, not run since)"]
    assert say() == []

    say(run("x1.append(1)"))
    chat.button("Keep as cell").last.click()
    expect(chat.log.get_by_role("status")).to_contain_text("Kept as")
    (kept,) = say()
    assert kept.endswith("kept from steps that already ran in the chat)")
