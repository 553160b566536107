"""Which chat a cell means, in real kernels that no browser is attached to."""

import json
import shutil
import sqlite3
import subprocess
import sys

import pytest

from tests.kernel.real_kernel import Kernel
from tests.support.lab import ROOT, notebook_json
from tests.support.saved import MIME
from tests.support.scripted import Agents

NAMED, UNNAMED = "chat = Chat(bot(), name='sales'); chat", "chat = Chat(bot()); chat"
SAID = "[message.text for message in chat.messages if message.role == 'person']"
TITLES = "[entry.title for entry in do(chat, 'list_history').entries]"


@pytest.fixture
def start(tmp_path):
    """Starts a kernel for a notebook, which is made if it is not there, and runs its first cell."""
    kernels = []

    def start(name, source=NAMED, run=True, **options):
        if not (tmp_path / name).exists():
            (tmp_path / name).write_text(json.dumps(notebook_json(source)))
        kernels.append(kernel := Kernel(tmp_path, **{"notebook": name} | options))
        kernel.run("from tests.api.viewer import begin, do")
        if run:
            kernel.run(source, cellId="cell-0")
        return kernel

    yield start
    for kernel in kernels:
        kernel.close(now=True)


def save_and_close(kernel, path):
    """With the chat's latest output in the first cell."""
    kernel.run("chat.close()")
    content = [message["content"] for message in kernel.messages if MIME in message["content"].get("data", {})][-1]
    saved = json.loads(path.read_text())
    saved["cells"][0]["outputs"] = [{"output_type": "display_data", "data": content["data"], "metadata": {}}]
    path.write_text(json.dumps(saved))


def test_deleting_an_imported_copy_leaves_the_original_whole(start):
    kernel = start("a.ipynb")
    kernel.run("chat.ask('one'); file = chat.export('a.json'); chat.ask('two')")
    kernel.run("other = Chat(name='other'); other.load(file); do(other, 'delete')", cellId="cell-1")
    kernel.restart()
    kernel.run(NAMED, cellId="cell-0")
    assert kernel.value(SAID) == ["one", "two"]


@pytest.mark.parametrize("save", [True, "local"])
def test_a_new_notebook_under_a_renamed_one_s_name_has_its_own_chat(start, tmp_path, save):
    source = f"chat = Chat(bot(), name='sales', save={save!r}); chat"
    kernel = start("Untitled.ipynb", source)
    kernel.run("chat.budget = 4; chat.ask('earlier'); do(chat, 'new_chat'); chat.ask('private');")
    save_and_close(kernel, tmp_path / "Untitled.ipynb")
    (tmp_path / "Untitled.ipynb").rename(tmp_path / "renamed.ipynb")
    assert start("Untitled.ipynb", source).value(f"[{SAID}, {TITLES}]") == [[], []]
    assert start("renamed.ipynb", source).value(f"[{SAID}, {TITLES}, chat.budget]") == [["private"], ["earlier"], 4]


def test_the_original_keeps_its_history_though_its_duplicate_runs_first(start, tmp_path):
    kernel = start("a.ipynb")
    kernel.run("chat.ask('earlier'); do(chat, 'new_chat'); chat.configure(mode='auto'); chat.ask('carried');")
    save_and_close(kernel, tmp_path / "a.ipynb")
    shutil.copy(tmp_path / "a.ipynb", tmp_path / "duplicate.ipynb")
    (tmp_path / "a.ipynb").rename(tmp_path / "renamed.ipynb")
    for name, history, mode in (("duplicate.ipynb", [], "ask"), ("renamed.ipynb", ["earlier"], "auto")):
        kernel = start(name)
        assert kernel.value(f"[{SAID}, {TITLES}]") == [["carried"], history]
        kernel.run("chat.ask('hello');")
        assert Agents(tmp_path).received("session/prompt")[-1]["config"]["mode"] == mode


