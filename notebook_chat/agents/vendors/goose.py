"""Goose."""

import contextlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from .. import locate, pick
from ..pick import Json
from . import effects
from .base import (
    ANTHROPIC_KEY,
    LOCAL_MODEL,
    PATIENCE_SECONDS,
    PROVIDER_KEYS,
    AgentSpec,
    Effect,
    Endpoint,
    Key,
    Package,
    SettingsFile,
    Start,
    Variables,
)
from .effects import listed, or_empty, real, strings, table
from .providers import provider_variables
from .settings import config_home, data_home, parse_json, read_json, read_yaml

# The time-out bounds its wait for an approval of our tools, and its shell commands too.
_DEFAULTS = {"GOOSE_THINKING_EFFORT": "medium", "GOOSE_DEFAULT_EXTENSION_TIMEOUT": "1800"}
_PROVIDER_KEYS = ("GOOSE_PROVIDER", "GOOSE_PLANNER_PROVIDER", "GOOSE_SUBAGENT_PROVIDER", "active_provider")
_MANIFESTS = ("plugin.json", ".plugin/plugin.json", ".goose-plugin/plugin.json")
_ABOUT = ("$schema", "name", "version", "description", "author", "homepage", "repository", "license", "keywords")


class Goose(AgentSpec):
    name, title, rank = "goose", "Goose", 6
    description = "Open source; any provider, or a local model"
    command = ("goose", "acp")
    package = Package("npm", "@aaif/goose-acp", 300, tested="1.50.0")
    key_variables: tuple[str, ...] = PROVIDER_KEYS
    keys: tuple[Key, ...] = (
        replace(ANTHROPIC_KEY, env={"GOOSE_PROVIDER": "anthropic", "GOOSE_MODEL": "claude-sonnet-5"}),
    )
    logins = {"goose-provider": ("configure",)}
    signed_out_code: int | None = -32603
    asking_mode = "approve"
    takes_unlisted_models = True
    usage_scope = "last_call"
    input_includes_cache = True
    mcp_spelling = "{server}__{tool}"
    delegating_tools = ("delegate",)
    tool_kinds = {"shell": "execute", "edit": "edit", "write": "edit", "tree": "read", "read_image": "read"}

    def tool_name(self, call: Json) -> str:
        return pick.text(call, "_meta", "goose", "toolCall", "toolName").removeprefix("developer__")

    def variables(self, env: Variables) -> Sequence[str]:
        own = table(or_empty(read_yaml, _folder(env, "config") / "config.yaml"))
        said = {key: env.get(key) or pick.text(own, key) for key in _PROVIDER_KEYS}
        if env.get("GOOSE_PROVIDER"):
            del said["active_provider"]
        chosen = [provider for provider in said.values() if provider]
        custom = [or_empty(read_json, _folder(env, "config") / f"custom_providers/{name}.json") for name in chosen]
        extensions = [table(entry) for entry in table(own, "extensions").values()]
        named = [pick.text(provider, "api_key_env") for provider in custom]
        named += [name for entry in extensions if entry.get("enabled") for name in strings(entry.get("env_keys"))]
        return [
            "GOOSE_*",
            "CONTEXT_FILE_NAMES",
            *(name for provider in chosen for name in provider_variables(provider)),
            *(name for name in named if re.fullmatch(r"\w+", name)),
        ]

    def folder_settings(self, cwd: Path, env: Variables) -> Sequence[SettingsFile]:
        files = [file for plugin in _folder_plugins(cwd, env) for file in _plugin_files(plugin)]
        if real(cwd) != real(_user_root(env)):
            for name in ("settings.json", "settings.local.json"):
                files += listed(cwd / ".config/goose" / name, read_json, _choice_effects)
        return files

    def prepare(self, start: Start) -> None:
        own = read_yaml(_folder(start.env, "config") / "config.yaml")
        for name in _DEFAULTS.keys() - {str(name).upper() for name in own}:
            start.env.setdefault(name, _DEFAULTS[name])
        if _folder_plugins(start.cwd, start.env) or not start.trusted:
            start.env["PLUGINS"] = json.dumps(_plugin_switches(start, table(own, "plugins")))
        # It saves a session's servers with their tokens, and its requests, in files that anyone may read.
        for folder in (_folder(start.env, "data") / "sessions", _folder(start.env, "state") / "logs"):
            with contextlib.suppress(OSError):  # a file system with no modes
                folder.mkdir(parents=True, exist_ok=True)
                folder.chmod(0o700)


