"""Random turns on random namespaces, checked against a deep snapshot. UNDO_SEEDS=2000 makes a long run."""

import contextlib
import os
import random

import pytest

from tests.kernel.support import tool
from tests.support.scripted import script
from tests.undo.namespaces import NAMES, PRELUDE, making, snapshot, statement

SEEDS, FIRST = int(os.getenv("UNDO_SEEDS", "80")), int(os.getenv("UNDO_FIRST_SEED", "0"))


def random_turn(rng, names):
    steps = ["\n".join(statement(rng, names) for _ in range(rng.randint(1, 3))) for _ in range(rng.randint(1, 3))]
    return steps, script(*(tool("run_python", code=code) for code in steps))


@pytest.mark.timeout(max(180, SEEDS))
@pytest.mark.filterwarnings("ignore")
def test_the_card_names_what_differed_and_undo_and_redo_restore_it_all(chat, names):
    exec(PRELUDE, names)
    changing = 0
    for seed in range(FIRST, FIRST + SEEDS):
        rng, alive, story = random.Random(seed), [], [f"seed {seed}"]
        for name in NAMES:
            names.pop(name, None)
        for number in range(16):
            story.append(making(rng, names) if number < 10 else statement(rng, names))
            with contextlib.suppress(Exception):
                exec(story[-1], names)

        states, replies = [snapshot(names, alive)], []
        for _ in range(rng.randint(1, 3)):
            steps, prompt = random_turn(rng, names)
            story += ["# turn", *(f"# step\n{code}" for code in steps)]
            reply = chat.ask(prompt)
            before, after = states[-1], snapshot(names, alive)
            differing = {name for name in NAMES if before.get(name) != after.get(name)}
            listed = {change.name: change.undoable for change in reply.changes}
            assert (listed, reply.change_notes) == (dict.fromkeys(differing, True), []), "\n".join(story)
            if differing:
                states.append(after)
                replies.append(reply)

        for reply, state in zip(reversed(replies), reversed(states[:-1]), strict=True):
            assert {change.name for change in chat.undo()} == {change.name for change in reply.changes}
            assert snapshot(names, alive) == state, "\n".join(story)
        for state in states[1:]:
            chat.redo()
            assert snapshot(names, alive) == state, "\n".join(story)
        changing += len(replies)
    assert changing > SEEDS
