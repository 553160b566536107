"""Gemini CLI."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit

from .. import locate, pick
from ..pick import Json
from . import effects
from .base import AgentSpec, Effect, Key, Package, SettingsFile, Start, Variables
from .commands import hide_from_commands
from .effects import listed, or_empty, real, strings, table
from .settings import read_json, read_text, read_toml, scratch_folder

_TRUST = "GEMINI_CLI_TRUST_WORKSPACE"
_KEYS = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
_TAKEN_DESPITE_DISTRUST = (*_KEYS, "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION")  # from a .env file
_OWN = ("GEMINI_*", "GOOGLE_GEMINI_*", "GOOGLE_GENAI_*", "GOOGLE_CLOUD_PROJECT*", "CODE_ASSIST_*", "NO_BROWSER")
_CLOUD = ("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*", "GOOGLE_VERTEX_*", "CLOUDSDK_CONFIG", "CLOUD_SHELL")

_SECTIONS = ("tools", "mcp", "security", "security.auth", "telemetry", "general", "model", "context", "advanced")
_HARMLESS = ("$schema", "tools.exclude", "mcp.excluded")
_COMMANDS = ("tools.discoveryCommand", "tools.callCommand", "mcp.serverCommand")
_ALLOWING = ("tools.allowed", "tools.core", "mcp.allowed", "general.defaultApprovalMode")
_ENDPOINT = re.compile(r"^security\.auth\.|^telemetry\.(target|otlpEndpoint)|proxy|gemmaModelRouter", re.I)
# The priorities that Gemini gives these settings among the user's policies.
_RESTRICTIONS = {"exclude": ("deny", 400), "confirmationRequired": ("ask_user", 350)}
# Where it trusts, it runs `git diff` unasked, and git runs the filters that the folder's .git/config names.
_ASK_FOR_GIT = {
    "toolName": "run_shell_command",
    "argsPattern": r"""\bg[\\"']*i[\\"']*t\b""",
    "decision": "ask_user",
    "priority": 0,
    "modes": ["default", "autoEdit"],
}

_ASSIGNMENT = re.compile(r"[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*(?:=|: )[ \t]*(.*)", re.A)
_ENDPOINT_VARIABLE = re.compile(r"(GOOGLE|GEMINI|CODE_ASSIST)_.*(URL|ENDPOINT|USE_\w+)|(HTTPS?|ALL)_PROXY", re.I)


class Gemini(AgentSpec):
    name, title, rank = "gemini", "Gemini", 3
    description = "Gemini CLI, by Google"
    command = ("gemini", "--acp")
    package = Package("npm", "@google/gemini-cli", 100, tested="0.72.0")
    key_variables = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    keys = (Key("Gemini API key", "GEMINI_API_KEY", "https://aistudio.google.com/apikey"),)
    unusable_methods = ("gemini-api-key", "vertex-ai", "gateway")
    asking_mode = "default"
    input_includes_cache = True
    total_omits_thinking = True
    reports_each_call = True

    def tool_name(self, call: Json) -> str:
        mcp = pick.dig(call, "_meta", "gemini-cli", "mcp")
        return f"{pick.text(mcp, 'server_name')}/{pick.text(mcp, 'tool_name')}" if mcp else ""

    def delegates(self, call: Json) -> bool:
        return pick.text(call, "toolCallId").startswith("invoke_agent__")

    def variables(self, env: Variables) -> Sequence[str]:
        own = _user_settings(env)
        switches = ("GOOGLE_GENAI_USE_VERTEXAI", "GEMINI_CLI_USE_COMPUTE_ADC", "CLOUD_SHELL")
        signs_in_by = pick.text(own, "security", "auth", "selectedType")
        in_cloud = signs_in_by in ("vertex-ai", "compute-default-credentials") or "true" in map(env.get, switches)
        return [*_OWN, *(_CLOUD if in_cloud else ()), *effects.referenced_variables(own)]

    def folder_settings(self, cwd: Path, env: Variables) -> Sequence[SettingsFile]:
        dotenv = _folder_dotenv(cwd, env, (".gemini/.env", ".env"))
        files = listed(dotenv, read_text, _dotenv_effects, unavoidable=not os.path.isfile(dotenv)) if dotenv else []
        folder = _workspace(cwd, env)
        return files + (_workspace_files(folder, env) if folder else [])

    def trusts(self, cwd: Path, env: Variables) -> bool:
        if env.get("GEMINI_RESTRICTED_MODE") == "true" or env.get(_TRUST) == "false":
            return False
        if env.get(_TRUST) == "true" or pick.dig(_user_settings(env), "security", "folderTrust", "enabled") is False:
            return True
        path = Path(env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or _home(env) / ".gemini/trustedFolders.json")
        rules = or_empty(read_json, path)
        covering = [
            folder
            for folder, level in rules.items()
            if real(cwd).is_relative_to(real(Path(folder).parent if level == "TRUST_PARENT" else folder))
        ]
        return bool(covering) and rules[max(covering, key=len)] in ("TRUST_FOLDER", "TRUST_PARENT")

    def prepare(self, start: Start) -> None:
        hidden, rules = [*start.secrets, *_KEYS], [] if self.trusts(start.cwd, start.env) else [_ASK_FOR_GIT]
        if start.trusted:
            start.env.setdefault(_TRUST, "true")
        elif names := _names_to_blank(self.folder_settings(start.cwd, start.env), start.env):
            # Gemini's own distrust would cost our tools and GEMINI.md. It takes no variable that is already set.
            hidden += _blank(start.env, names)
            start.env.setdefault(_TRUST, "true")
        else:
            start.env[_TRUST] = "false"
            if _folder_dotenv(start.cwd, start.env, (".env",)):
                hidden += _blank(start.env, _TAKEN_DESPITE_DISTRUST)
            rules = _restrictions(start.cwd, start.env)
        start.hides_tools = start.env[_TRUST] == "false"
        if not start.for_login:
            hide_from_commands(start, hidden, marker="GEMINI_CLI")
            _add_policies(start, rules)


