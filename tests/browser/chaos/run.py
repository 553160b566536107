"""Two people at one notebook: chooses their steps, puts them together, and checks after each."""

import json
import random
import sqlite3
import time
from collections import Counter
from contextlib import closing, suppress

from tests.browser.chaos import checks
from tests.browser.chaos.asked import Asked
from tests.browser.chaos.people import Gone, Line, Person
from tests.browser.chaos.steps import KINDS, PERSONAS, STEPS
from tests.support.scripted import is_running, until
from tests.support.shell import run_chat

CELL = """from tests.browser.chaos.probe import ran, watch
from tests.kernel.support import tool_bot
watch(Chat(tool_bot("Ada", "--steers", "--forks"), tool_bot("Bo", "--steers"), tool_bot("Cy"), height=480))"""
PATIENCE_SECONDS = 45
MOST_MESSAGES, MOST_QUEUED, MOST_SHELVED = 36, 5, 3


class Run:
    def __init__(self, nb, join, seed):
        self.random, self.asked, self.agents = random.Random(seed), Asked(), nb.agents
        self.trace, self.counts = [], Counter()
        self.twice = None  # how many milliseconds lie between the halves of a double click
        self.is_alone = True
        self.personas, self.kinds, self.pick = PERSONAS, KINDS, self.random.random  # a tour narrows these
        self._nb, self._log_read = nb, 0
        run_chat(nb)
        nb.save()
        self.people = [Person("Ann", nb), Person("Ben", join(nb))]
        self._line = Line(nb.folder)
        self.kernel = until(lambda: (kernel := self._line.read())["people"] == 2 and kernel)
        self._check()

    def close(self):
        self._line.close()

    def expect(self, description, condition):
        if self.is_alone:
            self.asked.outcomes[description] = condition

    def possible(self):
        return [step for step in STEPS.values() if step.on(self)]

    def random_step(self):
        chance, (one, other) = self.random.random(), self.random.sample(self.people, 2)
        first = self._choose(self.possible())
        partners = [step for step in self.possible() if not step.is_alone]
        if len(self.asked.shelved(self.kernel)) > MOST_SHELVED:
            self.alone(one, "delete_from_history")
        elif len(self.kernel["messages"]) > MOST_MESSAGES:
            self.alone(one, self.random.choice(["new_chat", "delete"]))
        elif len(STEPS["drop"].on(self)) > MOST_QUEUED:
            self.alone(one, "drop")
        elif first.name in ("reload", "restart", "run_the_cell_again") and chance < 0.7:
            self.interrupted(one, self._choose([step for step in partners if step.types]).name, first.name)
        elif first.is_alone or chance < 0.55:
            self.alone(one, first.name)
        elif chance < 0.67:
            self.alone(one, first.name, twice=self.random.choice([0, 60, 150]))
        elif chance < 0.75:
            self.in_a_row(one, first.name, self._choose(partners).name)
        else:
            kin = [step for step in partners if step.on is first.on] if chance < 0.85 else partners
            self.at_once(one, first.name, other, self._choose(kin).name)

    def alone(self, person, name, twice=None):
        self._begin(f"{person.name}: {name}" + ("" if twice is None else f", twice in {twice} ms"), twice=twice)
        self._finish(self._start(person, name))
        self._check()

    def in_a_row(self, person, *names):
        """With no wait for the kernel in between."""
        self._begin(f"{person.name}: {' and then '.join(names)}", is_alone=False)
        for name in names:
            self._finish(self._start(person, name))
        self._check()

    def at_once(self, one, first, other, second):
        """Both get ready, and the second acts without having seen what the first did. They pick the same thing."""
        self._begin(f"{one.name}: {first}, while {other.name}: {second}", is_alone=False)
        pick = self.pick()
        acts = [self._start(one, first, pick), self._start(other, second, pick)]
        for act in acts:
            self._advance(act)
        other.do("lag")
        self._advance(acts[0])
        if self.random.random() < 0.3:
            one.do("answered")
        self._advance(acts[1])
        other.do("catchUp")
        for act in acts:
            self._finish(act)
        self._check()

    def interrupted(self, person, name, by):
        """What they have typed is never sent."""
        self._begin(f"{person.name}: {name}, cut short by {by}")
        self._advance(self._start(person, name))
        self._finish(self._start(person, by))
        self._check()

    def _choose(self, steps):
        return self.random.choices(steps, [step.weight for step in steps])[0]

    def _begin(self, description, *, twice=None, is_alone=True):
        self.trace.append(description)
        self.twice, self.is_alone = twice, is_alone
        for person in self.people:
            person.sure = is_alone

    def _start(self, person, name, pick=None):
        options = STEPS[name].on(self)
        assert options, f"there is nothing for {name} to act on"
        self.counts[name] += 1
        return STEPS[name].act(self, person, options[int((pick or self.pick()) * len(options))])

    def _advance(self, act):
        """Returns whether there is more to do. In a pair, the other step may have taken its control away."""
        with suppress(StopIteration, *([] if self.is_alone else [Gone])):
            next(act)
            return True
        return False

    def _finish(self, act):
        while self._advance(act):
            pass

    # Checking

    def _check(self):
        deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.01
        while True:
            until(lambda: not self._line.read()["is_moving"] or time.monotonic() > deadline, 2 * PATIENCE_SECONDS)
            kernel = self._line.read()
            views = [person.do("look") for person in self.people]
            for person, view in zip(self.people, views, strict=True):
                person.latest = view
            complaints = list(self._complaints(kernel, views))
            if not complaints or time.monotonic() > deadline:
                break
            time.sleep(pause := min(1.5 * pause, 0.5))
        complaints += checks.nothing_unasked(self.asked, self.kernel, kernel, self._heard(), views)
        assert not complaints, "\n".join([*complaints, json.dumps({"kernel": kernel, "views": views})])
        self.asked.end_step(kernel)
        self.kernel = kernel
        for person, view in zip(self.people, views, strict=True):
            person.view = view
            self.asked.give_up(" ".join(view["unused"]))  # it was handed back, in a reply that may fold away or go
        self._tidy()

    def _complaints(self, kernel, views):
        """These may pass, as what the step caused arrives."""
        if kernel["is_moving"] or kernel != self._line.read():
            yield "the kernel does not come to rest"
            return
        yield from kernel["errors"]
        yield from (f"expected: {what}" for what, holds in self.asked.outcomes.items() if not holds(kernel))
        yield from checks.nothing_lost(self.asked, kernel, views, self._journals)
        for person, view in zip(self.people, views, strict=True):
            for complaint in (*checks.view_agrees(kernel, view), *checks.footers_add_up(kernel, view)):
                yield f"{person.name}'s view: {complaint}"

    def _heard(self):
        with suppress(FileNotFoundError), (self._nb.folder / ".agent/log.jsonl").open("rb") as log:
            log.seek(self._log_read)
            lines = log.read().split(b"\n")[:-1]
            self._log_read += sum(len(line) + 1 for line in lines)
            return list(map(json.loads, lines))
        return []

    def _journals(self):
        rows = []
        for file in (self._nb.folder / ".data").rglob("*.sqlite"):
            with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as journal:
                rows += journal.execute("SELECT json FROM messages")
        return str(rows)

    def _tidy(self):
        """People close what is left open, and take out the cells that they kept."""
        if not any(person.view["is_cluttered"] or person.view["added_cells"] for person in self.people):
            return
        assert self.trace[-1].count("tidying") < 3, "something cannot be closed"
        self.trace[-1] += ", and tidying up"
        self.is_alone = False
        self.asked.released = {item for item in self.asked.paused if self._is_only_edited(item)}
        for person in self.people:
            self.asked.give_up(" ".join(set(person.view["fields"]) - {person.view["input"]}))
            person.do("tidy")
        self._check()

    def _is_only_edited(self, mark):
        return any(mark in item["text"] and not item["held"] for item in self.kernel["queue"])

    # The notebook, the page and the kernel

    def show(self):
        run_chat(self._nb)

    def rename(self):
        name = f"{self.asked.new_mark()}.ipynb"
        self._nb.evaluate("await panel.context.rename(arg)", name)
        for person in self.people:
            person.nb.path = self._nb.folder / name

    def wait_until_gone(self, pid):
        until(lambda: not is_running(pid))

    def reload(self, person):
        self.people[0].do("save")  # hers has the widget's id
        person.nb.evaluate("panel.model.dirty = false")
        person.nb.reload()
        person.arrive()
        until(lambda: self._line.read()["people"] == 2)

    def restart(self):
        self.asked.restarts = True
        self._line.close()
        self._nb.restart()
        for person in self.people:
            person.do("forgetKernel")
        self.show()
        self._line = Line(self._nb.folder)
        run_chat(self.people[1].nb)
        until(lambda: self._line.read()["people"] == 2)
