"""What the people have asked for, and what has been said. Every text and piece of code has a mark of its own."""

import itertools
import re
from collections import Counter, defaultdict

MARK = re.compile(r"m\d+z")


def mark_of(text):
    """A message goes by its first mark. Any others are those of its code."""
    return next(iter(MARK.findall(text)), None)


class Asked:
    def __init__(self):
        self._numbers = itertools.count(1)
        self.sends = Counter()  # how often each (mark, persona) may still be sent
        self.steers = set()  # marks that may go into a running turn
        self.paused = set()  # marks that wait for a click
        self.allowed_turns = {}  # by reply, the marks of its code
        self.typed = set()  # marks that have to be somewhere
        self.said = defaultdict(dict)  # by conversation and message, the text
        self.names = {}  # by conversation, the mark in its title
        self.steered = set()  # (message, reply)
        self.handed_over = set()  # marks that were sent
        self.conversation = None
        self.begin_step()

    def begin_step(self):
        """These hold for one step."""
        self.approvals = Counter()
        self.released = set()
        self.exchanged = set()  # variables that may be undone or redone
        self.deletions = set()
        self.outcomes = {}  # by description, what comes true unless something else gets in the way
        self.keeps = self.switches = self.changes_budget = self.restarts = False

    def new_mark(self):
        return f"m{next(self._numbers)}z"

    def send(self, mark, personas):
        self.handed_over.add(mark)
        self.sends.update((mark, persona) for persona in personas)

    def give_up(self, text):
        """A person has dropped it, or typed over it."""
        self.typed -= set(MARK.findall(text))

    def end_step(self, kernel):
        """Leave to send lasts only while the message waits."""
        waiting = Counter((mark_of(item["text"]), name) for item in kernel["queue"] for name in item["to"])
        waiting.update((mark_of(turn["question"]), turn["persona"]) for turn in kernel["turns"] if turn["held_back"])
        self.sends &= waiting
        stopped = {mark_of(item["text"]) for item in kernel["queue"] if item["held"] or item["editor"]}
        going = [item["text"] for item in kernel["queue"] if not (item["held"] or item["editor"])]
        going += [turn["question"] for turn in kernel["turns"] if turn["held_back"]]
        self.paused = stopped - set(map(mark_of, going))
        running = {turn["id"] for turn in kernel["turns"] if turn["allowance"]}
        self.allowed_turns = {reply: marks for reply, marks in self.allowed_turns.items() if reply in running}

        self.conversation = kernel["conversation"]
        messages = [message for message in kernel["messages"] if message["role"] != "system"]
        self.said[kernel["conversation"]] = {m["id"]: m["text"] for m in messages if not m["streaming"]}
        for message in messages:  # from here on, `said` looks after it
            self.give_up(" ".join([message["text"], *message["answers"]]))
        self.names[kernel["conversation"]] = mark_of(" ".join([kernel["title"], *(m["text"] for m in messages)]))
        for conversation in kernel["deleted"]:
            self.said.pop(conversation, None)
            self.names.pop(conversation, None)
        self.begin_step()

    def shelved(self, kernel):
        """The conversations that History has to list, by the mark in their titles."""
        return {name: one for one, name in self.names.items() if name and one != kernel["conversation"]}
