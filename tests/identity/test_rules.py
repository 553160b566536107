"""The rules under "Which chat a cell means" in docs/saving.md, after every step of random use.

IDENTITY_STEPS=10000 makes a long run of it.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from tests.identity.notebooks import Notebook, name_of, named, new_cell, said_in
from tests.support.lab import ROOT

STEPS, SEED = int(os.getenv("IDENTITY_STEPS", "200")), int(os.getenv("IDENTITY_SEED", "1"))
RUN_STEPS = 40
PICK = st.integers(0, 11)
NAMES = st.sampled_from([None, None, "sales", "costs"])
PATHS = ["Untitled.ipynb", "a.ipynb", "b.ipynb", "old/a.ipynb"]


def one_of(things, pick):
    return things[pick % len(things)]


class Use(RuleBasedStateMachine):
    address, taken = None, Counter()

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.root, self.data, self.clock = self.folder / "root", self.folder / "data", 0
        (self.root / "old").mkdir(parents=True)
        self.notebooks, self.count, self.exported = [], 0, None
        self.kept = set()  # all that has been said, and that nobody has deleted
        self.said_in = defaultdict(set)  # by notebook, unless it has been taken from there
        self.been_in = defaultdict(set)  # by notebook
        self.of_chat = defaultdict(set)  # by id
        self.in_conversation = defaultdict(set)  # with what a second kernel has said
        self.let_go = set()  # the ids of chats that a notebook has lost, which another that carries one may go on with
        self.deleted = defaultdict(set)  # by journal
        self.titles = {}  # by the first thing said in a journal's conversation
        self.create(0, None)

    def teardown(self):
        for notebook in self.notebooks:
            notebook.stop(kill=True)
        shutil.rmtree(self.folder)

    def step(self, what):
        self.taken[what] += 1

    def free_path(self, pick):
        return one_of([path for name in PATHS if not (path := self.root / name).exists()], pick)

    def cell(self, pick):
        notebook = one_of(self.notebooks, pick)
        if not notebook.cells:
            notebook.cells.append(new_cell())
        return notebook, one_of(notebook.cells, pick // 3)

    def chat(self, pick):
        notebook, cell = self.cell(pick)
        if cell["id"] not in notebook.open_cells:
            self.run(notebook, cell)
        return notebook, cell["id"]

    def run(self, notebook, cell, held=None, *, other_name=False):
        """Rule 3."""
        held = set(said_in(cell) if held is None else held)
        notebook.run(cell)
        seen = notebook.ask("look", cell["id"])
        places = ("chat", "cell", "unclaimed") if other_name or name_of(cell) else ("chat",)
        found = {
            *seen["said"],
            *(text for entry in seen["history"] if entry["source"] in places for text in entry["said"]),
        }
        assert held & self.kept & self.said_in[notebook.label] <= found
        return seen

    def forget(self, cells):
        self.let_go |= {chat for cell in cells for chat in cell["metadata"].get("notebook_chat", [])}

    # In a chat.

    @rule(pick=PICK)
    def talk(self, pick):
        self.step("talk")
        self.say(*self.chat(pick))

    @rule(pick=PICK)
    def talk_and_save(self, pick):
        self.step("talk")
        notebook, cell = self.chat(pick)
        self.say(notebook, cell)
        notebook.save()

    def say(self, notebook, cell):
        self.count += 1
        notebook.ask("talk", cell, text := f"said-{self.count:04}")
        seen = notebook.ask("look", cell)
        assert seen["said"][-1] == text
        self.titles[seen["journal"], seen["said"][0]] = text
        self.in_conversation[seen["conversation"]].add(text)
        for group in (self.kept, self.said_in[notebook.label], self.been_in[notebook.label], self.of_chat[seen["id"]]):
            group.add(text)

    @rule(pick=PICK)
    def new_chat(self, pick):
        self.step("new chat")
        notebook, cell = self.chat(pick)
        notebook.ask("do", cell, "new_chat", {})

    @rule(pick=PICK)
    def delete(self, pick):
        """Rule 5."""
        self.step("delete")
        notebook, cell = self.chat(pick)
        before = notebook.ask("look", cell)
        notebook.ask("do", cell, "delete", {})
        after = notebook.ask("look", cell)
        assert after["said"] == [] == said_in(next(each for each in notebook.cells if each["id"] == cell))
        assert [entry["said"] for entry in after["history"]] == [entry["said"] for entry in before["history"]]
        self.kept -= {*before["said"], *self.in_conversation[before["conversation"]]}
        self.deleted[before["journal"]] |= set(before["said"]) - {
            t for entry in after["history"] for t in entry["said"]
        }

    @rule(pick=PICK)
    def export(self, pick):
        self.step("export")
        notebook, cell = self.chat(pick)
        self.exported = notebook.ask("do", cell, "export", {"format": "json"})["text"]

    @precondition(lambda self: self.exported)
    @rule(pick=PICK)
    def import_(self, pick):
        self.step("import")
        notebook, cell = self.chat(pick)
        notebook.ask("do", cell, "import", {"text": self.exported})
        self.welcome(notebook, cell)

    @rule(pick=PICK)
    def open_from_history(self, pick):
        self.step("open from History")
        notebook, cell = self.chat(pick)
        if history := notebook.ask("look", cell)["history"]:
            entry = one_of(history, pick)
            notebook.ask("do", cell, "open_history", {"entry": entry["id"]})
            assert set(entry["said"]) <= set(self.welcome(notebook, cell)["said"])

    @rule(pick=PICK)
    def take_the_offer(self, pick):
        self.step("take the offer")
        notebook, cell = self.chat(pick)
        if notebook.ask("look", cell)["offers"]:
            try:
                notebook.ask("do", cell, "close_banner", {"banner": "likely", "action": 0})
            except AssertionError as error:
                assert "has been opened elsewhere since" in str(error)
            else:
                self.welcome(notebook, cell)

    def welcome(self, notebook, cell):
        """The person has asked for what it shows now."""
        seen = notebook.ask("look", cell)
        brought = {*seen["said"], *(text for e in seen["history"] if e["source"] == "chat" for text in e["said"])}
        self.been_in[notebook.label] |= brought
        self.of_chat[seen["id"]] |= brought
        self.deleted[seen["journal"]] -= brought
        self.titles = {key: title for key, title in self.titles.items() if key[0] != seen["journal"]}
        for texts in self.said_in.values():
            texts -= brought
        return seen

    # To a kernel.

    @rule(pick=PICK, kill=st.booleans())
    def restart(self, pick, kill):
        self.step("kill" if kill else "restart")
        notebook, cell = self.cell(pick)
        notebook.stop(kill=kill)
        self.run(notebook, cell)

    @rule(pick=PICK)
    def second_kernel(self, pick):
        self.step("second kernel")
        notebook = one_of(self.notebooks, pick)
        other = Notebook(self, notebook.path, json.loads(notebook.saved))
        other.label = notebook.label
        try:
            for cell in other.cells[:1]:
                other.run(cell)
                self.say(other, cell["id"])
        finally:
            other.stop()
        self.titles = {}  # the first kernel's may win
        self.run(notebook, notebook.cells[0]) if notebook.cells and not notebook.connection else None

    @rule(hours=st.sampled_from([-1, -24 * 400, 1]))
    def clock_jumps(self, hours):
        self.step("clock")
        self.clock += hours * 3600

    # To a cell.

    @rule(pick=PICK, name=NAMES)
    def add_cell(self, pick, name):
        self.step("add cell")
        notebook = one_of(self.notebooks, pick)
        notebook.cells.append(cell := new_cell(name))
        self.run(notebook, cell)

    @rule(pick=PICK, name=NAMES)
    def edit_cell(self, pick, name):
        self.step("edit cell")
        notebook, cell = self.cell(pick)
        before, held = name_of(cell), said_in(cell)
        cell["source"] = f"x = {self.count}\n{named(cell, name)['source']}"
        seen = self.run(notebook, cell, other_name=before is not None)
        if before and name and before != name and set(held) & self.kept and not seen["said"]:
            elsewhere = [entry for entry in seen["history"] if entry["source"] != "unclaimed"]
            assert seen["offers"] or elsewhere or not self.said_in[notebook.label] & set(held)

    @rule(pick=PICK)
    def merge_cell(self, pick):
        """Into the cell above, whose metadata it gets. JupyterLab drops the outputs."""
        self.step("merge cell")
        notebook, cell = self.chat(pick)
        cell = next(each for each in notebook.cells if each["id"] == cell)
        merged = new_cell() | {"source": f"y = {self.count}{pick}\n{cell['source']}"}
        alone = [each["source"] for each in notebook.cells].count(cell["source"]) == 1
        notebook.cells[notebook.cells.index(cell)] = merged
        seen = notebook.run(merged) or notebook.ask("look", merged["id"])
        assert set(said_in(cell)) <= set(seen["said"]) or (seen["offers"] or not alone)

    @rule(pick=PICK, to=PICK, cut=st.booleans())
    def paste_cell(self, pick, to, cut):
        self.step("move cell" if cut else "copy cell")
        source, cell_id = self.chat(pick)
        before, target = source.ask("look", cell_id), one_of(self.notebooks, to)
        cell = next(each for each in source.cells if each["id"] == cell_id)
        self.been_in[target.label] |= {*before["said"], *self.in_conversation[before["conversation"]]}
        if cut:
            self.forget([cell])
            self.said_in[source.label] -= self.of_chat[before["id"]]
            source.remove(cell)
        unsure = sum(before["id"] in file.read_text() for file in self.data.rglob("*.home")) > 1
        seen = self.run(target, pasted := target.paste(cell))
        if not name_of(pasted) and before["id"] not in target.saved:
            assert set(said_in(cell)) <= set(seen["said"]) or unsure
        if not cut and not name_of(pasted):  # rule 7
            assert seen["journal"] != before["journal"]
            self.of_chat[seen["id"]] |= set(seen["said"])

    @rule(pick=PICK)
    def delete_cell(self, pick):
        self.step("delete cell")
        notebook, cell = self.cell(pick)
        self.forget([cell])
        notebook.remove(cell)

    @precondition(lambda self: any(said_in(cell) for notebook in self.notebooks for cell in notebook.cells))
    @rule(pick=PICK)
    def clear_outputs(self, pick):
        self.step("clear outputs")
        for cell in one_of(self.notebooks, pick).cells:
            cell["outputs"] = []

    # To a notebook.

    @precondition(lambda self: len(self.notebooks) < 3)
    @rule(pick=PICK, name=NAMES)
    def create(self, pick, name):
        """Often under the name of one that has been renamed or deleted."""
        self.step("new notebook")
        self.notebooks.append(new := Notebook(self, self.free_path(pick), {"cells": [new_cell(name)], "metadata": {}}))
        new.save()
        new.start()

    @rule(pick=PICK)
    def save(self, pick):
        self.step("save")
        one_of(self.notebooks, pick).save()

    @rule(pick=PICK, to=PICK, closed=st.booleans())
    def rename(self, pick, to, closed):
        self.step("rename or move notebook")
        notebook = one_of(self.notebooks, pick)
        if closed:
            notebook.stop(kill=bool(to % 2))
        notebook.path = notebook.path.rename(self.free_path(to))
        notebook.tell_of_file()

    @precondition(lambda self: len(self.notebooks) < 3)
    @rule(pick=PICK, to=PICK)
    def duplicate(self, pick, to):
        self.step("duplicate notebook")
        original = one_of(self.notebooks, pick)
        self.notebooks.append(twin := Notebook(self, self.free_path(to), json.loads(original.saved)))
        twin.save()
        self.been_in[twin.label] |= {text for cell in twin.cells for text in said_in(cell)}

    @rule(pick=PICK)
    def revert(self, pick):
        self.step("revert notebook")
        notebook = one_of(self.notebooks, pick)
        self.forget(notebook.cells)
        notebook.stop()
        notebook.revert()

    @precondition(lambda self: len(self.notebooks) > 1)
    @rule(pick=PICK)
    def delete_notebook(self, pick):
        self.step("delete notebook")
        self.notebooks.remove(notebook := one_of(self.notebooks, pick))
        self.forget([*notebook.cells, *json.loads(notebook.saved)["cells"]])
        notebook.stop()
        notebook.path.unlink()

    @invariant()
    def the_rules_hold(self):
        for notebook in self.notebooks:
            assert notebook.path.read_text() == notebook.saved  # rule 6
            for cell in [cell for cell in notebook.cells if cell["id"] in notebook.open_cells]:
                self.check(notebook, notebook.ask("look", cell["id"]))

    def check(self, notebook, seen):
        said, history = seen["said"], seen["history"]
        near = {*said, *(text for entry in history if entry["source"] != "elsewhere" for text in entry["said"])}
        anywhere = {*said, *(text for entry in history for text in entry["said"])}
        # What a second kernel has added to the conversation on show is in the journal, and shows at the next start.
        journalled = (self.data / f"notebook_chat/journals/{seen['journal']}.sqlite").read_bytes()
        unseen = {text for text in self.kept - near if text.encode() in journalled}
        assert seen["errors"] == []
        assert self.kept <= anywhere | unseen  # rule 1
        assert self.kept & self.said_in[notebook.label] <= near | unseen  # rule 2
        if seen["id"] in self.let_go:
            self.been_in[notebook.label] |= self.of_chat[seen["id"]]
            for label, texts in self.said_in.items():
                texts -= set() if label == notebook.label else self.of_chat[seen["id"]]
        assert set(said) <= self.been_in[notebook.label]  # rule 4
        assert not self.deleted[seen["journal"]] & set(said)  # rule 5
        assert self.titles.get((seen["journal"], said[0] if said else None), seen["title"]) == seen["title"]  # rule 6
        assert all(notebook.label in consent for consent in seen["consents"])  # rule 7
        self.of_chat[seen["id"]] |= set(said)


@pytest.fixture
def kernels(tmp_path_factory):
    address = str(tmp_path_factory.mktemp("k") / "s")
    command = [sys.executable, "-W", "ignore", "-m", "tests.identity.kernel", address]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as forker:
        assert forker.stdout.readline() == "ready\n"
        yield address
        forker.kill()


@pytest.mark.timeout(60 + STEPS)
def test_the_rules_hold_after_every_step(kernels):
    Use.address, batch = kernels, 0
    options = settings(max_examples=5, stateful_step_count=RUN_STEPS, phases=[Phase.generate], derandomize=False)
    while Use.taken.total() < STEPS:
        batch += 1
        run_state_machine_as_test(seed(SEED * 10_000 + batch)(type("Run", (Use,), {})), settings=options)
    print(Use.taken.total(), dict(Use.taken))
