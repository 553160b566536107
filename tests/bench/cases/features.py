"""Each feature through the widget, at its usual size and at ten times that."""

import json
from itertools import count

from ..harness import medians
from . import cell_tools, own_cells
from .growing import named

SIZES = {"usual": 1, "large": 10}
TRIALS = 3
# The usual size.
MESSAGES, CELLS, FRAMES, STEPS, SUBAGENT_STEPS, LINES = 100, 20, 5, 5, 50, 2000

DATA = """
import numpy, pandas
sales = [1]
globals().update({{f"f{{n}}": pandas.DataFrame(numpy.ones((20_000, 5)), columns=[*"abcde"]) for n in range({frames})}})
"""


class Bench:
    """One notebook and its chat, at one size."""

    def __init__(self, lab, peer, scale):
        self.lab, self.peer, self.scale, self.numbers = lab, peer, scale, count()
        cells = [own_cells.code_cell(n, f"r{n} = len(sales)") for n in range(CELLS * scale)]
        self.notebook = peer.begin(
            "bot, in_kernel.steerable(), kernel='auto'", DATA.format(frames=FRAMES * scale), more=cells
        )
        self.chat = lab.page.locator(".notebook-chat").first
        self.input = self.chat.get_by_label("Message", exact=True)
        lab.run(2)
        self.notebook.value(f"in_kernel.load(chat, {MESSAGES * scale})")
        self.send(python("0"))
        cell_tools.wait_until_drawn(lab)

    def send(self, text, key="Enter"):
        self.input.fill(text)
        self.input.press(key)

    def click(self, name):
        self.chat.get_by_role("button", name=name, exact=True).last.click()

    def time(self, name, act, selector, text=""):
        """From the last click or Enter of `act`, until a new element that matches has been painted."""
        self.lab.page.evaluate("wanted => { window.timing = probe.untilPainted(...wanted) }", [selector, text])
        act()
        milliseconds = self.lab.page.evaluate("timing")
        self.lab.pause(0.5)
        return {f"{name}_ms": milliseconds}

    def cpu(self, name, prompt, meanwhile=lambda: None):
        """Of the browser and the server, until the reply has been shown and saved."""
        self.lab.settle()
        with self.lab.counting() as used:
            self.lab.watch(tag := "fg"[name == "output"])
            self.send(f"@Bot {prompt} {tag}")
            meanwhile()
            assert self.lab.wait_for_marker(0), "the reply never ended"
            self.peer.wait_until_saved(f"z{tag}00000")
        return named(name, used | {"cpu_s": used["server_cpu_s"] + used["browser_task_s"]})


def python(code):
    return f"@Bot tool run_python {json.dumps({'code': code})}"


def note_and_marks(bench):
    bench.notebook.evaluate(own_cells.RUN, {"count": CELLS * bench.scale, "apart": 0, "run": True})
    bench.lab.pause(0.5)
    words = f"heard {next(bench.numbers)}"
    note = bench.time("note", lambda: bench.send(f"@Bot say {words}"), ".reply-body p", words)
    return note | bench.time("stale", lambda: bench.send(python("sales.append(1)")), ".changes-foot", "ran before")


def undo(bench):
    code = "; ".join(f"f{n}.loc[0, 'a'] += 1" for n in range(FRAMES * bench.scale))
    card = bench.time("card", lambda: bench.send(python(code)), ".changes-head button", "Undo")
    rows = bench.time("rows", bench.chat.locator("button.change-line").last.click, ".change del")
    return card | rows | bench.time("undo", lambda: bench.click("Undo"), ".changes-head button", "Redo")


def docking(bench):
    dock = bench.time("dock", lambda: bench.click("Dock"), "[aria-label=Undock]")
    return dock | bench.time("undock", lambda: bench.click("Undock"), "[aria-label=Dock]")


def correcting(bench):
    number = next(bench.numbers)
    bench.time("began", lambda: bench.send(f"@Ada gate go{number}"), ".reply-body p", "Before")
    steer = bench.time("steer", lambda: bench.send("use the median", "Control+Enter"), ".reply-body .bubble")
    bench.time("ended", lambda: bench.notebook.agents.open_gate(f"go{number}"), ".reply-body p", "Steered")
    bench.time("said", lambda: bench.send(f"say first {number}"), ".reply-body p", f"first {number}")
    bench.click("Edit")
    editor = bench.chat.get_by_label("Edited text")
    editor.fill(f"say second {number}")
    return steer | bench.time("edit", lambda: editor.press("Enter"), ".reply-body p", f"second {number}")


def keep(bench):
    steps = ["k = 0", *(f"k = k + {n}" for n in range(1, STEPS * bench.scale))]
    bench.notebook.value("setattr(chat, 'active', 'Bot')")
    cell_tools.make(bench.lab, bench.peer, [("run_python", {"code": code}) for code in steps])
    button = bench.chat.locator(".changes").last.get_by_role("button", name="Keep as cell")
    return bench.time("keep", button.click, ".kept", "Kept as")


def at_both_sizes(lab, peer):
    for size, scale in SIZES.items():
        bench = Bench(lab, peer, scale)
        for feature in (note_and_marks, undo, docking, correcting):
            yield named(size, medians([feature(bench) for _ in range(TRIALS)]))
        yield named(size, keep(bench))
        unfold = bench.chat.get_by_role("button", name="Check the data").click
        yield named(size, bench.cpu("steps", f"subagent {SUBAGENT_STEPS * scale}", unfold))
        yield named(size, bench.cpu("output", f"prints {LINES * scale}"))
