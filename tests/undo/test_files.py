"""Files that an agent's code writes in the kernel."""

import os
import random
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from notebook_chat import AgentError, background
from notebook_chat.undo.files import limits, writing
from notebook_chat.undo.files.mentions import mentions_in
from tests.kernel.support import run, tool
from tests.support.scripted import script
from tests.undo.file_support import listed, notes, obstacles, tree, write

IMPORTS = "import os, shutil, sqlite3, subprocess, tempfile, threading; from pathlib import Path\n"


@pytest.fixture
def ask(chat, names):
    exec(IMPORTS, names)
    return lambda code: chat.ask(run(code))


def goes_back_and_forth(chat, before):
    after = tree()
    chat.undo()
    assert tree() == before
    chat.redo()
    assert tree() == after
    chat.undo()
    assert tree() == before


def test_every_way_of_changing_a_file_is_listed_and_undone(chat, ask):
    write(dict.fromkeys(["over", "log", "cut", "gone", "old", "swap", "same", "mode", "d/e/f", "src/a"], "one\ntwo\n"))
    os.symlink("over", "link")
    os.chmod("gone", 0o750)
    os.utime("gone", (1000, 1000))
    before = tree()
    reply = ask(
        "Path('link').write_text('x'); Path('same').write_text('one\\ntwo\\n')\n"
        "with open('log', 'a') as _: _.write('three\\n')\n"
        "os.truncate('cut', 0); os.remove('gone'); os.rename('old', 'moved'); os.chmod('mode', 0o600)\n"
        "Path('draft').write_text('new'); os.replace('draft', 'swap'); shutil.rmtree('d'); os.rename('src', 'lib')\n"
        "os.makedirs('out/deep'); os.mkdir('empty'); os.symlink('log', 'pointer')\n"
        "_ = threading.Thread(target=Path('out/deep/new').write_bytes, args=[bytes(2_100_000)]); _.start(); _.join()"
    )
    assert listed(reply) == {
        "over": "overwritten · 8 bytes → 1 byte",
        "log": "edited · +1 line",
        "cut": "overwritten · 8 → 0 bytes",
        "gone": "removed",
        "moved": "moved from old",
        "mode": f"permissions {stat.S_IMODE(before['mode'][1]):o} → 600",
        "swap": "overwritten · 8 → 3 bytes",
        "d/e/f": "removed",
        "lib/a": "moved from src/a",
        "out/deep/new": "new · 2.1 MB",
        "empty/": "new folder",
        "pointer": "new link",
    }
    assert not any(change.scanned for change in reply.changes)
    detail = background.submit(chat._room.ledger.detail(reply.id, "file:log")).result()
    assert (detail.diff.old, detail.diff.new) == ("one\ntwo\n", "one\ntwo\nthree\n")
    goes_back_and_forth(chat, before)
    assert os.stat("gone").st_mtime == 1000


def test_random_work_on_a_folder_is_undone_and_redone(chat, ask):
    rng, paths = random.Random(0), ["a", "b", "c", "a/a", "a/b", "b/a", "a/a/a"]
    acts = [
        *["Path({0!r}).write_text({2!r})", "os.makedirs({0!r})", "os.replace({0!r}, {1!r})"] * 2,
        *["os.remove({0!r})", "shutil.rmtree({0!r})", "shutil.copy2({0!r}, {1!r})", "os.chmod({0!r}, 0o700)"],
        "with open({0!r}, 'a') as _: _.write({2!r})",
    ]
    for _ in range(int(os.environ.get("FILE_TURNS", "25"))):
        chosen = [rng.choice(acts).format(*rng.sample(paths, 2), str(rng.randrange(30))) for _ in range(12)]
        blocks = [f"try:\n  {act}\nexcept OSError: pass\n" for act in chosen]
        before = tree()
        reply = chat.ask(script(*(tool("run_python", code="".join(part)) for part in (blocks[:6], blocks[6:]))))
        after = tree()
        assert (bool(listed(reply)), obstacles(reply), notes(reply)) == (after != before, {}, ""), chosen
        chat.undo(reply)
        assert tree() == before, chosen
        chat.redo()
        assert tree() == after, chosen


