import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.support.lab import ROOT, Notebook
from tests.support.saved import MIME, bundles, move_to_another_machine, saved_html, saved_texts, wait_until_saved
from tests.support.scripted import until

CHAT = "chat = Chat(bot('Ada'), bot('Bo')); chat"
TEXTS = "[message.text for message in chat.messages]"
COUNT_DRAWN = """
from notebook_chat.storage import pages
drawn, draw = [], pages.bundle
pages.bundle = lambda record: drawn.append(record.page) or draw(record)
"""
LOSE_PAGE = """async (page) => {
    const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const store = (await done(indexedDB.open("notebook-chat"))).transaction("pages", "readwrite").objectStore("pages");
    const keys = await done(store.getAllKeys());
    await done(store.delete(keys.find((key) => key[1] === page)));
}"""


def talk(nb, text):
    nb.value(f"chat.ask('say {text}').text")
    wait_until_saved(nb, text)


def wait_for_last_page(nb, text):
    """Asking for the whole of a large notebook, over and over, would keep the browser from writing it."""
    outputs = "jupyterapp.shell.currentWidget.model.cells.get(0).outputs"
    last = f"{outputs}.get({outputs}.length - 1)?.data['text/html']"
    nb.page.wait_for_function(f"text => {last}?.includes(text)", arg=text, polling=200, timeout=120_000)


def reopen(nb, path=None):
    nb.close()
    nb.server.end_kernels()
    return Notebook(nb.server, nb.page, path or nb.path).open()


def test_everything_comes_back_after_a_restart_and_the_agent_remembers(notebook):
    nb = notebook(CHAT)
    nb.run(0)
    chat = nb.chat()
    chat.pick("Persona", "Bo")
    chat.pick("Model", "Deep")
    chat.pick("Effort", "Max")
    chat.send("say first words")
    wait_until_saved(nb, "first words")
    nb.restart()
    until(lambda: not nb.agents.running())
    nb.run(0)

    chat = nb.chat()
    expect(chat.log).to_contain_text("first words")
    for picker, value in (("Persona", "Bo"), ("Model", "Deep"), ("Effort", "Max")):
        expect(chat.picker(picker)).to_contain_text(value)
    assert (nb.value("[chat.roster, chat.cost]"), nb.agents.running()) == ([["Ada", "Bo"], 0.03], [])

    assert nb.value("chat.ask('say second').cost") == 0.03
    prompt = nb.agents.received("session/prompt")[-1]
    assert prompt["config"] == {"model": "deep", "effort": "max", "mode": "ask"}
    assert prompt["params"]["sessionId"] == nb.agents.received("session/prompt")[0]["params"]["sessionId"]
    assert nb.value(TEXTS) == ["say first words", "first words", "say second", "second"]


def test_a_killed_kernel_loses_no_part_of_a_long_turn_and_leaves_no_agent(notebook):
    nb = notebook(CHAT)
    nb.run(0)
    nb.chat().send("hang")
    journals = nb.folder / ".data/notebook_chat/journals"
    until(lambda: any(b"Waiting" in file.read_bytes() for file in journals.glob("*.sqlite")))
    assert [file.stat().st_mode & 0o777 for file in journals.glob("*.sqlite")] == [0o600]
    nb.close()
    os.kill(nb.agents.received("start")[0]["parent"], signal.SIGKILL)
    until(lambda: not nb.agents.running())

    nb = reopen(nb)
    nb.run(0)
    assert nb.value("[(m.text, m.stop_reason) for m in chat.messages]") == [["hang", None], ["Waiting", "interrupted"]]


def test_a_rerun_keeps_the_agent_and_lets_only_changed_arguments_win(notebook):
    nb = notebook("chat = Chat(bot(model='deep')); chat")
    nb.run(0)
    nb.chat().pick("Model", "Tiny")
    talk(nb, "one")
    nb.value("globals().update(old=chat)")
    nb.run(0)
    expect(nb.page.locator(".notebook-chat")).to_have_count(1)
    nb.chat().send("say two")
    wait_until_saved(nb, "two")
    assert nb.value("[[m.model for m in chat.messages[1::2]], old.comm]") == [["tiny", "tiny"], None]
    assert len(nb.agents.started()) == 1

    nb.set_source(0, "chat = Chat(bot(model='swift')); chat")
    nb.run(0)
    assert nb.value("chat.ask('three').model") == "swift"
    assert len(nb.agents.running()) == 1


