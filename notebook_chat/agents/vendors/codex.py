"""Codex."""

from collections.abc import Sequence
from pathlib import Path

from .. import locate, raw
from ..contract import McpServer
from .base import PATIENCE_SECONDS, Start, Variables, Vendor
from .settings import read_toml, underlay


class Codex(Vendor):
    def variables(self, env: Variables) -> Sequence[str]:
        return ("CODEX_*", "OPENAI_*")

    def prepare(self, start: Start) -> None:
        settings = read_toml(Path(start.env.get("CODEX_HOME") or locate.home(start.env) / ".codex", "config.toml"))
        if raw.dig(settings, "tools", "update_plan") is None:
            underlay(start.env, "CODEX_CONFIG", {"tools": {"update_plan": {"enabled": True}}})

    def adopt(self, start: Start, server: McpServer) -> None:
        """It waits long only for a server that is in its settings."""
        entry = {"url": server.url, "tool_timeout_sec": PATIENCE_SECONDS, "http_headers": dict(server.headers)}
        underlay(start.env, "CODEX_CONFIG", {"mcp_servers": {server.name: entry}})
