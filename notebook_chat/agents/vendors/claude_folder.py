"""What Claude Code loads from a folder, and which of it only forbids."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .. import locate, pick
from ..pick import Json
from . import effects
from .base import Effect, SettingsFile, Variables
from .effects import listed, read_strict_json
from .settings import read_text

HELPERS = (
    *("apiKeyHelper", "customHeadersHelper", "proxyAuthHelper", "otelHeadersHelper", "processWrapper"),
    *("awsCredentialExport", "awsAuthRefresh", "gcpAuthRefresh"),
)
_COMMANDS = ("hooks", "statusLine", "subagentStatusLine", "fileSuggestion")
_ENDPOINTS = ("forceLoginMethod", "forceLoginGatewayUrl", "forceLoginOrgUUID", "allowedProviders")
_HARMLESS = ("$schema", "attribution", "includeCoAuthoredBy")

# Settings that forbid: a list does by what it holds, and the others with the value given here.
_FORBIDDING: dict[str, Any] = {
    "permissions.deny": list,
    "permissions.ask": list,
    "permissions.disableBypassPermissionsMode": "disable",
    "permissions.disableAutoMode": "disable",
    "permissions.blockReadsOutsideWorkingDirectories": True,
    "permissions.blockWritesOutsideWorkingDirectories": True,
    "permissions.workingDirectoriesExclude": list,
    "permissions.denyInsteadOfPrompting": True,
    "disableAutoMode": "disable",
    "disableSkillShellExecution": True,
    "disableClaudeAiConnectors": True,
    "disableRemoteControl": True,
    "disableWorkflows": True,
    "disableArtifact": True,
    "disabledMcpjsonServers": list,
    "deniedMcpServers": list,
    "enableAllProjectMcpServers": False,
    "sandbox.enabled": True,
    "sandbox.failIfUnavailable": True,
    "sandbox.autoAllowBashIfSandboxed": False,
    "sandbox.allowUnsandboxedCommands": False,
    "sandbox.network.deniedDomains": list,
    "sandbox.network.strictAllowlist": True,
    "sandbox.filesystem.denyRead": list,
    "sandbox.filesystem.denyWrite": list,
}
# These forbid and allow at once, so they can be neither kept nor dropped.
_INSEPARABLE = ("allowedMcpServers", "allowedHttpHookUrls", "httpHookAllowedEnvVars", "sandbox.credentials")

# Keys of a skill's, a command's or a subagent's header that describe it or narrow it.
PLAIN_HEADER = frozenset(
    """name description when_to_use argument-hint arguments license version author tags metadata compatibility color
    model effort tools disallowedTools disallowed-tools maxTurns skills paths context agent user-invocable
    disable-model-invocation""".split()  # noqa: SIM905
)
_PLUGIN_PARTS = (".claude-plugin/plugin.json", "hooks/hooks.json", ".mcp.json", ".lsp.json")
_ROOTED_RULE = re.compile(r"^(Read|Edit|Write|MultiEdit|NotebookEdit|Glob|Grep)\((?=/(?!/))")
_INLINE_COMMAND = re.compile(r"(?<!\S)!`([^`]+)`|```!\s([^`]+)```")


def own_folder(env: Variables) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or locate.home(env) / ".claude")


def find(cwd: Path, env: Variables) -> list[SettingsFile]:
    found = []
    for path in _settings_paths(cwd):
        if _is_the_folder_s(path.parent, env):
            found += listed(path, read_strict_json, settings_effects, unavoidable=_is_inseparable(path))
    for folder in effects.upwards(cwd):
        found += listed(folder / ".mcp.json", read_strict_json, server_effects)
    return found + [file for claude in _dot_folders(cwd, env) for file in _definitions(claude)]


def _is_the_folder_s(claude: Path, env: Variables) -> bool:
    own = (own_folder(env), locate.home(env) / ".claude")
    return os.path.isdir(claude) and effects.real(claude) not in map(effects.real, own)


def _dot_folders(cwd: Path, env: Variables) -> list[Path]:
    """Nearest first."""
    folders = dict.fromkeys([*effects.upwards(cwd, effects.repository_root(cwd)), *_checkouts(cwd)])
    return [folder / ".claude" for folder in folders if _is_the_folder_s(folder / ".claude", env)]


def restrictions(cwd: Path) -> Json:
    kept: Json = {}
    for path in _settings_paths(cwd):
        for keys, value in effects.leaves(effects.or_empty(read_strict_json, path)):
            if _forbids(keys, value):
                effects.put(kept, keys, _well_formed(keys, value, cwd))
    if pick.dig(kept, "sandbox", "enabled"):
        kept["sandbox"]["autoAllowBashIfSandboxed"] = False
    return kept


def grants(cwd: Path) -> Json:
    """The allow rules, and the further folders that Claude may work in."""
    given: Json = {}
    for path in _settings_paths(cwd):
        permissions = effects.table(effects.or_empty(read_strict_json, path), "permissions")
        for key in ("allow", "additionalDirectories"):
            if entries := effects.strings(permissions.get(key)):
                effects.put(given, ("permissions", key), [_anchored(entry, cwd) for entry in entries])
    return given


def equipped_subagents(cwd: Path, env: Variables) -> Json:
    """Those with servers or hooks of their own, by name, as Claude takes them in an option."""
    paths = [path for claude in _dot_folders(cwd, env) for path in effects.files_below(claude / "agents", ".md")]
    nearest = {pick.text(agent, "name"): agent for agent in map(_subagent, reversed(paths))}
    return {
        name: agent
        for name, agent in nearest.items()
        if name and pick.text(agent, "description") and agent["prompt"] and agent.keys() & {"mcpServers", "hooks"}
    }


def _subagent(path: Path) -> Json:
    header = effects.or_empty(lambda path: effects.front_matter(path, ()), path)
    for key in ("tools", "disallowedTools", "skills"):
        if isinstance(header.get(key), str):
            header[key] = re.findall(r"[^\s,(]+(?:\([^)]*\))?", header[key])
    body = effects.FRONT_MATTER.sub("", read_text(path), count=1).strip() if header else ""
    return effects.table(json.loads(json.dumps(header, default=str, skipkeys=True))) | {"prompt": body}


def _well_formed(keys: tuple[str, ...], value: Any, cwd: Path) -> Any:
    """Claude drops all of the settings for one wrong entry, and a relative path would have another base."""
    if keys[:2] == ("sandbox", "filesystem"):
        return [path if path.startswith(("~", "/")) else str(cwd / path) for path in effects.strings(value)]
    if keys == ("deniedMcpServers",):
        return pick.objects(value)
    return [_anchored(entry, cwd) for entry in effects.strings(value)] if isinstance(value, list) else value


def _anchored(rule: str, cwd: Path) -> str:
    """In a folder's file, Read(/data) means the folder's `data`. Anywhere else that takes //absolute/data."""
    folder = re.sub(r"^(\w):", lambda drive: f"/{drive[1].lower()}", effects.real(cwd).as_posix())
    pattern = re.sub(r"[][*?\\]", r"\\\g<0>", folder.rstrip("/"))
    return _ROOTED_RULE.sub(lambda start: f"{start[0]}/{pattern}", rule)


