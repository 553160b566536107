"""The chat in a column beside its notebook, the key between the two, and links to cells."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.test_accessibility import serious_problems
from tests.browser.test_live_kernel import CHAT
from tests.kernel.support import tool
from tests.support.environments import python_with
from tests.support.front_end import FrontEnd
from tests.support.lab import TIMEOUT_MS, ChatView, Notebook, load_lab, notebook_json
from tests.support.places import activate, scroll_to
from tests.support.saved import wait_until_saved
from tests.support.scripted import script, until
from tests.support.shell import active_chip, ask, button, chips, dialog, member, options, run_chat, start

KEY = "Control+Shift+Space"
LINE = "This chat is docked at the side. Bring it back"
DOCKED = "chat = Chat(bot(), dock=True); chat"
# How far the paragraph with this text is from the top of the transcript.
OFFSET = """(log, text) => {
  const paragraph = [...log.querySelectorAll('p')].find((p) => p.textContent.startsWith(text));
  return Math.round(paragraph.getBoundingClientRect().top - log.getBoundingClientRect().top);
}"""

AND_OPEN_THE_MENU = """async (button) => {
  button.click();
  await new Promise(requestAnimationFrame);
  button.getRootNode().querySelector("[aria-label='Chat menu']").click();
  for (let frame = 0; frame < 70; frame++) await new Promise(requestAnimationFrame);
}"""


def column(page):
    return page.locator(".jp-NotebookPanel > .notebook-chat")


def docked_chat(nb):
    chat = ChatView(column(nb.page).locator("visible=true"))
    expect(chat.input).to_be_visible()
    return chat


def widths(nb):
    """Of the room that the panel leaves beside its toolbar, and beside its cells."""
    return nb.evaluate(
        "return [panel.toolbar, panel.content].map(({node}) => panel.node.offsetWidth - node.offsetWidth)"
    )


def expect_width(nb, pixels):
    """Give or take the panel's border."""
    expect(docked_chat(nb).root).to_have_css("width", f"{pixels}px")
    until(lambda: all(0 <= room - pixels <= 2 for room in widths(nb)))


def expect_no_column(nb):
    expect(column(nb.page)).to_have_count(0)
    expect(nb.page.get_by_text(LINE)).to_have_count(0)
    until(lambda: max(widths(nb)) <= 2)


def editor(nb, index):
    """In a windowed notebook too, where the page has only some of the cells."""
    return nb.page.locator(f'.jp-Cell[data-windowed-list-index="{index}"] .cm-content')


def edit_cell(nb, index):
    scroll_to(nb, index)
    editor(nb, index).click()
    expect(editor(nb, index)).to_be_focused()


@pytest.fixture(params=[("JupyterLab", "full"), ("Notebook 7", None)], ids=["JupyterLab, full", "Notebook 7, default"])
def long_notebook(request, server, page, write_notebook):
    """200 cells, with the chat's at 150, in a page of its own."""
    host, windowing = request.param
    if windowing:
        file = server.home / ".jupyter/lab/user-settings/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps({"windowingMode": windowing}))
        request.addfinalizer(file.unlink)
    sources = [f"value_{n} = {n}" + "\n# more" * (n % 4) for n in range(200)]
    sources[150] = CHAT
    nb = Notebook(server, page, write_notebook(*sources))
    if host == "JupyterLab":
        load_lab(page, server)
        nb.open()
    else:
        nb.open_in_notebook7()
    assert (nb.evaluate("return panel.content.notebookConfig.windowingMode") == "full") == bool(windowing)
    return nb


