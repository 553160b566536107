"""Agents find, read, change and add cells of a notebook that is open in JupyterLab."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_live_kernel import CHAT, send, sources, started
from tests.kernel.support import IMPORTS, results, tool, use
from tests.support.lab import Notebook, notebook_json
from tests.support.scripted import script, until

AUTO = f"{IMPORTS}\nchat = Chat(tool_bot(), tool_bot('Two'), kernel='auto'); chat"
# Counts what the page sends to the kernel.
WATCH = """
const kernel = panel.sessionContext.session.kernel;
window.wire = {sent: 0, drops: 0};
kernel.anyMessage.connect((_, {msg, direction}) => {
  if (direction === 'send') wire.sent += JSON.stringify(msg.content).length;
});
kernel.connectionStatusChanged.connect((_, status) => { wire.drops += status !== 'connected' });
"""
# Drawing these would take JupyterLab far longer than the test, so only the document's getters have them.
SWELL = r"""
const cells = [...panel.model.cells];
wire.picture = `data:image/png;base64,${'QUJD'.repeat(2800000)}`;
wire.texts = [, `Teh plot ![](${wire.picture})`, `${'📈'.repeat(24)}\n`.repeat(110000) + 'the end'];
for (const n of [1, 2]) {
  Object.assign(cells[n].sharedModel, {getSource: () => wire.texts[n], setSource: (text) => { wire.texts[n] = text }});
}
const data = {'application/json': Array(6000).fill('é'.repeat(1000)), 'text/plain': 'a big chart'};
cells[3].outputs.get(0).toJSON = () => ({output_type: 'display_data', data, metadata: {}});
"""


@pytest.fixture
def opened(notebook, server, lab_page, write_notebook):
    """A notebook whose first cell is a chat that never asks. A cell is its source, or its fields."""

    def open_cells(*cells):
        cells = [cell if isinstance(cell, dict) else {"source": cell} for cell in (AUTO, *cells)]
        path, content = write_notebook(), notebook_json(*[""] * len(cells))
        for blank, cell in zip(content["cells"], cells, strict=True):
            blank.update(cell)
            if blank["cell_type"] != "code":
                del blank["outputs"], blank["execution_count"]
        path.write_text(json.dumps(content))
        nb = Notebook(server, lab_page, path).open()
        nb.run(0)
        nb.evaluate(WATCH)
        return nb, nb.chat()

    return open_cells


def call(nb, chat, *steps, to="Bot"):
    """What the agent is told by each tool."""
    known = len(results(nb.agents))
    chat.send(f"@{to} " + script(*[step | {"quiet": True} for step in steps]))
    until(lambda: len(results(nb.agents)) >= known + len(steps), 60)
    expect(chat.button("Stop")).to_be_hidden()
    return [result["content"][0]["text"] for result in results(nb.agents)[known:]]


def printed(text):
    return [{"output_type": "stream", "name": "stdout", "text": text}]


def insert(source, **arguments):
    return tool("insert_cell", source=source, **{"run": True} | arguments)


def restart_and_run_all(nb):
    nb.restart()
    nb.command("notebook:run-all-cells")
    nb.wait_idle()
    assert "error" not in [output["output_type"] for cell in nb.json()["cells"] for output in cell.get("outputs", [])]


def test_any_cell_of_a_long_notebook_is_found_and_only_that_cell_crosses_the_wire(opened):
    cells = [{"source": f"step_{n} = {n}  # {'words ' * 30}", "cell_type": "raw"} for n in range(1, 520)]
    cells[249] = {"source": "rate = 0.05\nrate * 2", "outputs": printed("one\nthe needle\n")}
    nb, chat = opened(*cells)
    searches = [tool("read_notebook", search=text) for text in ("NEEDLE", "step_519 ")]
    outline, found, last, some = call(
        nb, chat, tool("read_notebook"), *searches, tool("read_notebook", start=300, end=301)
    )
    assert re.search(r"read_notebook\(outline=true, start=\d+\)", outline)
    assert ("cell-250" in found, "output 2: the needle" in found, "cell-519" in last) == (True, True, True)
    assert re.findall(r"step_(\d+)", some) == ["299", "300"]

    nb.evaluate("wire.sent = 0")
    edit = tool("edit_cell", cell_id="cell-250", old_text="0.05", new_text="21")
    read, _, ran = call(nb, chat, tool("read_notebook", cell_id="cell-250"), edit, tool("run_cell", cell_id="cell-250"))
    assert ("the needle" in read, "42" in ran) == (True, True)
    assert nb.evaluate("return wire.sent") < 20_000


def test_huge_cells_are_read_and_edited_and_the_connection_holds(opened):
    nb, chat = opened(
        {"cell_type": "markdown", "source": "Teh plot"},
        {"cell_type": "raw", "source": "filler"},
        {"source": "chart", "outputs": [{"output_type": "display_data", "data": {"text/plain": ""}, "metadata": {}}]},
    )
    nb.evaluate(SWELL)
    reads = [tool("read_notebook", cell_id=f"cell-{n}") for n in (1, 3)]
    edit = tool("edit_cell", cell_id="cell-1", old_text="Teh", new_text="The")
    whole, end, note, big, edited = call(
        nb, chat, tool("read_notebook"), tool("read_notebook", search="the end"), *reads, edit
    )
    assert ("Teh plot" in whole, "110001: the end" in end, "a big chart" in big) == (True, True, True)
    assert ("11,200,000 characters" in note, len(note) < 500, "was edited" in edited) == (True, True, True)
    assert nb.evaluate("return wire.texts[1] === `The plot ![](${wire.picture})`")
    assert nb.evaluate("return wire.drops") == 0


def test_part_of_a_cell_is_replaced_if_it_occurs_once(opened):
    nb, chat = opened("a = 1\nb = 1\nc = 2")

    def edit(**arguments):
        return tool("edit_cell", cell_id="cell-1", **arguments)

    steps = [edit(old_text=old, new_text="") for old in ("d = 4", "= 1", "\nc = 2")]
    none, several, done, mixed = call(nb, chat, *steps, edit(old_text="a", source="z"))
    assert ("does not occur" in none, "lines 1 and 2" in several, "was edited" in done) == (True, True, True)
    assert ("old_text and new_text" in mixed, sources(nb)[1]) == (True, "a = 1\nb = 1")


def test_a_locked_cell_is_neither_edited_nor_undone(notebook):
    nb, chat = started(notebook, CHAT, "total = 1")

    def mark(index, **metadata):
        nb.evaluate("panel.model.cells.get(arg[0]).sharedModel.setMetadata(arg[1])", [index, metadata])

    edit = use("edit_cell", cell_id="cell-1", old_source="total = 1", source="total = 2")
    assert "locked" in send(nb, chat, edit, "Apply", lambda: mark(1, editable=False))
    assert "locked" in send(nb, chat, edit)
    assert sources(nb)[1] == "total = 1"
    mark(1, editable=True)
    send(nb, chat, edit, "Apply")
    mark(1, editable=False)
    chat.button("Undo step").click()
    expect(chat.root).to_contain_text("so it cannot be changed")
    send(nb, chat, use("insert_cell", source="kept = 1", after="cell-1"), "Insert")
    mark(2, deletable=False)
    chat.button("Undo step").last.click()
    expect(chat.root).to_contain_text("so it cannot be deleted")
    assert sources(nb)[1:] == ["total = 2", "kept = 1"]


def test_inserted_cells_give_the_same_result_after_restart_and_run_all(opened):
    stale = {"source": "unrelated = 0", "execution_count": 2}  # from an earlier kernel
    nb, chat = opened("log = ['person']", "rate = 2", stale)
    nb.run(1)
    nb.run(2)
    call(nb, chat, insert("log.append('a')", after="cell-1"), insert("log.append('b')", after="cell-1"))
    call(nb, chat, insert("# Total", cell_type="markdown"), insert("total = rate * len(log)"))
    nb.run(0)
    chat = nb.chat()
    call(nb, chat, insert("total += 1"), to="Two")
    moved, kept = call(nb, chat, insert("log.append(total)", after="cell-0"), insert("import math", after="cell-0"))
    assert ("`total`" in moved, "instead" in kept) == (True, False)
    chat.send(r"say ```python\nmine = 1\n```")
    chat.button("Insert below").click()
    until(lambda: sources(nb)[1].strip() == "mine = 1")

    assert sources(nb)[2:] == [
        *("import math", "log = ['person']", "log.append('a')", "log.append('b')", "rate = 2", "# Total"),
        *("total = rate * len(log)", "total += 1", "log.append(total)", "unrelated = 0"),
    ]
    assert nb.value("log") == ["person", "a", "b", 7]
    restart_and_run_all(nb)
    assert nb.value("log") == ["person", "a", "b", 7]
