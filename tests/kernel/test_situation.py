"""The note of what has changed since a persona's last turn, and the variables that come with the last error."""

import gc
import json
import sys
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pytest

from notebook_chat import AgentError
from notebook_chat.kernel.differences import Moment, note_between
from notebook_chat.kernel.outline import Outline
from tests.api.viewer import do, said
from tests.kernel.real_kernel import Kernel
from tests.kernel.support import run, told, tool_bot
from tests.support.lab import notebook_json
from tests.support.saved import MIME
from tests.support.scripted import Agents, bot


def lines(text):
    return [line[2:] for line in text.splitlines() if line.startswith("- ")]


def note(reply):
    return reply.situation and lines(reply.situation.text)


@pytest.fixture
def names(monkeypatch):
    """The script's variables, of which there are none yet."""
    names = {}
    monkeypatch.setattr("notebook_chat.kernel.variables.namespace", lambda: names)
    return names


def test_each_persona_hears_once_of_what_it_did_not_do_itself(make_chat, agents, names):
    chat = make_chat(tool_bot("Ada"), tool_bot("Bo"), kernel="auto")
    names.update(sales=pd.DataFrame({"cost": [71, 72]}), np=np, DataFrame=pd.DataFrame, chat=chat, _own=1, old="x")
    first = chat.ask("hello", to="Ada")
    assert note(first) == ["Variables now: sales (DataFrame 2 × 1), old (str)"]
    assert agents.prompts()[0].endswith(f"{first.situation.text}hello")
    assert chat.ask("hello", to="Ada").situation is None
    chat.ask("hello", to="Bo")

    names.update(sales=pl.DataFrame({"cost": [73]}), grid=np.zeros((3, 1200)), keys={"hunter2": 1}, **{"a key": 1})
    del names["old"]
    changes = [
        "New variables: grid (ndarray 3 × 1,200), keys (dict of 1)",
        "Changed type or shape: sales (DataFrame 1 × 1, was DataFrame 2 × 1)",
        "Variables gone: old",
    ]
    reply = chat.ask(run("made = [1]"), to="Ada")
    assert (note(reply), reply.situation.summary) == (changes, "4 variables")
    assert chat.ask("hello", to="Ada").situation is None
    assert note(chat.ask("hello", to="Bo")) == [f"{changes[0]}, made (list of 1)", *changes[1:]]

    chat.undo(reply)
    assert chat.ask("hello", to="Ada").situation is None
    assert "variable made" in agents.prompts()[-1]
    names["made"] = {}
    assert note(chat.ask("hello", to="Bo")) == ["Changed type or shape: made (dict of 0, was list of 1)"]
    for ending in ("md", "html"):
        chat.export(f"chat.{ending}")
        exported = (agents.folder / f"chat.{ending}").read_text()
        assert ("Was told of 4 variables" in exported, "Variables gone: old" in exported) == (True, True)


def test_it_is_neither_lost_nor_doubled(make_chat, agents, names):
    chat = make_chat(bot())
    chat.ask("hello")
    names["x"] = 1
    assert chat.ask("/compact").situation is None
    with pytest.raises(AgentError):
        chat.ask("error Overloaded")
    names["y"] = 2
    with pytest.raises(AgentError):
        chat.ask("crash")  # after it has begun to answer
    assert note(chat.messages[-1]) == ["New variables: x (int), y (int)"]

    names["z"] = 3
    chat.post("say stopped while its agent starts")
    chat.stop()
    said(chat)
    reply = chat.ask("hello")
    assert ["".join(agents.prompts()[3:]).count(f"{name} (int)") for name in "xyz"] == [1, 1, 1]
    do(chat, "retry", message=reply.id)  # its new session has heard none of that
    said(chat)
    assert [agents.prompts()[-1].count(f"{name} (int)") for name in "xyz"] == [1, 1, 1]
    assert chat.messages[-1].id != reply.id


def test_looking_runs_no_code_of_the_users_keeps_nothing_and_stays_short(make_chat, names):
    called = []

    def spy(name):
        return lambda *_: called.append(name)

    hooks = {name: spy(name) for name in ("__len__", "__repr__", "__getattr__", "__eq__", "__hash__", "__iter__")}
    meta = type("Meta", (type,), hooks | {"__getattribute__": spy("meta"), "__hash__": type.__hash__})
    hooks |= {"shape": property(spy("shape")), "__class__": property(spy("class"))}
    chat = make_chat(bot())
    chat.ask("hello")
    names.update({f"v{number}": [number] for number in range(5000)})
    names.update(plain=meta("Plain", (), hooks)(), rows=type("Rows", (list,), hooks)([1, 2]))
    names.update(grid=np.zeros(3).view(type("Grid", (np.ndarray,), hooks)), odd=type("</situation>", (), {})())
    references = [weakref.ref(each) for name in ("plain", "odd") for each in (names[name], type(names[name]))]
    called.clear()
    (line,) = note(chat.ask("hello"))
    assert line.endswith("plain (Plain), rows (Rows of 2), grid (Grid), odd (unnamed), and 4,984 more")
    assert (called, len(line) < 500) == ([], True)
    names.clear()
    gc.collect()
    assert [reference() for reference in references] == [None] * 4