def test_reading_and_what_libraries_keep_for_themselves_show_nothing(chat, ask, names, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.syspath_prepend(".")
    write({"in.csv": "a\n1\n", "helper_for_undo.py": ""})
    exec("import polars as pl", names)
    reply = ask(
        "print(pl.read_csv('in.csv')); __import__('helper_for_undo'); Path(os.devnull).write_text('x')\n"
        "Path(os.environ['XDG_CACHE_HOME'], 'fonts').write_text('x')\n"
        "with tempfile.TemporaryDirectory() as _: Path(_, 'part').write_text('x')"
    )
    assert (reply.changes, notes(reply), chat._room.ledger.size) == ([], "", 0)


def test_what_native_code_writes_is_undone_where_the_code_names_it(chat, ask, names):
    exec("import polars as pl; df = pl.DataFrame({'a': [1]}); folder = Path('.'); stem = 'b'", names)
    write(dict.fromkeys(["a.parquet", "b.parquet", "c.parquet", "d.parquet"], "old"))
    with closing(sqlite3.connect("my.db")) as mine:
        mine.execute("create table t (a)")
        before = tree()
        reply = ask(
            "df.write_parquet('a.parquet'); df.write_parquet(folder / f'{stem}.parquet'); df.write_csv('new.csv')\n"
            "for _ in ['c.parquet']: df.write_parquet(_)\n"
            "df.write_parquet('D.PARQUET'.lower())\n"
            "_ = sqlite3.connect('my.db'); _.execute('drop table t'); _.close()"
        )
        own = [change.name for change in reply.changes if not change.scanned]
        assert own == ["a.parquet", "b.parquet", "c.parquet", "my.db", "new.csv"]
        assert [change.name for change in reply.changes if change.scanned] == ["d.parquet"]
        chat.undo()
        assert tree() == before | {"d.parquet": tree()["d.parquet"]}
        mine.execute("insert into t values (1)")  # the connection still has the file


def test_a_database_with_changes_in_its_log_is_left_alone(ask, names):
    with closing(sqlite3.connect("my.db")) as mine:
        mine.executescript("pragma journal_mode = wal; create table t (a)")
        reply = ask("_ = sqlite3.connect('my.db'); _.executescript('drop table t; pragma wal_checkpoint'); _.close()")
    assert listed(reply)
    assert obstacles(reply).keys() == listed(reply).keys()


def test_later_work_is_told_by_content_and_kept_for_redo(chat, ask):
    write({"a": "first", "b": "first"})
    ask("Path('a').write_text('agent'); Path('b').write_text('agent')")
    write({"a": "agent", "b": "later"})
    with pytest.raises(AgentError, match=r"^b was changed again"):
        chat.undo()
    assert Path("a").read_text() == "agent"
    chat.undo(overwrite=True)
    assert Path("b").read_text() == "first"
    chat.redo()
    assert Path("b").read_text() == "later"


def test_hard_links_hold_and_restored_code_counts_as_new(chat, ask, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "m.py"
    write({"a": "first", outside: "x = 1"})
    os.link("a", "b")
    os.utime(outside, (1000, 1000))
    reply = ask(f"Path('a').write_text('agent'); Path({str(outside)!r}).write_text('x = 2')")
    assert listed(reply).keys() == {"a", str(outside)}
    write({outside.parent / "__pycache__/m.cpython-315.pyc": "stale"})
    chat.undo()
    assert (Path("b").read_text(), os.path.samefile("a", "b")) == ("first", True)
    assert outside.stat().st_mtime > 1000
    assert os.listdir(outside.parent) == ["m.py"]


def test_a_failure_halfway_loses_nothing_and_can_be_finished(chat, ask, monkeypatch):
    write({"a": "first", "b": "first"})
    before = tree()
    ask("Path('a').write_text('agent'); Path('b').write_text('agent')")
    dress = writing._dress

    def fill_the_disk(file, path, wanted):
        if path.endswith("b"):
            raise OSError(28, "No space left on device")
        dress(file, path, wanted)

    with monkeypatch.context() as patch, pytest.raises(AgentError, match=r"Only a went back\. b could not .* No space"):
        patch.setattr(writing, "_dress", fill_the_disk)
        chat.undo()
    assert {name: content for name, (content, _) in tree().items()} == {"a": b"first", "b": b"agent"}
    chat.undo()
    assert tree() == before


def test_a_long_list_ends_in_one_line_that_goes_back_too(chat, ask):
    reply = ask("os.mkdir('out')\nfor _ in range(300): Path(f'out/{_}').write_text('x')")
    assert len(reply.changes) <= limits.LISTED_FILES
    assert listed(reply)["254 more files"] == "254 new"
    goes_back_and_forth(chat, {})


def test_a_repository_is_never_touched(chat, ask):
    write({"repo/.git/HEAD": "main", "repo/a": "a", ".ipynb_checkpoints/a": "a"})
    reply = ask("Path('repo/.git/HEAD').write_text('x'); os.remove('.ipynb_checkpoints/a'); os.rename('repo', 'other')")
    assert listed(reply).keys() == obstacles(reply).keys() == {"repo/", "other/"}
    assert "inside .git" in notes(reply)


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_process_of_the_code_s_is_followed_by_the_scan(chat, ask):
    write({"a": "first"})
    reply = ask(
        "subprocess.run(['rm', 'a'])\nif not os.fork(): Path('B'.lower()).write_text('child'); os._exit(0)\nos.wait()"
    )
    assert listed(reply) == {"a": "changed during this turn · removed", "b": "changed during this turn · new · 5 bytes"}
    assert chat.undo() == []
    chat.undo(reply, only="a")
    assert Path("a").read_text() == "first"


def test_native_code_is_followed_into_another_folder(chat, ask, names, tmp_path_factory):
    exec("import polars as pl; df = pl.DataFrame({'a': [1]}); home = os.getcwd()", names)
    write({(outside := tmp_path_factory.mktemp("outside") / "a.parquet"): "old"})
    reply = ask(f"os.chdir({str(outside.parent)!r}); df.write_parquet('a.parquet'); os.chdir(home)")
    assert list(listed(reply)) == [str(outside)]
    chat.undo()
    assert outside.read_text() == "old"


@pytest.mark.parametrize(
    "code", ["df.to_string('a')", "df.to_string(buf='a')", "df.pipe(pd.DataFrame.to_csv, 'a')", "np.ones(1).dump('a')"]
)
def test_code_that_writes_is_not_taken_for_plain_analysis(code):
    assert not mentions_in(code, {}).is_harmless
    assert mentions_in("print(df.to_string(index=False))", {}).is_harmless


def test_native_code_s_computed_paths_can_be_picked_and_do_not_block_undo(chat, ask, names):
    exec("import pandas as pd; df = pd.DataFrame({'a': [1]})", names)
    write({"0.parquet": "old"})
    before = tree()
    reply = ask("os.mkdir('out')\nfor _ in range(1): df.to_parquet(f'{_}.parquet'); df.to_parquet(f'out/{_}.parquet')")
    chat.undo(reply)
    chat.undo(reply, only=["0.parquet", "out/0.parquet"])
    assert tree() == before
    assert "outside the working folder" in notes(reply)
