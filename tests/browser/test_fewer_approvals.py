"""Allow for this turn, edited code, reasons and folded steps, in JupyterLab."""

from playwright.sync_api import expect

from tests.browser.test_live_kernel import CHAT, SALES, sources, started
from tests.kernel.support import told, tool
from tests.support import replies as own
from tests.support.saved import saved_html
from tests.support.scripted import until, update
from tests.support.shell import button, play


def run(code):
    return tool("run_python", code=code) | {"quiet": True}


def test_code_is_edited_allowed_for_the_turn_and_rejected_with_a_reason(notebook):
    nb, chat = started(notebook, SALES, CHAT)
    steps = run("del sales"), tool("insert_cell", source="n = 1", run=True), run("!echo hi"), run("3")
    reply = play(chat, *steps)
    card = reply.locator(".asking")
    expect(card).to_contain_text("runs unseen, and its results go to the model")
    button(card, "Edit").press("Enter")
    code = card.get_by_label("Code")
    expect(code).to_be_focused()
    code.fill("!true")
    expect(card).to_contain_text("what a shell command does cannot be undone")
    code.fill("")
    code.press("Shift+Enter")
    expect(chat.root.get_by_text("The edited code is empty")).to_be_visible()
    code.fill("rows = len(sales)")
    nb.save()
    nb.reload()
    expect(code).to_have_value("rows = len(sales)")
    button(card, "Allow for this turn").click()

    expect(card).to_contain_text("Asking again, because this code runs a shell command.")
    expect(reply).to_contain_text("Ran Python · Code edited · Allowed for this turn")
    expect(reply).to_contain_text("n = 1 · Allowed for this turn")
    expect(reply).to_contain_text("Bot may run code unasked for this turn")
    button(reply, "Ask again").click()
    expect(button(reply, "Ask again")).to_be_hidden()
    button(card, "Give a reason").click()
    nb.page.keyboard.type("No shell")
    nb.page.keyboard.press("Enter")
    expect(reply).to_contain_text("Rejected. No shell")
    assert told(nb.agents).endswith("said:\nNo shell")

    button(card, "Edit").click()
    code.fill("4 + 4")
    chat.button("Stop").click()
    expect(reply.locator(".card", has_text="What you typed was not used")).to_contain_text("4 + 4")
    assert nb.value("[rows, n]") == [2, 1]

    edit = tool("edit_cell", cell_id="cell-0", old_text="7", new_text="8", run=True)
    reply = play(chat, tool("insert_cell", source="m = 1"), edit)
    card = reply.locator(".asking")
    for action, source in {"Insert": "m = 2", "Apply and run": "sales = 9"}.items():
        expect(button(card, action)).to_be_visible()
        button(card, "Edit").click()
        card.get_by_label("Code").fill(source)
        button(card, "Allow for this turn" if action == "Insert" else action).click()
    expect(chat.button("Stop")).to_be_hidden()
    assert (sources(nb)[0], sources(nb)[-1], nb.value("sales")) == ("sales = 9", "m = 2", 9)
    assert "```\nsales = 9\n```" in told(nb.agents)
    until(lambda: "rows = len(sales)" in saved_html(nb.json()))


def test_finished_looks_fold_into_a_line_that_search_opens(notebook):
    _, chat = started(notebook, SALES, CHAT)
    looks = [tool("list_variables"), *[tool("inspect_variable", name="sales")] * 2]
    thought = update("agent_thought_chunk", content={"type": "text", "text": "Hmm"})
    picture = {"type": "content", "content": {"type": "image", "mimeType": "image/png", "data": own.PIXEL}}
    reads = [
        own.tool(f"r{n}", f"Read {n}", own.printed(f"line {n}."), kind="read", locations=[{"path": f"/a/{n}.py"}])
        for n in range(60)
    ]
    reply = play(
        chat,
        *(look | {"quiet": True} for look in looks),
        own.tool("a", "Read nothing", kind="read", status="failed"),
        reads[0],
        thought,
        *reads[1:],
        own.tool("b", "Read a plot", picture, kind="read"),
        own.tool("c", "Read the docs", kind="execute"),
    )
    lines = ["Looked at sales · 3 steps", "Read nothing", "Looked at 0.py, 1.py and 58 more · 60 steps"]
    expect(reply.locator(".tool-title")).to_have_text([*lines, "Read a plot", "Read the docs"])
    reply.get_by_role("button", name="Looked at sales").click()
    expect(reply.get_by_role("button", name="Inspected sales")).to_have_count(2)
    chat.button("Search").click()
    chat.root.get_by_label("Search messages").fill("line 57.")
    expect(reply.get_by_text("line 57.")).to_be_in_viewport()
