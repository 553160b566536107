"""The notebook holds what its reader sees."""

import json
import shutil

from playwright.sync_api import expect

from tests.kernel.support import IMPORTS, run, use
from tests.support.lab import ROOT
from tests.support.saved import MIME, bundles, move_to_another_machine, saved_html, wait_until_saved
from tests.support.scripted import script, until
from tests.support.shell import ask, replies, run_chat, start

OLD_LINE = "m = mean(x)"  # in a diff of the fixture's


def quietly(prompt):
    return script(*(step | {"quiet": True} for step in json.loads(prompt.removeprefix("script "))), {"say": "Done."})


def test_results_and_attachments_stay_in_the_journal_and_in_exports(notebook):
    source = f"{IMPORTS}\nchat = Chat(tool_bot(), kernel='auto'); chat"
    nb, chat = start(notebook, source, "password = 'hunter' '2'; print(password)")
    nb.run(1)
    plot = "import matplotlib.pyplot as plt; plt.plot([1]); plt.show(); print(password)"
    for prompt in (use("read_notebook"), run(plot)):
        chat.send(quietly(prompt))
    until(lambda: nb.value("len(chat.messages) == 4 and not chat.busy"))
    nb.value("chat.ask('say seen', attach=[[password]]).text")
    wait_until_saved(nb, "seen")
    nb.evaluate("panel.model.sharedModel.deleteCell(1)")
    saved = nb.save()
    assert "hunter" not in json.dumps(saved)
    assert ("plt.plot([1])" in saved_html(saved), "data:image/png" in saved_html(saved)) == (True, True)

    nb.restart()
    nb.run(0)
    assert nb.value("chat.export('all.json').read_text().count('hunter2')") == 3
    move_to_another_machine(nb)
    chat = run_chat(nb)
    replies(chat).first.get_by_text("Read the notebook").click()
    expect(replies(chat).first).to_contain_text("The result is not on this machine")
    expect(chat.button("Remove from the notebook")).to_have_count(0)
    nb.value("chat.load('all.json')")
    assert "hunter2" in nb.value("chat.messages[1].tool_calls[0].output[0].text")


def open_old_notebook(notebook):
    nb = notebook("")
    nb.close()
    shutil.copy(ROOT / "tests/fixtures/format-1.ipynb", nb.path)
    return nb.open(), run_chat(nb)


def test_results_that_a_notebook_holds_stay_and_their_removal_is_offered_once(notebook):
    nb, chat = open_old_notebook(notebook)
    chat.button("Keep").click()
    chat.send(script({"tool_output": 500}, {"say": "new"}))
    wait_until_saved(nb, "new")
    nb.save()
    nb.restart()
    chat = run_chat(nb)
    ask(chat, "later")
    wait_until_saved(nb, "later")
    assert (OLD_LINE in json.dumps(nb.json()), "x" * 500 in json.dumps(nb.json())) == (True, False)
    expect(chat.button("Remove from the notebook")).to_have_count(0)


def test_removed_results_leave_the_notebook_and_stay_on_this_machine(notebook):
    nb, chat = open_old_notebook(notebook)
    chat.button("Remove from the notebook").click()
    until(lambda: bundles(nb.json()) and OLD_LINE not in json.dumps(nb.json()))
    nb.restart()  # before the notebook is saved
    ask(run_chat(nb), "later")
    wait_until_saved(nb, "later")
    assert OLD_LINE not in json.dumps(nb.save())
    assert OLD_LINE in nb.value("chat.messages[1].tool_calls[0].output[0].old")


def toggle_keeping_out(chat):
    chat.button("Chat menu").click()
    chat.root.get_by_role("menuitemcheckbox", name="Keep out of the notebook").click()


def test_the_choice_to_keep_a_chat_out_of_the_notebook_lasts(notebook):
    nb, chat = start(notebook)
    toggle_keeping_out(chat)
    for step in (lambda: None, nb.restart, lambda: move_to_another_machine(nb)):
        until(lambda: "is not kept in the notebook" in saved_html(nb.json()))
        nb.save()
        step()
        chat = run_chat(nb)
        ask(chat, "private")
        nb.value("chat.close()")
        until(lambda: bundles(nb.json()))
        assert bundles(nb.save())[0][MIME]["messages"] == []
    chat = run_chat(nb)
    toggle_keeping_out(chat)
    wait_until_saved(nb, "private")
