"""Launch settings that make an agent ask, think and plan, and keep a chat's choices out of its own settings."""

import contextlib
import json
import re
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from . import locate, raw
from .catalog import Agent
from .contract import McpServer
from .failures import AgentFailure
from .own_tools import SERVER_NAME
from .raw import Json

Variables = dict[str, str]

_DAY_SECONDS = 86_400
# The time-out bounds its wait for an approval of our tools, and its shell commands too.
_GOOSE = {"GOOSE_THINKING_EFFORT": "medium", "GOOSE_DEFAULT_EXTENSION_TIMEOUT": "1800"}
# OpenCode names each MCP tool "server_tool". Of its own permissions, only "plan_…" would be loosened by that pattern.
# It does not pass on what a subagent ("task") asks, and would wait for the answer for ever.
_OPENCODE_ASKS = {"edit": "ask", "bash": "ask", "*_*": "ask", "plan_*": "deny", "task": "deny"}
_JSONC_EXTRAS = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/|,(?=(?:\s|//[^\n]*\n)*[}\]])', re.S)


def apply(agent: Agent, env: Variables, cwd: str) -> None:
    """What the user has said about thinking and plans, in a variable or the agent's settings, is left alone."""
    match agent.name:
        case "codex":
            settings = _read(Path(env.get("CODEX_HOME") or locate.home(env) / ".codex", "config.toml"))
            with contextlib.suppress(tomllib.TOMLDecodeError):  # Codex will say so itself
                if raw.dig(tomllib.loads(settings), "tools", "update_plan") is None:
                    _underlay(env, "CODEX_CONFIG", {"tools": {"update_plan": {"enabled": True}}})
        case "goose":
            folder = Path(env.get("APPDATA", ""), "Block/goose/config") if locate.WINDOWS else _config(env) / "goose"
            settings = _read(folder / "config.yaml")
            for name, value in _GOOSE.items():
                if not re.search(rf"^\s*{name}\s*:", settings, re.M | re.I):
                    env.setdefault(name, value)
        case "opencode" if "OPENCODE_PERMISSION" not in env:
            env["OPENCODE_PERMISSION"] = json.dumps(_opencode_permissions(env, cwd))
            _underlay(env, "OPENCODE_CONFIG_CONTENT", {"agent": {"plan": {"permission": {"edit": "deny"}}}})


def adopts(agent: Agent, env: Variables, server: McpServer) -> bool:
    """Our server waits for a person, and Codex and Vibe wait long only for one that is in their settings."""
    if server.name != SERVER_NAME:
        return False
    patient, headers = {"url": server.url, "tool_timeout_sec": _DAY_SECONDS}, dict(server.headers)
    if agent.name == "codex":
        _underlay(env, "CODEX_CONFIG", {"mcp_servers": {server.name: patient | {"http_headers": headers}}})
        return True
    if agent.name == "vibe" and "VIBE_MCP_SERVERS" not in env:
        entry = {"name": server.name, "transport": "streamable-http", "auth": {"type": "static", "headers": headers}}
        env["VIBE_MCP_SERVERS"] = json.dumps([entry | patient])
        return True
    return False


def has_hosted_account(env: locate.Environment) -> bool:
    """Whether OpenCode is signed in to its makers' own service."""
    data = Path(env.get("XDG_DATA_HOME") or locate.home(env) / ".local/share")
    return bool(env.get("OPENCODE_API_KEY")) or "opencode" in _jsonc(_read(data / "opencode/auth.json"))


def private_home(env: Variables) -> "tempfile.TemporaryDirectory[str]":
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


def _opencode_permissions(env: Variables, cwd: str) -> Json:
    """These replace the user's rules of the same name and come after the others, so what those deny is said again."""
    folders = [_config(env) / "opencode", *reversed(Path(cwd).parents), Path(cwd), Path(cwd, ".opencode")]
    files = [folder / f"opencode.{ending}" for folder in folders for ending in ("json", "jsonc")]
    texts = [*map(_read, [*files, Path(env.get("OPENCODE_CONFIG", ""))]), env.get("OPENCODE_CONFIG_CONTENT", "")]
    theirs: Json = {}
    for text in texts:
        rules = _jsonc(text).get("permission", {})
        theirs = _merged(theirs, rules if isinstance(rules, dict) else {"*": rules})
    ours: Json = {}
    for tool, action in _OPENCODE_ASKS.items():
        rule = theirs.get(tool, theirs.get("*"))
        if isinstance(rule, dict) and tool in theirs:
            # The last match wins and a key keeps its place, so denials need new keys to come after a new "*".
            denied = {f"{pattern}*": "deny" for pattern, said in rule.items() if said == "deny" and pattern != "*"}
            ours[tool] = {"*": action} | {key: "deny" if said == "deny" else action for key, said in rule.items()}
            ours[tool] |= {} if "*" in rule else denied
        elif rule != "deny":
            ours[tool] = action
    return ours | {f"{tool}*": "deny" for tool, rule in theirs.items() if rule == "deny" and "_" in tool}


def _underlay(env: Variables, name: str, settings: Json) -> None:
    try:
        env[name] = json.dumps(_merged(settings, json.loads(env.get(name) or "{}")))
    except ValueError as error:
        raise AgentFailure(f"The variable {name} is not valid JSON ({error}). Mend it, or unset it.") from None


def _merged(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    return under | {key: _merged(under.get(key), value) for key, value in over.items()}


def _config(env: Variables) -> Path:
    return Path(env.get("XDG_CONFIG_HOME") or locate.home(env) / ".config")


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def _jsonc(text: str) -> Json:
    try:
        value = json.loads(_JSONC_EXTRAS.sub(lambda match: match[1] or "", text))
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
