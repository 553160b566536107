"""`%%chat` streams under its own cell. tests/kernel/test_chat_magic.py has what needs no browser."""

import json

from playwright.sync_api import expect

from tests.browser.test_consent import HOOK
from tests.kernel.support import IMPORTS, run, tool, use
from tests.support.environments import python_with
from tests.support.front_end import FrontEnd
from tests.support.lab import Notebook
from tests.support.replies import question
from tests.support.scripted import script, until
from tests.support.shell import button, replies

CHAT = f"{IMPORTS}\nchat = Chat(tool_bot())"
CODE = r"say Here:\n```python\ntotal = 3\n```"
LIVE = ".notebook-chat-replies"


def outputs(nb, index):
    return nb.json()["cells"][index]["outputs"]


def sources(nb):
    return [cell["source"] for cell in nb.json()["cells"]]


def kept_text(nb, index):
    """Waits for the cell's static copy, which must be all that it holds."""
    until(lambda: any("text/html" in output.get("data", {}) for output in outputs(nb, index)))
    (output,) = outputs(nb, index)
    assert output["data"].keys() == {"text/html", "text/latex", "text/plain"}
    return output["data"]["text/plain"]


def test_a_reply_streams_and_is_approved_under_its_cell_which_keeps_a_static_copy(notebook, any_kernel):
    steps = [{"say": "First "}, {"gate": "go"}, tool("run_python", code="x = 41") | {"quiet": True}, {"say": "Done."}]
    nb = notebook(f"{CHAT}; chat", "\n" * 80, f"%%chat\n{script(*steps)}", kernel=any_kernel)
    nb.run(0)
    chat, under = nb.chat(), nb.cell(2).locator(LIVE)
    nb.run(2, wait=False)
    expect(under).to_contain_text("First")
    under.scroll_into_view_if_needed()
    nb.agents.open_gate("go")
    expect(chat.log.locator(".asking")).to_have_count(1)
    expect(nb.page.locator(".toast")).to_have_count(0)  # the chat is out of sight, but the card is not
    button(under, "Run").click()
    assert kept_text(nb, 2) == "Bot: First \n\nDone."
    expect(replies(chat)).to_contain_text("Done.")
    assert "the id cell-2" in nb.agents.prompts()[-1]
    assert nb.value("[x, len(chat._room.browsers.all), len(chat._room.publisher.guests)]") == [41, 1, 0]

    expect(nb.cell(2).get_by_text("Done.", exact=True).locator("visible=true")).to_have_count(1)
    button(under, "Undo").click()
    expect(chat.log).to_contain_text("Undone")
    assert nb.value("'x' in globals()") is False

    nb.save()
    nb.close()
    nb.server.end_kernels()
    nb.open()
    expect(nb.cell(2).get_by_text("Done.", exact=True)).to_be_visible()
    expect(nb.cell(2)).not_to_contain_text("model not found")


def test_code_goes_under_the_cell_and_running_it_again_adds_no_twin(notebook):
    nb = notebook("Chat(bot(), dock=True)", f"%%chat --insert\n{CODE}", "pass")
    nb.run(0)
    expect(button(nb.cell(0), "Bring it back")).to_be_visible()
    nb.run(1)
    added = f"# Asked: {CODE}\ntotal = 3"
    assert sources(nb)[2:] == [added, "pass"]
    nb.set_source(2, f"{added}0")
    nb.run(1)
    assert "the notebook has one for this question" in kept_text(nb, 1)
    button(nb.cell(1), "Insert below").click()
    until(lambda: sources(nb)[2:] == ["total = 3", f"{added}0", "pass"])
    expect(button(nb.page, "Bring it back")).to_have_count(1)