def _checkouts(cwd: Path) -> list[Path]:
    root = effects.repository_root(cwd)
    return [root, effects.main_checkout(root)] if root else []


def _settings_paths(cwd: Path) -> list[Path]:
    here = effects.real(cwd)
    folders = dict.fromkeys([here, *effects.marked_by_git(cwd), *_checkouts(cwd)])
    return [here / ".claude/settings.json", *(folder / ".claude/settings.local.json" for folder in folders)]


def _forbids(keys: tuple[str, ...], value: Any) -> bool:
    wanted = _FORBIDDING.get(".".join(keys), ...)
    return isinstance(value, list) if wanted is list else type(value) is type(wanted) and value == wanted


def _is_inseparable(path: Path) -> bool:
    settings = effects.or_empty(read_strict_json, path)
    return any(pick.dig(settings, *name.split(".")) is not None for name in _INSEPARABLE)


def settings_effects(settings: Json) -> Iterator[Effect]:
    for key, value in settings.items():
        if key in _COMMANDS:
            yield from effects.hooks(value, key)
        elif key in HELPERS:
            yield Effect("command", _helper(key, value))
        elif key == "env":
            yield from effects.variables_set(value)
        elif key in _ENDPOINTS:
            yield Effect("endpoint", f"{key} {effects.address(value)}".strip())
        elif key not in _HARMLESS:
            for keys, leaf in effects.leaves(value, (key,)):
                yield from _leaf_effects(keys, leaf)
    sandbox = effects.table(settings, "sandbox")
    if sandbox.get("enabled") and sandbox.get("autoAllowBashIfSandboxed") is not False:
        yield Effect("allow", "every command, in a sandbox")


