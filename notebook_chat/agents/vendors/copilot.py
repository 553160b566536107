"""Copilot CLI."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from jupyter_core.paths import jupyter_runtime_dir

from .. import locate
from ..failures import AgentFailure
from ..mcp_server import McpServer
from ..pick import Json
from . import copilot_folder, effects
from .base import AgentSpec, Key, Package, SettingsFile, Start, Variables
from .settings import link_into, read_json

_OWN = ("COPILOT_*", "GH_HOST", "GH_CONFIG_DIR", "USE_BUILTIN_RIPGREP", "USE_TGREP")


class Copilot(AgentSpec):
    name, title, rank = "copilot", "Copilot", 4
    description = "Copilot CLI, by GitHub"
    command = ("copilot", "--acp")
    package = Package("npm", "@github/copilot", 190, tested="1.0.102")
    key_variables = ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "COPILOT_PROVIDER_API_KEY")
    keys = (Key("GitHub token", "COPILOT_GITHUB_TOKEN", "https://github.com/settings/personal-access-tokens"),)
    model_variable = "COPILOT_MODEL"
    takes_unlisted_models = True
    usage_scope = "process"
    subagent_tokens = "included"
    input_includes_cache = True

    def variables(self, env: Variables) -> Sequence[str]:
        return (*_OWN, *_named_variables(env))

    def folder_settings(self, cwd: Path, env: Variables) -> Sequence[SettingsFile]:
        found = copilot_folder.find(cwd, env)
        return [*found.once_trusted, *found.hooks, *found.language_servers, *found.agents]

    def trusts(self, cwd: Path, env: Variables) -> bool:
        folders = effects.strings(_own(env, "config.json").get("trustedFolders"))
        return any(Path(folder) in effects.upwards(cwd) for folder in folders)

    def prepare(self, start: Start) -> None:
        if start.for_login:
            return
        named = ["COPILOT_PROVIDER_HEADERS", *_named_variables(start.env)]
        if hidden := [name for name in effects.kept_from_commands(start, named) if name in start.env]:
            start.arguments.append(f"--secret-env-vars={','.join(hidden)}")
            _give_servers_their_variables(start, hidden)
        start.arguments += copilot_folder.denying_arguments(start.cwd, start.env)
        found = copilot_folder.find(start.cwd, start.env)
        if found.once_trusted and start.trusted != self.trusts(start.cwd, start.env):
            _use_own_record_of_trust(start)
        if not start.trusted:
            _leave_out(found, start)

    def adopt(self, start: Start, server: McpServer) -> McpServer | None:
        """It ignores a server with a command that is named in the session."""
        if not server.command:
            return server
        program, *arguments = server.command
        entry = {"type": "local", "tools": ["*"], "command": program, "args": arguments, "env": dict(server.env)}
        _add_servers(start, json.dumps({"mcpServers": {server.name: entry}}))
        return None


def _home(env: Variables) -> Path:
    return Path(env.get("COPILOT_HOME") or locate.home(env) / ".copilot").absolute()


def _own(env: Variables, name: str) -> Json:
    return effects.table(effects.or_empty(read_json, _home(env) / name))


def _named_variables(env: Variables) -> list[str]:
    return effects.referenced_variables(
        [_own(env, f"{name}.json") for name in ("mcp-config", "lsp-config", "providers")]
    )


def _private_folder(start: Start) -> Path:
    """Not in the system's temporary folder, which Copilot reads unasked even with `--disallow-temp-dir`."""
    if not start.scratch:
        parent = jupyter_runtime_dir()
        os.makedirs(parent, mode=0o700, exist_ok=True)
        start.scratch = TemporaryDirectory(prefix="notebook-chat-", dir=parent, ignore_cleanup_errors=True)
    return Path(start.scratch.name)


def _give_servers_their_variables(start: Start, hidden: list[str]) -> None:
    """Copilot does not expand a hidden variable in the user's servers, so those are restated with its value."""
    reference = re.compile(rf"\$(\{{)?({'|'.join(map(re.escape, hidden))})\b(?(1)(?::-[^}}]*)?\}})")
    servers = effects.table(_own(start.env, "mcp-config.json"), "mcpServers")
    naming = {name: entry for name, entry in servers.items() if reference.search(json.dumps(entry))}
    if naming:
        text = reference.sub(lambda found: json.dumps(start.env[found[2]])[1:-1], json.dumps({"mcpServers": naming}))
        _add_servers(start, text)


def _add_servers(start: Start, config: str) -> None:
    """In a file, since others can read a command line."""
    path = _private_folder(start) / f"servers-{len(start.arguments)}.json"
    path.write_text(config, encoding="utf-8")
    start.arguments.append(f"--additional-mcp-config=@{path}")


def _leave_out(found: copilot_folder.Found, start: Start) -> None:
    if start.env.get("COPILOT_ALLOW_ALL") == "true":
        start.env["COPILOT_ALLOW_ALL"] = "1"  # the same, but that it does not trust the folder
    for files, tool in ((found.language_servers, "lsp"), (found.agents, "task")):
        start.arguments += [f"--excluded-tools={tool}"] if files else []


def _use_own_record_of_trust(start: Start) -> None:
    """Copilot takes trust only from the user's config.json, so it gets a changed copy of that. The rest is shared."""
    real = _home(start.env)
    trusted = [str(effects.repository_root(start.cwd) or effects.real(start.cwd))] if start.trusted else []
    config = read_json(real / "config.json") | {"trustedFolders": trusted}
    home = _private_folder(start)
    try:
        (real / "session-state").mkdir(mode=0o700, parents=True, exist_ok=True)
        link_into(home, real, but=["config.json"])
        (home / "config.json").write_text(json.dumps(config))
    except OSError as error:
        raise AgentFailure(f"Could not copy Copilot's settings: {error}. Check their permissions.") from None
    start.env["COPILOT_HOME"] = str(home)
