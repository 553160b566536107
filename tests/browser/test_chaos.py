"""Two people use one chat: a tour of every kind of step, or with CHAOS_STEPS=1000 that many at random.

CHAOS_SEED=7 makes another run, and CHAOS_SEED=7,8,9 three.
"""

import os
from contextlib import closing

import pytest

from tests.browser.chaos.run import CELL, Run
from tests.browser.chaos.tour import tour

STEPS = int(os.getenv("CHAOS_STEPS", "0"))


@pytest.mark.timeout(600 + 5 * STEPS)
@pytest.mark.parametrize("seed", list(map(int, os.getenv("CHAOS_SEED", "1").split(","))))
def test_nothing_is_unasked_lost_or_out_of_step(notebook, second_person, seed):
    with closing(Run(notebook(CELL, ""), second_person, seed)) as run:
        try:
            if not STEPS:
                tour(run)
            while len(run.trace) < STEPS:
                run.random_step()
        except BaseException as error:
            steps = (f"{number}. {step}" for number, step in enumerate(run.trace, 1))
            error.add_note("\n".join([f"CHAOS_SEED={seed} CHAOS_STEPS={STEPS}", *steps]))
            raise
