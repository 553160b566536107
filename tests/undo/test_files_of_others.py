"""Undo leaves alone what a person, or a job beside the agent, wrote."""

import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from notebook_chat import AgentError
from tests.kernel.support import run, yes
from tests.support.scripted import script, until
from tests.undo.file_support import edit, file_bot, listed, obstacles, shell, write


@pytest.fixture
def chat(make_chat, names):
    return make_chat(file_bot(), kernel="auto")


@pytest.fixture
def job(names):
    """Another process. It runs its command while the agent's code is in `wait()`."""
    with subprocess.Popen(["sh"], stdin=subprocess.PIPE, text=True) as process:
        yield lambda command: names.update(wait=lambda *_: process.communicate(command))


def save_in_an_editor(name):
    subprocess.run(["tee", name], input=b"the person's", stdout=subprocess.DEVNULL, check=True)


def test_a_job_s_files_are_not_the_turn_s_for_being_named(chat, job):
    write({"train.log": "1\n", "loss.log": "1\n"})
    sqlite3.connect("runs.db").close()
    with closing(sqlite3.connect("later.db")) as later:
        later.execute("create table t (a)")
    job("echo 2 >> train.log; echo 2 >> loss.log; echo weights > model.pt; cat later.db > runs.db")
    code = """
import json, sqlite3
logs, last = ['train.log'], 'loss.log'
sqlite3.connect('runs.db').close()
with open('config', 'w') as _: json.dump(logs, _); _.write(last)
wait('model.pt')
"""
    reply = chat.ask(run(code))
    assert listed(reply).keys() == {"config", "train.log", "loss.log", "model.pt", "runs.db"}
    assert [change.name for change in chat.undo() if change.kind == "file"] == ["config"]
    chat.undo(reply, only="train.log")
    assert Path("train.log").read_text() == "1\n"


def test_a_log_that_is_held_open_goes_on_after_undo(chat):
    with open("train.log", "ab", buffering=0) as log:
        log.write(b"1\n")
        chat.ask(run("with open('train.log', 'a') as _: _.write('agent')"))
        chat.undo()
        log.write(b"2\n")
    assert Path("train.log").read_text() == "1\n2\n"


def test_the_person_s_edit_of_a_script_that_the_agent_runs_is_not_lost_unasked(chat):
    def edit_meanwhile(request):
        if Path("a.py").read_text() == "1\n":
            until(lambda: chat.messages[-1].changes)  # the edit has been noted
            save_in_an_editor("a.py")
        return True

    for command in ("cat a.py", "sed -i s/x/y/ a.py"):
        write({"a.py": "0\n"})
        chat.ask(script(*edit("a.py", "0", "1", "echo 1 > a.py"), *shell(command)), approve=edit_meanwhile)
        with pytest.raises(AgentError, match=r"a\.py was changed again"):
            chat.undo()

    write({"a.py": "0\n"})
    steps = [*edit("a.py", "0", "1", "echo 1 > a.py"), *shell("touch b; until [ -e go ]; do cat a.py; done")]
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(chat.ask, script(*steps), approve=yes)
        until(Path("b").exists)
        save_in_an_editor("a.py")
        Path("go").touch()
        waiting.result()
    with pytest.raises(AgentError, match=r"a\.py was changed again"):
        chat.undo()


def test_an_edit_that_failed_does_not_own_the_change_that_made_it_fail(chat):
    write({"a.py": "x = 1\n"})
    chat.configure(mode="auto")
    *steps, end = edit("a.py", "x = 1", "x = 2", "true", asks=False)
    end = {key: value | {"status": "failed"} for key, value in end.items()}
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(chat.ask, script({"gate": ".agent/go"}, *steps, end))
        until(lambda: any(one.files.early_backups for one in chat._room.ledger._sources["file"]._followers.values()))
        save_in_an_editor("a.py")
        Path(".agent/go").touch()
        assert listed(waiting.result()) == {}


def test_a_file_moved_from_where_undo_does_not_reach_is_not_removed(chat, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("HF_HOME", str(cache := tmp_path_factory.mktemp("cache")))
    write({".ipynb_checkpoints/a.ipynb": "only copy", cache / "model": "only copy"})
    code = """
import os
os.rename('.ipynb_checkpoints/a.ipynb', 'a.ipynb'); os.rename(os.environ['HF_HOME'] + '/model', 'model')
open(os.environ['HF_HOME'] + '/part', 'w').close(); os.rename(os.environ['HF_HOME'] + '/part', 'download')
"""
    assert obstacles(chat.ask(run(code))).keys() == {"a.ipynb", "model"}


def test_a_line_for_many_scanned_files_only_brings_back_removed_ones(chat):
    write({f"old{n}": "x" for n in range(60)})
    reply = chat.ask(script(*shell("rm old*; touch epoch1 epoch2")), approve=yes)
    chat.undo(reply, only=[change for change in reply.changes if change.undoable])
    assert len(list(Path().glob("old*"))) == 60
    assert len(list(Path().glob("epoch*"))) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf_8_are_told_apart(chat):
    reply = chat.ask(script(*shell(r"""touch "$(printf '\350')" "$(printf '\351')" """)), approve=yes)
    chat.undo(reply, only=reply.changes[0])
    assert (os.path.exists(b"\xe8"), os.path.exists(b"\xe9")) == (False, True)
    assert list(listed(reply)) == [r"\xe8", r"\xe9"]