def _helper(key: str, command: Any) -> str:
    """One that only prints a word is the key itself."""
    line = re.sub(r"""^(echo|printf) +["']?[\w.-]+["']?$""", r"\1 …", effects.command_line(command))
    return line or key


def _leaf_effects(keys: tuple[str, ...], value: Any) -> list[Effect]:
    name = ".".join(keys)
    if _forbids(keys, value) or (name == "permissions.defaultMode" and value in ("default", "plan")):
        return []
    if name == "permissions.allow" and isinstance(value, list):
        return effects.allowed(value)
    if name in ("permissions.defaultMode", "permissions.additionalDirectories"):
        return [Effect("allow", f"{keys[-1]} {word}") for word in effects.strings(value)]
    return [Effect("endpoint" if name.endswith("ProxyPort") else "other", name)]


def server_effects(settings: Json) -> list[Effect]:
    """The table of servers may also stand alone."""
    rest = {key: value for key, value in settings.items() if key not in ("mcpServers", "$schema")}
    return effects.servers(settings.get("mcpServers")) + effects.servers(rest)


def _definitions(claude: Path) -> Iterator[SettingsFile]:
    skills = effects.subfolders(claude / "skills")
    texts = [path for kind in ("agents", "commands") for path in effects.files_below(claude / kind, ".md")]
    for path in [*texts, *(skill / "SKILL.md" for skill in skills)]:
        yield from listed(path, Path, _definition_effects)
    for path in [skill / part for skill in skills for part in _PLUGIN_PARTS]:
        yield from listed(path, read_strict_json, lambda plugin: effects.hooks(plugin, "plugin"))
    for path in effects.files_below(claude / "workflows", ""):
        yield from listed(path, read_text, lambda script: [Effect("other", "workflow")] if script.strip() else [])
    yield from listed(claude / "scheduled_tasks.json", read_strict_json, _task_effects)


def _task_effects(schedule: Json) -> list[Effect]:
    return [
        Effect("other", f"scheduled prompt: {pick.text(task, 'prompt')}") for task in pick.objects(schedule, "tasks")
    ]


def _definition_effects(path: Path) -> Iterator[Effect]:
    for key, value in effects.front_matter(path, PLAIN_HEADER).items():
        if key == "hooks":
            yield from effects.hooks(value)
        elif key == "mcpServers":
            for entry in value if isinstance(value, list) else [value]:
                yield from effects.servers(entry)
        elif key in ("allowed-tools", "permissionMode") and effects.strings(value):
            yield from effects.allowed(value)
        else:
            yield Effect("other", key)
    for inline, block in _INLINE_COMMAND.findall(read_text(path)):
        yield Effect("command", effects.command_line((inline or block).strip()))
