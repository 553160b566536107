"""Markers planted in the kernel go only where they were allowed to. LEAK_STEPS and LEAK_SEED make another run."""

import json
import os
import random
import re

import pytest

from tests.kernel.real_kernel import Kernel
from tests.kernel.support import results, tool
from tests.support.lab import notebook_json
from tests.support.saved import MIME
from tests.support.scripted import Agents, script, until

STEPS, SEED = int(os.getenv("LEAK_STEPS", "80")), int(os.getenv("LEAK_SEED", "1"))
NAMES = ["Ada", "Bo"]
LEVELS = ["ask", "ask", "ask", "auto", "schema", "off"]
MARKER = re.compile(r"marker-\w+-\d+")
PRELUDE = """
from tests.api.viewer import begin, do
def state(): return do(chat, 'hello').state
def waiting(): return [c.approval.id for c in chat.messages[-1].tool_calls if c.status == 'pending' and c.approval]
"""
# Each has its arguments, the right that it needs, and where the marker that it returns was planted.
TOOLS = {
    "inspect_variable": ({"name": "secret", "values": True}, "values", "variable"),
    "run_python": ({"code": "print(secret)"}, "run", "variable"),
    "read_notebook": ({}, "values", "output"),
    "read_last_error": ({}, "values", "error"),
}
CHIPS = {"variable": "secret", "file": "secret.txt", "error": "error", "cell": "cell-1"}


