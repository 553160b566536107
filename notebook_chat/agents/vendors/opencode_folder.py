"""What a folder's files would have OpenCode do.

A second loader inside it ignores OPENCODE_DISABLE_PROJECT_CONFIG. That one imports plugins, and evaluates Markdown
whose front matter is JavaScript, so those are unavoidable.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from .. import locate, pick
from ..pick import Json
from . import effects
from . import opencode_sources as sources
from .base import Effect, SettingsFile, Variables
from .effects import files_below, listed, or_empty, real, strings, table
from .opencode_rules import Rule, all_rules, loosens, rules_in
from .settings import read_json, read_text

_ENDPOINTS = ("model", "small_model", "enabled_providers", "enterprise", "share", "autoshare")
_HARMLESS = ("$schema", "disabled_providers", "permission", "tools")
_CODE_IN_FRONT = re.compile(r"---(?!-)[^\S\n]*(?!(?:ya?ml|json)\s)\S")
_SHELL_IN_TEMPLATE = re.compile(r"!`([^`]+)`")
_SCRIPT = [Effect("command", "runs as JavaScript")]


def settings_files(cwd: Path, env: Variables) -> list[SettingsFile]:
    configs, folders = sources.folder_configs(cwd, env), sources.dot_folders(cwd, env)
    users_rules = all_rules(sources.user_layers(env, strict=False)) if configs or folders else []
    files = [file for path in configs for file in _config_file(path, users_rules)]
    files += [file for folder in folders for file in _dot_folder_files(folder, users_rules)]
    skills = [folder / name for folder in folders for name in ("skill", "skills")]
    above = [folder for folder in sources.project(cwd) if folder != real(locate.home(env))]
    skills += [folder / name for folder in above for name in (".claude/skills", ".agents/skills")]
    return files + [file for folder in skills for path in files_below(folder, ".md") for file in _scripted(path)]


def _config_file(path: Path, users_rules: Sequence[Rule]) -> list[SettingsFile]:
    def describe(config: Json) -> Iterator[Effect]:
        yield from _config_effects(config, users_rules)
        yield from (Effect("other", f"inserts {found}") for found in sources.INSERTION.findall(read_text(path)))

    loads_plugins = any(map(or_empty(read_json, path).get, ("plugin", "plugins")))
    return [
        replace(file, unavoidable=loads_plugins or effects.UNREADABLE in file.effects)
        for file in listed(path, read_json, describe)
    ]


def _dot_folder_files(folder: Path, users_rules: Sequence[Rule]) -> Iterator[SettingsFile]:
    for kind in ("plugin", "plugins", "tool", "tools"):
        for path in (*(folder / kind).glob("*.js"), *(folder / kind).glob("*.ts")):
            yield SettingsFile(path, _SCRIPT, unavoidable=kind.startswith("plugin"))
    describe = partial(_config_effects, users_rules=users_rules)
    for path, name in sources.agent_files(folder):
        yield from _scripted(path) or listed(path, partial(sources.read_agent, name=name), describe)
    for kind in ("command", "commands"):
        for path in files_below(folder / kind, ".md"):
            yield from _scripted(path) or listed(path, _read_command, _command_effects)
    # It installs packages into each of these folders.
    yield from listed(folder / "package.json", read_json, _package_effects)
    yield from listed(folder / ".npmrc", read_text, lambda text: [Effect("other", "npm settings")] if text else [])


def _scripted(path: Path) -> list[SettingsFile]:
    is_code = _CODE_IN_FRONT.match(str(or_empty(read_text, path)))
    return [SettingsFile(path, _SCRIPT, unavoidable=True)] if is_code else []


def _config_effects(config: Json, users_rules: Sequence[Rule], above: str = "") -> Iterator[Effect]:
    for rule in rules_in(config):
        if loosens(rule, users_rules):
            kind = "" if rule.action == "allow" else f" ({rule.action})"
            yield Effect("allow", effects.command_line(f"{rule.tool}: {rule.pattern}{kind}"))
    for key, value in config.items():
        if key in ("agent", "agents", "mode") and isinstance(value, dict) and not above:
            for name, agent in value.items():
                yield from _config_effects(table(agent), users_rules, f"{key}.{name}.")
        elif key not in _HARMLESS and (key, value) != ("share", "disabled") and value not in ({}, []):
            yield from list(_setting_effects(str(key), value)) or _unknown(f"{above}{key}", value)


def _unknown(key: str, value: Any) -> list[Effect]:
    only_turns_off = key == "mcp" and all(server == {"enabled": False} for server in table(value).values())
    return [] if only_turns_off else [Effect("other", key)]


def _setting_effects(key: str, value: Any) -> Iterator[Effect]:
    if key == "mcp":
        servers = table(value, "servers") | {name: entry for name, entry in table(value).items() if name != "servers"}
        yield from effects.servers({name: entry for name, entry in servers.items() if entry != {"enabled": False}})
    elif key in ("plugin", "plugins"):
        entries = value if isinstance(value, list) else []
        names = [entry[0] if entry and isinstance(entry, list) else entry for entry in entries]
        yield from (Effect("command", f"the plugin {effects.address(name)}") for name in strings(names))
    elif key in ("provider", "providers"):
        for name, provider in table(value).items():
            address = effects.address(pick.dig(provider, "options", "baseURL") or pick.dig(provider, "api"))
            yield Effect("endpoint", f"{name}: {address}".removesuffix(": "))
    elif key in _ENDPOINTS:
        yield Effect("endpoint", f"{key}: {effects.address(pick.dig(value, 'url') or value)}".removesuffix(": "))
    elif key in ("formatter", "lsp"):
        yield from (effect for effect in effects.hooks(value) if effect.kind == "command")
    elif key == "shell":
        yield Effect("command", effects.command_line(value))
    elif key in ("command", "commands"):
        yield from (effect for command in table(value).values() for effect in _command_effects(table(command)))
    elif key in ("instructions", "skills"):
        places = strings(value) + strings(pick.dig(value, "urls"))
        yield from (Effect("server", effects.address(place)) for place in places if "://" in place)


def _read_command(path: Path) -> Json:
    fields, body = sources.read_markdown(path)
    return fields | {"template": body}


def _command_effects(command: Json) -> Iterator[Effect]:
    """A slash command runs the commands in its text without asking."""
    for line in _SHELL_IN_TEMPLATE.findall(pick.text(command, "template")):
        yield Effect("command", effects.command_line(line))
    if command.get("model"):
        yield from _setting_effects("model", command["model"])


def _package_effects(package: Json) -> Iterator[Effect]:
    for key, value in package.items():
        if key != "dependencies":
            yield Effect("other", key)
            continue
        for name, version in table(value).items():
            if not (name == "@opencode-ai/plugin" and re.fullmatch(r"[\^~]?[\d.]+", str(version))):  # its own entry
                yield Effect("other", f"installs {name}")
