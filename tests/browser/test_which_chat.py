"""The commonest things that people do to cells and notebooks, in JupyterLab."""

import json
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.support.lab import Notebook, notebook_json
from tests.support.saved import move_to_another_machine, saved_html, saved_texts, wait_until_saved
from tests.support.scripted import until
from tests.support.shell import ask, dialog, run_chat, write_settings

CHAT, NAMED = "chat = Chat(bot()); chat", "chat = Chat(bot(), name='sales'); chat"
BACKUPS = """async () => {
    const opened = await new Promise((done) => (indexedDB.open("notebook-chat").onsuccess = done));
    const all = opened.target.result.transaction("pages").objectStore("pages").getAll();
    return JSON.stringify((await new Promise((done) => (all.onsuccess = done))).target.result);
}"""


def begin(notebook, *sources, cell=0):
    """A chat with one conversation in History, and another on show."""
    nb = notebook(*sources)
    chat = run_chat(nb, cell)
    ask(chat, "earlier")
    chat.menu("New chat")
    ask(chat, "current")
    wait_until_saved(nb, "current")
    return nb


def on_cell(nb, index, *commands):
    nb.evaluate("panel.content.activeCellIndex = arg; panel.content.deselectAll()", index)
    for command in commands:
        nb.command(f"notebook:{command}")


def history(chat, section="Earlier in this chat"):
    chat.menu("History")
    return dialog(chat).get_by_role("region", name=section)


def goes_on(nb, chat):
    expect(chat.log).to_contain_text("current")
    expect(history(chat)).to_contain_text("say earlier")
    chat.button("Close").click()
    ask(chat, "further")
    until(lambda: saved_texts(nb.json()) == ["say current", "current", "say further", "further"])


def open_another(nb, name, *sources):
    (path := nb.folder / name).write_text(json.dumps(notebook_json(*sources)))
    return Notebook(nb.server, nb.page, path).open()


@pytest.mark.parametrize("restart", [False, True])
def test_a_cell_that_gains_a_name_goes_on_with_its_chat(notebook, restart):
    nb = begin(notebook, CHAT)
    if restart:
        nb.restart()
    nb.set_source(0, NAMED)
    goes_on(nb, run_chat(nb))
    assert len([key for key in nb.json()["metadata"] if key.startswith("notebook_chat")]) == 1


@pytest.mark.parametrize(("active", "command"), [(0, "merge-cell-below"), (1, "merge-cell-above")])
def test_a_merged_cell_goes_on_with_its_chat(notebook, active, command):
    nb = begin(notebook, "rows = 3", CHAT, cell=1)
    on_cell(nb, active, command)
    goes_on(nb, run_chat(nb))


@pytest.mark.parametrize("change", ["another name", "typed anew"])
def test_where_it_is_unsure_the_empty_chat_offers_the_likely_one(notebook, change):
    nb = begin(notebook, NAMED if change == "another name" else CHAT, "")
    if change == "typed anew":
        on_cell(nb, 0, "delete-cell")
    nb.set_source(0, NAMED.replace("sales", "sales-2026") if change == "another name" else CHAT)
    chat = run_chat(nb)
    expect(chat.root).to_contain_text("Looking for “say current”?")
    expect(history(chat, "No longer in a cell")).to_contain_text("say earlier")
    chat.button("Close").click()
    chat.button("Continue it here").click()
    goes_on(nb, chat)
    nb.restart()
    expect(run_chat(nb).log).to_contain_text("further")


def test_an_empty_chat_that_is_run_again_keeps_what_was_chosen(notebook):
    nb = notebook(CHAT)
    run_chat(nb)
    nb.value("[setattr(chat, 'budget', 4), chat.configure(model='deep')]")
    until(lambda: "deep" in str(nb.json()["metadata"]))
    run_chat(nb)
    until(lambda: "No messages yet" in saved_html(nb.json()))
    assert nb.value("[chat.budget, chat.ask('hello').model]") == [4, "deep"]


def test_a_copy_of_a_cell_is_its_own_chat_and_history_shows_where_the_other_is_open(notebook):
    nb = begin(notebook, CHAT)
    on_cell(nb, 0, "copy-cell", "paste-cell-below")
    nb.run(1)
    twin = nb.chat(1)
    expect(twin.log).to_contain_text("current")
    ask(twin, "only in the copy")
    expect(nb.chat(0).log).not_to_contain_text("only in the copy")
    expect(history(twin, "In other cells")).to_contain_text("Open in another cell")
    assert nb.agents.received("session/load") == []


def test_two_chats_whose_cells_are_merged_each_go_on(notebook):
    nb = notebook("a = Chat(bot()); display(a)", "b = Chat(bot()); display(b)")
    for index, words in enumerate(["from a", "from b"]):
        ask(run_chat(nb, index, index), words)
        wait_until_saved(nb, words)
    on_cell(nb, 1, "merge-cell-above")
    expect(run_chat(nb).log).to_contain_text("from a")
    expect(nb.chat(1).log).to_contain_text("from b")


def test_a_cell_that_is_split_below_its_chat_goes_on_with_it(notebook):
    nb = begin(notebook, "chat = Chat(bot()); display(chat)\nrows = 3")
    on_cell(nb, 0)
    nb.evaluate("panel.content.activeCell.editor.setCursorPosition({line: 1, column: 0})")
    nb.command("notebook:split-cell-at-cursor")
    goes_on(nb, run_chat(nb))