def test_a_move_that_is_not_sure_keeps_the_history_and_asks_for_the_mode_again(start, tmp_path):
    kernel = start("a.ipynb")
    kernel.run("chat.ask('earlier'); do(chat, 'new_chat'); chat.configure(mode='auto'); chat.ask('carried');")
    save_and_close(kernel, tmp_path / "a.ipynb")
    shutil.copy(tmp_path / "a.ipynb", tmp_path / "b.ipynb")
    (tmp_path / "a.ipynb").unlink()
    kernel = start("b.ipynb")
    assert kernel.value(f"[{SAID}, {TITLES}]") == [["carried"], ["earlier"]]
    kernel.run("chat.ask('hello');")
    assert Agents(tmp_path).received("session/prompt")[-1]["config"]["mode"] == "ask"
    assert Agents(tmp_path).received("session/load") == []


def test_a_transcript_that_only_the_file_has_survives_a_change_of_name(start, tmp_path):
    kernel = start("a.ipynb")
    kernel.run("chat.ask('from a colleague');")
    save_and_close(kernel, tmp_path / "a.ipynb")
    shutil.rmtree(tmp_path / ".data")
    kernel = start("a.ipynb", NAMED.replace("sales", "sales-2026"))
    save_and_close(kernel, tmp_path / "a.ipynb")
    assert start("a.ipynb").value(SAID) == ["from a colleague"]


def test_history_keeps_a_chat_whose_cell_is_gone_through_a_rename(start, tmp_path):
    kernel = start("a.ipynb")
    kernel.run("chat.ask('from a deleted cell');")
    save_and_close(kernel, tmp_path / "a.ipynb")
    start("a.ipynb").run("chat.close()")
    (tmp_path / "a.ipynb").write_text(json.dumps(notebook_json("")))
    (tmp_path / "a.ipynb").rename(tmp_path / "b.ipynb")
    assert start("b.ipynb", NAMED.replace("sales", "other")).value(TITLES) == ["from a deleted cell"]


def test_a_conversation_whose_notebook_is_gone_can_be_found_exported_and_deleted(start, tmp_path):
    kernel = start("gone.ipynb")
    kernel.run("chat.ask('Über the quarterly figures'); do(chat, 'new_chat'); chat.ask('unrelated'); chat.close()")
    (tmp_path / "gone.ipynb").unlink()
    kernel = start("a.ipynb")
    kernel.run("(found,) = do(chat, 'search_history', query='über THE').entries")
    assert kernel.value("[found.notebook, found.notebook_gone]") == [str(tmp_path / "gone.ipynb"), True]
    assert "quarterly" in kernel.value("do(chat, 'export', format='md', entry=found.id).text")
    kernel.run("do(chat, 'delete', entry=found.id)")
    assert kernel.value("[entry.title for entry in do(chat, 'search_history', query='').entries]") == ["unrelated"]
    assert not any(b"quarterly" in file.read_bytes() for file in (tmp_path / ".data").rglob("*.*"))


def test_vs_code_s_notebooks_stay_apart_after_a_reset(start, tmp_path):
    for name in ("a.ipynb", "b.ipynb"):
        kernel = start(name, run=False, notebook=None)
        kernel.run(f"__vsc_ipynb_file__ = {str(tmp_path / name)!r}")
        kernel.run("%reset -f\nfrom notebook_chat import Chat\nfrom tests.support.scripted import bot")
        kernel.run(f"{NAMED}.ask({name!r});", cellId=f"vscode-notebook-cell:{tmp_path / name}#W0sZmlsZQ%3D%3D")
        assert kernel.value(SAID) == [name]


def test_without_a_path_or_cell_ids_the_earlier_chat_is_offered(start, tmp_path):
    kernel = start("a.ipynb", run=False, notebook=None, env={"JPY_SESSION_NAME": f"{tmp_path}/"})
    kernel.run(UNNAMED)
    kernel.run("chat.ask('in nbclassic');")
    kernel.restart()
    kernel.run(UNNAMED)
    kernel.run("from tests.api.viewer import do\nbanner = until(lambda: do(chat, 'hello').state.banners)[0]")
    kernel.run("do(chat, 'close_banner', banner=banner.id, action=0)")
    assert kernel.value(SAID) == ["in nbclassic"]


