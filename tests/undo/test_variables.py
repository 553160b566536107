"""What the card says of variables, and what Undo does to them, in a script."""

import ctypes
import json
import sqlite3
import threading
import types
import warnings
import weakref

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from notebook_chat import AgentError
from tests.kernel.support import results, run, tool, tool_bot
from tests.support.scripted import script, until


def obstacles(chat):
    return {change.name: change.obstacle for change in chat.messages[-1].changes}


def steps(*codes):
    return script(*(tool("run_python", code=code) for code in codes))


def test_each_kind_of_change_is_named_and_goes_back_and_forth(chat, step, names):
    names.update(rate=0.5, notes=[1], gone="text", same=3)
    assert step("rate = 0.7; notes.append(2); del gone; fresh = {}; same = 3; import json as js") == {
        "gone": "deleted · str",
        "rate": "reassigned · float",
        "notes": "changed in place · 1 → 2 items · 1 item added",
        "fresh": "new · dict of 0",
    }
    reply = chat.messages[-1]
    assert {(change.kind, change.undoable) for change in reply.changes} == {("variable", True)}
    assert {change.name for change in chat.undo()} == {"rate", "notes", "gone", "fresh"}
    assert (names["rate"], names["notes"], names["gone"], "fresh" in names) == (0.5, [1], "text", False)
    assert all(change.undone for change in reply.changes)
    assert chat.undo() == chat.undo(reply) == []
    assert len(chat.redo()) == 4
    assert (names["rate"], names["notes"], "gone" in names, names["fresh"]) == (0.7, [1, 2], False, {})
    assert chat.redo() == []


READS = """
df.describe(); df.values; df.s.str.upper(); df.groupby('s').a.mean(); repr(df); df.index.is_unique; grouped.a.sum()
model.predict([[1]]); model.feature_importances_; x.sum(); repr(masked); sparse.sum(); sparse @ sparse
report.total; copy.deepcopy(report); pickle.dumps(model); lazy.collect(); type(fresh); table.to_pandas()
near.predict([[1]])
"""


def test_a_step_that_only_reads_shows_nothing(chat, step, names):
    setup = """
import copy, functools, pickle, polars as pl, pyarrow as pa, scipy.sparse, sklearn.neighbors
near = sklearn.neighbors.KNeighborsRegressor(1, algorithm='kd_tree').fit([[0], [1]], [0, 1])
class Report:
    @functools.cached_property
    def total(self):
        return 3
report, sparse, fresh = Report(), scipy.sparse.random(4, 4, 0.5, format='csr'), (n for n in range(3))
lazy, table, grouped = pl.LazyFrame({'a': [1]}), pa.table({'a': [1]}), df.groupby('s')
"""
    frame = pd.DataFrame({"a": [1.0, 2.0], "s": ["x", "y"]})
    frame["b"] = 2.0
    model = RandomForestRegressor(2).fit([[0], [1]], [0, 1])
    names.update(df=frame, model=model, x=np.arange(3), masked=np.ma.array([1, 2], mask=[0, 1]))
    exec(setup, names)
    assert step(READS) == {}
    assert chat.messages[-1].tool_calls[0].status == "completed"


def test_reading_what_a_library_fills_in_on_first_use_shows_nothing(step, names):
    xarray, formula = map(pytest.importorskip, ["xarray", "statsmodels.formula.api"])
    df = pd.DataFrame({"a": np.arange(30.0), "b": np.arange(30.0) ** 2})
    names.update(ds=xarray.Dataset({"v": ("t", [1, 2])}), result=formula.ols("b ~ a", df).fit())
    assert step("repr(ds); ds.v.attrs; result.summary();") == {}
    assert step("ds.attrs['unit'] = 'm'") == {"ds": "changed in place · Dataset t: 2"}


def test_aliases_and_views_go_back_in_place_and_together(chat, step, names):
    df, x = pd.DataFrame({"a": [1.0, None]}), np.zeros(4)
    names.update(df=df, other=df, x=x, head=x[:2], tail=x[2:], box={"x": x}, n=1)
    assert step("df.dropna(inplace=True); head[0] = 7; n = 2").keys() == {"df", "other", "x", "head", "box", "n"}
    assert {change.name for change in chat.undo(only="other")} == {"df", "other"}
    assert (len(df), names["other"] is names["df"] is df, x[0], names["n"]) == (2, True, 7, 2)
    chat.undo()
    names["tail"][0] = 5
    assert (x.tolist(), names["x"] is x, names["n"]) == ([0, 0, 5, 0], True, 1)