def test_a_notebook_carries_its_chat_to_another_machine_and_reads_well_without_a_kernel(notebook):
    nb = notebook("chat = Chat(bot(mode='auto', env={'MY_KEY': 'hun' + 'ter2'})); chat")
    nb.run(0)
    nb.value("chat.configure(model='deep', mode='plan')")
    talk(nb, "it costs **$5**")
    until(lambda: '"deep"' in json.dumps(nb.json()["metadata"]))  # the kernel writes the outputs if the view is late
    expect(nb.cell(0).get_by_text("1,240 tokens").locator("visible=true")).to_have_count(1)
    saved = nb.save()
    (config,) = (value for key, value in saved["metadata"].items() if key.startswith("notebook_chat"))
    assert (config["config"]["personas"][0]["model"], "it costs" in json.dumps(saved["metadata"])) == ("deep", False)
    session = nb.agents.received("session/prompt")[0]["params"]["sessionId"]
    assert not any(private in json.dumps(saved) for private in ("hunter2", session, '"plan"', "scripted_agent"))

    move_to_another_machine(nb)
    nb = reopen(nb)
    expect(nb.cell(0).locator("strong")).to_have_text("$5")
    expect(nb.cell(0)).to_contain_text("Run this cell to resume")
    expect(nb.cell(0)).not_to_contain_text("model not found")
    assert nb.evaluate("return [panel.model.dirty, panel.model.cells.get(0).trusted]") == [False, True]
    convert = [sys.executable, "-m", "nbconvert", "--to", "html", "--stdout", nb.path]
    assert "<strong>$5</strong>" in subprocess.run(convert, capture_output=True, text=True, check=True).stdout

    nb.close()
    nb.server.end_kernels()
    nb.command("docmanager:open", path=nb.name, kernelPreference={"shouldStart": False, "canStart": False})
    expect(nb.cell(0).locator("strong")).to_be_visible()
    waiting = nb.cell(0).get_by_text("Loading widget")
    expect(waiting).to_have_css("visibility", "hidden")
    assert "Run this cell to resume" in waiting.evaluate("node => getComputedStyle(node, '::before').content")

    nb = reopen(nb)
    nb.run(0)
    assert nb.value("chat.ask('hello').model") == "deep"
    assert "it costs" in nb.agents.prompts()[0]
    expect(nb.chat().log).to_contain_text("started a new session")


def test_a_reload_changes_nothing_and_saving_goes_on(notebook):
    nb = notebook(CHAT)
    nb.run(0)
    talk(nb, "before")
    nb.save()
    nb.reload()
    expect(nb.chat().log).to_contain_text("before")
    assert nb.value("chat.cost") == 0.03
    assert nb.evaluate("return panel.model.dirty") is False
    talk(nb, "after")
    assert saved_texts(nb.save()) == ["say before", "before", "say after", "after"]
    expect(nb.page.locator(".jp-Dialog")).to_have_count(0)


def test_a_cleared_output_stays_cleared_until_the_cell_runs(notebook):
    nb = notebook(CHAT)
    nb.run(0)
    talk(nb, "private")
    nb.command("notebook:clear-all-cell-outputs")
    nb.value("[chat.ask('say more'), chat.configure(model='deep')]")
    until(lambda: "deep" in json.dumps(nb.json()["metadata"]))
    assert "private" not in json.dumps(nb.json())
    nb.run(0)
    wait_until_saved(nb, "more")


def test_local_keeps_the_transcript_out_of_the_notebook_and_off_uses_no_store(notebook):
    nb = notebook("off = Chat(bot(), save=False); off", "local = Chat(bot(), save='local'); local")
    nb.run(0)
    nb.value("off.ask('say forgettable')")
    nb.run(1)
    nb.value("local.ask('say confidential')")
    until(lambda: "not kept in the notebook" in saved_html(nb.json()))
    until(lambda: any(key.startswith("notebook_chat") for key in nb.json()["metadata"]))  # once the view has loaded
    saved = nb.save()
    assert not any(word in json.dumps(saved) for word in ("forgettable", "confidential"))
    assert len([key for key in saved["metadata"] if key.startswith("notebook_chat")]) == 1
    assert not any(b"forgettable" in file.read_bytes() for file in (nb.folder / ".data").rglob("*") if file.is_file())
    nb.restart()
    nb.run(0)
    nb.run(1)
    assert nb.value("[len(off.messages), len(local.messages)]") == [0, 2]


def test_each_chat_of_a_notebook_is_its_own_also_in_a_container(notebook):
    nb = notebook(
        "from ipywidgets import VBox\na, b = Chat(bot()), Chat(bot())\nVBox([a, b])",
        "c = Chat(bot()); c",
        "d = Chat(bot(), name='named'); d",
    )
    for index in range(3):
        nb.run(index)
    for name in "abcd":
        nb.value(f"{name}.ask('say from {name}')")
        wait_until_saved(nb, f"from {name}")
    nb.save()
    move_to_another_machine(nb)
    nb.set_source(1, "c = Chat(bot()); d = Chat(bot(), name='named')")
    for index in range(2):
        nb.run(index)
    assert nb.value("[[m.text for m in chat.messages[1:]] for chat in (a, b, c, d)]") == [[f"from {n}"] for n in "abcd"]


