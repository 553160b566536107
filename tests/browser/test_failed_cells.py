"""Fix and Explain under a traceback."""

import json

from playwright.sync_api import expect

from tests.support.front_end import FrontEnd
from tests.support.places import FILLER, activate, open_beside, scroll_to
from tests.support.scripted import until
from tests.support.shell import ask, button, run_chat

OLD_ERROR = {
    "output_type": "error",
    "ename": "OSError",
    "evalue": "gone",
    "traceback": ["\x1b[31mOSError\x1b[0m: gone"],
}


def rows(scope):
    return scope.locator(".notebook-chat-row")


def test_each_failed_cell_offers_its_own_error(open_windowed, write_notebook):
    sources = "chat = Chat(bot('Ada'), bot('Bob'), save=False); chat", "{}['cost']", "raise KeyboardInterrupt", *FILLER
    path = write_notebook(*sources)
    saved = json.loads(path.read_text())
    saved["cells"][150]["outputs"] = [OLD_ERROR]
    path.write_text(json.dumps(saved))
    nb = open_windowed(path)
    page = nb.page
    nb.run(1)
    nb.run(2)
    chat = run_chat(nb)

    fix = button(scroll_to(nb, 1), "Fix with Ada")
    expect(fix).to_be_visible()
    expect(rows(scroll_to(nb, 2))).to_have_count(0)
    expect(chat.root.get_by_text("Fix this error")).to_have_count(0)
    assert "Fix with" not in json.dumps(nb.save())
    far = scroll_to(nb, 150)
    expect(button(far, "Explain")).to_be_visible()
    assert not nb.evaluate("return panel.model.dirty")
    assert nb.agents.prompts() == []

    button(far, "Explain").dblclick()
    expect(far.get_by_role("status")).to_have_text("Sent to Ada.")
    told = "id cell-150 failed:\nstep_147 = 147\n\nOSError: gone\n</error>\nExplain this error. Do not change anything."
    assert until(nb.agents.prompts)[0].endswith(told)
    button(far, "Go to the chat").click()
    expect(chat.input).to_be_focused()
    expect(chat.input).to_be_in_viewport()
    expect(chat.log).to_contain_text("Error in cell 151")
    ask(chat, "next", to="@Bob")
    assert len(nb.agents.prompts("Ada")) == 1

    nb.evaluate("panel.content.moveCell(1, 3)")
    fix = button(scroll_to(nb, 3), "Fix with Bob")
    fix.focus()
    for key in ("b", "d", "d", "m", "ArrowDown"):
        page.keyboard.press(key)
    expect(fix).to_be_focused()
    assert [cell["cell_type"] for cell in nb.json()["cells"]] == ["code"] * len(sources)
    page.keyboard.press("Control+s")
    page.wait_for_function("!jupyterapp.shell.currentWidget.model.dirty")
    assert json.loads(path.read_text())["cells"][3]["id"] == "cell-1"
    page.keyboard.press("Enter")
    prompt = until(lambda: nb.agents.prompts("Bob")[1:])[0]
    assert "id cell-1 failed:\n{}['cost']" in prompt
    assert prompt.endswith("KeyError: 'cost'\n</error>\nFix this error.")

    nb.set_source(3, "{}.get('cost')")
    nb.run(3)
    expect(rows(scroll_to(nb, 3))).to_have_count(0)
    expect(button(scroll_to(nb, 150), "Explain")).to_be_visible()
    activate(nb, 150)
    nb.command("notebook:clear-cell-output")
    expect(rows(page)).to_have_count(0)


def test_one_chat_of_each_notebook_makes_the_offer_if_its_level_allows(notebook, write_notebook):
    nb = notebook("Chat(bot('Ada'))", "1 / 0", "Chat(bot('Bob'))", "Chat(bot('Cy'), kernel='schema')")
    left = nb.page.locator(".jp-NotebookPanel", has_text="1 / 0")
    ada, bob = run_chat(nb), run_chat(nb, 2, 1)
    nb.run(1)
    expect(rows(left).get_by_role("button")).to_have_text(["Fix with Bob", "Explain"])
    run_chat(nb, 3, 2)
    expect(rows(left)).to_have_count(0)
    expect(left.get_by_role("button", name="Fix this error")).to_have_count(2)
    ada.input.click()
    expect(rows(left).get_by_role("button")).to_have_text(["Fix with Ada", "Explain"])
    expect(bob.button("Fix this error")).to_be_hidden()

    # A message that waits has not been sent, and may never be.
    ada.send("gate never")
    until(nb.agents.prompts)
    button(left, "Explain").click()
    status = rows(left).get_by_role("status")
    expect(status).to_have_text("Queued for Ada.")
    ada.input.press("Escape")
    expect(status).to_have_text("Held in the chat's queue.")
    expect(button(left, "Explain")).to_be_disabled()
    ada.button("Drop queued message").click()
    expect(status).to_have_text("")
    expect(button(left, "Explain")).to_be_enabled()

    other = open_beside(nb, write_notebook("[][1]", "Chat(bot('Di'))"))
    other.run(0)
    other.run(1)
    button(nb.page, "Fix with Di").click()
    assert "IndexError" in until(other.agents.prompts)[0]
    button(left, "Fix with Ada").click()
    assert "ZeroDivisionError" in until(lambda: nb.agents.prompts()[1:])[0]


def test_where_cells_are_out_of_reach_a_note_makes_the_offer(server, page, write_notebook):
    nb = FrontEnd(server, page, write_notebook("Chat(bot())", "key + 1"), "vscode")
    nb.run(0)
    nb.run(1, wait=False)
    offer = nb.chat().button("Fix this error")
    expect(nb.chat().root).to_contain_text("NameError")
    assert nb.agents.prompts() == []
    offer.click()
    assert "failed:\nkey + 1" in until(nb.agents.prompts)[0]
    expect(offer).to_be_hidden()

    nb.run(1, wait=False)
    expect(offer).to_be_visible()
    nb.execute("key = 1")
    nb.run(1)
    expect(offer).to_be_hidden()