@pytest.mark.timeout(480)  # JupyterLab builds 200 cells twice
def test_in_a_long_notebook_the_chat_stays_beside_the_work_through_a_reload(long_notebook):
    nb, page = long_notebook, long_notebook.page
    edit_cell(nb, 150)
    chat = run_chat(nb, 150)

    # In its cell, the key scrolls there and back.
    edit_cell(nb, 20)
    page.keyboard.press(KEY)
    expect(chat.input).to_be_focused()
    expect(chat.input).to_be_in_viewport()
    page.keyboard.press(KEY)
    expect(editor(nb, 20)).to_be_focused()
    expect(editor(nb, 20)).to_be_in_viewport()
    page.keyboard.press(KEY)
    expect(chat.input).to_be_focused()

    chat.button("Dock").click()
    chat = docked_chat(nb)
    expect(page.get_by_text(LINE)).to_be_visible()
    chat.root.get_by_role("separator", name="Width").press("ArrowLeft")
    expect_width(nb, 480)
    box = chat.root.bounding_box()
    edit_cell(nb, 3)
    assert chat.root.bounding_box() == box
    page.keyboard.press("End")
    page.keyboard.press(KEY)
    expect(chat.input).to_be_focused()
    page.keyboard.press(KEY)
    page.keyboard.type("!")
    expect(editor(nb, 3)).to_contain_text("!")

    # A card's link, while it asks and afterwards.
    chat.send(script(tool("edit_cell", cell_id="cell-90", old_text="= 90", new_text="= 9", run=True)))
    chat.log.get_by_role("group").get_by_role("link", name="value_90 = 90").click()
    expect(editor(nb, 90)).to_be_in_viewport()
    until(lambda: nb.evaluate("return panel.content.widgets[90].node.getAnimations().length"))
    expect(chat.input).to_be_focused()
    assert nb.evaluate("return panel.content.activeCellIndex") == 3
    chat.button("Apply and run").click()
    expect(chat.log).to_contain_text("Edited and ran cell 91")
    expect(chat.button("Stop")).to_be_hidden()
    until(lambda: "Edited and ran" in json.dumps(nb.json()["cells"][150]))

    edit_cell(nb, 0)
    nb.save()
    nb.reload()
    # JupyterLab builds the cells in idle time, from the top.
    page.wait_for_function(
        "!jupyterapp.shell.currentWidget.content.widgets[150].isPlaceholder()", timeout=4 * TIMEOUT_MS
    )
    expect_width(nb, 480)
    expect(editor(nb, 0)).to_be_in_viewport()
    chat = docked_chat(nb)
    chat.log.get_by_role("link", name="cell 91", exact=True).click()
    expect(editor(nb, 90)).to_be_in_viewport()
    chat.button("Undock").click()
    expect_no_column(nb)
    expect(nb.chat().button("Dock")).to_be_focused()
    expect(nb.chat().input).to_be_in_viewport()


def test_moving_keeps_the_draft_the_focus_and_the_place_and_all_else_works_at_the_side(notebook):
    nb, chat = start(notebook)
    chat.send("say " + "\\n\\n".join(f"Paragraph {n}. " + "Words that wrap. " * 12 for n in range(30)) + "\\n\\nEnd")
    expect(chat.log).to_contain_text("1,240 tokens")
    chat.input.fill("half a thought")
    chat.button("Dock").dblclick()
    expect_width(nb, 440)
    expect(chat.input).to_have_value("half a thought")
    expect(chat.log.get_by_text("End", exact=True)).to_be_in_viewport()
    expect(nb.cell(0).get_by_text(LINE)).to_be_visible()

    chat.log.evaluate(f"(log) => {{ log.scrollTop += ({OFFSET})(log, 'Paragraph 12.') }}")
    expect(chat.button("Jump to latest")).to_be_visible()
    for name, then in [("Undock", "Dock"), ("Dock", "Undock")]:
        chat.button(name).press("Enter")
        expect(chat.button(then)).to_be_focused()
        until(lambda: abs(chat.log.evaluate(OFFSET, "Paragraph 12.")) <= 1)
    assert serious_problems(chat) == []

    chat.button("Fill the window").click()
    expect(chat.root.get_by_role("region", name="Chat", exact=True)).to_have_css("width", "1280px")
    chat.input.press("Escape")
    chat.menu("History")
    expect(dialog(chat)).to_be_in_viewport(ratio=1)
    nb.page.keyboard.press("Escape")
    chat.pick("Model", "Deep")
    chat.button("Search").click()
    nb.page.keyboard.type("Paragraph 3.")
    expect(chat.log.get_by_text("Paragraph 3.").last).to_be_in_viewport()
    nb.page.keyboard.press("Escape")
    nb.command("documentsearch:start")
    search, side = nb.page.locator(".jp-DocumentSearch-overlay").bounding_box(), chat.root.bounding_box()
    assert search["x"] + search["width"] <= side["x"] + 1

    ask(chat, "kept in the cell")
    wait_until_saved(nb, "kept in the cell")
    expect(nb.cell(0).get_by_text("kept in the cell").locator("visible=true")).to_have_count(0)
    button(nb.cell(0), "Bring it back").press("Enter")
    expect_no_column(nb)
    expect(chat.input).to_be_focused()

    # The second half of a double click lands on JupyterLab's toolbar.
    chat.button("Dock").click()
    expect_width(nb, 440)
    nb.evaluate("panel.node.addEventListener('click', (event) => { panel.clicks = event.detail }, true)")
    chat.button("Undock").dblclick(delay=100)
    expect_no_column(nb)
    assert nb.evaluate("return panel.clicks") == 1

    # Scrolling to its cell takes some frames, in which the person may have opened a menu.
    chat.button("Dock").click()
    expect_width(nb, 440)
    chat.button("Undock").evaluate(AND_OPEN_THE_MENU)
    expect(chat.root.get_by_role("menuitem", name="New chat")).to_be_focused()