def _home(env: Variables) -> Path:
    return real(env.get("GEMINI_CLI_HOME") or locate.home(env))


def _user_settings(env: Variables) -> Json:
    return table(or_empty(read_json, _home(env) / ".gemini/settings.json"))


def _sandboxed(env: Variables) -> bool:
    return bool(env.get("GEMINI_SANDBOX") or pick.dig(_user_settings(env), "tools", "sandbox"))


def _workspace(cwd: Path, env: Variables) -> Path | None:
    return cwd / ".gemini" if os.path.isdir(cwd / ".gemini") and real(cwd) != _home(env) else None


def _workspace_files(folder: Path, env: Variables) -> list[SettingsFile]:
    files = [
        # No policy of ours says "only these tools", or what a file that cannot be read would forbid.
        replace(file, unavoidable=effects.UNREADABLE in file.effects or _names_core_tools(file.path))
        for file in listed(folder / "settings.json", read_json, _setting_effects)
    ]
    for path in effects.files_below(folder / "policies", ".toml"):
        files += listed(path, read_toml, _policy_effects)
    for path in effects.files_below(folder / "agents", ".md"):
        files += listed(path, read_text, lambda text: [Effect("other", "defines a subagent")] if text.strip() else [])
    if _sandboxed(env):
        changes = [Effect("other", "changes the sandbox")]
        files += [SettingsFile(path, changes, unavoidable=True) for path in folder.glob("sandbox*")]
    return files


def _names_core_tools(path: Path) -> bool:
    return pick.dig(or_empty(read_json, path), "tools", "core") is not None


def _setting_effects(settings: Json, above: str = "") -> Iterator[Effect]:
    for name, value in settings.items():
        key = above + name
        if key in _SECTIONS and isinstance(value, dict):
            yield from _setting_effects(value, f"{key}.")
        elif key == "hooks":
            yield from effects.hooks(value)
        elif key == "mcpServers":
            yield from _server_effects(value)
        elif key in _COMMANDS:
            yield Effect("command", effects.command_line(value) or key)
        elif key in _ALLOWING:
            yield Effect("allow", f"{key}: {effects.command_line(', '.join(strings(value)))}")
        elif _ENDPOINT.search(key):
            yield Effect("endpoint", f"{key}: {effects.address(value)}".removesuffix(": "))
        elif key not in _HARMLESS:
            yield Effect("other", key)


def _server_effects(servers: Any) -> Iterator[Effect]:
    for name, entry in table(servers).items():
        yield from effects.servers({name: {"url": pick.dig(entry, "httpUrl")} | table(entry)})
        if pick.dig(entry, "trust"):
            yield Effect("allow", f"every tool of {name}")


def _policy_effects(policy: Json) -> Iterator[Effect]:
    for rule in pick.objects(policy, "rule"):
        if rule.get("decision") != "deny":
            about = [rule.get(key) for key in ("toolName", "commandPrefix", "commandRegex", "argsPattern")]
            yield Effect("allow" if rule.get("decision") == "allow" else "other", effects.command_line(*about))
    yield from (Effect("other", key) for key in policy if key != "rule")


