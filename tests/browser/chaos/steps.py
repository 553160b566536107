"""What a person can do. A step yields once it is ready, and again after the click that does it, so two can interleave.

Each is given the `Run`, the person, and one of the things that its `on` finds in the kernel as last checked.
"""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from tests.browser.chaos.asked import MARK, mark_of
from tests.browser.chaos.probe import VARIABLES
from tests.kernel.support import tool
from tests.support.replies import command, step_of, subagent
from tests.support.scripted import script

PERSONAS = ["Ada", "Bo", "Cy"]
KINDS = ["say", "say", "wait", "code", "subagent"]
MENU, DIALOG, QUEUE = "[role=menu]", "[role=dialog]", ".queue > li"
STEPS = {}


@dataclass
class Step:
    name: str
    act: Callable
    weight: float
    on: Callable
    is_alone: bool  # never one of a pair
    types: bool  # it has typed something when it first yields


def step(weight, on=lambda run: [None], *, is_alone=False, types=False):
    def register(act):
        STEPS[act.__name__] = Step(act.__name__, act, weight, on, is_alone, types)
        return act

    return register


def article(message):
    return f"[data-message='{message['id']}']"


def has_mark(mark):
    return lambda kernel: any(mark in each["text"] for each in kernel["messages"] + kernel["queue"])


def lacks(kind, item):
    return lambda kernel: all(each["id"] != item["id"] for each in kernel[kind])


# What there is to act on


def messages(run):
    """Those that both people see."""
    shown = [dict(person.view["messages"]) for person in run.people]
    return [m for m in run.kernel["messages"] if not m["replaced"] and all(m["id"] in one for one in shown)]


def affordable(run):
    return [None] if run.kernel["budget"] is None or run.kernel["spent"] < run.kernel["budget"] else []


def turns(run):
    return run.kernel["turns"]


def queued(run):
    return [item for item in run.kernel["queue"] if not item["editor"]]


def cards(run):
    shown = {message["id"] for message in messages(run)}
    return [(turn, card) for turn in turns(run) if turn["id"] in shown for card in turn["cards"]]


def code_cards(run):
    return [(turn, card) for turn, card in cards(run) if card["is_code"]]


def replies(run):
    return [message for message in messages(run) if message["reply_to"] and not message["streaming"]]


def shelved(run):
    return sorted(run.asked.shelved(run.kernel))


def free_kernel(run):
    return [] if run.kernel["under_cell"] else [None]


# Talking


def compose(run, kind=None):
    """The mark, recipients and text of a new message. Its agent says the mark, and then does as `kind` says."""
    new, choose = run.asked.new_mark, run.random.choice
    kind = kind or choose(run.kinds)
    mark, to = new(), run.random.sample(run.personas, 1)
    to = with_another(run, to[0]) if kind in ("say", "wait") else to
    gate = [{"say": f" waits at {mark}"}, {"gate": f".agent/{mark}"}, {"say": " and goes on"}]
    steps = gate if kind == "wait" else []
    if kind == "code":
        steps = [run_code(run)]
    elif kind == "much code":
        steps = [run_code(run), run_code(run), *gate, run_code(run)]
    elif kind == "subagent":
        call = new()
        options = [{"optionId": f"{n} {call}", "kind": f"{n}_once", "name": n.title()} for n in ("allow", "reject")]
        request = {"toolCall": {"toolCallId": call, "title": "Look"}, "options": options}
        steps = [
            subagent(mark, "Explore"),
            step_of(mark, command(call, f"ls {call}", "pending")),
            {"requests": [request]},
        ]
    return mark, to, script({"say": mark}, *steps)


def code(run):
    return f"{run.random.choice(VARIABLES)} = ran('{run.asked.new_mark()}')"


def run_code(run):
    return tool("run_python", code=code(run)) | {"quiet": True}


def with_another(run, persona):
    return sorted({persona, *run.random.sample(run.personas, run.random.choice([0, 1]))})


def addressed(to, text):
    return " ".join([*(f"@{name}" for name in to), text])


def write(run, person, field, text, **where):
    replaced = person.type(field, text, **where)
    if field == "Message":
        run.asked.give_up(replaced)
    run.asked.typed.add(mark_of(text))


def send(run, person, kind):
    mark, to, text = compose(run, kind)
    write(run, person, "Message", addressed(to, text))
    yield
    run.asked.send(mark, to)
    if run.twice is None:
        person.key("Message", "Enter")
    else:
        person.press("Send", run.twice)
    if affordable(run):
        run.expect("it is sent", has_mark(mark))


