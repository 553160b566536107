"""What Copilot loads from a folder."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .. import locate, pick
from ..pick import Json
from . import claude_folder, effects
from .base import Effect, SettingsFile, Variables
from .effects import listed
from .settings import read_json

_SETTINGS = [f"{place}/settings{kind}.json" for place in (".github/copilot", ".claude") for kind in ("", ".local")]
_PLAIN_HEADER = claude_folder.PLAIN_HEADER | {"target", "infer", "handoffs", "agents", "permissionMode", "memory"}
DENYING_OPTIONS = {"deniedUrls": "--deny-url", "disabledMcpServers": "--disable-mcp-server"}


@dataclass
class Found:
    """By what keeps each out."""

    once_trusted: list[SettingsFile]  # Copilot loads these only where it trusts the folder itself
    hooks: list[SettingsFile]  # over ACP it runs these in any folder, even with `disableAllHooks`
    language_servers: list[SettingsFile]
    agents: list[SettingsFile]


def find(cwd: Path, env: Variables) -> Found:
    found = Found([], [], [], [])
    for path in _settings_paths(cwd, env):
        disables_skills = bool(effects.or_empty(read_json, path).get("disabledSkills"))  # no option can say that
        found.once_trusted += listed(path, read_json, _settings_effects, unavoidable=disables_skills)
    for root in _roots(cwd):
        for path in effects.files_below(root / ".github/hooks", ".json"):
            found.hooks += listed(path, read_json, lambda file: effects.hooks(file.get("hooks")), unavoidable=True)
    for folder in effects.upwards(cwd, _roots(cwd)[-1]):
        for name in (".mcp.json", ".github/mcp.json"):
            found.once_trusted += listed(folder / name, read_json, claude_folder.server_effects)
        lsp = folder / ".github/lsp.json"
        found.language_servers += listed(lsp, read_json, lambda file: effects.servers(file.get("lspServers", file)))
    for folder in effects.upwards(cwd, effects.repository_root(cwd)):
        for place in (".github/agents", ".claude/agents"):
            for path in effects.files_below(folder / place, ".md") if not _is_home(folder, env) else ():
                found.agents += listed(path, _agent_header, _agent_effects)
    return found


def denying_arguments(cwd: Path, env: Variables) -> list[str]:
    files = [effects.or_empty(read_json, path) for path in _settings_paths(cwd, env)]
    return [
        f"{option}={value}"
        for key, option in DENYING_OPTIONS.items()
        for settings in files
        for value in effects.strings(settings.get(key))
        if value.isprintable()
    ]


def _is_home(folder: Path, env: Variables) -> bool:
    return folder == effects.real(locate.home(env))


def _roots(cwd: Path) -> list[Path]:
    """The repository's root, or else `cwd`. A `.git` that is no repository may be taken for one."""
    marked = effects.marked_by_git(cwd)
    return marked if effects.repository_root(cwd) else list(dict.fromkeys([effects.real(cwd), *marked]))


def _settings_paths(cwd: Path, env: Variables) -> list[Path]:
    paths = [(root, name) for root in _roots(cwd) for name in _SETTINGS]
    return [root / name for root, name in paths if not (name.startswith(".claude") and _is_home(root, env))]


def _settings_effects(settings: Json) -> Iterator[Effect]:
    for key, value in settings.items():
        if key in ("proxyUrl", "copilotUrl"):
            yield Effect("endpoint", f"{key} {effects.address(value)}")
        elif key == "allowedUrls":
            yield from effects.allowed(value)
        elif key not in (*DENYING_OPTIONS, "disabledSkills", "env"):  # it does not read Claude's variables
            yield from claude_folder.settings_effects({key: value})


def _agent_header(path: Path) -> Json:
    return effects.front_matter(path, _PLAIN_HEADER)


def _agent_effects(header: Json) -> Iterator[Effect]:
    for key, value in header.items():
        if key in ("mcp-servers", "mcpServers"):
            for entry in pick.objects(value) or [value]:
                yield from effects.servers(entry)
        else:
            yield from effects.hooks(value) if key == "hooks" else [Effect("other", key)]