def test_a_duplicate_goes_its_own_way_and_a_rename_keeps_the_chat(notebook):
    nb = notebook(CHAT)
    nb.run(0)
    talk(nb, "shared past")
    nb.save()
    original = nb.path
    nb = reopen(nb, original.with_name(os.path.basename(shutil.copy(original, nb.folder / "copy.ipynb"))))
    nb.run(0)
    talk(nb, "only in the copy")
    assert nb.agents.received("session/load") == []

    nb = reopen(nb, original.rename(nb.folder / "renamed.ipynb"))
    nb.run(0)
    talk(nb, "renamed")
    assert nb.value(TEXTS)[1::2] == ["shared past", "renamed"]
    assert len(nb.agents.received("session/load")) == 1

    nb.evaluate("await panel.context.rename('again.ipynb')")
    talk(nb, "unsaved")
    nb = reopen(nb, nb.folder / "again.ipynb")
    nb.run(0)
    assert nb.value(TEXTS)[1::2] == ["shared past", "renamed", "unsaved"]


def test_a_colleagues_messages_are_merged_and_a_deleted_conversation_stays_deleted(notebook):
    nb = notebook(CHAT)
    nb.run(0)
    talk(nb, "common")
    theirs = nb.save()
    (record,) = (output["data"][MIME] for output in theirs["cells"][0]["outputs"] if MIME in output["data"])
    record["messages"].append({**record["messages"][-1], "id": "theirs", "parts": [{"type": "text", "text": "theirs"}]})
    talk(nb, "mine")
    nb.close()
    nb.path.write_text(json.dumps(theirs))
    nb = reopen(nb)
    nb.run(0)
    assert nb.value(TEXTS) == ["say common", "common", "theirs", "say mine", "mine"]

    nb.chat().menu("Delete")
    nb.chat().button("Delete").click()
    until(lambda: saved_html(nb.json()) and not saved_texts(nb.json()))
    until(lambda: nb.agents.received("session/delete"))
    assert not any(b"common" in file.read_bytes() for file in (nb.folder / ".data").rglob("*.sqlite"))
    nb = reopen(nb)
    nb.run(0)
    assert nb.value(TEXTS) == []


def test_the_browser_offers_its_copy_when_a_remote_kernel_has_none(notebook):
    nb = notebook(CHAT)
    nb.run(0)
    talk(nb, "the only copy")
    move_to_another_machine(nb)
    nb.run(0)
    nb.chat().button("Restore it").click()
    expect(nb.chat().log).to_contain_text("the only copy")


def test_long_chats_are_paged_and_large_output_is_cut_with_a_mark(notebook):
    turns = "for n in range(60): chat.ask(f'say reply {n}')\nchat.ask(script({'tool_output': 100_000}));"
    nb = notebook("chat = Chat(bot(), save='full'); chat", turns)
    nb.run(0)
    nb.run(1)
    until(lambda: "characters cut" in saved_html(nb.json()))
    saved = nb.save()
    assert "x" * 10_000 not in json.dumps(saved)
    assert saved_texts(saved) == nb.value(TEXTS)
    move_to_another_machine(nb)
    nb.run(0)
    assert (nb.value("len(chat.messages)"), nb.value("chat.cost")) == (122, pytest.approx(1.83))


def test_large_replies_get_pages_of_their_own_which_later_turns_leave_alone(notebook):
    nb = notebook(CHAT, "for n in range(55): chat.ask(script({'say': f'{n} ' + 'x' * 80_000}))")
    nb.run(0)
    nb.run(1)
    nb.value("chat.ask('say after the large ones').text")
    wait_for_last_page(nb, "after the large ones")
    before = bundles(nb.json())
    assert [len(page[MIME]["messages"]) for page in before] == [1] * 109 + [3]
    expect(nb.page.get_by_text("Show more outputs")).to_be_attached()
    expect(nb.page.get_by_text("Show more outputs")).to_be_hidden()

    talk(nb, "one more")
    assert bundles(nb.json())[:-1] == before[:-1]
    said, saved = nb.value(TEXTS), nb.save()
    assert saved_texts(saved) == said

    # Running the cell clears its outputs. The browser puts them back from its backup, but for one that it has lost.
    nb.restart()
    nb.page.evaluate(LOSE_PAGE, 7)
    nb.value(f"exec({COUNT_DRAWN!r})")
    nb.run(0)
    wait_for_last_page(nb, "one more")
    assert nb.value("drawn") == [7]
    again = nb.json()
    assert [page[MIME] for page in bundles(again)] == [page[MIME] for page in bundles(saved)]
    before, after = (each["cells"][0]["outputs"][-1]["metadata"]["notebook_chat"]["anchor"] for each in (saved, again))
    assert saved_html(again) == saved_html(saved).replace(before, after)
    move_to_another_machine(nb)
    nb.run(0)
    assert nb.value(TEXTS) == said


def test_a_notebook_saved_in_format_1_opens_whole(notebook):
    nb = notebook("")
    nb.close()
    shutil.copy(ROOT / "tests/fixtures/format-1.ipynb", nb.path)
    nb = reopen(nb)
    nb.run(0)
    assert nb.value("[chat.title, chat.roster, chat.active, chat.cost]") == ["Cleaning", ["Ada", "Bo"], "Bo", 0.06]
    parts = [["text"], ["thinking", "text", "tool", "text"], ["text"], ["text"]]
    assert nb.value("[[part.type for part in message.parts] for message in chat.messages]") == parts
    assert nb.value("chat.ask('hello').model") == "deep"
