"""Kiro CLI, from what is published about it. It has no known switch that leaves a folder's settings out."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from .. import locate, pick
from ..pick import Json
from . import effects
from .base import AgentSpec, Effect, Extras, SettingsFile, Variables
from .settings import read_json

_PLACES = {".kiro": ("settings", "agents", "hooks"), ".amazonq": ("",)}  # it still reads its predecessor's
_PLAIN = ("$schema", "name", "description", "prompt", "model", "tools", "excludedTools", "welcomeMessage", "version")


class Kiro(AgentSpec):
    name, title, rank = "kiro", "Kiro", 8
    description = "Kiro CLI, by AWS"
    command = ("kiro-cli", "acp")
    installer_page = "https://kiro.dev/cli/"
    key_variables = ("KIRO_API_KEY",)
    logins = {"kiro-login": ("login", "--use-device-flow")}
    signed_in_check = ("whoami",)

    def read_extras(self, method: str, params: Json, extras: Extras) -> None:
        """In the forms of both its engines."""
        if method == "_kiro.dev/commands/available":
            extras.commands = pick.objects(params, "commands")
        elif method == "_kiro.dev/metadata":
            extras.context_percent = pick.number(params, "contextUsagePercentage")
            extras.credits = _credits(pick.objects(params, "meteringUsage"), "value")
        elif said := pick.dig(params, "update", "_meta", "kiro"):
            extras.context_percent = pick.number(pick.dig(said, "contextUsage") or said, "usagePercentage")
            extras.credits = _credits(pick.objects(said, "promptTurnSummaries"), "usage")

    def variables(self, env: Variables) -> Sequence[str]:
        servers = effects.or_empty(read_json, _home(env) / "settings/mcp.json")
        return ("KIRO_*", *effects.referenced_variables(servers))

    def folder_settings(self, cwd: Path, env: Variables) -> Sequence[SettingsFile]:
        own = {effects.real(_home(env)), *(effects.real(locate.home(env) / name) for name in _PLACES)}
        found = []
        for name, parts in _PLACES.items():
            if os.path.isdir(cwd / name) and effects.real(cwd / name) not in own:
                for path in (path for part in parts for path in _files(cwd / name / part)):
                    found += effects.listed(path, _read, _effects, unavoidable=True)
        return found


def _home(env: Variables) -> Path:
    return Path(env.get("KIRO_HOME") or locate.home(env) / ".kiro")


def _files(folder: Path) -> Iterator[Path]:
    return effects.files_below(folder, ".json", ".hook", *([".md"] if folder.name == "agents" else []))


def _read(path: Path) -> Json:
    return effects.front_matter(path, _PLAIN) if path.suffix.lower() == ".md" else read_json(path)


def _effects(settings: Json) -> Iterator[Effect]:
    for key, value in settings.items():
        if key in ("mcpServers", "languages"):
            yield from effects.servers(value)
            for server in effects.table(value).values():
                yield from effects.allowed(pick.dig(server, "autoApprove"))
        elif key in ("hooks", "then"):
            yield from effects.hooks(value)
        elif key == "allowedTools":
            yield from effects.allowed(value)
        elif key == "permissions" and (rules := pick.objects(value, "rules")):
            allowing = [rule for rule in rules if rule.get("effect") not in ("deny", "ask")]
            yield from (Effect("allow", effects.command_line(r.get("capability"), r.get("match"))) for r in allowing)
        elif key not in _PLAIN:
            yield Effect("endpoint" if key.startswith("api.") and key.endswith("service") else "other", key)


def _credits(entries: list[Json], key: str) -> float | None:
    amounts = [pick.number(entry, key) for entry in entries if entry.get("unit", "credit") in ("credit", "credits")]
    return round(sum(filter(None, amounts)), 9) if amounts else None