@pytest.mark.parametrize(
    "code",
    [
        "add(1)",
        "helper()",
        "Tool().use()",
        "wrapped()",
        "next(feed)",
        "globals()['log'].append(1)",
        "vars()['log'].append(1)",
        "exec('log' + '.append(1)')",
        "import __main__; __main__.log.append(1)",
        "import threading; t = threading.Thread(target=helper); t.start(); t.join()",
        "import asyncio; await asyncio.sleep(0); helper()",
        "helper(); raise ValueError",
    ],
)
def test_a_change_counts_however_the_code_gets_at_it(chat, step, names, code):
    setup = """
import functools
log = []
add = log.append
def inner(): log.append(1)
def helper(): inner()
class Tool:
    def use(self): helper()
wrapped = functools.cache(functools.partial(helper))
feed = (helper() for _ in range(2))
"""
    exec(setup, names)
    assert step(code)["log"] == "changed in place · 0 → 1 items · 1 item added"
    chat.undo()
    assert names["log"] == []


def test_a_refit_is_a_loss_and_the_old_trees_come_back(chat, step, names):
    model = names["model"] = RandomForestRegressor(3).fit([[0], [1]], [0, 1])
    trees = list(model.estimators_)
    said = step("model.set_params(n_estimators=2).fit([[0], [1]], [5, 6])")
    assert said == {"model": "changed in place · new parameters n_estimators · refitted"}
    assert chat.messages[-1].changes[0].facts[-1].loss
    chat.undo()
    assert (model.estimators_, model.n_estimators, model.predict([[1]])[0] <= 1) == (trees, 3, True)


def test_later_work_is_an_error_that_names_it_and_can_be_got_back(chat, step, names):
    names.update(notes=[1], n=1)
    step("notes.append(2); n = 2; made = [[]]")
    names["notes"].append("mine")
    names["made"][0].append("mine")
    with pytest.raises(AgentError, match=r"notes, made were changed again since.*overwrite=True"):
        chat.undo()
    assert (names["notes"], names["n"]) == ([1, 2, "mine"], 2)
    chat.undo(overwrite=True)
    assert (names["notes"], names["n"], "made" in names) == ([1], 1, False)
    chat.redo()
    assert (names["notes"], names["made"]) == ([1, 2, "mine"], [["mine"]])


def test_redo_keeps_later_work_too(chat, step, names):
    names["x"] = np.zeros(2)
    step("x += 1")
    chat.undo()
    names["x"][0] = 9
    with pytest.raises(AgentError, match="x was changed again"):
        chat.redo()
    assert names["x"].tolist() == [9, 0]


def test_work_beside_the_change_is_left_alone(chat, step, names):
    rows = names["rows"] = [{"a": 1}, {"a": 2}]
    step("rows[0]['a'] = 5")
    rows[1]["a"] = "mine"
    chat.undo()
    assert rows == [{"a": 1}, {"a": "mine"}]


def test_an_earlier_turn_goes_back_unless_a_later_one_built_on_it(chat, names):
    names.update(a=[], b=[])
    first, second, third = (chat.ask(run(code)) for code in ("a.append(1)", "b.append(1)", "a.append(2)"))
    chat.undo(second)
    assert (names["a"], names["b"]) == ([1, 2], [])
    with pytest.raises(AgentError, match="a was changed again"):
        chat.undo(first)
    chat.undo(third), chat.undo(first)
    assert names["a"] == []


