import os

import pytest

from tests.agents.fakes import Registry

# Real agents run only under `python -m tests.agents.real`, which shuts them off from the network first.
collect_ignore = [] if os.environ.get("REAL_AGENTS") else ["real"]


@pytest.fixture
def home(workspace, tmp_path_factory, monkeypatch):
    """A HOME and an empty PATH of the test's own, so that no agent or login on this machine can be found."""
    folder = tmp_path_factory.mktemp("a home")
    for name in [
        name for name in os.environ if not name.startswith(("JUPYTER_", "PYTEST_", "LANG", "CHROMIUM", "PLAYWRIGHT_"))
    ]:
        monkeypatch.delenv(name)
    (folder / "bin").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("PATH", str(folder / "bin"))
    monkeypatch.setenv("HOMEBREW_PREFIX", str(folder))
    monkeypatch.setattr("notebook_chat.agents.process.launch._typed", {})
    return folder


@pytest.fixture
def registry(home, monkeypatch):
    server = Registry()
    server.publish_claude()
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    yield server
    server.close()
