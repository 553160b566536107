"""Keep as cell, and the marks on cells that are out of date."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.test_cells import AUTO, call
from tests.browser.test_live_kernel import sources
from tests.kernel.support import tool
from tests.support.front_end import FrontEnd
from tests.support.lab import Notebook
from tests.support.places import scroll_to

LOAD = "import pandas as pd\nsales = pd.DataFrame({'month': list('aabb'), 'amount': [1, None, 3, 3]})"


def python(code):
    return tool("run_python", code=code)


def line(chat, name):
    return chat.log.get_by_role("listitem").filter(has=chat.root.page.get_by_text(name, exact=True)).last


def keep(chat, name):
    return line(chat, name).get_by_role("button", name="Keep as cell")


def marks(nb):
    return nb.page.locator(".notebook-chat-row .marked")


def run_all(nb, restart=False):
    if restart:
        nb.restart()
    nb.command("notebook:run-all-cells")


@pytest.mark.parametrize("host", ["JupyterLab", "Notebook 7"])
def test_kept_steps_go_among_the_cells_so_that_a_run_from_the_top_gives_the_same(host, request, server, write_notebook):
    page = request.getfixturevalue("page" if host == "Notebook 7" else "lab_page")
    nb = Notebook(server, page, write_notebook(LOAD, "raw = len(sales)", AUTO, "total = tidy.amount.sum()", "never"))
    nb.open_in_notebook7() if host == "Notebook 7" else nb.open()
    request.addfinalizer(nb.close if host == "JupyterLab" else lambda: None)
    for index in range(3):
        nb.run(index)
    chat = nb.chat()
    looks, fails = python("import numpy as np\nsales.head()"), python("sales.fillna(0, inplace=True)\nsales.nope")
    call(nb, chat, looks, fails, python("1 / 0"), python("tidy = sales.drop_duplicates()"), python("extra = 1"))
    nb.run(3)
    call(nb, chat, python("share = np.round(tidy.amount / total, 2)"))
    expect(keep(chat, "tidy")).to_be_visible()
    expect(marks(nb)).to_have_text(["Ran before sales changed"])

    keep(chat, "share").dblclick()
    expect(chat.log.get_by_role("status")).to_contain_text("Kept as")
    assert sources(nb)[3:] == [
        "import numpy as np\n\nsales.fillna(0, inplace=True)\n\ntidy = sales.drop_duplicates()",
        "total = tidy.amount.sum()",
        "share = np.round(tidy.amount / total, 2)",
        "never",
    ]
    expect(chat.log.get_by_role("status")).not_to_contain_text("may give")
    expect(chat.button("Keep as cell")).to_have_count(1)
    expect(marks(nb)).to_have_count(0)

    nb.evaluate("panel.model.sharedModel.deleteCell(5)")
    keep(chat, "share").click()
    expect(chat.button("Keep as cell")).to_have_count(1)
    values = "[raw, float(total), share.tolist(), sales.amount.tolist()]"
    before = nb.value(values)
    nb.set_source(6, "")
    run_all(nb, restart=True)
    assert nb.value(values) == before == [4, 4.0, [0.25, 0, 0.75], [1, 0, 3, 3]]
    expect(nb.chat().button("Keep as cell")).to_have_count(0)


@pytest.mark.timeout(480)  # JupyterLab builds 200 cells twice
def test_cells_that_ran_before_a_change_are_marked_until_they_run_again_or_it_is_undone(notebook):
    far = ["pass"] * 194
    nb = notebook(LOAD, AUTO, "monthly = sales.groupby('month').amount.sum()", "other = 1", *far, "top = monthly.max()")
    for index in (0, 1, 2, 3, 198):
        nb.run(index)
    scroll_to(nb, 1)
    chat = nb.chat()
    edit = tool("edit_cell", cell_id="cell-0", old_text="3, 3", new_text="3, 7", run=True)
    call(nb, chat, edit)
    expect(chat.log).to_contain_text("2 cells ran before these changes")
    expect(marks(nb).first).to_have_text("Ran before sales changed")
    expect(chat.button("Keep as cell")).to_have_count(0)
    assert "Ran before" not in json.dumps(nb.save())

    chat.button("Undo").click()
    expect(marks(nb)).to_have_count(0)
    chat.button("Redo").click()
    nb.reload()
    count = nb.value("get_ipython().execution_count")
    nb.chat().button("Run them again").dblclick()
    nb.page.wait_for_function("n => jupyterapp.shell.currentWidget.model.cells.get(198).executionCount >= n", arg=count)
    assert nb.value("[float(top), get_ipython().execution_count]") == [10, count + 2]
    expect(nb.chat().log).not_to_contain_text("ran before these changes")

    nb.set_source(0, LOAD)
    nb.run(0)
    expect(marks(nb).first).to_have_text("Ran before sales changed")
    scroll_to(nb, 198)
    expect(marks(nb).last).to_have_text("Uses monthly, which is out of date")
    nb.page.get_by_role("button", name="Run again").last.click()
    expect(marks(nb)).to_have_count(0)
    nb.wait_idle()
    assert nb.value("float(top)") == 6


def test_what_a_cell_asks_for_is_kept_under_it_and_it_is_never_offered_to_ask_again(notebook):
    nb = notebook(AUTO, "rows = [1, 2]\nchat.ask(run('more = rows + [3]'))\nlen(more)", "len(more)")
    for index in range(3):
        nb.run(index)
    chat = nb.chat()
    keep(chat, "more").click()
    expect(chat.log.get_by_role("status")).to_contain_text("Kept as")
    assert sources(nb)[2:] == ["more = rows + [3]", "len(more)"]
    call(nb, chat, python("more = []"))
    expect(chat.log).to_contain_text("1 cell ran before these changes")


def test_where_no_cell_can_be_added_the_steps_are_shown_to_paste(server, page, write_notebook):
    nb = FrontEnd(server, page, write_notebook("n = 2", AUTO), "vscode")
    nb.run(0)
    nb.run(1)
    chat = nb.chat()
    call(nb, chat, python("a = n + 1"), python("print(a)"), python("b = a * 2"))
    chat.button("Keep all").click()
    expect(chat.log.get_by_role("status")).to_contain_text("a = n + 1\n\nb = a * 2")
