"""Files that an agent changes with its own edit tools and its shell."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from notebook_chat import AgentError
from notebook_chat.undo.files import limits
from notebook_chat.undo.source import SHELL_CAUTION, SHELL_NOTE
from tests.kernel.support import tool, yes
from tests.support.scripted import script, until
from tests.undo.file_support import edit, file_bot, listed, notes, obstacles, own_tool, shell, tree, write


def work(chat, *steps):
    return chat.ask(script(*steps), approve=yes)


@pytest.fixture
def chat(make_chat, names):
    return make_chat(file_bot(), kernel="off")


@pytest.fixture
def pool():
    pool = ThreadPoolExecutor()
    yield pool
    pool.shutdown(wait=False)


def test_edits_that_were_asked_about_are_undone(chat, pool):
    write({"a.py": "x = 1\ny = 1\n", "gone": "g", "old": "o"})
    before = tree()
    reply = work(
        chat,
        *edit("a.py", "x = 1", "x = 2", "printf 'x = 2\\ny = 1\\n' > a.py"),
        *edit("a.py", "y = 1", "y = 1\nz", "echo z >> a.py"),
        *edit("pkg/b.py", None, "b\n", "mkdir pkg; echo b > pkg/b.py"),
        *own_tool("rm gone", kind="delete", locations=[{"path": "gone"}]),
        *own_tool("mv old new", kind="move", locations=[{"path": "old"}, {"path": "new"}]),
    )
    assert listed(reply) == {
        "a.py": "edited · +2 −1 lines",
        "gone": "removed",
        "new": "moved from old",
        "pkg/b.py": "new · 2 bytes",
    }
    chat.undo()
    assert tree() == before


def test_an_edit_that_was_refused_is_not_the_turn_s(chat):
    def refuse_and_edit(request):
        write({"a.py": "the person's"})
        return False

    write({"a.py": "x = 1"})
    assert chat.ask(script(*edit("a.py", "x = 1", "x = 2", "echo x = 2 > a.py")), approve=refuse_and_edit).changes == []


def test_an_edit_heard_of_too_late_goes_back_only_if_its_old_bytes_are_certain(chat):
    write({"whole": "x = 1\n", "part": "top\nx = 1\n", "written": "old", "gone": "g"})
    reply = work(
        chat,
        *edit("whole", "x = 1\n", "x = 2\n", "echo x = 2 > whole", late=True),
        *edit("part", "x = 1", "x = 2", "printf 'top\\nx = 2\\n' > part", late=True),
        *edit("written", None, "new\n", "echo new > written", late=True),
        *own_tool("rm gone", kind="delete", locations=[{"path": "gone"}], late=True),
    )
    assert obstacles(reply) == dict.fromkeys(
        ["part", "written", "gone"], "It was changed before it could be backed up."
    )
    assert [change.name for change in chat.undo()] == ["whole"]
    assert Path("whole").read_text() == "x = 1\n"


def test_a_file_that_is_seen_just_as_it_is_emptied_is_not_put_back_empty(chat, pool):
    write({"a": ""})  # as it then looks: it has lost its size, and still has its old time
    begin, *rest = edit("a", "x = 1\n", "x = 2\n", "echo x = 2 > a", asks=False)
    waiting = pool.submit(work, chat, begin, {"gate": ".agent/go"}, *rest)
    until(lambda: any(one.files.busy for one in chat._room.ledger._sources["file"]._followers.values()))
    Path(".agent/go").touch()
    waiting.result()
    chat.undo()
    assert Path("a").read_text() == "x = 1\n"


def test_in_a_mode_that_does_not_ask_the_folder_is_backed_up_ahead(chat, pool):
    write({"part": "top\nx = 1\n", "gone": "g"})
    before = tree()
    chat.configure(mode="auto")
    steps = [
        *edit("part", "x = 1", "x = 2", "printf 'top\\nx = 2\\n' > part", late=True),
        *edit("new", None, "n\n", "echo n > new", late=True),
        *shell("rm gone", late=True),
    ]
    waiting = pool.submit(work, chat, {"gate": ".agent/go"}, *steps)
    until(
        lambda: any(len(one.files.early_backups) == 2 for one in chat._room.ledger._sources["file"]._followers.values())
    )
    Path(".agent/go").touch()
    reply = waiting.result()
    chat.undo(reply, only=["part", "new", "gone"])
    assert tree() == before


def test_a_command_s_files_go_back_only_when_picked(chat):
    cautions = []
    write(dict.fromkeys(["a", "b", "same", "d/e", "n.ipynb", ".git/HEAD"], "old\n"))
    before = tree()
    command = "echo newer > a; mv b c; echo old > same; rm -r d; echo new | tee n.ipynb .git/HEAD"
    reply = chat.ask(script(*shell(command)), approve=lambda request: not cautions.append(request.caution))
    assert listed(reply) == {
        "a": "changed during this turn · overwritten · 4 → 6 bytes",
        "c": "changed during this turn · moved from b",
        "d/e": "changed during this turn · removed",
    }
    assert (cautions, reply.change_notes) == ([SHELL_CAUTION], [SHELL_NOTE])
    assert chat.undo() == []
    chat.undo(reply, only=["a", "c", "d/e"])
    assert tree() == before | {"n.ipynb": tree()["n.ipynb"]}


def test_a_command_heard_of_too_late_is_owned_up_to(chat):
    write({"a": "old", "b": "old"})
    chat.ask("say hello")
    reply = work(chat, *shell("echo new > a; rm b", late=True))
    assert obstacles(reply) == {"a": "It was changed before it could be backed up."}
    assert "began before the working folder was scanned" in notes(reply)


def test_an_edit_and_a_command_on_one_file_are_told_apart(chat):
    write({"a": "0\n", "b": "0\n"})
    reply = work(
        chat,
        *shell("echo 1 > a"),
        *edit("a", "1", "2", "echo 2 > a"),
        *edit("b", "0", "1", "echo 1 > b"),
        *shell("echo formatted > b"),
    )
    chat.undo()
    assert (Path("a").read_text(), Path("b").read_text()) == ("1\n", "0\n")
    chat.undo(reply, only=[change for change in reply.changes if change.scanned])
    assert Path("a").read_text() == "0\n"


def test_the_person_s_edit_between_two_of_the_agent_s_is_not_lost_unasked(chat, pool):
    write({"c": "0\n"})
    steps = [*edit("c", "0", "1", "echo 1 > c"), {"gate": ".agent/go"}, *edit("c", "p", "q", "echo q > c")]
    waiting = pool.submit(work, chat, *steps)
    until(lambda: chat.messages and chat.messages[-1].changes)  # the card fills in while the turn goes on
    write({"c": "person", ".agent/go": ""})
    waiting.result()
    with pytest.raises(AgentError, match="c was changed again"):
        chat.undo()


def test_a_scan_that_is_cut_short_says_so_and_invents_nothing(chat, monkeypatch):
    monkeypatch.setattr(limits, "SCAN_SUBFOLDER_ENTRIES", 5)
    write({f"images/{n}": "x" for n in range(20)})
    first = os.listdir("images")[0]
    reply = work(chat, *shell(f"rm images/{first}; touch top"))
    assert listed(reply).keys() == {f"images/{first}", "top"}
    assert "cut short" in notes(reply)


def test_each_turn_owns_what_it_wrote(make_chat, names, pool):
    slow, quick = make_chat(file_bot("Slow")), make_chat(file_bot("Quick"), kernel="auto")
    command = "touch slow; until [ -e .agent/go ]; do sleep 0.01; done"
    waiting = pool.submit(work, slow, *shell(command))
    until(Path("slow").exists)
    steps = [tool("run_python", code="open('by_code', 'w').close()"), *edit("by_edit", None, "", "touch by_edit")]
    assert listed(work(quick, *steps)).keys() == {"by_code", "by_edit"}
    write({"by_person": "x", ".agent/go": ""})
    assert listed(waiting.result()).keys() == {"slow"}


def test_a_stopped_turn_lists_what_it_had_done(chat, pool):
    write({"a": "old"})
    waiting = pool.submit(work, chat, *edit("a", "old", "new", "echo new > a")[:2], {"say": "Done"}, {"gate": "never"})
    until(lambda: chat.messages and chat.messages[-1].text == "Done")
    chat.stop()
    assert listed(waiting.result()) == {"a": "edited · +1 −1 lines"}
    chat.undo()
    assert Path("a").read_text() == "old"