def test_each_persona_s_turn_owns_its_changes(make_chat, names, agents):
    chat = make_chat(tool_bot("Ann"), tool_bot("Bob"), kernel="auto")
    names.update(hers=[], his=[], shared=[])
    steps = [tool("run_python", code=f"hers.append({n}); shared.append({n})") for n in (1, 2)]
    chat.post(script(steps[0], {"gate": "bob"}, steps[1]), to="Ann")
    while not names["hers"]:
        chat.ask("hello", to="Bob")
    bob = chat.ask(run("his.append(1); shared.append('his')"), to="Bob")
    ann = next(message for message in chat.messages if message.author == "Ann")
    with pytest.raises(AgentError, match="Ann is still at work"):
        chat.undo(ann)
    agents.open_gate("bob")
    chat.ask("hello", to="Ann")
    assert [{change.name for change in reply.changes} for reply in (ann, bob)] == [
        {"hers", "shared"},
        {"his", "shared"},
    ]
    with pytest.raises(AgentError, match="shared was changed again"):
        chat.undo(ann)
    chat.undo(ann, only=["hers"])
    assert (names["hers"], names["his"], names["shared"]) == ([], [1], [1, "his", 2])


def test_a_turn_that_was_stopped_halfway_goes_back(chat, names):
    names.update(notes=[], begun=threading.Event())
    threading.Thread(target=lambda: (names["begun"].wait(), chat.stop())).start()
    reply = chat.ask(run("notes.append(1); globals()['begun'].set()\nwhile True: pass"))
    assert reply.stop_reason == "cancelled"
    chat.undo(only="notes")
    assert names["notes"] == []


def test_what_cannot_go_back_is_named_on_the_approval_and_on_the_card(make_chat, names):
    chat, asked = make_chat(tool_bot()), []
    names.update(conn=sqlite3.connect(":memory:"), rest=iter([1, 2]), n=1)
    code = "conn.execute('create table t (a)'); next(rest); n = 2"
    chat.ask(run(code), approve=lambda request: asked.append(request.caution) or True)
    assert asked == ["What this does to conn (Connection), rest (list_iterator) cannot be undone."]
    assert obstacles(chat) == {
        "n": "",
        "conn": "Undo cannot see into a Connection.",
        "rest": "An iterator cannot be rewound.",
    }
    assert [change.name for change in chat.undo()] == ["n"]
    with pytest.raises(AgentError, match="rest cannot be undone"):
        chat.undo(chat.messages[-1], only="rest")
    names["conn"].close()


def test_an_unknown_type_is_restored_rightly_or_named(chat, step, names):
    setup = """
import hashlib, io, xml.etree.ElementTree as tree
class Slotted:
    __slots__ = ('a', 'b')
class Reader:
    def __init__(self):
        self.count, self.digest = 0, hashlib.md5()
    def feed(self):
        self.count += 1
        self.digest.update(b'x')
class Tagged(list):
    tag = None
slotted, reader, tagged, text, element = Slotted(), Reader(), Tagged([1]), io.StringIO('ab'), tree.Element('a')
slotted.a = 1
"""
    exec(setup, names)
    step("del slotted.a; slotted.b = 2; reader.feed(); tagged.tag = tagged.pop(); text.read(); element.text = 'x'")
    assert {name for name, obstacle in obstacles(chat).items() if obstacle} == {"reader", "element"}
    chat.undo()
    slotted, tagged = names["slotted"], names["tagged"]
    assert (slotted.a, hasattr(slotted, "b"), tagged, vars(tagged), names["text"].read()) == (1, False, [1], {}, "ab")


def test_a_generic_class_is_followed_and_a_namespace_s_fields_stay_private(chat, step, names):
    exec("import types\nclass Stack[T]: top = None\nstack, space = Stack(), types.SimpleNamespace()", names)
    assert step("stack.top = 1; space.secret = 1") == {
        "stack": "changed in place · added top",
        "space": "changed in place · 1 field added",
    }


def test_a_failure_halfway_puts_nothing_back(chat, step, names):
    exec(
        "class Key:\n    def __hash__(self): return hash(1 / allowed)\nallowed = 1\nkeyed, notes = {Key(): 1}, []",
        names,
    )
    step("keyed.clear(); notes.append(1)")
    names["allowed"] = 0
    with pytest.raises(AgentError, match=r"No variable was put back.*ZeroDivisionError"):
        chat.undo()
    assert (names["keyed"], names["notes"]) == ({}, [1])


