"""Which steps a variable rests on and where they go, and which cells are out of date."""

import copy
import inspect
import random
import traceback

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from notebook_chat.hosts.runs.execution import Effects
from notebook_chat.kernel.cell_names import names_in
from notebook_chat.kernel.lineage import recipe
from notebook_chat.kernel.lineage.history import History
from notebook_chat.kernel.lineage.stale import Marks
from notebook_chat.kernel.run_log import Run


class Session:
    """A notebook and its kernel, with lists for values."""

    def __init__(self, *sources):
        self.history, self.live, self.cells = History(), {}, {}
        for source in sources:
            self.cell(source)

    def cell(self, source, cell_id=None):
        cell_id = cell_id or f"cell{len(self.cells)}"
        self.cells[cell_id] = source
        self.history.add(Run(source, cell_id, failed_line=self._exec(source)))

    def step(self, source, reply="reply"):
        bound, lists = dict(self.live), {name: copy.copy(one) for name, one in self.live.items() if type(one) is list}
        line = self._exec(source)
        rebound = {name for name, one in self.live.items() if one is not bound.get(name) and name != "__builtins__"}
        changed = {name for name, one in lists.items() if one != self.live[name]} - rebound
        imported = {name for name in rebound if inspect.ismodule(one := self.live[name]) or inspect.isbuiltin(one)}
        effects = Effects(names_in(source).reads, rebound - imported, changed)
        self.history.add(Run(source, None, reply, failed_line=line, effects=effects))

    def keep(self, *names):
        layout = recipe.Layout(self.history, self.cells)
        layout.add(recipe.lacking(recipe.makers(self.history, names), self.cells))
        doubts, order, lowest = layout.doubts(names), list(self.cells), {}
        for piece in layout.pieces():
            cell_id = piece.replaces.cell_id if piece.replaces else f"kept{len(order)}"
            if not piece.replaces:
                under, lowest[piece.under] = lowest.get(piece.under, piece.under), cell_id
                order.insert(order.index(under) + 1 if under else 0, cell_id)
            self.cells[cell_id] = piece.source
            self.history.house(piece.steps, cell_id, piece.source)
        self.cells = {cell_id: self.cells[cell_id] for cell_id in order}
        return doubts

    def from_the_top(self):
        exec("\n".join(self.cells.values()), fresh := {})
        return fresh

    @property
    def sources(self):
        return list(self.cells.values())

    @property
    def stale(self):
        return self.marks().stale()

    def marks(self):
        return Marks(self.history, {cell_id: at for at, cell_id in enumerate(self.cells)}, lambda _: False)

    def _exec(self, source):
        try:
            exec(source, self.live)
        except Exception as error:
            return traceback.extract_tb(error.__traceback__)[1].lineno
        return 0


START = "a, b, c, d = [], [], [], []"
names = st.sampled_from("abcd")
statements = st.one_of(
    st.builds("{} = {} + [{}]".format, names, names, st.integers(0, 9)),
    st.builds("{} = [{}]".format, names, st.integers(0, 9)),
    st.builds("{}.append(len({}))".format, names, names),
    st.builds("len({})".format, names),
)
code = st.lists(statements, min_size=1, max_size=3).map("\n".join)
acts = st.one_of(
    st.tuples(st.just("cell"), code),
    st.tuples(st.just("step"), code | st.builds("{}\n1 / 0\n{}".format, code, code)),
    st.tuples(st.just("keep"), names),
)


@settings(max_examples=300)
@given(st.lists(acts, max_size=12))
@example([("step", "a.append(1)"), ("step", "b = a + [2]"), ("step", "a.append(3)"), ("keep", "a"), ("keep", "b")])
def test_once_all_is_kept_a_run_from_the_top_gives_what_the_kernel_has(acts):
    session = Session(START)
    for act, argument in acts:
        getattr(session, act)(argument)
    assert session.keep(*"abcd") == []
    assert [session.from_the_top()[name] for name in "abcd"] == [session.live[name] for name in "abcd"]
    assert recipe.Loose(session.history, session.cells).names() == {}


