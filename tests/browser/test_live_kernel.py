"""Agents at work on the variables and cells of a notebook in JupyterLab."""

import json

from playwright.sync_api import expect

from tests.kernel.support import IMPORTS, results, run, told, use
from tests.support.scripted import script, until, update

CHAT = f"{IMPORTS}\nchat = Chat(tool_bot()); chat"
SALES = "import pandas as pd\nsales = pd.DataFrame({'month': ['Jan', 'Feb'], 'amount': [1204.5, 7]})"


def started(notebook, *sources, **options):
    """Runs the cells up to the chat's."""
    nb = notebook(*sources, **options)
    for index in range(sources.index(CHAT) + 1):
        nb.run(index)
    return nb, nb.chat()


def sources(nb):
    return ["".join(cell["source"]) for cell in nb.json()["cells"]]


def send(nb, chat, prompt, click=None, before_click=lambda: None):
    """What the agent is told by the tool that `prompt` has it call."""
    known = len(results(nb.agents))
    chat.send(prompt)
    if click:
        card, in_menu = chat.log.get_by_role("group"), click.startswith("Always")
        if in_menu:
            card.get_by_role("button", name="More choices").click()
        button = card.get_by_role("menuitem" if in_menu else "button", name=click, exact=True)
        button.wait_for()
        before_click()
        button.click()
    until(lambda: len(results(nb.agents)) > known, 60)
    expect(chat.button("Stop")).to_be_hidden()
    return told(nb.agents)


def test_code_is_rejected_approved_always_allowed_and_revoked(notebook):
    nb, chat = started(notebook, SALES, CHAT)
    assert "did not allow" in send(nb, chat, run("del sales"), "Reject")
    assert "1204.5" in send(nb, chat, run("sales"), "Run")
    expect(chat.log.get_by_role("cell", name="1204.5", exact=True)).to_have_count(2)  # in the card, and quoted
    send(nb, chat, run("sales.plot();"), "Always in this chat")
    expect(chat.log.get_by_role("img", name="Output of the tool")).to_be_visible()
    assert send(nb, chat, run("len(sales)")) == "2"

    nb.restart()
    nb.run(1)
    chat = nb.chat()
    assert send(nb, chat, run("1 + 1")) == "2"
    chat.menu("Always")
    expect(chat.root.get_by_text("Bot may run code")).to_be_visible()
    chat.button("Revoke").click()
    expect(chat.button("Revoke")).to_be_hidden()
    chat.root.get_by_role("dialog").press("Escape")
    assert "did not allow" in send(nb, chat, run("1 + 1"), "Reject")
    assert "run:Bot" not in json.dumps(nb.save())


def test_stop_ends_an_endless_loop(notebook, any_kernel):
    nb, chat = started(notebook, CHAT, kernel=any_kernel)
    chat.send(run("print('spin' + 'ning'); open('started', 'w').close()\nwhile True: pass"))
    chat.button("Run").click()
    until((nb.folder / "started").exists)
    chat.button("Stop").click()
    expect(chat.log.get_by_role("img", name="Cancelled")).to_be_visible()
    assert nb.value("1 + 1") == 2
    assert send(nb, chat, run("2 + 2"), "Run") == "4"