def jupytext(*arguments):
    subprocess.run([sys.executable, "-m", "jupytext", "--quiet", *arguments], check=True)


@pytest.mark.parametrize(("formats", "text"), [("ipynb,py:percent", "d.py"), ("ipynb,code//py:percent", "code/d.py")])
def test_a_paired_notebook_has_one_chat_by_either_file(start, tmp_path, formats, text):
    kernel = start("d.ipynb")
    kernel.run("chat.ask('by the ipynb');")
    save_and_close(kernel, tmp_path / "d.ipynb")
    jupytext("--set-formats", formats, tmp_path / "d.ipynb")
    kernel = start(text, run=False)
    kernel.run(f"{NAMED}.ask('by the text'); chat.close()", cellId="made-up-at-each-opening")
    assert start("d.ipynb").value(SAID) == ["by the ipynb", "by the text"]


def test_two_text_notebooks_do_not_share_a_name(start, tmp_path):
    for name in ("a.py", "b.py"):
        (tmp_path / name).write_text(f"# %%\n{NAMED}\n")
        kernel = start(name)
        kernel.run(f"chat.ask({name!r});")
        assert kernel.value(SAID) == [name]


@pytest.mark.parametrize("fault", ["deleted", "put back"])
def test_a_journal_that_vanishes_or_falls_behind_is_filled_again(start, tmp_path, fault):
    source = "chat = Chat(bot(), save='local'); chat"
    kernel = start("a.ipynb", source)
    kernel.run("chat.ask('one');")
    shutil.copytree(tmp_path / ".data", tmp_path / "backup")
    kernel.run("chat.ask('two');")
    shutil.rmtree(tmp_path / ".data")
    if fault == "put back":
        shutil.copytree(tmp_path / "backup", tmp_path / ".data")
    kernel.run("chat.ask('three');")
    kernel.restart()
    kernel.run(source, cellId="cell-0")
    assert kernel.value(f"[{SAID}, chat.cost]") == [["one", "two", "three"], pytest.approx(0.09)]


def test_what_is_said_after_another_kernel_deleted_the_conversation_is_kept(start):
    first = start("a.ipynb")
    first.run("chat.ask('regretted');")
    start("a.ipynb").run("do(chat, 'delete'); chat.close()")
    first.run("chat.ask('since');")
    first.run("chat.close()")
    assert start("a.ipynb").value(f"[{SAID}, {TITLES}]") == [["since"], []]


def test_a_clock_that_goes_back_brings_back_no_old_model_or_title(start, tmp_path):
    kernel = start("a.ipynb")
    kernel.run("chat.configure(model='swift'); chat.title = 'Old'; chat.ask('hello');")
    save_and_close(kernel, tmp_path / "a.ipynb")
    kernel = start("a.ipynb")
    kernel.run("import time\ntime.time = lambda now=time.time: now() - 3600")
    kernel.run("chat.configure(model='deep'); chat.title = 'New'; chat.close()")
    assert start("a.ipynb").value("[chat.title, chat.ask('hello').model]") == ["New", "deep"]


def first_release_in(folder):
    journals, path = folder / ".data/notebook_chat/journals", folder / "analysis.ipynb"
    shutil.copytree(ROOT / "tests/fixtures/journals-0.1", journals)
    (journals / "analysis.ipynb").rename(path)
    for file in journals.glob("*.sqlite"):  # they were written with the notebook elsewhere
        with sqlite3.connect(file) as journal:
            journal.execute("UPDATE chat SET json = json_set(json, '$.notebook', ?)", [str(path)])
        journal.close()
    return path