@settings(max_examples=300)
@given(st.lists(acts | st.tuples(st.just("again"), st.integers(0, 9)), max_size=12), names)
@example([("cell", "a.append(len(a))"), ("cell", "a.append(len(a))"), ("again", 2)], "a")
def test_whatever_order_cells_ran_in_a_kept_value_comes_back_or_is_doubted(acts, name):
    session = Session(START)
    for act, argument in acts:
        if act == "again":
            cell_id = list(session.cells)[argument % len(session.cells)]
            session.cell(session.cells[cell_id], cell_id)
        else:
            getattr(session, act)(argument)
    assert session.keep(name) or session.from_the_top()[name] == session.live[name]


@given(st.randoms(use_true_random=False))
def test_running_the_marked_cells_brings_every_value_up_to_date(chance: random.Random):
    def formula(at):
        return f"v{at} = [{chance.randrange(99)}]" + "".join(f" + v{n}" for n in range(at) if chance.random() < 0.3)

    session = Session(*map(formula, range(7)))
    assert not session.stale
    for at in chance.sample(range(7), 2):
        session.cell(formula(at), f"cell{at}")
    for cell_id in session.stale:
        session.cell(session.cells[cell_id], cell_id)
    assert not session.stale
    assert all(session.live[f"v{at}"] == session.from_the_top()[f"v{at}"] for at in range(7))


@given(st.lists(code, min_size=4, max_size=4), st.lists(st.tuples(st.integers(-1, 4), code), max_size=10))
def test_marks_that_follow_each_run_are_those_of_a_fresh_look(sources, acts):
    session = Session(START, *sources)
    marks, loose = session.marks(), recipe.Loose(session.history, session.cells)
    for at, source in acts:
        if at > 0:
            session.cell(source, f"cell{at}")
        else:
            session.step(source) if at else session.history.exchange("reply", "ab")
        assert marks.stale() == session.stale
        assert loose.names() == recipe.Loose(session.history, session.cells).names()


def test_failed_and_idle_steps_are_left_out_but_for_what_later_ones_need_of_them():
    session = Session("raw = [3, 1, 2]")
    for source in ("import math\nlen(raw)", "raw.nope", "other = [1]", "tidy = sorted(raw)\nboom\ntidy = []"):
        session.step(source)
    session.step("root = [math.sqrt(tidy[0])]", "last")
    assert recipe.Loose(session.history, session.cells).names().items() >= {("root", "last"), ("tidy", "reply")}
    assert session.keep("root") == []
    assert session.sources[1:] == ["import math\n\ntidy = sorted(raw)\n\nroot = [math.sqrt(tidy[0])]"]


def test_a_seed_the_draws_after_it_and_a_saved_file_are_part_of_what_made_a_value(tmp_path):
    session, path = Session("import random"), str(tmp_path / "numbers.txt")
    steps = ["random.random()", "random.seed(4)", "random.random()", f"with open({path!r}, 'w') as f: f.write('7')"]
    for source in [*steps, f"x = [random.random(), __import__('pathlib').Path({path!r}).read_text()]"]:
        session.step(source)
    session.keep("x")
    assert session.sources[1].split("\n\n")[:-1] == steps[1:]
    assert session.from_the_top()["x"] == session.live["x"]


def test_a_step_goes_above_the_cell_that_failed_for_want_of_it():
    session = Session("a = [1]", "b = a + costs", "c = [2]")
    session.step("costs = [5]")
    assert session.stale["cell1"].changed == {"costs"}
    session.keep("costs")
    assert session.from_the_top()["b"] == [1, 5]


def test_cells_that_were_only_run_again_leave_no_doubt():
    session = Session("a = list('x')", "b = a + [1]")
    session.step("c = b + [2]")
    session.step("d = c + [3]")
    session.keep("c")
    for cell_id, source in list(session.cells.items()):
        session.cell(source, cell_id)
    assert session.keep("d") == []
    assert session.sources[2:] == ["c = b + [2]", "d = c + [3]"]


@pytest.mark.parametrize(
    ("step", "doubts"),
    [
        ("for n in (1, 0):\n    a.append(1 / n)", ["a"]),
        ("a = [5]\nfor n in (1, 0):\n    a.append(1 / n)", ["a"]),
        ("b = [5]\nc = b; a = [1]; boom", ["a"]),
        ("a = [5]\na = a + boom", []),
    ],
)
def test_what_a_statement_did_before_it_failed_is_doubted(step, doubts):
    session = Session("a = []")
    session.step(step)
    assert session.keep("a") == doubts


