import sys

import pytest


@pytest.fixture
def define(monkeypatch):
    """Gives the script variables."""

    def define(**variables):
        for name, value in variables.items():
            monkeypatch.setitem(vars(sys.modules["__main__"]), name, value)

    return define
