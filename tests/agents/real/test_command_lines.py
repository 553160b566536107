"""Any user of the machine can read a process's command line."""

import contextlib

import psutil
import pytest

from tests.agents.real.setups import KEY

TOKEN = "our-token-for-the-kernel-tools"


@pytest.mark.only("claude", "codex", "copilot")
def test_no_key_or_token_is_on_a_command_line(name, connect, make_chat, monkeypatch):
    monkeypatch.setattr("notebook_chat.tools.server.secrets.token_urlsafe", lambda size: TOKEN)
    connect(signed_in=True)
    chat = make_chat(name)
    chat.ask("Go")
    words = []
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            words += process.cmdline()
    assert any(name in word for word in words)
    assert [word for word in words if KEY in word or TOKEN in word] == []