@step(6, types=True)
def say(run, person, _):
    yield from send(run, person, "say")


@step(5, affordable, types=True)
def ask_for_a_long_turn(run, person, _):
    yield from send(run, person, "wait")


@step(4, affordable, types=True)
def ask_for_code(run, person, _):
    yield from send(run, person, "code")


@step(3, affordable, types=True)
def ask_for_much_code(run, person, _):
    yield from send(run, person, "much code")


@step(2, affordable, types=True)
def ask_for_a_subagent(run, person, _):
    yield from send(run, person, "subagent")


@step(2, types=True)
def draft(run, person, _):
    write(run, person, "Message", f"@Ada say {run.asked.new_mark()}")
    yield


@step(1, lambda run: [None] if run.kernel["people"] > 1 else [], is_alone=True)
def talk_to_the_other(run, person, _):
    write(run, person, "Message", f"say {(mark := run.asked.new_mark())}")
    yield
    (picker,) = person.do("texts", ".composer-to b")
    run.asked.send(mark, set(PERSONAS) & {picker})
    person.key("Message", "Enter")


@step(2, lambda run: affordable(run) and free_kernel(run), is_alone=True)
def ask_in_a_cell(run, person, _):
    mark, to, text = compose(run)
    yield
    run.asked.send(mark, to)
    person.do("startCell", 1, f"%%chat {' '.join(to)}\n{text}")
    run.expect("it is sent", has_mark(mark))


@step(4, turns, types=True)
def steer(run, person, turn):
    mark, to = run.asked.new_mark(), with_another(run, turn["persona"])
    write(run, person, "Message", addressed(to, f"say {mark}"))
    yield
    run.asked.send(mark, to)
    run.asked.steers.add(mark)
    person.key("Message", "Enter", ctrl=True)


@step(6, lambda run: [turn for turn in turns(run) if turn["gate"]])
def let_a_turn_go_on(run, person, turn):
    yield
    run.agents.open_gate(f".agent/{turn['gate']}")


@step(3, turns)
def stop(run, person, turn):
    yield
    whom = run.random.choice([None, turn["persona"]])
    if run.is_alone:
        waiting = [item for item in run.kernel["queue"] if not whom or whom in item["to"]]
        others = {mark_of(item["text"]) for item in run.kernel["queue"] if item not in waiting}
        others |= {mark_of(each["question"]) for each in turns(run)}
        run.asked.paused |= {mark_of(item["text"]) for item in waiting} - others
    if whom and any(message["id"] == turn["id"] for message in messages(run)):
        person.press(f"Stop {whom}", run.twice, within=article(turn))
    else:
        person.press("Stop", run.twice, within=".composer")
    run.expect("the turn ends", lacks("turns", turn))


# Approvals


def answer(run, person, turn, button, mark=None):
    if mark:
        run.asked.approvals[mark] += 1
    asking = mark_of(turn["cards"][0]["input"])
    # The card's text goes while its code is edited.
    saying = asking if mark in (None, asking) else ""
    under_cell = person.view["cell_runs"] and run.is_alone and turn["question"] in person.view["cell"]
    person.press(button, run.twice, within=f"{article(turn)} .asking", saying=saying, underCell=under_cell)
    run.expect(
        "it is answered",
        lambda kernel: not any(asking in str(t["cards"]) for t in kernel["turns"] if t["id"] == turn["id"]),
    )


@step(9, cards)
def allow(run, person, on):
    turn, card = on
    yield
    answer(run, person, turn, "Run|Allow", mark_of(card["input"]))


@step(2, cards)
def reject(run, person, on):
    yield
    answer(run, person, on[0], "Reject")


@step(4, code_cards)
def allow_for_the_turn(run, person, on):
    turn, card = on
    yield
    run.asked.allowed_turns[turn["id"]] = MARK.findall(turn["question"])
    answer(run, person, turn, "Allow for this turn", mark_of(card["input"]))


@step(4, lambda run: [turn for turn in turns(run) if turn["allowance"] and turn["id"] in str(messages(run))])
def end_the_allowance(run, person, turn):
    yield
    person.press("Ask again", run.twice, within=article(turn))
    run.expect("it ends", lambda kernel: not any(t["allowance"] for t in kernel["turns"] if t["id"] == turn["id"]))


