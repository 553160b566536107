"""Real JupyterLab, with the private parts that the chat uses taken away, as a later version might."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.kernel.support import IMPORTS, tool
from tests.support.lab import Notebook, load_lab, new_page
from tests.support.saved import saved_texts, wait_until_saved
from tests.support.scripted import until
from tests.support.shell import ask, play, run_chat

CHAT = f"{IMPORTS}\nchat = Chat(tool_bot(), kernel='auto'); chat"
WARNING = "does not fully work with this version"

# What anywidget hands to a widget as its manager.
NO_MANAGER = "() => undefined"
NO_VIEWS = "real => ({context: real.context, kernel: real.kernel, has_model: () => true, get_model: async () => ({})})"
OTHER_DOCUMENT = "({context}) => ({context: Object.create(context, {save: {value: undefined}})})"


@pytest.fixture(scope="module")
def altered_page(browser, server):
    def rewrite(route):
        script = route.fetch().text()
        script = re.sub(r"widget_manager: ?(\w+\.widget_manager)", r"widget_manager: narrowed(\1)", script)
        route.fulfill(body=script, content_type="text/javascript")

    page = new_page(browser)
    page.route("**/extensions/anywidget/**/*.js*", rewrite)
    page.add_init_script("window.narrowed = real => real")
    load_lab(page, server)
    yield page
    page.context.close()


@pytest.fixture
def nb(server, altered_page, write_notebook):
    yield (nb := Notebook(server, altered_page, write_notebook(CHAT, "print(6 * 7)", "1 / 0")).open())
    nb.close()


def run_with(nb, manager):
    nb.page.evaluate(f"() => {{ window.narrowed = {manager} }}")
    return run_chat(nb)


def test_without_the_document_the_kernel_saves_and_the_chat_says_what_is_lost(nb):
    chat = run_with(nb, NO_MANAGER)
    expect(chat.root).to_contain_text("cannot change its cells")
    expect(chat.button("Dock")).to_have_count(0)
    ask(chat, "kept all the same")
    wait_until_saved(nb, "kept all the same")
    chat.input.press("Control+s")
    nb.page.wait_for_function("!jupyterapp.shell.currentWidget.model.dirty")
    assert "kept all the same" in saved_texts(json.loads(nb.path.read_text()))
    expect(play(chat, tool("insert_cell", source="offered = 1"))).to_contain_text("offered = 1")
    expect(chat.button("Stop")).to_be_hidden()
    assert len(nb.json()["cells"]) == 3

    chat = run_with(nb, OTHER_DOCUMENT)
    expect(chat.root).to_contain_text("cannot change its cells")
    expect(chat.log).to_contain_text("kept all the same")
    chat.button("Dismiss").click()
    expect(run_chat(nb).root).not_to_contain_text(WARNING)


def test_without_a_part_of_the_panel_the_rest_works_and_the_chat_says_what_does_not(nb):
    chat = run_with(nb, NO_VIEWS)
    expect(chat.root).to_contain_text("It cannot dock, follow the active cell")
    expect(chat.button("Dock")).to_have_count(0)
    play(chat, tool("run_cell", cell_id="cell-1"))
    expect(nb.cell(1).locator(".jp-OutputArea")).to_contain_text("42")
    expect(chat.button("Stop")).to_be_hidden()
    ask(chat, "saved by the browser")
    wait_until_saved(nb, "saved by the browser")

    chat = run_with(nb, "real => real")
    expect(chat.button("Dock")).to_be_visible()
    expect(chat.root).not_to_contain_text(WARNING)

    nb.page.add_style_tag(content=".jp-NotebookPanel { padding-right: 0 !important }")
    chat.button("Dock").click()
    expect(nb.cell(0)).to_contain_text("It cannot dock.")

    nb.evaluate("""for (const cell of panel.content.widgets) {
        cell.constructor = Object;
        for (const part of cell.layout.widgets) part.removeClass('jp-Cell-footer');
    }""")
    chat = run_chat(nb)
    expect(chat.root).to_contain_text("cannot ask for input")
    nb.run(2)
    expect(chat.root).to_contain_text("cannot put buttons under cells")

    nb.evaluate("panel.model.cells.get(0).outputs.set = () => { throw new TypeError('changed') }")
    ask(chat, "not written")
    expect(chat.root).to_contain_text("not being saved in the notebook")
    nb.evaluate("delete panel.model.cells.get(0).outputs.set")
    ask(chat, "written")
    until(lambda: {"not written", "written"} <= set(saved_texts(nb.json())))
    expect(chat.root).not_to_contain_text("not being saved")
