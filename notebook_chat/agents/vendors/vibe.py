"""Mistral Vibe."""

import json
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .. import locate
from ..contract import McpServer
from ..failures import AgentFailure
from .base import PATIENCE_SECONDS, Start, Variables, Vendor


class Vibe(Vendor):
    def variables(self, env: Variables) -> Sequence[str]:
        return ("VIBE_*", "MISTRAL_*")

    def prepare(self, start: Start) -> None:
        try:
            start.scratch = None if start.for_login else _private_home(start.env)
        except OSError as error:
            raise AgentFailure(f"Could not copy Vibe's settings: {error}. Check their permissions.") from None

    def adopt(self, start: Start, server: McpServer) -> McpServer | None:
        """It waits long only for a server that is in its settings."""
        if "VIBE_MCP_SERVERS" in start.env:
            return server
        auth = {"type": "static", "headers": dict(server.headers)}
        entry = {"name": server.name, "transport": "streamable-http", "url": server.url, "auth": auth}
        start.env["VIBE_MCP_SERVERS"] = json.dumps([entry | {"tool_timeout_sec": PATIENCE_SECONDS}])
        return None


def _private_home(env: dict[str, str]) -> "tempfile.TemporaryDirectory[str]":
    """Vibe saves each choice of model as the user's default, so it gets a copy of its settings. The rest is shared."""
    real = Path(env.get("VIBE_HOME") or locate.home(env) / ".vibe").expanduser().absolute()
    private = tempfile.TemporaryDirectory(prefix="notebook-chat-vibe-", ignore_cleanup_errors=True)
    (real / "logs").mkdir(mode=0o700, parents=True, exist_ok=True)  # its sessions
    for entry in real.iterdir():
        twin = Path(private.name, entry.name)
        if entry.is_file() and (entry.name == "config.toml" or locate.WINDOWS):
            shutil.copyfile(entry, twin)
        elif sys.platform == "win32":  # where a symbolic link needs a privilege
            import _winapi

            _winapi.CreateJunction(str(entry), str(twin))
        else:
            twin.symlink_to(entry)
    env["VIBE_HOME"] = private.name
    return private
