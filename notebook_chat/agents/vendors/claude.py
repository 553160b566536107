"""Claude Code."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from .. import locate, pick
from ..pick import Json
from . import claude_folder, effects
from .base import ANTHROPIC_KEY, AgentSpec, Extras, Package, SettingsFile, Start, Variables
from .settings import scratch_folder

_OWN = (
    *("ANTHROPIC_*", "CLAUDE_*", "MAX_THINKING_TOKENS", "MAX_MCP_OUTPUT_TOKENS", "MCP_TIMEOUT", "MCP_TOOL_TIMEOUT"),
    *("API_TIMEOUT_MS", "BASH_*_TIMEOUT_MS", "BASH_MAX_OUTPUT_LENGTH", "ENABLE_TOOL_SEARCH", "USE_BUILTIN_RIPGREP"),
    *("DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER", "DISABLE_PROMPT_CACHING*", "DO_NOT_TRACK"),
    *("NO_BROWSER", "IS_SANDBOX"),
)
_GOOGLE = ("CLOUD_ML_REGION", "VERTEX_REGION_*", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*", "GCLOUD_PROJECT")
_AZURE = ("AZURE_CLIENT_*", "AZURE_TENANT_ID", "AZURE_AUTHORITY_HOST", "AZURE_FEDERATED_TOKEN_FILE", "AZURE_CONFIG_DIR")
_BY_SWITCH = {
    "CLAUDE_CODE_USE_BEDROCK": ("AWS_*",),
    "CLAUDE_CODE_USE_MANTLE": ("AWS_*",),
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": ("AWS_*",),
    "CLAUDE_CODE_USE_VERTEX": (*_GOOGLE, "CLOUDSDK_CONFIG"),
    "CLAUDE_CODE_USE_FOUNDRY": (*_AZURE, "IDENTITY_ENDPOINT", "IDENTITY_HEADER"),
    "CLAUDE_CODE_ENABLE_TELEMETRY": ("OTEL_*",),
}
_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode", "C:/Program Files/ClaudeCode")


class Claude(AgentSpec):
    name, title, rank = "claude", "Claude", 1
    description = "Claude Code, by Anthropic"
    command = ("claude-agent-acp",)
    package = Package("npm", "@agentclientprotocol/claude-agent-acp", 370, tested="0.117.1")
    env = {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1", "CLAUDE_CODE_THINKING_DISPLAY": "summarized"}
    key_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    keys = (ANTHROPIC_KEY,)
    logins = {"claude-login": ("--cli", "auth", "login", "--claudeai")}  # over SSH it offers its whole interface
    asking_mode = "default"
    takes_unlisted_models = True
    subagent_tokens = "by_model"
    cost_rewinds = True
    mcp_spelling = "mcp__{server}__{tool}"
    delegating_tools = ("Agent", "Task")

    def tool_name(self, call: Json) -> str:
        return pick.text(call, "_meta", "claudeCode", "toolName")

    def read_extras(self, method: str, params: Json, extras: Extras) -> None:
        meta = pick.dig(params, "update", "_meta")
        extras.model = extras.model or pick.text(meta, "_claude/model")
        extras.marks_ends |= bool(pick.dig(meta, "_claude/origin"))

    def variables(self, env: Variables) -> Sequence[str]:
        said = dict(env)
        for settings in _own_settings(env):
            said |= {name: str(value) for name, value in effects.table(settings, "env").items()}
        chosen = [switch for switch in _BY_SWITCH if said.get(switch, "").strip().lower() in ("1", "true", "yes", "on")]
        return (*_OWN, *(name for switch in chosen for name in _BY_SWITCH[switch]), *_named_variables(env))

    def folder_settings(self, cwd: Path, env: Variables) -> Sequence[SettingsFile]:
        return claude_folder.find(cwd, env)

    def trusts(self, cwd: Path, env: Variables) -> bool:
        """Trust reaches down from a folder, but not into another repository, and not up to a file above it."""
        projects = effects.table(_state(env), "projects")

        def is_accepted(folder: Path) -> bool:
            return pick.dig(projects, folder.as_posix(), "hasTrustDialogAccepted") is True

        root = effects.repository_root(cwd)
        accepted = list(filter(is_accepted, effects.upwards(cwd, root)))
        if root and is_accepted(main := effects.main_checkout(root)):
            accepted += [root, main]
        files = claude_folder.find(cwd, env)
        return bool(accepted) and all(any(map(file.path.is_relative_to, accepted)) for file in files)

    def prepare(self, start: Start) -> None:
        if not start.for_login:
            _unset_for_commands(start)
        if not start.trusted:
            _leave_folder_out(start)
        elif claude_folder.find(start.cwd, start.env):
            _restate_what_needs_trust(start)


def _own_settings(env: Variables) -> list[Json]:
    managed = [Path(folder, "managed-settings.json") for folder in _MANAGED if Path(folder).is_absolute()]
    paths = [claude_folder.own_folder(env) / "settings.json", *managed]
    return [effects.or_empty(effects.read_strict_json, path) for path in paths]


def _state(env: Variables) -> Json:
    path = Path(env.get("CLAUDE_CONFIG_DIR") or locate.home(env), ".claude.json")
    return effects.table(effects.or_empty(effects.read_strict_json, path))


def _named_variables(env: Variables) -> list[str]:
    keys = ("hooks", *claude_folder.HELPERS)
    commands = [{key: settings.get(key) for key in keys} for settings in _own_settings(env)]
    return effects.referenced_variables([commands, _state(env).get("mcpServers")])


def _unset_for_commands(start: Start) -> None:
    """Claude runs the script in CLAUDE_ENV_FILE before each command. It holds names, and no value."""
    names = effects.kept_from_commands(start, ["ANTHROPIC_CUSTOM_HEADERS", *_named_variables(start.env)])
    lines = [f"unset {name}" for name in names if name in start.env and re.fullmatch(r"[A-Za-z_]\w*", name, re.A)]
    if not lines:
        return
    if theirs := start.env.get("CLAUDE_ENV_FILE"):
        lines.insert(0, f". {shlex.quote(str(start.cwd / theirs))}")
    script = scratch_folder(start) / "before-commands.sh"
    script.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")
    start.env["CLAUDE_ENV_FILE"] = str(script)


def _restate_what_needs_trust(start: Start) -> None:
    """Claude ignores these until it has trust on record, and its `workspaceTrust` option writes that for good."""
    options = {
        "settings": claude_folder.grants(start.cwd),
        "agents": claude_folder.equipped_subagents(start.cwd, start.env),
    }
    start.session_meta["claudeCode"] = {"options": {key: value for key, value in options.items() if value}}


def _leave_folder_out(start: Start) -> None:
    options = {"settingSources": ["user"], "settings": claude_folder.restrictions(start.cwd)}
    start.session_meta["claudeCode"] = {"options": options}
    start.env["CLAUDE_CODE_DISABLE_CRON"] = "1"
    folders = reversed(effects.upwards(start.cwd, effects.repository_root(start.cwd) or effects.real(start.cwd)))
    if text := effects.instructions(folders, "CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"):
        start.session_meta["systemPrompt"] = {"append": text}
