import sys

import pytest

from tests.kernel.support import run, tool_bot


@pytest.fixture
def names():
    """The script's variables, as they were again afterwards."""
    names = vars(sys.modules["__main__"])
    before = dict(names)
    yield names
    names.clear()
    names.update(before)


@pytest.fixture
def chat(make_chat, names):
    return make_chat(tool_bot(), kernel="auto")


@pytest.fixture
def step(chat):
    """Has the agent run code, and gives each change's summary by its name."""

    def step(code):
        return {change.name: change.summary for change in chat.ask(run(code)).changes}

    return step
