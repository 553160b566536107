import os
import signal

import psutil
import pytest
from hypothesis import HealthCheck, settings

from notebook_chat import Chat
from tests.support.protocol import check_against_schema
from tests.support.scripted import Agents

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored
if psutil.version_info < (6,):
    psutil.Process.net_connections = psutil.Process.connections


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """A working folder, with none of the machine's own settings, stores or keys."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.endswith(("_KEY", "_TOKEN"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / ".data"))
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / ".config"))
    yield tmp_path
    check_against_schema(Agents(tmp_path).log())


@pytest.fixture
def agents(workspace):
    return Agents(workspace)


@pytest.fixture
def make_chat(workspace):
    """Makes chats as a script would, and closes them afterwards."""
    chats = []

    def make(*personas, **options):
        chats.append(Chat(*personas, **options))
        return chats[-1]

    yield make
    for chat in chats:
        chat.close()