def test_cells_are_read_edited_inserted_run_and_put_back(notebook, second_person):
    nb, chat = started(notebook, "print('first' + ' output')", CHAT, "total = 1")
    send(nb, chat, script({"say": "words of the chat"}, {"tool": "list_variables"}))
    until(lambda: "words of the chat" in str(nb.json()))
    nb.set_source(2, "total = 2")
    read = send(nb, chat, use("read_notebook"), "Show")
    assert ("first output" in read, "total = 2" in read, "words of the chat" in read) == (True, True, False)

    edit = {"cell_id": "cell-2", "source": "total = 3\ntotal * 14"}
    assert "has changed" in send(nb, chat, use("edit_cell", **edit, old_source="total = 1"))
    stale = use("edit_cell", **edit, old_source="total = 2")
    assert "has changed" in send(nb, chat, stale, "Apply", lambda: nb.set_source(2, "total = 22"))
    assert sources(nb)[2] == "total = 22"
    assert "42" in send(nb, chat, use("edit_cell", **edit, old_source="total = 22", run=True), "Apply and run")
    assert (sources(nb)[2], nb.value("total")) == (edit["source"], 3)
    expect(nb.cell(2).locator(".jp-OutputArea")).to_contain_text("42")

    nb.set_source(2, "total = 4")
    chat.button("Undo step").click()
    expect(chat.root).to_contain_text("has been changed or deleted since")
    nb.set_source(2, edit["source"])
    chat.button("Undo step").click()
    expect(chat.log).to_contain_text("Undone")
    assert sources(nb)[2] == "total = 22"
    send(nb, chat, use("run_cell", cell_id="cell-2"), "Run")
    assert nb.value("total") == 22

    nb.save()
    other = second_person(nb)
    other.chat()
    send(nb, chat, "@Bot " + use("insert_cell", source="# Notes", cell_type="markdown", after="cell-0"), "Insert")
    assert (sources(nb)[1], sources(other).count("# Notes")) == ("# Notes", 0)
    chat.button("Undo step").click()
    until(lambda: "# Notes" not in sources(nb))


def test_a_cell_is_inserted_and_run_during_a_blocking_ask(notebook):
    prompt = use("insert_cell", source="made = 6 * 7\nmade", run=True)
    nb, chat = started(notebook, CHAT, f"chat.ask({prompt!r}); print('then', made)")
    nb.run(1, wait=False)
    chat.button("Insert and run").click()
    expect(nb.cell(2)).to_contain_text("then 42")
    expect(nb.cell(1).locator(".jp-OutputArea")).to_contain_text("42")


def test_a_code_block_is_inserted_below_or_run(notebook):
    nb, chat = started(notebook, CHAT, "last = True")
    chat.send(r"say ```python\nfirst = 1\n```\n\n```python\nprint(6 * 7); second = 2\n```")
    expect(chat.button("Run")).to_have_count(2)
    chat.button("Insert below").first.click()
    chat.button("Run").last.click()
    expect(nb.cell(2).locator(".jp-OutputArea")).to_contain_text("42")
    expect(nb.cell(2).locator(".jp-InputPrompt")).to_have_text("[2]:")
    assert [source.strip() for source in sources(nb)[1:]] == ["first = 1", "print(6 * 7); second = 2", "last = True"]
    assert nb.value("['first' in globals(), second]") == [False, 2]


def test_the_open_notebooks_file_is_guarded(notebook):
    nb, chat = started(notebook, CHAT)
    edit = {"kind": "edit", "title": "Edit it", "locations": [{"path": "./analysis.ipynb"}]}
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_once", "reject_once")]
    params = {"toolCall": {"toolCallId": "asked", **edit}, "options": options}
    chat.send(script({"request": "session/request_permission", "params": params}))
    expect(chat.log).to_contain_text("Bot wants to edit analysis.ipynb on disk")
    expect(chat.log).to_contain_text('"optionId": "reject_once"')
    assert "Never write its .ipynb file" in nb.agents.prompts()[0]

    warnings = chat.log.get_by_text("Bot changed analysis.ipynb on disk")
    chat.send(script(update("tool_call", toolCallId="unasked", status="completed", **edit)))
    expect(warnings).to_have_count(1)
    for gate, writes in (("cat", False), ("sed", True)):
        command = {"kind": "execute", "title": f"Running {gate}", "rawInput": {"command": f"{gate} analysis.ipynb"}}
        began = update("tool_call", toolCallId=gate, status="in_progress", **command)
        chat.send(script(began, {"gate": gate}, update("tool_call_update", toolCallId=gate, status="completed")))
        expect(chat.log.get_by_role("img", name="Running")).to_be_visible()
        if writes:
            nb.path.write_text(nb.path.read_text())
        nb.agents.open_gate(gate)
        expect(chat.button("Stop")).to_be_hidden()
        expect(warnings).to_have_count(1 + writes)