def test_deleting_from_history_reaches_the_browser_s_backup(notebook):
    nb = notebook(CHAT, NAMED)
    ask(run_chat(nb), "orphaned words")
    until(lambda: "orphaned words" in nb.page.evaluate(BACKUPS))
    on_cell(nb, 0, "delete-cell")
    history(chat := run_chat(nb))
    chat.button("Delete say orphaned words").click()
    chat.button("Delete permanently").click()
    until(lambda: "orphaned words" not in nb.page.evaluate(BACKUPS))


def test_a_cell_that_is_cut_and_pasted_into_another_notebook_takes_its_transcript(notebook):
    nb = begin(notebook, CHAT, "")
    on_cell(nb, 0, "cut-cell")
    nb.save()
    nb.close()
    other = open_another(nb, "other.ipynb", "")
    on_cell(other, 0, "paste-cell-above")
    expect(run_chat(other).log).to_contain_text("current")
    until(lambda: saved_texts(other.save()) == ["say current", "current"])


def test_after_a_rename_the_old_name_opens_nothing_and_delete_reaches_every_store(notebook):
    nb = begin(notebook, NAMED)
    ask(nb.chat(), "regretted words")
    wait_until_saved(nb, "regretted words")
    nb.save()
    nb.evaluate("await panel.context.rename('renamed.ipynb')")
    nb.chat().menu("Delete")
    nb.chat().button("Delete").click()
    until(lambda: "regretted words" not in nb.page.evaluate(BACKUPS))
    ask(nb.chat(), "private words")
    nb.close()
    nb.server.end_kernels()
    chat = run_chat(open_another(nb, "analysis.ipynb", NAMED))
    chat.menu("History")
    expect(dialog(chat)).to_contain_text("There are no other conversations yet.")
    expect(chat.root).not_to_contain_text("words")
    chat.button("Other notebooks").click()
    dialog(chat).get_by_role("searchbox").fill("private")
    expect(dialog(chat).get_by_role("button", name="say private words", exact=True)).to_contain_text("renamed.ipynb")


def test_a_notebook_that_was_renamed_before_its_first_chat_finds_its_own(notebook):
    nb = begin(notebook, NAMED)
    nb.save()
    nb.restart()
    nb.evaluate("await panel.context.rename('renamed.ipynb')")
    goes_on(nb, run_chat(nb))


def test_a_colleague_s_notebook_that_is_renamed_before_its_first_run_keeps_its_transcript(notebook):
    nb = begin(notebook, CHAT)
    nb.save()
    move_to_another_machine(nb)
    nb.evaluate("await panel.context.rename('renamed.ipynb')")
    expect(run_chat(nb).log).to_contain_text("current")


def test_both_browsers_go_on_when_one_runs_the_cell(notebook, second_person):
    nb = begin(notebook, CHAT)
    nb.save()
    other = second_person(nb)
    expect(other.chat().log).to_contain_text("current")
    run_chat(nb)
    nb.value("chat.ask('say after the run')")
    expect(other.chat().log).to_contain_text("after the run")
    wait_until_saved(other, "after the run")
    assert saved_texts(other.json())[:2] == ["say current", "current"]

    nb.run(0, wait=False)
    other.run(0)
    nb.value("chat.ask('say after both ran it')")
    for each in (nb, other):
        expect(each.chat().log).to_contain_text("after both ran it")


def test_a_reverted_notebook_catches_up(notebook):
    nb = begin(notebook, CHAT)
    nb.save()
    ask(nb.chat(), "since the save")
    wait_until_saved(nb, "since the save")
    nb.evaluate("await panel.context.revert()")
    wait_until_saved(nb, "since the save")


def test_a_colleague_s_run_makes_no_diff_under_nbstripout(notebook):
    def stripped():
        nb.save()
        subprocess.run([sys.executable, "-m", "nbstripout", shutil.copy(nb.path, nb.folder / "git.ipynb")], check=True)
        return (nb.folder / "git.ipynb").read_text()

    nb = begin(notebook, CHAT)
    committed = stripped()
    move_to_another_machine(nb)
    nb.close()
    nb.path.unlink()
    nb.path.write_text(committed)
    ask(run_chat(nb.open()), "as a colleague")
    wait_until_saved(nb, "as a colleague")
    assert stripped() == committed


def test_a_chat_whose_cell_is_deleted_ends_its_agent(notebook):
    nb = begin(notebook, f"from notebook_chat import limits; limits.UNSEEN_SECONDS = 0\n{CHAT}", "")
    assert nb.agents.running()
    on_cell(nb, 0, "delete-cell")
    until(lambda: not nb.agents.running())


def test_a_chat_whose_persona_was_deleted_offers_another(notebook):
    nb = notebook("chat = Chat('Ada', 'Bo'); chat")
    write_settings(nb, "Ada", "Bo")
    ask(chat := run_chat(nb), "from Ada")
    chat.menu("Settings")
    for button in ("Edit Ada", "Delete persona", "Delete permanently", "Close"):
        chat.button(button).click()
    chat.button("Continue with Bo").click()
    ask(chat, "from Bo")
    assert "from Ada" in nb.agents.prompts("Bo")[0]
    expect(run_chat(nb).log).to_contain_text("from Ada")