def test_a_cell_that_only_got_another_id_is_no_news():
    """A notebook from before nbformat 4.5 gets new ids whenever it is opened."""
    old = Outline(1, [("a", 1, True), ("b", 2, True), ("c", 2, True)])
    new = Outline(2, [("d", 1, True), ("e", 2, True), ("f", 3, True)])
    told = note_between(Moment({}, old.cells, 0), Moment({}, new.cells, 0), with_cells=True)
    assert lines(told.text) == ["Added: cell 3 (id f, not run since)", "Deleted: a cell (id c, was cell 3)"]


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("situation")
    (folder / "work.ipynb").write_text(json.dumps(notebook_json("Chat(name='a')")))
    kernel = Kernel(folder, sys.executable, notebook="work.ipynb")
    kernel.agents = Agents(folder)
    yield kernel
    kernel.close()


def show(kernel, level="ask"):
    kernel.run(f"chat = Chat(tool_bot(), name='a', kernel={level!r}); chat", cellId="cell-0")


def heard(kernel, source="chat.ask('hello');"):
    kernel.run(source, cellId="asking")
    return lines(kernel.agents.prompts()[-1])


def fail(kernel, source, **metadata):
    assert "ename" in kernel.finish(kernel.begin(source, **metadata))[-1]


def test_it_tells_of_cells_and_of_a_restart_as_far_as_the_host_and_the_level_allow(kernel):
    show(kernel)
    kernel.run("rows = [1]", cellId="load")
    fail(kernel, "{}['hunter2']", cellId="sum")
    assert heard(kernel) == [
        "Failed when the user ran them: a cell (id sum, KeyError)",
        "Variables now: rows (list of 1)",
    ]
    show(kernel)
    assert heard(kernel, "%%chat\nhello") == heard(kernel) == []

    fail(kernel, "1 / 0", cellId="load")
    kernel.run("rows", cellId="load")
    show(kernel)
    assert heard(kernel) == ["The user ran: a cell (id load)"]

    for number in range(3):
        kernel.finish(kernel.begin(f"1 / {number}", cellId=f"vscode-notebook-cell:/home/pat/work.ipynb#W{number}"))
    assert heard(kernel) == ["The user ran: 2 cells", "Failed when the user ran them: a cell (ZeroDivisionError)"]

    for number in range(30):
        kernel.run("pass", cellId=f"c{number}")
    (line,) = heard(kernel)
    assert line.endswith("a cell (id c28), a cell (id c29), and 20 more")

    fail(kernel, "rows.append(2); 1 / 0", cellId="load")
    show(kernel, "off")
    assert heard(kernel) == []
    show(kernel, "schema")
    assert heard(kernel) == ["Changed type or shape: rows (list of 2, was list of 1)"]

    kernel.restart()
    saved = [m["content"]["data"] for m in kernel.messages if m["msg_type"] == "update_display_data"]
    assert ("1 variable" in str(saved[-1][MIME]), "rows" in str(saved)) == (True, False)
    show(kernel)
    kernel.run("again = 1", cellId="load")
    restart, *_, variables = heard(kernel)
    assert (restart.startswith("The kernel was restarted."), variables) == (True, "Variables now: again (int)")
    assert (len(kernel.agents.received("session/new")), heard(kernel)) == (1, [])
    assert "rows (list of 1)" in kernel.value("chat.messages[1].situation.text")


FAILING = """
import os, weakref, pandas as pd
looks = []
class Watched:
    def __repr__(self): looks.append(1); return 'watched'
class Client:
    def __init__(self): self.password = 'marker-field'
def margin(table, rate, depth=9):
    if depth: return margin(table, rate, depth - 1)
    global local
    big, api_key, _hidden, env, client = Watched(), 'marker-key', 'marker-private', os.environ, Client()
    local = weakref.ref(big)
    return table['cost'] * rate
sales, unused, row, rates = pd.DataFrame({'price': [1204.5]}), 'marker-unused', 'marker-shadowed', [0.25]
for year in [2024]:
    total = [
        margin(sales, row) for row in rates
    ]
    print(unused)
"""


def test_the_last_error_comes_with_the_variables_of_the_users_frames(kernel):
    def read(approve="yes"):
        kernel.run(f"chat.ask(use('read_last_error'), approve={approve});")
        return told(kernel.agents).partition("Variables where it failed")[2]

    show(kernel)
    fail(kernel, FAILING)
    assert (read("lambda request: False"), kernel.value("looks")) == ("", [])
    assert "values of the variables" in kernel.value("chat.messages[-1].tool_calls[0].approval.question")
    inner, *_, cell = read().split("\nIn ")[1:]
    for text in ("margin, at line 12", "table: pandas DataFrame 1 × 1", "1204.5", "rate = 0.25", "big = watched"):
        assert text in inner
    for text in ("the cell, used by line 16", "rates = [0.25]", "sales: pandas", "5 more frames are left out"):
        assert text in cell
    assert ("marker" in inner + cell, "PATH" in inner) == (False, False)

    kernel.run("chat.ask(run('1 / 0'), approve=yes); import gc; gc.collect();")  # IPython moves on to this error
    assert (kernel.value("local() is None"), read()) == (True, "")
    assert "KeyError: 'cost'" in told(kernel.agents)
    assert "no longer kept" in told(kernel.agents)

    fail(kernel, "%%time\nprint(unused)\nrates[year]")
    assert "year = 2024" in read()