def test_a_click_outranks_the_code_until_that_changes_and_moves_nobody_elses_chat(notebook, second_person):
    nb = notebook(DOCKED)
    nb.run(0)
    docked_chat(nb).button("Undock").click()
    nb.restart()
    expect(run_chat(nb).button("Dock")).to_be_visible()
    expect_no_column(nb)
    nb.save()
    other = second_person(nb)
    docked_chat(other)
    other.close()

    nb.set_source(0, "chat = Chat(bot()); chat")
    run_chat(nb).button("Dock").click()
    nb.run(0)
    ask(docked_chat(nb), "still at the side", "@Bot")
    nb.evaluate("await panel.context.rename('renamed.ipynb')")
    nb.restart()
    docked_chat(nb).button("Show its cell").click()
    edit_cell(nb, 0)
    nb.page.keyboard.press(KEY)
    expect(docked_chat(nb).input).to_be_focused()
    nb.run(0)
    expect(docked_chat(nb).log).to_contain_text("still at the side")

    nb.value("setattr(chat, 'dock', True), setattr(chat, 'dock', False)")
    expect_no_column(nb)


def test_a_notebook_has_one_column_and_nothing_is_left_when_its_chat_goes(notebook):
    boxed = "import ipywidgets as w; other = Chat(bot('Other'), save=False); w.HBox([w.Label('left'), other])"
    nb = notebook(DOCKED, "chat", boxed)
    for index in range(3):
        nb.run(index)
    first, twice, other = (ChatView(nb.cell(index).locator(".notebook-chat")) for index in range(3))
    expect(nb.cell(0).get_by_text(LINE)).to_be_visible()
    twice.button("Dock").click()
    expect(first.input).to_be_visible()
    other.button("Dock").click()
    expect(twice.input).to_be_visible()
    expect(column(nb.page)).to_have_count(1)

    first.input.focus()  # the docked chat stays the foremost
    editor(nb, 1).click()
    nb.page.keyboard.press(KEY)
    expect(docked_chat(nb).input).to_be_focused()

    nb.evaluate("panel.content.moveCell(2, 0)")
    expect(nb.cell(0).get_by_text(LINE)).to_be_visible()
    nb.evaluate("panel.model.cells.get(0).outputs.clear()")
    expect_no_column(nb)
    nb.run(0)
    expect(docked_chat(nb).picker("Persona")).to_contain_text("Other")
    nb.evaluate("panel.model.sharedModel.deleteCell(0)")
    expect_no_column(nb)

    first.button("Dock").click()
    nb.evaluate("panel.content.widgets[0].outputHidden = true")
    docked_chat(nb).button("Undock").click()
    expect(first.button("Dock")).to_be_focused()
    first.button("Dock").click()
    expect_width(nb, 440)
    nb.value("chat.close()")
    expect_no_column(nb)
    expect(first.root).to_contain_text("This chat is closed")
    expect(first.button("Dock")).to_be_hidden()


