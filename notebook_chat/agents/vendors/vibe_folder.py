"""What a folder's .vibe would have Vibe do, and what it forbids."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .. import locate, pick
from ..pick import Json
from . import effects
from .base import Effect, SettingsFile, Variables
from .effects import listed, or_empty, real, strings, table
from .settings import read_text, read_toml

_DISABLING = ("disabled_tools", "disabled_agents", "disabled_skills")  # Vibe joins these lists
_NARROWING = ("enabled_tools", "allowed_models")  # a folder's list replaces the user's
_PROVIDERS = ("providers", "transcribe_providers", "tts_providers")
_MODELS = ("active_model", "models", "compaction_model", "vision_model", "utility_models")  # each has its provider


def user_home(env: Variables) -> Path:
    return real(os.path.expanduser(env.get("VIBE_HOME") or locate.home(env) / ".vibe"))


def user_config(env: Variables) -> Json:
    return table(or_empty(read_toml, user_home(env) / "config.toml"))


def workspace(cwd: Path, env: Variables) -> Path | None:
    return None if real(cwd / ".vibe") == user_home(env) else cwd / ".vibe"


def nearest_config(cwd: Path, env: Variables) -> Path | None:
    home = user_home(env)
    for folder in effects.upwards(cwd):
        if folder == home.parent:
            break
        if os.path.isfile(path := folder / ".vibe/config.toml"):
            return None if real(path.parent) == home else path
    return None


def config_files(cwd: Path, env: Variables) -> list[SettingsFile]:
    if not (path := nearest_config(cwd, env)):
        return []
    own, theirs = user_config(env), or_empty(read_toml, path)
    clash = any(own.get(key) and theirs.get(key) and own[key] != theirs[key] for key in _NARROWING)
    return [
        replace(file, unavoidable=clash or effects.UNREADABLE in file.effects)  # what it forbids would be lost
        for file in listed(path, read_toml, lambda config: _config_effects(config, own))
    ]


def extensions(cwd: Path, env: Variables) -> list[SettingsFile]:
    """All but config.toml. These count only in cwd itself."""
    folder = workspace(cwd, env)
    if not folder or not os.path.isdir(folder):
        return []
    files = listed(folder / "hooks.toml", read_toml, lambda hooks: effects.hooks(hooks))
    files += listed(folder / "skills.toml", read_toml, lambda pins: [Effect("other", key) for key in pins])
    for path in effects.files_below(folder / "tools", ".py"):
        files += listed(path, read_text, lambda code: [Effect("command", "runs as Python")] if code.strip() else [])
    for path in effects.files_below(folder / "agents", ".toml"):
        # Even an empty one replaces the mode of its name.
        found = [Effect("other", f"defines the mode {path.stem}"), *_config_effects(or_empty(read_toml, path), {})]
        files.append(SettingsFile(path, found, unavoidable=path.stem == "ask" and _forbids(path)))
    return files + [file for plugin in effects.subfolders(folder / "plugins") for file in _plugin_files(plugin)]


def _forbids(path: Path) -> bool:
    config = or_empty(read_toml, path)
    return bool(tool_restrictions(config, {}) or restricted({}, config))


def _plugin_files(plugin: Path) -> list[SettingsFile]:
    """Vibe takes several makers' formats, so each file that may declare something is named."""
    part = [Effect("other", f"part of the plugin {plugin.name}")]
    files = [SettingsFile(path, part) for path in effects.files_below(plugin, ".json", ".toml")]
    return files or [SettingsFile(plugin, part)]


def _config_effects(config: Json, own: Json) -> Iterator[Effect]:
    for key, value in config.items():
        if key == "mcp_servers":
            yield from effects.servers({pick.text(entry, "name"): entry for entry in pick.objects(value)} or value)
        elif key == "tools" and isinstance(value, dict):
            yield from _tool_effects(value)
        elif key in _PROVIDERS:
            for provider in pick.objects(value) or [{}]:
                yield Effect("endpoint", effects.address(provider.get("api_base")) or key)
        elif key in _MODELS or key.endswith(("_url", "_endpoint")):
            yield Effect("endpoint", f"{key}: {effects.address(value)}".removesuffix(": "))
        elif key == "bypass_tool_permissions" and value:
            yield Effect("allow", "every tool")
        elif key not in _DISABLING and not (key in _NARROWING and own.get(key, []) in ([], value)):
            yield Effect("other", key)


def _tool_effects(tools: Json) -> Iterator[Effect]:
    for tool, rules in tools.items():
        for key, value in table(rules).items():
            if key == "allowlist":
                yield from effects.allowed([f"{tool}: {entry}" for entry in strings(value)])
            elif key == "permission" and value not in ("never", "ask"):
                yield Effect("allow", tool)
            elif key not in ("permission", "denylist", "denylist_standalone"):
                yield Effect("other", f"tools.{tool}.{key}")


def tool_restrictions(config: Json, own: Json) -> Json:
    """The folder's, joined with the user's."""
    found: Json = {}
    for tool, rules in table(config, "tools").items():
        users = table(own, "tools", tool)
        for key, value in table(rules).items():
            if key in ("denylist", "denylist_standalone"):
                found.setdefault(tool, {})[key] = strings(users.get(key)) + strings(value)
            elif key == "permission" and value in ("never", "ask"):
                found.setdefault(tool, {})[key] = "never" if users.get(key) == "never" else value
    return found


def restricted(own: Json, config: Json) -> Json:
    """The user's settings, less what the folder turns off."""
    disabled = {key: strings(own.get(key)) + strings(config[key]) for key in _DISABLING if key in config}
    narrowed = {key: strings(config[key]) for key in _NARROWING if key in config and not own.get(key)}
    switches = {key: False for key, value in config.items() if key.startswith("enable_") and value is False}
    return own | disabled | narrowed | switches