@pytest.mark.parametrize(
    "first",
    [
        "try:\n    from math import floor\nexcept ImportError:\n    pass",
        "from math import *",
        "floor = __import__('math').floor",
    ],
)
def test_an_import_is_kept_however_it_was_written(first):
    session = Session("a = [1.5]")
    session.step(first)
    session.step("b = [floor(a[0])]")
    session.keep("b")
    assert session.from_the_top()["b"] == [1]


@pytest.mark.parametrize(
    ("draw", "is_kept"),
    [
        ("sales.sample(3)", True),
        ("torch.randn(3)", True),
        ("train_test_split(sales)", True),
        ("sales.sample(3, random_state=0)", False),
    ],
)
def test_a_seed_is_kept_for_a_library_that_draws_from_it(draw, is_kept):
    history = History()
    for source in ("np.random.seed(0)", f"x = {draw}"):
        history.add(Run(source, None, "reply"))
    assert len(recipe.lacking(recipe.makers(history, ["x"]), ())) == 1 + is_kept


def test_a_step_does_not_go_above_a_cell_that_has_since_run_without_it():
    session = Session("a = list('xy')", "n = len(a)")
    session.step("a = a[:1]\nb = a + a")
    for cell_id, source in list(session.cells.items()):
        session.cell(source, cell_id)
    assert session.keep("b") == ["a"]
    assert (session.from_the_top()["n"], session.from_the_top()["b"]) == (2, ["x", "x"])


def test_an_undone_step_is_kept_only_for_a_value_that_rests_on_it_and_with_a_warning():
    session = Session("a = list('xy')")
    session.step("a = a[:1]", "undone")
    session.cell("len(a)")
    session.step("b = a + a")
    session.history.exchange("undone", ["a"])
    assert recipe.lacking(recipe.used_by_cells(session.history, session.cells), session.cells) == []
    assert session.keep("b") == ["a"]


def test_an_edit_of_a_cell_that_was_undone_leaves_no_doubt():
    session = Session("a = list('xy')")
    session.history.add(Run("a = list('z')", "cell0", "edit"))
    session.history.exchange("edit", ["a"])
    session.step("b = a + a")
    assert session.keep("b") == []


def test_a_cell_whose_work_on_a_constant_was_wiped_is_marked():
    session = Session("a = []", "a.append(1)", "len(a)")
    session.cell("a = []", "cell0")
    assert (list(session.stale), session.stale["cell2"].rests_on) == (["cell1", "cell2"], {"cell1"})


@pytest.mark.parametrize(
    ("again", "marked"),
    [
        ("import math\nk = 2\ndef f(): return [k]", []),
        ("import math\nk = 3\ndef f(): return [k]", ["cell1", "cell2", "cell3"]),
    ],
)
def test_a_cell_that_gives_the_same_imports_constants_and_functions_marks_nothing(again, marked):
    session = Session("import math\nk = 2\ndef f(): return [k]", "a = f()", "len(a)", "a = a + [1]", "math.pi")
    session.cell(again, "cell0")
    assert list(session.stale) == marked


def test_a_change_marks_those_who_read_the_value_and_not_those_who_made_it_until_it_is_undone():
    session = Session("a = [1]", "a.append(2)", "b = a + [0]", "c = b + [0]", "total = []", "total.append(len(a))")
    session.step("a.append(3)", "turn")
    stale = session.stale
    assert list(stale) == ["cell2", "cell3", "cell5"]
    assert (stale["cell2"].changed, stale["cell3"].inherited, stale["cell5"].repeats) == ({"a"}, {"b"}, {"total"})
    assert (stale["cell3"].rests_on, stale["cell3"].replies) == ({"cell2"}, {"turn"})

    session.cell(session.cells["cell2"], "cell2")
    session.history.exchange("turn", ["a"])
    assert (session.stale["cell2"].changed, "cell5" in session.stale) == ({"a"}, False)
    assert recipe.Loose(session.history, session.cells).names() == {}
