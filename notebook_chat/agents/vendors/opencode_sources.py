"""Where OpenCode finds settings. A layer is one file's, in the shape of opencode.json, and later layers win."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from .. import locate, pick
from ..pick import Json
from . import effects
from .base import Variables
from .effects import or_empty, real
from .settings import Unreadable, config_home, parse_json, parse_yaml, read_text

CONFIGS = ("opencode.json", "opencode.jsonc")
INSERTION = re.compile(r"\{(?:file|env):[^}]+\}")
VARIABLE = re.compile(r"\{env:([^}]+)\}")

_INLINE = "OPENCODE_CONFIG_CONTENT"
_FRONT_MATTER = re.compile(r"---[ \t]*(?:ya?ml|json)?\r?\n(.*?)(?:^---|\Z)(.*)", re.S | re.M)
_LOOSE_DESCRIPTION = re.compile(r"^description:.*:.*", re.M)  # OpenCode forgives a colon there, and YAML does not


def user_folders(env: Variables) -> list[Path]:
    chosen = [Path(env["OPENCODE_CONFIG_DIR"])] if env.get("OPENCODE_CONFIG_DIR") else []
    return [config_home(env) / "opencode", locate.home(env) / ".opencode", *chosen]


def project(cwd: Path) -> list[Path]:
    """From the repository's root down to `cwd`. Outside a repository it is from the root of the file system."""
    root = effects.git_root(cwd)
    is_repository = root and (os.path.isfile(root / ".git") or os.path.isfile(root / ".git/HEAD"))
    return effects.upwards(cwd, root if is_repository else None)[::-1]


def dot_folders(cwd: Path, env: Variables) -> list[Path]:
    found = [folder / ".opencode" for folder in reversed(project(cwd)) if os.path.isdir(folder / ".opencode")]
    return [folder for folder in found if real(folder) not in map(real, user_folders(env))]


def folder_configs(cwd: Path, env: Variables) -> list[Path]:
    paths = [folder / name for folder in (*project(cwd), *dot_folders(cwd, env)) for name in CONFIGS]
    return [path for path in paths if os.path.exists(path) and not _is_users(path, env)]


def _is_users(path: Path, env: Variables) -> bool:
    return real(path.parent) in map(real, user_folders(env)) or path == Path(env.get("OPENCODE_CONFIG", ""))


def _user_configs(env: Variables) -> list[Path]:
    first, *others = user_folders(env)
    chosen = [Path(env["OPENCODE_CONFIG"])] if env.get("OPENCODE_CONFIG") else []
    in_first = [first / name for name in ("config.json", *CONFIGS)]
    return [*in_first, *chosen, *(folder / name for folder in others for name in CONFIGS)]


def user_texts(env: Variables) -> list[str]:
    return [*(str(or_empty(read_text, path)) for path in _user_configs(env)), env.get(_INLINE, "")]


def user_layers(env: Variables, *, strict: bool = True) -> list[Json]:
    readers = _readers(_user_configs(env), user_folders(env), env)
    readers.append(partial(_parse, env.get(_INLINE, ""), f"The variable {_INLINE}", env))
    layers = []
    for read in readers:
        try:
            layers.append(read())
        except Unreadable:
            if strict:
                raise
    return layers


def folder_layers(cwd: Path, env: Variables, *, trusted: bool) -> list[Json]:
    """A folder that is not trusted gets no variable's value."""
    return [read() for read in _readers(folder_configs(cwd, env), dot_folders(cwd, env), env if trusted else {})]


def _readers(configs: list[Path], folders: list[Path], env: Variables) -> list[Callable[[], Json]]:
    readers: list[Callable[[], Json]] = [partial(_read_config, path, env) for path in configs]
    return readers + [partial(read_agent, *found) for folder in folders for found in agent_files(folder)]


def _read_config(path: Path, env: Variables) -> Json:
    if os.path.exists(path) and not os.path.isfile(path):
        raise Unreadable(path, OSError("it is not a plain file"))
    return _parse(read_text(path), path, env)


def _parse(text: str, source: object, env: Variables) -> Json:
    """OpenCode fills variables in before it parses."""
    return parse_json(VARIABLE.sub(lambda match: env.get(match[1], ""), text), source)


def agent_files(folder: Path) -> Iterator[tuple[Path, str]]:
    """Each with the name that its path gives it."""
    for kind in ("agent", "agents", "mode", "modes"):
        for path in effects.files_below(folder / kind, ".md"):
            yield path, path.relative_to(folder / kind).with_suffix("").as_posix()


def read_agent(path: Path, name: str) -> Json:
    fields, body = read_markdown(path)
    return {"agent": {pick.text(fields, "name") or name: fields | ({"prompt": body} if body.strip() else {})}}


def read_markdown(path: Path) -> tuple[Json, str]:
    text = read_text(path)
    match = _FRONT_MATTER.match(text)
    return (parse_yaml(_LOOSE_DESCRIPTION.sub("", match[1]), path), match[2]) if match else ({}, text)


def instruction_files(cwd: Path) -> list[Path]:
    for name in ("AGENTS.md", "CLAUDE.md"):
        if found := [folder / name for folder in project(cwd) if os.path.isfile(folder / name)]:
            return found
    return []
