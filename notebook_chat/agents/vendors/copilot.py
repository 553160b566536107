"""Copilot CLI."""

import json
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from .. import locate
from ..failures import AgentFailure
from ..raw import Json
from . import copilot_folder, effects
from .base import SettingsFile, Start, Variables, Vendor
from .settings import read_json

_OWN = ("COPILOT_*", "GH_HOST", "GH_CONFIG_DIR", "USE_BUILTIN_RIPGREP", "USE_TGREP")


class Copilot(Vendor):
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
        start.arguments += copilot_folder.denying_arguments(start.cwd, start.env)
        found = copilot_folder.find(start.cwd, start.env)
        if found.once_trusted and start.trusted != self.trusts(start.cwd, start.env):
            _use_own_record_of_trust(start)
        if not start.trusted:
            _leave_out(found, start)


def _home(env: Variables) -> Path:
    return Path(env.get("COPILOT_HOME") or locate.home(env) / ".copilot").absolute()


def _own(env: Variables, name: str) -> Json:
    return effects.table(effects.or_empty(read_json, _home(env) / name))


def _named_variables(env: Variables) -> list[str]:
    return effects.referenced_variables(
        [_own(env, f"{name}.json") for name in ("mcp-config", "lsp-config", "providers")]
    )


def _leave_out(found: copilot_folder.Found, start: Start) -> None:
    if start.env.get("COPILOT_ALLOW_ALL") == "true":
        start.env["COPILOT_ALLOW_ALL"] = "1"  # the same, but that it does not trust the folder
    for files, tool in ((found.language_servers, "lsp"), (found.agents, "task")):
        start.arguments += [f"--excluded-tools={tool}"] if files else []


def _use_own_record_of_trust(start: Start) -> None:
    """Copilot takes trust only from the user's config.json, so it gets a changed copy of that. The rest is shared."""
    real = _home(start.env)
    trusted = [str(effects.git_root(start.cwd) or effects.real(start.cwd))] if start.trusted else []
    config = read_json(real / "config.json") | {"trustedFolders": trusted}
    start.scratch = TemporaryDirectory(prefix="notebook-chat-copilot-", ignore_cleanup_errors=True)
    try:
        (real / "session-state").mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in set(os.listdir(real)) - {"config.json"}:
            _share(real / name, Path(start.scratch.name, name))
        Path(start.scratch.name, "config.json").write_text(json.dumps(config))
    except OSError as error:
        raise AgentFailure(f"Could not copy Copilot's settings: {error}. Check their permissions.") from None
    start.env["COPILOT_HOME"] = start.scratch.name


def _share(entry: Path, twin: Path) -> None:
    if sys.platform != "win32":
        twin.symlink_to(entry)
    elif entry.is_dir():  # a symbolic link needs a privilege there
        import _winapi

        _winapi.CreateJunction(str(entry), str(twin))
    else:
        shutil.copyfile(entry, twin)