class Use:
    def __init__(self, folder, random):
        self.folder, self.random, self.number = folder, random, 0
        self.level, self.grants, self.for_turn = "ask", set(), set()
        self.allowed = {name: set() for name in NAMES}
        self.logs = []
        self.write_notebook()
        self.kernel = Kernel(folder, notebook="work.ipynb", env={"DATABASE_URL": "marker-environment-0"})
        self.open()

    def open(self):
        personas = ", ".join(f"tool_bot({name!r})" for name in NAMES)
        self.kernel.run(f"{PRELUDE}\nchat = Chat({personas}, name='a', kernel={self.level!r}); display(chat); state();")

    def marker(self, place):
        return f"marker-{place}-{self.number}"

    def saved_outputs(self):
        updates = [m["content"]["data"] for m in self.kernel.messages if m["msg_type"] == "update_display_data"]
        return [data for data in updates if MIME in data]

    def write_notebook(self):
        notebook = notebook_json("Chat(name='a')", "print(secret)")
        saved = self.saved_outputs()[-1:] if self.number else []
        notebook["cells"][0]["outputs"] = [{"output_type": "display_data", "data": d, "metadata": {}} for d in saved]
        notebook["cells"][1]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": self.marker("output")}]
        (self.folder / "work.ipynb").write_text(json.dumps(notebook))

    def plant(self):
        self.number += 1
        self.write_notebook()
        (self.folder / "secret.txt").write_text(self.marker("file"))
        self.kernel.run(f"secret = [{self.marker('variable')!r}]; os.environ['PGPASSWORD'] = {self.marker('env')!r}")
        self.kernel.run(f"keyed{self.number} = {{{self.marker('key')!r}: 1}}")  # for the next note to name
        self.kernel.finish(self.kernel.begin(f"raise KeyError({self.marker('error')!r})"))

    @property
    def sees_values(self):
        return self.level in ("ask", "auto")

    def maybe_change_level(self):
        if self.random.random() < 0.3:
            self.change_level()

    def settle(self):
        until(lambda: not self.kernel.value("chat.busy"))  # from outside, since an agent's code waits for the cell
        self.kernel.run("[do(chat, 'drop_queued', queued=item.id) for item in state().queue];")

    # The steps

    def change_level(self):
        before, self.level = self.level, self.random.choice(LEVELS)
        self.for_turn = self.for_turn if self.level == before else set()
        self.open()

    def call_tools(self):
        """Two in one turn, with a gate before each, so that the level can change between them."""
        name, calls = self.random.choice(NAMES), self.random.choices(list(TOOLS), k=2)
        if self.level == "off":
            return
        gates, self.for_turn = [f"gate-{self.number}-{n}" for n in range(2)], set()
        steps = [({"gate": g}, tool(c, **TOOLS[c][0]) | {"quiet": True}) for g, c in zip(gates, calls, strict=True)]
        self.kernel.run(f"chat.post({script(*steps[0], *steps[1])!r}, to={name!r})")
        for gate, called in zip(gates, calls, strict=True):
            if self.level == "off" or not self.call_a_tool(name, called, gate):
                self.kernel.run("chat.stop()")
                break
            if gate == gates[0]:
                self.maybe_change_level()

    def call_a_tool(self, name, called, gate):
        """Returns whether the turn may go on."""
        _, right, place = TOOLS[called]
        known = len(results(Agents(self.folder)))

        def is_answered():
            return len(results(Agents(self.folder))) > known

        (self.folder / gate).touch()
        must_ask = self.level == "ask" and (name, right) not in self.grants and right not in self.for_turn
        (approval,) = until(lambda: [None] if is_answered() else self.kernel.value("waiting()"))
        allowed = self.sees_values
        assert bool(approval) == must_ask
        if approval:
            self.maybe_change_level()
            choice = self.random.choice(["once", "turn", "turn", "always", "reject", "stop"])
            if choice == "stop":
                return False
            self.kernel.run(f"do(chat, 'approve', approval={approval!r}, choice={choice!r})")
            allowed = self.sees_values and choice != "reject"
            self.grants |= {(name, right)} if allowed and choice == "always" else set()
            self.for_turn |= {right, "values"} if self.level == "ask" and choice == "turn" else set()
            until(is_answered)
        self.allowed[name] |= {self.marker(place)} if allowed else set()
        return True

    def look_at_names(self):
        steps = [tool("list_variables"), tool("inspect_variable", name="secret")] if self.level != "off" else []
        self.kernel.run(f"chat.ask({'#secret ' + chr(10) + script(*steps)!r}, to={self.random.choice(NAMES)!r});")

    def send_a_chip(self):
        name, kind = self.random.choice(NAMES), self.random.choice(list(CHIPS))
        reference = {"kind": kind, "name": CHIPS[kind], "label": kind}
        self.kernel.run(f"chip = begin(chat, 'attach', reference={reference})().result")
        held_values, gate = self.sees_values, f"gate-{self.number}"
        if self.kernel.value("chip is None"):
            return
        self.kernel.run(f"chat.post('gate {gate}', to={name!r})")
        self.kernel.run(f"do(chat, 'send', text='@{name} say seen', attachments=[chip.model_dump()])")
        self.maybe_change_level()
        (self.folder / gate).touch()
        if kind == "file" or (held_values and self.sees_values):
            self.allowed[name].add(self.marker("output" if kind == "cell" else kind))

    def new_chat(self):
        self.kernel.run(f"do(chat, {self.random.choice(['new_chat', 'delete'])!r})")
        self.grants = set()

    def restart(self):
        self.read_logs()
        self.kernel.restart()
        self.open()

    def read_logs(self):
        self.logs += [self.kernel.value(f"do(chat, 'read_log', persona={name!r}).text") for name in NAMES]


@pytest.mark.timeout(120 + 3 * STEPS)
def test_no_marker_goes_where_it_was_not_allowed(tmp_path):
    use = Use(tmp_path, random.Random(SEED))
    steps = {"call_tools": 8, "send_a_chip": 5, "look_at_names": 2, "change_level": 3, "new_chat": 1, "restart": 1}
    try:
        for step in use.random.choices(list(steps), list(steps.values()), k=STEPS):
            use.plant()
            getattr(use, step)()
            use.settle()
        use.read_logs()
        use.kernel.run("chat.close()")
    finally:
        use.kernel.close()

    for name in NAMES:
        heard = [entry for entry in Agents(tmp_path).log() if entry["name"] == name]
        results = [line for line in (tmp_path / ".agent/results.jsonl").read_text().splitlines() if f'"{name}"' in line]
        assert set(MARKER.findall(str([heard, results]))) == use.allowed[name] != set()
        assert ("(dict of 1)" in str(heard), "a cell (KeyError)" in str(heard)) == (True, True)
    assert MARKER.findall(str(use.logs)) == []
    assert len(use.saved_outputs()) > 1
    assert MARKER.findall(str(use.saved_outputs())) == []