@pytest.mark.parametrize("interrupted", [False, True])
def test_the_journals_of_the_first_release_open_whole(start, tmp_path, interrupted):
    path = first_release_in(tmp_path)
    for file in tmp_path.rglob("*.sqlite") if interrupted else ():
        file.with_suffix(".home").write_text('{"journal": "')
    first, second = (cell["source"] for cell in json.loads(path.read_text())["cells"])
    kernel = start("analysis.ipynb", first)
    assert kernel.value(f"[{SAID}, chat.title, chat.budget]") == [["say current", "hang"], "Cleaning", 5]
    assert kernel.value(TITLES) == ["say earlier", "say confidential"]
    assert kernel.value("[item.text for item in do(chat, 'hello').state.queue]") == ["say waiting"]
    kernel.run("chat.ask('hello');")
    assert Agents(tmp_path).received("session/load") != []
    assert Agents(tmp_path).received("session/prompt")[0]["config"]["mode"] == "plan"
    kernel.run(second, cellId="cell-1")
    assert kernel.value("private.messages[-1].text") == "confidential"


def said(kernel, *chats):
    return [kernel.value(SAID.replace("chat.", f"{chat}.")) for chat in chats]


def ids(kernel, *chats):
    return [kernel.value(f"json.loads({chat}.export('id.json').read_text())['id']") for chat in chats]


def test_a_cell_s_chats_keep_to_their_lines(start):
    kernel = start("a.ipynb", "a = Chat(bot())\nb = Chat(bot())")
    kernel.run("a.ask('A'); b.ask('B');")
    kernel.run("b = Chat(bot())\nc = Chat(bot())\na = Chat(bot())", cellId="cell-0")
    assert said(kernel, *"abc") == [["A"], ["B"], []]


def test_a_chat_that_is_not_saved_leaves_its_neighbour_s_alone(start):
    source = "scratch = Chat(bot(), save=False)\nchat = Chat(bot()); chat"
    kernel = start("a.ipynb", source)
    kernel.run("import json; chat.ask('kept');")
    held = [None, *ids(kernel, "chat")]
    kernel.restart()
    kernel.run(source, cellId="cell-0", notebook_chat=held)
    assert said(kernel, "scratch", "chat") == [[], ["kept"]]


@pytest.mark.parametrize("journals", [True, False])
def test_a_chat_that_is_not_displayed_leaves_its_neighbour_s_alone(start, tmp_path, journals):
    source = "helper = Chat(bot())\nchat = Chat(bot())\nchat"
    kernel = start("a.ipynb", source, run=False)
    kernel.run(source)
    kernel.run("helper.ask('helper'); chat.ask('main'); helper.close()")
    save_and_close(kernel, tmp_path / "a.ipynb")
    kernel.restart()
    if not journals:
        shutil.rmtree(tmp_path / ".data")
    kernel.run(source)
    assert said(kernel, "helper", "chat") == [["helper"] * journals, ["main"]]


def test_chats_that_threads_make_are_never_resumed_by_another(start):
    source = """from concurrent.futures import ThreadPoolExecutor
def one(row):
    (chat := Chat(bot())).ask(row)
    return len(chat.messages)
with ThreadPoolExecutor(2) as pool: counts = list(pool.map(one, "ab"))"""
    kernel = start("a.ipynb", source)
    kernel.run(source, cellId="cell-0")
    assert kernel.value("counts") == [2, 2]


def test_cells_that_are_numbered_afresh_keep_their_chats(start, tmp_path):
    kernel, sources = start("a.ipynb", run=False), ["a = Chat(bot())", "b = Chat(bot())"]
    for number, source in enumerate(sources):
        kernel.run(source, cellId=str(number))
    kernel.run("import json; a.ask('A'); b.ask('B');")
    pulled = notebook_json("rows = 3", *sources)
    for number, (cell, chat) in enumerate(zip(pulled["cells"], [None, *ids(kernel, "a", "b")], strict=True)):
        cell |= {"id": str(number), "metadata": {"notebook_chat": [chat]} if chat else {}}
    (tmp_path / "a.ipynb").write_text(json.dumps(pulled))
    for cell in pulled["cells"]:
        kernel.run(cell["source"], cellId=cell["id"], **cell["metadata"])
    assert said(kernel, "a", "b") == [["A"], ["B"]]


