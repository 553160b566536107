"""Codex."""

import contextlib
import json
import os
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

from .. import locate, pick
from ..mcp_server import McpServer
from ..pick import Json
from . import codex_folder, effects
from .base import OPENAI_KEY, PATIENCE_SECONDS, AgentSpec, Extras, Package, SettingsFile, Start, Variables
from .settings import Unreadable, merged, parse_json, read_toml, underlay

_CONFIG = "CODEX_CONFIG"
_POLICY = "shell_environment_policy"
_OWN = ("CODEX_*", "OPENAI_*", "MODEL_PROVIDER", "DEFAULT_AUTH_REQUEST", "NO_BROWSER")
# Unless the user has said otherwise. A login shell would export again the keys that a profile holds.
_DEFAULTS = {("tools", "update_plan"): {"enabled": True}, ("allow_login_shell",): False}


class Codex(AgentSpec):
    name, title, rank = "codex", "Codex", 2
    description = "Codex, by OpenAI"
    command = ("codex-acp",)
    package = Package("npm", "@agentclientprotocol/codex-acp", 420, tested="2.14.1")
    key_variables = ("OPENAI_API_KEY", "CODEX_API_KEY")
    keys = (OPENAI_KEY,)
    stores_key = "~/.codex/auth.json"
    unusable_methods = ("api-key",)
    local_methods = ("chat-gpt",)
    asking_mode = "read-only"
    reports_each_call = True
    subagent_tokens = "own_sessions"
    after_cancel = "_session/goal", {"action": "pause"}  # or the next prompt would take its goal up again

    def tool_name(self, call: Json) -> str:
        names = (pick.text(call, "rawInput", key) for key in ("server", "tool"))
        return "/".join(names) if pick.dig(call, "_meta", "is_mcp_tool_call") is True else ""

    def read_extras(self, method: str, params: Json, extras: Extras) -> None:
        if status := pick.text(params, "update", "_meta", "codex", "threadStatus", "type"):
            extras.active, extras.failed = status == "active", status == "systemError"

    def variables(self, env: Variables) -> Sequence[str]:
        settings = _own_settings(env)
        on_bedrock = _provider(settings, env).startswith("amazon-bedrock")
        return (*_OWN, *(["AWS_*"] if on_bedrock else []), *_named_variables(settings, env))

    def folder_settings(self, cwd: Path, env: Variables) -> Sequence[SettingsFile]:
        return [file for folder in _folders_with_settings(cwd, env) for file in codex_folder.find(folder)]

    def trusts(self, cwd: Path, env: Variables) -> bool:
        folders = [folder for folder in _folders_with_settings(cwd, env) if codex_folder.find(folder)]
        return all(_own_trust(folder, cwd, env) == "trusted" for folder in folders or [effects.real(cwd)])

    def prepare(self, start: Start) -> None:
        read_toml(_home(start.env) / "config.toml")  # what it forbids must not be replaced unseen
        own = _own_settings(start.env)
        config = _given_settings(start.env)
        for keys, value in _DEFAULTS.items():
            if pick.dig(own, *keys) is None:
                effects.put(config, keys, value)
        for folder in reversed(_folders_with_settings(start.cwd, start.env)):
            _decide(folder, start, own, config)
        if not start.trusted:
            _keep_instructions(start, own, config)
        _keep_secrets_from_commands(start, own, config)
        start.env[_CONFIG] = json.dumps(config)
        if not start.for_login:
            _close_snapshots_to_others(start.env)

    def adopt(self, start: Start, server: McpServer) -> McpServer | None:
        """It waits long only for a server that is in its settings."""
        if not server.own_tools:
            return server
        entry = {"url": server.url, "tool_timeout_sec": PATIENCE_SECONDS, "http_headers": dict(server.headers)}
        underlay(start.env, _CONFIG, {"mcp_servers": {server.name: entry}})
        return None


def _home(env: Variables) -> Path:
    return Path(env.get("CODEX_HOME") or locate.home(env) / ".codex")


def _given_settings(env: Variables) -> Json:
    """With dotted keys spelled out, or they would compete with ours. A project's path may hold dots."""
    settings: Json = {}
    for name, value in parse_json(env.get(_CONFIG, ""), f"The variable {_CONFIG}").items():
        keys = [name] if name.startswith("projects.") else name.split(".")
        settings = merged(settings, reduce(lambda inner, key: {key: inner}, reversed(keys), value))
    return settings


def _own_settings(env: Variables) -> Json:
    paths = [Path("/etc/codex/config.toml"), _home(env) / "config.toml"]
    settings: Json = reduce(merged, [effects.or_empty(read_toml, path) for path in paths])
    try:
        return effects.table(merged(settings, _given_settings(env)))
    except Unreadable:
        return settings