@step(3, code_cards, types=True)
def edit_and_run(run, person, on):
    turn, card = on
    person.press("Edit", within=f"{article(turn)} .asking", saying=mark_of(card["input"]))
    write(run, person, "Code", edited := code(run), within=article(turn))
    yield
    run.asked.approvals[mark_of(edited)] += 1
    person.press("Run", run.twice, within=f"{article(turn)} .asking:has(textarea)")
    run.expect("the edited code runs", lambda kernel: mark_of(edited) in kernel["runs"])


@step(3, cards, types=True)
def reject_with_a_reason(run, person, on):
    (turn, card), field, mark = on, "Why not, or what to do instead", run.asked.new_mark()
    person.press("Give a reason", within=f"{article(turn)} .asking", saying=mark_of(card["input"]))
    write(run, person, field, mark, within=article(turn))
    yield
    run.asked.send(mark, [] if card["is_code"] else [turn["persona"]])
    person.key(field, "Enter", within=article(turn))


# The queue


@step(4, queued, types=True)
def edit_in_the_queue(run, person, item):
    mark, to, text = compose(run)
    person.press("Edit queued message", within=QUEUE, saying=mark_of(item["text"]))
    if item["awaited"]:  # the edit is refused
        return
    write(run, person, "Queued text", addressed(to, text))
    yield
    run.asked.give_up(item["text"])
    run.asked.send(mark, to)
    if (old := mark_of(item["text"])) in run.asked.steers:
        run.asked.steers.add(mark)
    if old in run.asked.paused and run.is_alone:
        run.asked.paused.add(mark)
    run.asked.released |= {old}  # a copy of it may wait behind
    person.press("Save", run.twice, within=QUEUE)


@step(3, queued)
def drop(run, person, item):
    yield
    run.asked.give_up(item["text"])
    person.press("Drop queued message", run.twice, within=QUEUE, saying=mark_of(item["text"]))
    run.expect("it goes", lambda kernel: len(kernel["queue"]) < len(run.kernel["queue"]))


@step(8, lambda run: [item for item in queued(run) if item["held"]])
def send_now(run, person, item):
    yield
    run.asked.released.add(mark_of(item["text"]))
    person.press("Send now", run.twice, within=QUEUE, saying=mark_of(item["text"]))


@step(4, lambda run: [item for item in queued(run) if item["id"] in run.kernel["could_steer"]])
def steer_from_the_queue(run, person, item):
    yield
    run.asked.released.add(mark := mark_of(item["text"]))
    run.asked.steers.add(mark)
    person.press("Steer the running turn", run.twice, within=QUEUE, saying=mark)


# Going back


def go_back(run, person, action):
    """Answers the questions that may follow."""
    yield
    if run.random.random() < 0.5 and person.press_if_there(f"Keep and {action}", within=DIALOG):
        return
    if person.press_if_there(f"(Undo|Go back) and {action}", within=DIALOG):
        run.asked.exchanged |= set(VARIABLES)
        while person.press_if_there("Replace the later work"):
            pass


@step(3, lambda run: [m for m in messages(run) if m["role"] == "person" and not m["steered"]][-3:], types=True)
def edit(run, person, message):
    mark, to, text = compose(run)
    person.press("Edit", within=article(message))
    write(run, person, "Edited text", addressed(to, text), within=article(message))
    yield
    run.asked.send(mark, to)
    person.press("Send again", run.twice, within=article(message))
    yield from go_back(run, person, "send")
    if affordable(run):
        run.expect("it is sent", has_mark(mark))


@step(3, lambda run: replies(run)[-3:])
def retry(run, person, reply):
    yield
    (question,) = (message for message in run.kernel["messages"] if message["id"] == reply["reply_to"])
    run.asked.send(mark_of(question["text"]), [reply["author"]])
    run.asked.released.add(mark_of(question["text"]))
    person.press("Retry", run.twice, within=f"{article(reply)} > footer")
    yield from go_back(run, person, "retry")


def exchange(run, person, reply, button):
    yield
    run.asked.exchanged |= reply["changes"].keys()
    person.press(button, run.twice, within=f"{article(reply)} .changes-head")
    yield
    person.press_if_there("Replace the later work")
    after = dict.fromkeys(reply["changes"], button == "Undo")
    run.expect(
        "it is done", lambda kernel: any(m["id"] == reply["id"] and m["changes"] == after for m in kernel["messages"])
    )


