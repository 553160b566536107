"""Mistral Vibe."""

import re
from collections.abc import Sequence
from pathlib import Path

import tomlkit

from .. import pick
from ..failures import AgentFailure
from ..mcp_server import McpServer
from ..pick import Json
from . import effects, vibe_folder
from .base import PATIENCE_SECONDS, AgentSpec, Key, Package, SettingsFile, Start, Variables
from .commands import hide_from_commands
from .effects import or_empty, real, strings, table
from .providers import provider_variables
from .settings import link_into, read_toml, scratch_folder, underlay
from .vibe_folder import user_config, user_home

_SHELLS = ("bash", "git_bash", "powershell")


class Vibe(AgentSpec):
    name, title, rank = "vibe", "Vibe", 7
    description = "Mistral Vibe, by Mistral AI"
    command = ("vibe-acp",)
    package = Package("PyPI", "mistral-vibe", 400, tested="3.0.2")
    key_variables = ("MISTRAL_API_KEY",)
    keys = (Key("Mistral API key", "MISTRAL_API_KEY", "https://console.mistral.ai/api-keys"),)
    unusable_methods = ("browser-auth", "vibe-setup")
    takes_http_servers = True
    asking_mode = "ask"
    usage_scope = "session"
    input_includes_cache = True
    mcp_spelling = "mcp_{server}.{tool}"
    delegating_tools = ("task",)

    def tool_name(self, call: Json) -> str:
        return pick.text(call, "_meta", "tool_name")

    def variables(self, env: Variables) -> Sequence[str]:
        own = user_config(env)
        named = [
            pick.text(entry, key) for entry in effects.tables_within(own) for key in ("api_key_env_var", "api_key_env")
        ]
        on_vertex = any("vertex" in pick.text(provider, "api_style") for provider in pick.objects(own, "providers"))
        cloud = provider_variables("vertex") if on_vertex else []
        return ["VIBE_*", "MISTRAL_*", *cloud, *(name for name in named if re.fullmatch(r"\w+", name))]

    def folder_settings(self, cwd: Path, env: Variables) -> Sequence[SettingsFile]:
        return vibe_folder.config_files(cwd, env) + vibe_folder.extensions(cwd, env)

    def trusts(self, cwd: Path, env: Variables) -> bool:
        config = vibe_folder.nearest_config(cwd, env)
        return all(_trusted_root(folder, env) for folder in ([cwd, config.parent] if config else [cwd]))

    def prepare(self, start: Start) -> None:
        if start.for_login:
            return
        config = vibe_folder.nearest_config(start.cwd, start.env)
        theirs, own = or_empty(read_toml, config) if config else {}, read_toml(user_home(start.env) / "config.toml")
        underlay(start.env, "VIBE_TOOLS", _asking_shells([own, theirs] if start.trusted else [own]))
        # Also when trusted: a file that only forbids is loaded unasked, and its lists would replace the user's.
        underlay(start.env, "VIBE_TOOLS", vibe_folder.tool_restrictions(theirs, own))
        hide_from_commands(start, start.secrets, marker="NO_TTY")
        try:
            private = _private_home(start)
            _write(private / "trusted_folders.toml", _trust_list(start, config))
            _write(private / "config.toml", own if start.trusted else vibe_folder.restricted(own, theirs))
        except OSError as error:
            raise AgentFailure(f"Could not copy Vibe's settings: {error}. Check their permissions.") from None
        start.env["VIBE_HOME"] = str(private)

    def adopt(self, start: Start, server: McpServer) -> McpServer | None:
        """It waits long only for a server that is in its settings. In a variable, its commands would see the token."""
        if start.for_login or not server.own_tools:
            return server
        path = Path(start.env["VIBE_HOME"], "config.toml")
        config = read_toml(path)
        auth = {"type": "static", "headers": dict(server.headers)}
        entry = {"name": server.name, "transport": "streamable-http", "url": server.url, "auth": auth}
        others = [other for other in pick.objects(config, "mcp_servers") if other.get("name") != server.name]
        _write(path, config | {"mcp_servers": [*others, entry | {"tool_timeout_sec": PATIENCE_SECONDS}]})
        return None


def _asking_shells(layers: Sequence[Json]) -> Json:
    """By default it runs `cat` and its like unasked, and through a link those can read a process's environment."""
    unsaid = [shell for shell in _SHELLS if not any("allowlist" in table(layer, "tools", shell) for layer in layers)]
    return {shell: {"allowlist": []} for shell in unsaid}


def _trusted_root(folder: Path, env: Variables) -> Path | None:
    """The nearest decision in Vibe's own list counts."""
    decisions = or_empty(read_toml, user_home(env) / "trusted_folders.toml")
    for above in effects.upwards(folder):
        if str(above) in strings(decisions.get("trusted")):
            return above
        if str(above) in strings(decisions.get("untrusted")):
            break
    return None


def _trust_list(start: Start, config: Path | None) -> Json:
    """AGENTS.md is read from the trusted root down. A config.toml is judged by its own folder, and the rest by cwd."""
    cwd, env = start.cwd, start.env
    trusted, untrusted = [], [user_home(env)]  # which would now pass for a project's
    if vibe_folder.workspace(cwd, env) and (start.trusted or not vibe_folder.extensions(cwd, env)):
        trusted.append(_trusted_root(cwd, env) or effects.git_root(cwd) or cwd)
    if config:
        (trusted if start.trusted else untrusted).append(config.parent)
    refused = [str(real(folder)) for folder in untrusted]
    return {"trusted": [str(real(f)) for f in trusted if str(real(f)) not in refused], "untrusted": refused}


def _private_home(start: Start) -> Path:
    """Vibe saves each choice of model as the user's default, so it gets a copy of its settings. The rest is shared."""
    own, private = user_home(start.env), scratch_folder(start)
    own.mkdir(mode=0o700, parents=True, exist_ok=True)
    (own / "logs").mkdir(mode=0o700, exist_ok=True)  # its sessions
    link_into(private, own, but=["config.toml", "trusted_folders.toml"])
    return private


def _write(path: Path, settings: Json) -> None:
    path.write_text(tomlkit.dumps(settings), encoding="utf-8")