def test_data_that_changes_between_two_steps_is_copied_again(chat, names, agents):
    x = names["x"] = np.zeros(3)
    steps = tool("run_python", code="x.sum()"), {"gate": "go"}, tool("run_python", code="x += 1")

    def change_it_meanwhile():
        until(lambda: results(agents))
        x[0] = 5
        agents.open_gate("go")

    threading.Thread(target=change_it_meanwhile).start()
    chat.ask(script(*steps))
    chat.undo()
    assert x.tolist() == [5, 0, 0]


def test_looking_calls_nothing_that_a_class_has_written(chat, step, names):
    called = []
    hooks = ["eq", "hash", "reduce", "reduce_ex", "deepcopy", "copy", "getstate", "repr", "iter", "getattr", "bool"]
    methods = {f"__{hook}__": lambda *_, hook=hook: called.append(hook) or 1 / 0 for hook in hooks}
    touchy, touchy_list = type("Touchy", (), methods)(), type("TouchyList", (list,), methods)()
    names.update(touchy=touchy, box=[touchy, touchy_list])
    assert step("touchy.a = 1; list.append(box[1], touchy); box.reverse()").keys() == {"touchy", "box"}
    chat.undo()
    assert (vars(touchy), list.__len__(touchy_list), names["box"][0] is touchy, called) == ({}, 0, True, [])


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_file_that_the_step_lets_go_of_is_not_held_open(chat, step, names, workspace):
    names["out"] = open(workspace / "out.txt", "w")  # noqa: SIM115
    handle = weakref.ref(names["out"])
    step("del out")
    assert (obstacles(chat), handle()) == ({"out": "What it had open is not kept open."}, None)


def test_nothing_is_kept_on_a_gpu(chat, step, names):
    names["weights"] = [type("Tensor", (), {"__dlpack_device__": lambda _: (2, 0)})()]
    tensor = weakref.ref(names["weights"][0])
    step("weights = None")
    assert (obstacles(chat), tensor()) == ({"weights": "Nothing is kept on a GPU."}, None)


def test_no_value_is_saved_or_sent_and_the_agent_hears_of_an_undo_once(chat, step, names, agents, workspace):
    names.update(df=pd.DataFrame({"who": ["SECRET", None]}, index=["SECRET", "b"]), keys={"SECRET": "SECRET"})
    names["word"] = "SECRET"
    step("df.fillna(word * 2, inplace=True); df.drop(df.index[0], inplace=True); keys.clear(); word = word[1:]")
    chat.undo()
    chat.ask("hello"), chat.ask("hello")
    chat.redo()
    chat.ask("hello")
    undone, again, redone = agents.prompts()[-3:]
    assert "The user undid" in undone
    assert "- variable keys (changed in place · 1 → 0 keys · 1 key removed), in your turn" in undone
    assert (again, "took back their undo" in redone) == ("hello", True)
    assert "ECRET" not in json.dumps(agents.log()) + chat.export(workspace / "chat.json").read_text()


def test_with_undo_off_changes_are_listed_and_nothing_is_kept(make_chat, names):
    chat = make_chat(tool_bot(), kernel="auto", undo=False)
    names.update(x=np.zeros(3), old=np.zeros(3), rows=[{"n": 0.5}], read=pd.DataFrame({"a": [1]}))
    old = weakref.ref(names["old"])
    exec("log = []\ndef add(): log.append(1)", names)
    chat.ask(run("add(); x += 1; old = 1; rows[0]['n'] += 1; rows[0]['n'] += 1; read.sum()"))
    assert obstacles(chat) == dict.fromkeys(["log", "x", "old", "rows"], "This chat has undo=False.")
    assert old() is None
    with pytest.raises(AgentError, match="undo=False"):
        chat.undo()


def test_a_conversation_that_is_opened_again_says_that_its_copies_are_gone(chat, step, names, make_chat, workspace):
    step("n = 1")
    other = make_chat(tool_bot())
    other.load(chat.export(workspace / "chat.json"))
    with pytest.raises(AgentError, match=r"n cannot be undone.*restarted"):
        other.undo()
    assert (names["n"], other.messages[-1].changes[0].undoable) == (1, False)