def test_deleting_from_history_ends_that_conversation_s_queue(start):
    kernel = start("a.ipynb")
    kernel.run("chat.post('hang'); chat.post('regretted'); chat.close()")
    start("a.ipynb", NAMED.replace("sales", "other")).run(
        "do(chat, 'delete', entry=do(chat, 'list_history').entries[0].id)"
    )
    assert start("a.ipynb").value(f"[{SAID}, len(do(chat, 'hello').state.queue)]") == [[], 0]


def test_a_notebook_that_moved_out_of_sight_loses_nothing_to_a_duplicate_or_a_reader(start, tmp_path):
    kernel = start("a.ipynb")
    kernel.run("chat.ask('earlier'); do(chat, 'new_chat'); chat.ask('mine');")
    save_and_close(kernel, tmp_path / "a.ipynb")
    shutil.copy(tmp_path / "a.ipynb", tmp_path / "duplicate.ipynb")
    (tmp_path / ".hidden").mkdir()
    (tmp_path / "a.ipynb").rename(tmp_path / ".hidden/a.ipynb")
    start("reader.ipynb").run("do(chat, 'open_history', entry=do(chat, 'search_history', query='mine').entries[0].id)")
    start("duplicate.ipynb").run("chat.ask('only in the duplicate'); chat.close()")
    assert start(".hidden/a.ipynb").value(f"[{SAID}, {TITLES}]") == [["mine"], ["earlier"]]


def test_delete_after_a_move_that_is_not_sure_leaves_no_copy(start, tmp_path):
    kernel = start("a.ipynb")
    kernel.run("chat.ask('regretted');")
    save_and_close(kernel, tmp_path / "a.ipynb")
    shutil.copy(tmp_path / "a.ipynb", tmp_path / "b.ipynb")
    (tmp_path / "a.ipynb").unlink()
    start("b.ipynb").run("do(chat, 'delete'); chat.close()")
    assert not any(b"regretted" in file.read_bytes() for file in (tmp_path / ".data").rglob("*.*"))


def test_what_a_colleague_added_to_a_copy_survives_a_change_of_name(start, tmp_path):
    kernel = start("a.ipynb")
    kernel.run("chat.ask('mine');")
    save_and_close(kernel, tmp_path / "a.ipynb")
    (tmp_path / "b.ipynb").write_text((tmp_path / "a.ipynb").read_text().replace("mine", "theirs"))
    save_and_close(start("b.ipynb", NAMED.replace("sales", "sales-2026")), tmp_path / "b.ipynb")
    assert start("b.ipynb").value(SAID) == ["theirs"]


def test_without_a_path_a_name_opens_no_chat_that_another_notebook_carries(start, tmp_path):
    kernel = start("a.ipynb", notebook=None)
    kernel.run("chat.ask('private');")
    save_and_close(kernel, tmp_path / "a.ipynb")
    assert start("a.ipynb", notebook=None).value(SAID) == ["private"]
    assert start("b.ipynb", notebook=None).value(SAID) == []


def test_a_new_notebook_at_the_old_path_gets_no_journal_of_the_first_release(start, tmp_path):
    path = first_release_in(tmp_path)
    (tmp_path / "done").mkdir()
    path.rename(tmp_path / "done/analysis.ipynb")
    source = "chat = Chat(bot(), name='private'); chat"
    assert start("analysis.ipynb", source).value(SAID) == []
    kernel = start("done/analysis.ipynb", run=False)
    kernel.run(source, cellId="cell-1")
    assert kernel.value(SAID) == ["say confidential"]
