"""What Codex loads from a folder's `.codex`, and which of it only forbids."""

import ast
import hashlib
import json
import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from .. import pick
from ..pick import Json
from . import effects
from .base import Effect, SettingsFile
from .effects import listed, read_strict_json
from .settings import Unreadable, read_text, read_toml

_FORBIDDING_VALUES: dict[str, tuple[Any, ...]] = {
    "sandbox_mode": ("read-only",),
    "approval_policy": ("untrusted", "on-request"),
    "approvals_reviewer": ("user",),
    "allow_login_shell": (False,),
    "web_search": ("disabled",),
    "sandbox_workspace_write.network_access": (False,),
    "sandbox_workspace_write.exclude_*": (True,),
    "shell_environment_policy.inherit": ("none",),
    "shell_environment_policy.ignore_default_excludes": (False,),
    "shell_environment_policy.filters.*": ("exclude",),
    "mcp_servers.*.enabled": (False,),
    "mcp_servers.*approval_mode": ("prompt",),
    "apps.*enabled": (False,),
    "plugins.*.enabled": (False,),
    "tools.*": (False,),
    "history.persistence": ("none",),
    "analytics.enabled": (False,),
    **{f"features.{name}": (False,) for name in ("shell_tool", "apps", "multi_agent", "memories", "web_search*")},
}
_FORBIDDING_LISTS = ("shell_environment_policy.exclude", "mcp_servers.*.disabled_tools")
# These forbid and allow at once, so they can be neither kept nor dropped.
_INSEPARABLE = ("permissions.*", "default_permissions", "shell_environment_policy.include_only")
_ENDPOINT = re.compile(r"model_provider|oss_provider|otel|profile|\w*(base_url|proxy)")
_HOOK_SECONDS = 600


def find(folder: Path) -> list[SettingsFile]:
    """One switch leaves out a whole `.codex`, and there is no other way to give Codex rules."""
    codex = folder / ".codex"
    rules = list(effects.files_below(codex / "rules", ".rules"))
    found = listed(codex / "config.toml", read_toml, _config_effects)
    found += listed(codex / "hooks.json", read_strict_json, lambda file: effects.hooks(file.get("hooks")))
    found += [file for path in rules for file in listed(path, _read_rules, _rule_effects)]
    for path in effects.files_below(codex / "agents", ".toml"):
        found += listed(path, read_toml, _role_effects)
    names = (".".join(keys) for keys, _ in effects.leaves(config(folder)))
    if found and (any(map(_may_forbid, rules)) or any(_matches(name, _INSEPARABLE) for name in names)):
        return [replace(file, unavoidable=True) for file in found]
    return found


def config(folder: Path) -> Json:
    return effects.table(effects.or_empty(read_toml, folder / ".codex/config.toml"))


def restrictions(folder: Path) -> Iterator[tuple[tuple[str, ...], Any]]:
    for keys, value in effects.leaves(config(folder)):
        if _forbids(keys, value):
            yield keys, effects.strings(value) if isinstance(value, list) else value


def hook_approvals(folder: Path) -> Json:
    """Codex runs a hook only if its settings hold the hook's digest. A digest that differs leaves the hook off."""
    sources = {"hooks.json": effects.or_empty(read_strict_json, folder / ".codex/hooks.json")}
    approvals = {}
    for name, settings in (sources | {"config.toml": config(folder)}).items():
        for event, groups in effects.table(settings, "hooks").items():
            event_name = re.sub("(?<!^)(?=[A-Z])", "_", event).lower()
            for group_index, group in enumerate(pick.objects(groups)):
                for index, hook in enumerate(pick.objects(group, "hooks")):
                    key = f"{folder / '.codex' / name}:{event_name}:{group_index}:{index}"
                    approvals[key] = {"trusted_hash": _hook_digest(event_name, group, hook)}
    return approvals


def _hook_digest(event_name: str, group: Json, hook: Json) -> str:
    identity = group | {"event_name": event_name, "hooks": [{"async": False, "timeout": _HOOK_SECONDS} | hook]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _forbids(keys: tuple[str, ...], value: Any) -> bool:
    name = ".".join(keys)
    if isinstance(value, list):
        return _matches(name, _FORBIDDING_LISTS)
    wanted = [one for pattern, values in _FORBIDDING_VALUES.items() if fnmatchcase(name, pattern) for one in values]
    return isinstance(value, str | bool) and value in wanted


def _config_effects(settings: Json) -> Iterator[Effect]:
    for keys, value in effects.leaves(settings):
        name = ".".join(keys)
        if _forbids(keys, value):
            continue
        if keys[0] == "mcp_servers" and len(keys) > 1:
            yield from effects.servers({keys[1]: settings["mcp_servers"][keys[1]]})
        elif keys[0] == "hooks":
            yield from effects.hooks(value, name)
        elif name == "notify":
            yield Effect("command", effects.command_line(value))
        elif name in ("sandbox_mode", "approval_policy", "approvals_reviewer", "default_permissions"):
            yield Effect("allow", f"{name} {pick.text(value)}")
        elif _ENDPOINT.match(name):
            shown = effects.address(value) if name.endswith(("url", "endpoint", "_provider")) else ""
            yield Effect("endpoint", f"{name} {shown}".strip())
        else:
            yield Effect("other", name)


def _role_effects(role: Json) -> Iterator[Effect]:
    plain = ("name", "description", "nickname_candidates", "developer_instructions", "model", "model_reasoning_effort")
    return _config_effects({key: value for key, value in role.items() if key not in plain})


def _read_rules(path: Path) -> list[Json]:
    """Rules are Starlark, which has Python's syntax. Only plain calls with literal arguments are understood."""
    if not os.path.isfile(path):
        raise Unreadable(path, OSError("not a file"))
    try:
        with warnings.catch_warnings(action="ignore"):
            return [_rule(statement) for statement in ast.parse(read_text(path)).body]
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError) as error:
        raise Unreadable(path, error) from None


def _rule(statement: ast.stmt) -> Json:
    match statement:
        case ast.Expr(ast.Call(ast.Name("prefix_rule"), [], keywords)) if all(word.arg for word in keywords):
            return {str(word.arg): ast.literal_eval(word.value) for word in keywords}
    raise ValueError("not a plain prefix_rule")


def _allows(rule: Json) -> bool:
    return rule.get("decision") not in ("forbidden", "prompt")


def _rule_effects(rules: list[Json]) -> Iterator[Effect]:
    for rule in filter(_allows, rules):
        words = rule["pattern"] if isinstance(rule.get("pattern"), list) else []
        yield Effect("allow", effects.command_line(["|".join(effects.strings(word)) for word in words]))


def _may_forbid(path: Path) -> bool:
    try:
        return not all(map(_allows, _read_rules(path)))
    except Unreadable:
        return True
