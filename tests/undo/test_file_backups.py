"""Backups are private and bounded, and end with the kernel."""

import os
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from notebook_chat import AgentError, background
from notebook_chat.conversation.changes import FREED
from notebook_chat.undo.files import backup_folder, backups, limits
from notebook_chat.undo.source import SWITCHED_OFF
from tests.kernel.support import run, tool_bot, yes
from tests.support.scripted import script, until
from tests.undo.file_support import file_bot, listed, obstacles, shell, write

ROOT = str(Path(__file__).parents[2])


def folders(pid=None):
    return list(Path(backup_folder.parent()).glob(f"notebook-chat-undo-*-{pid or os.getpid()}-*"))


def overwrite(name):
    return run(f"__import__('pathlib').Path({name!r}).write_text('agent')")


@pytest.fixture(autouse=True)
def without_clones(monkeypatch):
    """Clones are beyond the bounds."""
    monkeypatch.setattr(backups, "clone", lambda source, target: False)
    until(lambda: not folders())


def test_backups_are_private_counted_and_freed(chat):
    write({"a": "x" * 1000})
    reply = chat.ask(overwrite("a"))
    assert [stat.S_IMODE(folder.stat().st_mode) for folder in folders()] == [0o700]
    assert chat._room.ledger.size == 1000
    background.soon(chat._room.ledger.free)
    until(lambda: not folders() and not chat._room.ledger.size)
    assert obstacles(reply) == {"a": FREED}


def test_with_undo_off_changes_are_listed_and_nothing_is_copied(make_chat, names):
    write({"a": "first", "b": "first"})
    chat = make_chat(file_bot(), kernel="auto", undo=False)
    assert obstacles(chat.ask(overwrite("a"))) == {"a": SWITCHED_OFF}
    assert obstacles(chat.ask(script(*shell("rm b")), approve=yes)) == {"b": SWITCHED_OFF}
    assert not folders()


def test_the_oldest_backups_make_way(chat, monkeypatch):
    monkeypatch.setattr(limits, "BACKUPS_BYTES", 2500)
    write(dict.fromkeys("abc", "x" * 1000))
    replies = [chat.ask(overwrite(name)) for name in "abc"]
    assert list(map(obstacles, replies)) == [{"a": "The backup made room for newer ones."}, {}, {}]
    assert chat._room.ledger.size == 2000


def test_a_file_too_large_is_foreseen_yet_can_be_moved_back(make_chat, names, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 500)
    monkeypatch.setattr(limits, "EARLY_BACKUP_FILE_BYTES", 100)
    write(dict.fromkeys("ab", "x" * 1000))
    chat, cautions = make_chat(tool_bot()), []
    reply = chat.ask(overwrite("a"), approve=lambda request: not cautions.append(request.caution))
    assert cautions == ["a (1 kB) is too large to back up, so this cannot be undone."]
    with pytest.raises(AgentError, match="too large to back up"):
        chat.undo(reply)

    reply = chat.ask(run("__import__('os').rename('b', 'c')"), approve=yes)
    assert (listed(reply), chat._room.ledger.size) == ({"c": "moved from b"}, 0)
    chat.undo()
    assert Path("b").read_text() == "x" * 1000


def test_a_folder_s_backups_are_reused_while_its_files_stand(make_chat):
    write({"a": "same", "b": "first"})
    chat = make_chat(file_bot())
    chat.ask(script(*shell("true")), approve=yes)
    (folder,) = folders()
    (first,) = [copy for copy in folder.iterdir() if copy.read_text() == "same"]
    write({"b": "later"})
    reply = chat.ask(script(*shell("rm a b")), approve=yes)
    until(lambda: len(os.listdir(folder)) == 2)
    assert first.exists()
    chat.undo(reply, only=["a", "b"])
    assert Path("b").read_text() == "later"
    chat.close()
    until(lambda: not folders())


def test_backups_outlast_a_forked_child_but_not_a_killed_kernel(workspace):
    write({"a": "first"})
    code = f"""
import os, sys
from notebook_chat import Chat
from tests.kernel.support import tool_bot
chat = Chat(tool_bot(), kernel="auto")
chat.ask({overwrite("a")!r})
if not os.fork():
    sys.exit()
os.wait()
print(len(chat.undo()), flush=True)
input()
"""
    command, env = [sys.executable, "-W", "ignore", "-c", code], os.environ | {"PYTHONPATH": ROOT}
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as kernel:
        assert kernel.stdout.readline() == "1\n"
        (folder,) = folders(kernel.pid)
        kernel.send_signal(signal.SIGKILL)
    until(lambda: not folder.exists())

    assert not psutil.pid_exists(kernel.pid)
    folder.mkdir()  # as if its reaper had been killed too
    backup_folder.sweep()
    assert not folder.exists()


def test_backups_that_were_tidied_away_are_not_counted_on_and_their_folder_is_not_trusted(make_chat):
    write({"a": "secret"})
    chat = make_chat(file_bot())
    chat.ask(script(*shell("true")), approve=yes)
    (folder,) = folders()
    shutil.rmtree(folder)
    folder.mkdir()  # its name is there for anyone to take
    folder.chmod(0o777)
    reply = chat.ask(script(*shell("rm a")), approve=yes)
    assert not list(folder.glob("*"))
    chat.undo(reply, only="a")
    assert Path("a").read_text() == "secret"