def test_two_notebooks_side_by_side_each_have_their_own_column(server, page, write_notebook):
    load_lab(page, server)
    left = Notebook(server, page, write_notebook(DOCKED)).open()
    left.run(0)
    handle = docked_chat(left).root.get_by_role("separator", name="Width")
    handle.hover()
    page.mouse.down()
    page.mouse.move(page.viewport_size["width"] / 2, 300)
    page.mouse.up()
    wide = int(handle.get_attribute("aria-valuenow"))
    assert wide > 550
    expect_width(left, wide)
    docked_chat(left).send("gate go")
    left.evaluate("window.left = panel")

    (path := left.folder / "right.ipynb").write_text(json.dumps(notebook_json(DOCKED)))
    right = Notebook(server, page, path).open()
    left.agents.open_gate("go")
    button(page, "Show").click()
    expect(docked_chat(left).log).to_contain_text("Before after.")

    left.command("docmanager:open", path=right.name)
    right.evaluate("jupyterapp.shell.add(panel, 'main', {mode: 'split-right', ref: left.id})")
    right.run(0)
    expect(column(page).locator("visible=true")).to_have_count(2)
    for side in column(page).all():
        until(
            lambda side=side: side.evaluate("side => Math.abs(side.parentNode.offsetWidth - 2 * side.offsetWidth) < 2")
        )
    page.locator(".cm-content").last.click()
    page.keyboard.press(KEY)
    expect(ChatView(column(page).last).input).to_be_focused()

    right.command("notebook:create-output-view")
    apart = ChatView(page.locator(".jp-LinkedOutputView .notebook-chat"))
    expect(apart.input).to_be_visible()
    expect(apart.button("Dock")).to_be_hidden()
    left.close()
    expect(column(page)).to_have_count(0)
    page.wait_for_function("!left.node.style.paddingRight && !left.node.querySelector('.notebook-chat')")


def test_links_open_a_collapsed_heading_and_say_when_their_cell_is_gone(notebook):
    nb = notebook(CHAT.replace("()", "(), kernel='auto', dock=True"), "# Heading", "first = 1")
    nb.evaluate("panel.model.sharedModel.insertCell(2, {cell_type: 'markdown', source: '# Part'})")
    nb.run(0)
    chat = docked_chat(nb)
    chat.send(script(tool("run_cell", cell_id="cell-2")))
    link = chat.log.get_by_role("link", name="first = 1")
    expect(chat.log).to_contain_text("Ran cell 4")
    chat.input.fill("#cell4")
    options(chat).first.click()
    expect(chips(chat)).to_have_count(1)
    ask(chat, "that one")
    expect(chat.log.get_by_role("link", name="Show Cell 4")).to_be_visible()
    assert serious_problems(chat) == []

    nb.page.set_viewport_size({"width": 570, "height": 900})
    activate(nb, 3)
    until(lambda: chat.root.bounding_box()["width"] < 260)
    for whole in member(chat, "Bot"), active_chip(chat).get_by_role("link"), chat.button("Add source and output"):
        expect(whole).to_be_in_viewport(ratio=0.99)

    nb.evaluate("panel.content.widgets[2].headingCollapsed = true")
    expect(editor(nb, 3)).to_be_hidden()
    link.press("Enter")
    expect(editor(nb, 3)).to_be_in_viewport()
    expect(chat.log.get_by_role("button", name="Ran cell 4")).to_have_attribute("aria-expanded", "false")

    nb.evaluate("panel.model.sharedModel.deleteCell(3)")
    expect(link).to_be_hidden()
    until(lambda: "(gone)" in chat.log.aria_snapshot())
    nb.evaluate("panel.model.sharedModel.undo()")
    expect(link).to_be_visible()


@pytest.mark.parametrize("host", ["vscode", "colab"])
def test_where_docking_is_impossible_the_chat_stays_in_its_cell_with_no_button(server, page, write_notebook, host):
    if host == "colab":
        server.add_kernel("colab", python_with("colab"))
    nb = FrontEnd(server, page, write_notebook(DOCKED), host, kernel="colab" if host == "colab" else "python3")
    chat = run_chat(nb)
    expect(chat.root.get_by_role("separator", name="Height")).to_be_visible()
    expect(chat.root.get_by_role("button", name="dock")).to_have_count(0)
