"""Each agent's own MCP client can use the relay, as one that lacks HTTP would have to."""

import sys

import pytest

from notebook_chat.agents.acp.session import Session
from tests.agents.real.mock_model import Step
from tests.agents.real.tool_calls import kernel_tool


@pytest.fixture
def without_http(monkeypatch):
    """Codex and Vibe have our server put in their settings, and so reach it over HTTP even now."""
    monkeypatch.setattr(Session, "takes_http", False)
    monkeypatch.setattr(sys.modules["__main__"], "prices", [31337, 4242], raising=False)


# Copilot takes no stdio server from a client.
@pytest.mark.only("claude", "codex", "gemini", "opencode", "goose", "vibe")
def test_it_runs_code_over_stdio_with_one_approval(without_http, chat, model):
    asked = []
    model.will(*kernel_tool("run_python", code="sum(prices)"), Step("Done."))
    chat.ask("Go on", approve=lambda request: asked.append(request) or True)
    assert [request.input for request in asked] == ["sum(prices)"]
    assert "35579" in model.requests[-1].text