class LocalGoose(Goose):
    description = "A local model, through Goose"
    is_local = True
    key_variables, keys, signed_out_code = (), (), None
    local_options = {"provider": "openai", "model": LOCAL_MODEL}

    def variables(self, env: Variables) -> Sequence[str]:
        return super().variables({**env, **dict.fromkeys(_PROVIDER_KEYS, "none")})

    def point_at(self, endpoint: Endpoint, env: dict[str, str]) -> None:
        for role in ("GOOSE", "GOOSE_PLANNER", "GOOSE_SUBAGENT"):
            env |= {f"{role}_PROVIDER": "openai", f"{role}_MODEL": LOCAL_MODEL}
        env |= {
            "OPENAI_HOST": endpoint.url,
            "OPENAI_BASE_PATH": "v1/chat/completions",
            "OPENAI_API_KEY": endpoint.key,
            "OPENAI_TIMEOUT": str(PATIENCE_SECONDS),
            "GOOSE_STREAM_TIMEOUT": str(PATIENCE_SECONDS),
            "GOOSE_TOOLSHIM": "false",  # it would ask a second model
            "GOOSE_DISABLE_SESSION_NAMING": "true",  # a title would keep the answer waiting
        }
        if endpoint.context:
            env["GOOSE_CONTEXT_LIMIT"] = str(endpoint.context)


def _folder(env: Variables, kind: str) -> Path:
    if os.path.isabs(root := env.get("GOOSE_PATH_ROOT", "")):
        return Path(root, kind)
    if locate.WINDOWS:
        return Path(env.get("APPDATA", ""), "Block/goose", "config" if kind == "config" else "data")
    state_home = Path(env.get("XDG_STATE_HOME") or locate.home(env) / ".local/state")
    return {"config": config_home(env), "data": data_home(env), "state": state_home}[kind] / "goose"


def _user_root(env: Variables) -> Path:
    return Path(root) if os.path.isabs(root := env.get("GOOSE_PATH_ROOT", "")) else locate.home(env)


def _folder_plugins(cwd: Path, env: Variables) -> list[Path]:
    plugins = effects.subfolders(cwd / ".agents/plugins")
    return [] if plugins and real(plugins[0].parent) == real(_user_root(env) / ".agents/plugins") else plugins


def _plugin_files(plugin: Path) -> list[SettingsFile]:
    files = listed(plugin / "hooks/hooks.json", read_json, effects.hooks)
    for name in (".mcp.json", *_MANIFESTS):
        # A session keeps its servers, and starts them again when it is resumed, even with their plugin off.
        files += [
            replace(file, unavoidable=any(effect.kind == "server" for effect in file.effects))
            for file in listed(plugin / name, read_json, _manifest_effects)
        ]
    return files


def _manifest_effects(manifest: Json) -> Iterator[Effect]:
    for key, value in manifest.items():
        if key == "mcpServers":
            paths = strings(value) + strings(pick.dig(value, "paths"))
            yield from [Effect("server", f"those in {path}") for path in paths] or effects.servers(value)
        elif key not in (*_ABOUT, "skills"):
            yield Effect("other", key)


def _choice_effects(settings: Json) -> Iterator[Effect]:
    yield from (Effect("allow", f"the plugin {name}") for name in strings(settings.get("enabledPlugins")))
    yield from (Effect("other", key) for key in settings if key not in ("enabledPlugins", "disabledPlugins"))


def _plugin_switches(start: Start, own: Json) -> Json:
    """Every plugin is named, since on finding a new one Goose saves the whole table in the user's settings."""
    own = parse_json(start.env["PLUGINS"], "The variable PLUGINS") if "PLUGINS" in start.env else own
    in_folder = [plugin for cwd in (start.cwd, real(start.cwd)) for plugin in _folder_plugins(cwd, start.env)]
    users = effects.subfolders(_user_root(start.env) / ".agents/plugins")
    off = []
    if not start.trusted:
        choices = or_empty(read_json, _user_root(start.env) / ".config/goose/settings.json")
        off = in_folder + [plugin for plugin in users if plugin.name in strings(choices.get("disabledPlugins"))]
    return {
        str(plugin): {"enabled": plugin not in off and pick.dig(own, str(plugin), "enabled") is not False}
        for plugin in (*in_folder, *users)
    }