def test_whatever_the_turn_waits_for_is_under_the_cell_of_a_chat_that_was_never_shown(notebook):
    asked = question("Which one?", pick={"type": "string", "title": "Pick"})
    nb = notebook(
        "chat = Chat(bot('Ada', agent='claude', mode='ask'), bot('Bob', '--signed-out', 'signed-in'))",
        "chat.post('edit', to='Ada')",
        f"%%chat Ada\n{script(asked)}",
        "%%chat Ada Bob\nsay both",
        "%%chat Ada\nhang",
        "%%chat Ada\nedit",
    )
    (nb.folder / ".claude").mkdir()
    (nb.folder / ".claude/settings.json").write_text(json.dumps(HOOK))
    nb.run(0)
    nb.run(2, wait=False)
    button(nb.cell(2).locator(LIVE), "Continue without").click()
    expect(nb.cell(2).get_by_label("Pick")).to_be_visible()
    nb.interrupt()
    expect(nb.cell(2)).to_contain_text("KeyboardInterrupt")

    nb.run(1)
    nb.run(2, wait=False)
    under = nb.cell(2).locator(LIVE)
    expect(under).to_contain_text("Queued until Ada has answered")
    button(under, "Allow").click()
    under.get_by_label("Pick").fill("the second")
    under.get_by_label("Pick").press("Enter")
    assert "the second" in kept_text(nb, 2)

    nb.run(3, wait=False)
    under = nb.cell(3).locator(LIVE)
    expect(under).to_contain_text("Sign in to Bob")
    nb.agents.open_gate("signed-in")
    button(under, "Check again").click()
    assert kept_text(nb, 3) == "Ada: both\n\nBob: both"

    nb.run(5, wait=False)
    under = nb.cell(5).locator(LIVE)
    button(under, "Give a reason").click()
    under.get_by_label("Why not").fill("Use the median")
    under.get_by_label("Why not").press("Enter")
    assert kept_text(nb, 5).endswith("Use the median")

    nb.run(4, wait=False)
    expect(nb.cell(4).locator(LIVE)).to_contain_text("Waiting")
    button(nb.cell(4), "Stop Ada").press("Enter")
    assert kept_text(nb, 4) == "Ada: Waiting"
    expect(nb.cell(4).locator(LIVE)).to_contain_text("Stopped")
    expect(nb.cell(4)).to_be_focused()
    expect(nb.page.locator(".notebook-chat")).to_have_count(0)


def test_in_notebook_7_it_outlasts_a_reload_and_leaves_no_widget_behind(server, page, write_notebook):
    nb = Notebook(server, page, write_notebook(CHAT, "%%chat\nedit")).open_in_notebook7()
    nb.run(0)
    nb.run(1, wait=False)
    allow = button(page.locator(LIVE), "Allow")
    expect(allow).to_be_visible()
    nb.save()
    page.reload()
    allow.click()
    expect(page.locator(".jp-RenderedText")).to_contain_text("Permission answer: allow_once.")
    assert "widget-view" not in json.dumps(outputs(nb, 1))


def test_in_vs_code_an_approved_cell_becomes_the_next_and_a_re_run_keeps_its_copy(server, page, write_notebook):
    inserting = script(tool("insert_cell", source="a = 1"), tool("insert_cell", source="b = a", run=True))
    cells = f"{CHAT}; chat", f"%%chat -i\n{CODE}", f"%%chat\n{inserting}", f"%%chat\n{use('list_variables')}"
    nb = FrontEnd(server, page, write_notebook(*cells), "vscode")
    nb.run(0)
    nb.run(2, wait=False)
    under = page.locator("section").filter(has=page.locator(LIVE)).last
    for source in ("a = 1", "b = a"):
        expect(under.get_by_role("group", name="Insert this cell?")).to_contain_text(source)
        expect(page.locator(f".cell-output-ipywidget-background:has({LIVE})")).to_have_css(
            "background-color", "rgba(0, 0, 0, 0)"
        )
        button(under, "Insert").click()
    assert "cannot be run from here" in kept_text(nb, 2)
    until(lambda: sources(nb)[3:] == ["a = 1", "b = a", cells[3]])
    assert "the id cell-2" in nb.agents.prompts()[-1]

    for _ in range(2):
        nb.run(1)
    until(lambda: "the notebook has one" in str(outputs(nb, 1)))
    assert kept_text(nb, 1).startswith("Bot: Here:")
    assert sources(nb)[2:4] == [f"# Asked: {CODE}\ntotal = 3", cells[2]]


def test_on_colab_it_works_in_a_frame_of_its_own_with_the_chat_never_shown(server, page, write_notebook):
    server.add_kernel("colab", python_with("colab"))
    nb = FrontEnd(server, page, write_notebook(CHAT, f"%%chat\n{run('print(6 * 7)')}"), "colab", kernel="colab")
    page.evaluate("front.cells[1].framed = true")
    nb.run(0)
    nb.run(1, wait=False)
    frame = page.frame_locator("iframe")
    button(frame, "Run").click()
    assert "42" in kept_text(nb, 1)
    expect(frame.get_by_text("Result:")).to_be_visible()
    assert "the id cell-1" in nb.agents.prompts()[-1]
    assert nb.value("[dropped, chat._room.browsers.people]") == [[], []]