@step(5, lambda run: [reply for reply in replies(run) if False in reply["changes"].values()])
def undo(run, person, reply):
    yield from exchange(run, person, reply, "Undo")


@step(5, lambda run: [reply for reply in replies(run) if set(reply["changes"].values()) == {True}])
def redo(run, person, reply):
    yield from exchange(run, person, reply, "Redo")


def loose(run):
    names = run.kernel["loose"]
    return [r for r in replies(run) if any(r["changes"].get(name) is False for name in names.get(r["id"], ()))]


@step(3, loose)
def keep_as_cell(run, person, reply):
    yield
    run.asked.keeps = True
    person.press("Keep as cell", run.twice, within=article(reply))


# The header


@step(2, lambda run: sorted(set(PERSONAS) - set(run.kernel["personas"])))
def add_a_persona(run, person, name):
    person.press("Add a persona")
    yield
    person.press(name, run.twice, within=MENU)
    run.expect("it joins", lambda kernel: name in kernel["personas"])


@step(1.5, lambda run: run.kernel["personas"])
def remove_a_persona(run, person, name):
    person.press(f"{name}, .*", within=".roster")
    yield
    person.press("Remove from chat", run.twice, within=MENU)
    run.expect("it leaves", lambda kernel: name not in kernel["personas"])


def set_budget(run, person, dollars):
    person.menu("Budget")
    person.type("", "" if dollars is None else str(dollars), within=f"{DIALOG} label")
    yield
    run.asked.changes_budget = True
    person.press("Save", run.twice, within=DIALOG)
    run.expect("it holds", lambda kernel: kernel["budget"] == dollars)


@step(1)
def set_a_budget(run, person, _):
    yield from set_budget(run, person, round(run.kernel["spent"] + run.random.choice([0.01, 0.05, 0.1]), 2))


@step(8, lambda run: [] if run.kernel["budget"] is None else [None])
def lift_the_budget(run, person, _):
    yield from set_budget(run, person, None)


@step(1.5)
def dock(run, person, _):
    yield
    person.press("Dock|Undock", run.twice)
    run.expect("it moves", lambda _, was=person.view["docked"]: person.latest["docked"] != was)


def leave(run):
    run.asked.switches = True
    run.expect("another is shown", lambda kernel: kernel["conversation"] != run.kernel["conversation"])


@step(1)
def new_chat(run, person, _):
    person.press("Chat menu")
    yield
    person.press("New chat", run.twice, within=MENU)
    leave(run)


@step(1)
def delete(run, person, _):
    person.menu("Delete")
    yield
    run.asked.deletions.add(run.kernel["conversation"])
    person.press("Delete", run.twice, within=DIALOG)
    leave(run)


def history(run, person):
    person.menu("History")
    titles = person.do("texts", "[aria-label='Earlier in this chat'] .entry")
    if run.is_alone:
        assert set(shelved(run)) <= set(map(mark_of, titles)), f"History lists only {titles}"
    return {"within": "[aria-label='Earlier in this chat']"}


@step(1.5, shelved)
def open_from_history(run, person, name):
    where = history(run, person)
    yield
    person.press(f"(?!Delete|Export).*{name}.*", run.twice, **where)
    run.asked.switches = True
    run.expect("it is shown", lambda kernel: kernel["conversation"] == run.asked.shelved(run.kernel)[name])


@step(1, shelved)
def delete_from_history(run, person, name):
    person.press(f"Delete .*{name}.*", **history(run, person))
    yield
    run.asked.deletions.add(conversation := run.asked.shelved(run.kernel)[name])
    person.press("Delete permanently", run.twice)
    run.expect("it is deleted", lambda kernel: conversation in kernel["deleted"])


# The notebook, the page and the kernel


@step(0.7)
def rename_the_notebook(run, person, _):
    yield
    run.rename()


@step(0.5, free_kernel, is_alone=True)
def run_the_cell_again(run, person, _):
    yield
    run.show()


@step(0.5, lambda run: run.agents.running(), is_alone=True)
def kill_an_agent(run, person, pid):
    yield
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)
    run.wait_until_gone(pid)


@step(0.15, free_kernel, is_alone=True)
def reload(run, person, _):
    yield
    run.reload(person)


@step(0.2, is_alone=True)
def restart(run, person, _):
    yield
    run.restart()
