import os
import socket

import pytest

from tests.agents.real.folders import planters
from tests.agents.real.mock_model import MockModel
from tests.agents.real.setups import point_at, share_installs

if [name for _, name in socket.if_nameindex()] != ["lo"]:
    pytest.exit("Real agents run only on a loopback-only network. Use: python -m tests.agents.real", 2)


def pytest_configure(config):
    config.addinivalue_line("markers", "only(*agents): the agents that a test applies to")


def pytest_generate_tests(metafunc):
    only = metafunc.definition.get_closest_marker("only")
    names = [name for name in os.environ["REAL_AGENTS"].split(",") if not only or name in only.args]
    if "plant" in metafunc.fixturenames:
        cases = [pytest.param(n, plant, id=f"{n}-{way}") for n in names for way, plant in planters(n).items()]
        metafunc.parametrize(("name", "plant"), cases)
    else:
        metafunc.parametrize("name", names)


@pytest.fixture
def model():
    server = MockModel()
    yield server
    server.close()


@pytest.fixture
def home(home, workspace, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")  # for their shells; our own installs outrank anything there
    share_installs(workspace / ".data")
    return home


@pytest.fixture
def connect(name, model, home, monkeypatch):
    def point(signed_in):
        for variable, value in point_at(model.url, name, home, signed_in).items():
            monkeypatch.setenv(variable, value)

    return point


@pytest.fixture
def chat(name, connect, make_chat):
    connect(signed_in=True)
    return make_chat(name)