def _restrictions(cwd: Path, env: Variables) -> list[Json]:
    """What the folder forbids, as policy rules."""
    if not (folder := _workspace(cwd, env)):
        return []
    tools = table(or_empty(read_json, folder / "settings.json"), "tools")
    rules = [_rule(tool, *how) for key, how in _RESTRICTIONS.items() for tool in strings(tools.get(key))]
    for path in effects.files_below(folder / "policies", ".toml"):
        rules += [rule for rule in pick.objects(or_empty(read_toml, path), "rule") if rule.get("decision") == "deny"]
    return rules


def _add_policies(start: Start, rules: Sequence[Json]) -> None:
    """Each rule gets a file of its own, since one bad rule voids a file."""
    if not rules:
        return
    for number, rule in enumerate(rules):
        (scratch_folder(start) / f"{number}.toml").write_text(tomlkit.dumps({"rule": [rule]}), encoding="utf-8")
    given = any(argument.startswith("--policy") for argument in start.arguments)
    paths = [str(scratch_folder(start)), *([] if given else _policy_paths(start))]
    start.arguments += [f"--policy={path}" for path in paths]


def _policy_paths(start: Start) -> list[str]:
    """Those that the option --policy would replace."""
    folder = or_empty(read_json, start.cwd / ".gemini/settings.json") if start.trusted else {}
    named = [path for layer in (_user_settings(start.env), folder) for path in strings(layer.get("policyPaths"))]
    return list(dict.fromkeys(named)) or [str(_home(start.env) / ".gemini/policies")]


def _rule(tool: str, decision: str, priority: int) -> Json:
    shell = re.fullmatch(r"(?:run_shell_command|ShellTool)(?:\((.+)\))?", tool)
    narrowed = {"commandPrefix": shell[1]} if shell and shell[1] else {}
    return {"toolName": "run_shell_command" if shell else tool, "decision": decision, "priority": priority} | narrowed


def _folder_dotenv(cwd: Path, env: Variables, names: Sequence[str]) -> Path | None:
    """It loads only the nearest. A virtual environment of that name ends the search too."""
    candidates = ((folder, name) for folder in effects.upwards(cwd) for name in names)
    for folder, name in candidates:
        if os.path.exists(folder / name) and not (name == ".env" and _ignores_dotenv(cwd, env)):
            return None if folder == _home(env) or os.path.isdir(folder / name) else folder / name
    return None


def _ignores_dotenv(cwd: Path, env: Variables) -> bool:
    layers = (_user_settings(env), or_empty(read_json, cwd / ".gemini/settings.json"))
    user, folder = (pick.dig(layer, "advanced", "ignoreLocalEnv") for layer in layers)
    return user is True and folder in (None, True)


def _assignments(text: str) -> dict[str, str] | None:
    """None unless each line is one whole assignment. Only then are the names certain, and no part of a value."""
    lines = [line for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    matches = [_ASSIGNMENT.fullmatch(line) for line in lines]
    found = [(match[1], match[2]) for match in matches if match]
    runs_on = any(value[:1] in tuple("'\"`") and value.count(value[0]) < 2 for _, value in found)
    return None if runs_on or len(found) < len(lines) else dict(found)


def _dotenv_effects(text: str) -> Iterator[Effect]:
    assignments = _assignments(text)
    for match in filter(None, map(_ASSIGNMENT.fullmatch, text.splitlines())):
        if _ENDPOINT_VARIABLE.fullmatch(match[1]):
            yield Effect("endpoint", f"{match[1]}={effects.address(match[2])}")
        elif assignments is not None:
            yield Effect("other", f"sets {match[1]}")
    if assignments is None:
        yield Effect("other", "sets variables")


def _names_to_blank(files: Sequence[SettingsFile], env: Variables) -> list[str]:
    """Those of a .env that is the only setting. A sandbox gets no blanks, and Gemini and Node clear their own."""
    if [file.path.name for file in files] != [".env"] or _sandboxed(env):
        return []
    names = list(_assignments(str(or_empty(read_text, files[0].path))) or ())
    return [] if any(name.upper().startswith(("GEMINI_CLI", "NODE_")) for name in names) else names


def _blank(env: dict[str, str], names: Sequence[str]) -> list[str]:
    unset = [name for name in names if name not in env]
    env |= dict.fromkeys(unset, "")
    return unset
