"""A cell that an agent runs behaves as when the person runs it."""

import pytest
from playwright.sync_api import expect

from tests.kernel.support import IMPORTS, results, told, tool, use
from tests.support.lab import Notebook
from tests.support.scripted import is_running, script, until

CHAT = f"{IMPORTS}\nchat = Chat(tool_bot(), kernel='auto'); chat"
RUN = use("run_cell", cell_id="cell-1")
GATE = "until(lambda: os.path.exists('gate'), 170)"


def started(notebook, *sources, **options):
    nb = notebook(CHAT, *sources, **options)
    nb.run(0)
    return nb, nb.chat()


def answer(nb, chat, prompt=None):
    known = len(results(nb.agents))
    chat.send(prompt or RUN)
    until(lambda: len(results(nb.agents)) > known, 60)
    expect(chat.button("Stop")).to_be_hidden()
    return told(nb.agents)


def output(nb, index=1):
    return nb.cell(index).locator(".jp-OutputArea")


def prompt(nb, index=1):
    return nb.cell(index).locator(".jp-InputPrompt")


def test_it_shows_as_running_with_live_output_and_gets_its_count(notebook, any_kernel):
    nb, chat = started(notebook, f"print('so far', flush=True)\n{GATE}\n6 * 7", kernel=any_kernel)
    chat.send(RUN)
    expect(output(nb)).to_contain_text("so far")
    expect(chat.log).to_contain_text("Run cell 2")
    expect(prompt(nb)).to_have_text("[*]:")
    assert nb.evaluate("return panel.sessionContext.session.kernel.status") == "busy"
    nb.agents.open_gate("gate")
    expect(prompt(nb)).to_have_text("[2]:")
    until(lambda: results(nb.agents))
    assert (told(nb.agents), nb.value("Out[2]")) == ("so far\n42", 42)


def test_its_error_is_the_last_error_and_it_cannot_end_the_kernel_or_ask_for_input(notebook):
    nb, chat = started(notebook, "{}['amount']")
    assert "KeyError: 'amount'" in answer(nb, chat)
    assert "id cell-1 failed" in answer(nb, chat, use("read_last_error"))
    for source, said in {
        "kept = 1; exit(); kept = 2": "The code ended here",
        "input('Password?')": "cannot ask for input",
        "import asyncio; await asyncio.sleep(0); chat.ask('again')": "cannot be called from inside",
        "len?": "Return the number of items",
        "": "no output",
    }.items():
        nb.set_source(1, source)
        assert said in answer(nb, chat)
    assert nb.value("[kept, chat.ask('say the person can').text]") == [1, "the person can"]


@pytest.mark.parametrize("wait", ["child.wait()", "import asyncio; await asyncio.sleep(600)"])
def test_stop_ends_it_with_its_processes_and_replaces_the_old_output(notebook, any_kernel, wait):
    nb, chat = started(notebook, "print('earlier run')", kernel=any_kernel)
    nb.run(1)
    nb.set_source(1, f"import subprocess; child = subprocess.Popen(['/bin/sleep', '600']); print('new')\n{wait}")
    chat.send(RUN)
    expect(output(nb)).to_contain_text("new")
    chat.button("Stop").click()
    expect(prompt(nb)).to_have_text("[3]:")
    expect(chat.log.get_by_role("img", name="Cancelled")).to_be_visible()
    expect(output(nb)).not_to_contain_text("earlier run")
    pid = nb.value("child.pid")
    until(lambda: not is_running(pid))


def test_during_a_blocking_ask_it_gets_its_outputs_and_its_error_is_known(notebook):
    asking = f"chat.ask({RUN!r}); chat.ask(use('read_last_error'));"
    nb, chat = started(notebook, "print('before'); {}['amount']", asking)
    nb.run(2)
    expect(output(nb)).to_contain_text("before")
    assert "id cell-1 failed" in told(nb.agents)

    nb.set_source(1, f"print('partial'); open('began', 'w').close(); {GATE}")
    nb.set_source(2, f"chat.ask({RUN!r});")
    nb.run(2, wait=False)
    until((nb.folder / "began").exists)
    chat.button("Stop").click()
    expect(output(nb)).to_contain_text("partial")
    expect(output(nb)).not_to_contain_text("amount")


@pytest.mark.parametrize("then", ["chat.ask('say next', timeout=90)", "chat.stop()"])
def test_a_run_that_queues_behind_the_person_s_cell_happens_once_or_not_at_all(notebook, then):
    nb, chat = started(notebook, "runs += 1; print('ran')", "runs = 0")
    nb.run(2)
    # The person's cell gets to the kernel just ahead of the agent's.
    nb.evaluate(
        "const kernel = panel.sessionContext.session.kernel, request = kernel.requestExecute;"
        "kernel.requestExecute = (...given) => {"
        "  kernel.requestExecute = request; kernel.requestExecute({code: arg}); return kernel.requestExecute(...given)"
        "}",
        then,
    )
    chat.send(RUN)
    expect(output(nb)).to_contain_text("ran" if "ask" in then else "cancelled this run")
    expect(prompt(nb)).to_have_text("[4]:")
    assert nb.value("runs") == int("ask" in then)


def test_a_cell_that_changed_or_moved_since_it_was_read_is_taken_as_it_is_now(notebook):
    nb, chat = started(notebook, "rate = 1\nrate", "pass")
    assert answer(nb, chat) == "1"
    nb.set_source(1, "rate = 2\nrate")
    assert answer(nb, chat) == "2"
    nb.set_source(1, "rate = 3 + 30\nrate")
    assert answer(nb, chat, use("edit_cell", cell_id="cell-1", old_text="30", new_text="40", run=True)).endswith("43")
    nb.evaluate("panel.content.moveCell(1, 2)")
    assert answer(nb, chat) == "43"
    expect(chat.log).to_contain_text("Ran cell 3")


def test_cells_are_found_edited_inserted_and_run_in_notebook_7(server, page, write_notebook):
    nb = Notebook(server, page, write_notebook(CHAT, "rate = 2\nrate")).open_in_notebook7()
    nb.run(0)
    chat = nb.chat()
    assert "cell-1" in answer(nb, chat, use("read_notebook", search="RATE ="))
    assert answer(nb, chat, use("edit_cell", cell_id="cell-1", old_text="2", new_text="21", run=True)).endswith("21")
    assert answer(nb, chat, use("insert_cell", source="rate * 2", run=True)).endswith("42")
    expect(prompt(nb, 2)).to_have_text("[3]:")
    expect(output(nb, 2)).to_contain_text("42")


def test_a_cell_goes_above_the_waiting_one_that_uses_it_also_after_other_code_has_run(notebook):
    steps = script(tool("run_python", code="1"), tool("insert_cell", source="made = 42", run=True))
    nb, _ = started(notebook, f"chat.ask({steps!r}); print('then', made)")
    nb.run(1)
    assert "".join(nb.json()["cells"][1]["source"]) == "made = 42"