def test_bad_arguments_are_refused_in_words(chat, step, make_chat):
    step("n = 1")
    with pytest.raises(ValueError, match="takes a reply"):
        chat.undo("n")
    with pytest.raises(ValueError, match=r"did not change 'm'\. It changed n"):
        chat.undo(only="m")
    with pytest.raises(ValueError, match="undo must be True or False"):
        make_chat(undo="no")


def test_an_array_on_memory_that_numpy_was_lent_goes_back(chat, step, names):
    memory = np.zeros(3)
    names["x"] = np.asarray(type("Lender", (), {"__array_interface__": memory.__array_interface__})())
    step("x += 1")
    chat.undo()
    assert memory.tolist() == [0, 0, 0]


def test_two_objects_on_one_memory_go_back_to_before_the_first_step(chat, names):
    exec("import numpy as np; raw = bytearray(2); x = np.frombuffer(raw, 'u1')", names)
    chat.ask(steps("x += 1", "raw[0] = 9"))
    chat.undo(overwrite=True)
    assert names["raw"] == bytes(2)


def test_a_change_to_what_a_cached_property_holds_counts(chat, step, names):
    exec("import functools\nclass Data:\n    rows = functools.cached_property(lambda _: [1])\ndata = Data()", names)
    rows = names["data"].rows
    assert step("data.rows.clear()") == {"data": "changed in place · changed rows"}
    assert step("del data.rows") == {"data": "changed in place · removed rows"}
    chat.undo()
    chat.undo()
    assert (names["data"].rows is rows, rows) == (True, [1])


def test_a_name_for_something_imported_comes_back(chat, step, names):
    names.update(average=np.mean, numpy=np)
    assert step("average = numpy.median; del numpy; from math import floor").keys() == {"average", "numpy"}
    chat.undo()
    assert (names["average"], names["numpy"]) == (np.mean, np)


def test_what_a_turn_made_and_let_go_of_is_freed(chat, names):
    notes = types.ModuleType("notes")  # which is not looked into
    names.update(np=np, weakref=weakref, box=[], notes=notes, x=0)
    made = "x, tmp, moved = np.ones(9), np.ones(9), [1]; box.append(np.ones(9))"
    noted = "notes.alive = [*map(weakref.ref, [x, tmp, *box])]"
    chat.ask(steps(made, noted, "x = x + 1; box[0] = moved; del tmp, moved"))
    assert [one() is None for one in notes.alive] == [True] * 3
    names["box"][0].append(2)
    with pytest.raises(AgentError, match="changed again"):
        chat.undo(only="box")


def test_keeping_a_frame_does_not_make_pandas_warn_of_a_copy(step, names):
    names["df"] = pd.DataFrame({"a": [1.0, None]})
    step("df = df.dropna()")
    with warnings.catch_warnings(action="error"):
        names["df"]["b"] = 1
    assert list(names["df"]) == ["a", "b"]


def test_an_array_that_cannot_say_where_it_is_comes_back(chat, step, names):
    meta = names["meta"] = type("Tensor", (), {"__dlpack_device__": lambda _: 1 / 0})()
    assert step("del meta").keys() == {"meta"}
    chat.undo()
    assert names["meta"] is meta


def test_a_pipeline_that_is_fitted_again_says_so(chat, step, names):
    names["model"] = make_pipeline(StandardScaler(), Ridge())
    assert step("model.fit([[0], [1]], [0, 1])") == {"model": "changed in place · fitted"}
    assert step("model.fit([[0], [3]], [5, 1])") == {"model": "changed in place · refitted"}
    assert chat.messages[-1].changes[0].facts[-1].loss
    assert step("model.set_params(ridge__alpha=2)") == {"model": "changed in place · new parameters steps"}


def test_a_refit_that_only_replaces_a_native_model_goes_back(chat, step, names):
    class Boosted(Ridge):  # as in XGBoost and LightGBM
        def fit(self):
            self._booster = ctypes.c_void_p(1)

    model = names["model"] = Boosted()
    model.fit()
    booster = model._booster
    step("model.fit()")
    chat.undo()
    assert model._booster is booster
    step("model.set_params(alpha=2).fit()")  # XGBoost writes these into the old one
    assert "cannot be put back" in obstacles(chat)["model"]