def _provider(settings: Json, env: Variables) -> str:
    in_profile = pick.text(settings, "profiles", pick.text(settings, "profile"), "model_provider")
    return env.get("MODEL_PROVIDER") or in_profile or pick.text(settings, "model_provider")


def _named_variables(settings: Json, env: Variables) -> list[str]:
    servers = [s for s in effects.table(settings, "mcp_servers").values() if pick.dig(s, "enabled") is not False]
    names = []
    for entry in [pick.dig(settings, "model_providers", _provider(settings, env)), *servers]:
        names += [pick.dig(entry, "env_key"), pick.dig(entry, "bearer_token_env_var")]
        names += effects.table(entry, "env_http_headers").values()
        names += effects.strings(pick.dig(entry, "env_vars"))
        names += [variable.get("name") for variable in pick.objects(entry, "env_vars")]
    return effects.strings(names)


def _project(cwd: Path, env: Variables) -> list[Path]:
    """From `cwd` up to the project's root."""
    markers = _own_settings(env).get("project_root_markers", [".git"])
    folders = effects.upwards(cwd, effects.repository_root(cwd) if markers == [".git"] else None)
    marked = [folder for folder in folders if any(os.path.exists(folder / name) for name in effects.strings(markers))]
    return effects.upwards(cwd, marked[-1] if marked else folders[0])


def _folders_with_settings(cwd: Path, env: Variables) -> list[Path]:
    own = effects.real(_home(env))
    above = [folder for folder in effects.upwards(cwd) if os.path.isdir(folder / ".codex")]
    found = [folder for folder in above if effects.real(folder / ".codex") != own]
    return found and [folder for folder in _project(cwd, env) if folder in found]


def _own_trust(folder: Path, cwd: Path, env: Variables) -> str:
    """The first that is on record decides: the folder, the project's root, then the repository."""
    projects = effects.table(effects.or_empty(read_toml, _home(env) / "config.toml"), "projects")
    levels = {os.path.normcase(path): pick.text(entry, "trust_level") for path, entry in projects.items()}
    root = effects.repository_root(cwd)
    places = [folder, _project(cwd, env)[-1], *([effects.main_checkout(root)] if root else [])]
    return next(filter(None, (levels.get(os.path.normcase(place)) for place in places)), "")


def _decide(folder: Path, start: Start, own: Json, config: Json) -> None:
    """Codex has its own record for each folder. One that only forbids is loaded whatever the answer was."""
    acts, own_trust = bool(codex_folder.find(folder)), _own_trust(folder, start.cwd, start.env)
    loads = start.trusted or not acts
    if acts or own_trust != "untrusted":
        effects.put(config, ("projects", str(folder), "trust_level"), "trusted" if loads else "untrusted")
    # Trust that comes from Codex's own program does not cover hooks, which it reviews one by one.
    if start.trusted and own_trust != "trusted":
        for key, approval in codex_folder.hook_approvals(folder).items():
            effects.put(config, ("hooks", "state", key), approval)
    for keys, value in codex_folder.restrictions(folder):
        if keys[0] == "mcp_servers" and not loads and keys[1] not in effects.table(own, "mcp_servers"):
            continue  # half an entry would stop Codex
        if isinstance(value, list):  # which would otherwise replace the user's
            effects.put(config, keys, [*effects.strings(pick.dig(own, *keys)), *value])
        elif not loads or keys[0] == _POLICY:
            effects.put(config, keys, value)


def _keep_instructions(start: Start, own: Json, config: Json) -> None:
    if text := effects.instructions(reversed(_project(start.cwd, start.env)), "AGENTS.override.md", "AGENTS.md"):
        config["developer_instructions"] = f"{pick.text(own, 'developer_instructions')}\n\n{text}".strip()


def _close_snapshots_to_others(env: Variables) -> None:
    """The thread that makes up a title is started without our settings, and so takes a snapshot all the same."""
    folder = _home(env) / "shell_snapshots"
    with contextlib.suppress(OSError):  # then Codex cannot write there either
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)


def _keep_secrets_from_commands(start: Start, own: Json, config: Json) -> None:
    """Its snapshot of the shell would hold every variable, in a file that all can read. CODEX_CONFIG has our token."""
    effects.put(config, ("features", "shell_snapshot"), False)
    policy = config[_POLICY] = effects.table(config, _POLICY)
    # Codex refuses `filters` beside the two lists, so they are restated as those.
    filters = effects.table(own, _POLICY, "filters") | effects.table(policy.pop("filters", None))
    hidden = effects.kept_from_commands(start, [_CONFIG, *_named_variables(own, start.env)])
    excluded = [name for name, action in filters.items() if action == "exclude"]
    effects.put(policy, ("exclude",), [*effects.strings(pick.dig(own, _POLICY, "exclude")), *excluded, *hidden])
    if included := [name for name, action in filters.items() if action == "include"]:
        policy["include_only"] = included
