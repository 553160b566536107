"""Finds a folder's settings files, and says what they would do without showing a secret that they hold."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from .. import pick
from ..log import SECRET_NAME
from ..pick import Json
from .base import Effect, SettingsFile, Start
from .settings import Unreadable, read_text

Reader = Callable[[Path], Any]
Describer = Callable[[Any], Iterable[Effect]]

UNREADABLE = Effect("other", "cannot be read")

_HEADER_HELPERS = ("headersHelper", "http_headers_helper")
_MOST_FOLDERS = 500
_INSTRUCTION_CHARACTERS = 4000  # they may travel in a variable
FRONT_MATTER = re.compile(r"\s*---[^\n]*\n(.*?)(?:^---[ \t]*$|\Z)", re.S | re.M)
_FOR_COMMANDS = re.compile(r"\w*(PATH|HOME|DIR|PREFIX|PROXY)|USER\w*|SHELL|TERM|LANG|TZ|VIRTUAL_ENV|SYSTEMROOT", re.I)
_ENDPOINT_NAME = re.compile("URL|ENDPOINT|HOST|PROXY|PROVIDER|_USE_|SOCKET|CERT|TLS", re.I)
_PRIVATE_IN_ADDRESS = re.compile(r"(?<=://)[^/\s]*@|\?\S*")
_PRIVATE_IN_COMMAND = re.compile(rf"((?:(?:{SECRET_NAME.pattern})\w*=|--[\w-]*(?:key|token) |Bearer ))[\w.~+-]+", re.I)
_REFERENCE = re.compile(r"\$\{?(?:env:)?([A-Za-z_]\w*)")


def upwards(cwd: Path, last: Path | None = None) -> list[Path]:
    """`cwd` and the folders above it, nearest first, with links resolved as an agent's process sees them."""
    start = real(cwd)
    folders = [start, *start.parents]
    return folders[: folders.index(last) + 1] if last in folders else folders


def git_root(cwd: Path) -> Path | None:
    return next((folder for folder in upwards(cwd) if os.path.exists(folder / ".git")), None)


def repository_root(cwd: Path) -> Path | None:
    """For an agent that may look past a `.git` that is no repository."""
    return next((folder for folder in upwards(cwd) if _is_repository(folder / ".git")), None)


def marked_by_git(cwd: Path) -> list[Path]:
    return [folder for folder in upwards(cwd, repository_root(cwd)) if os.path.lexists(folder / ".git")]


def _is_repository(git: Path) -> bool:
    if os.path.isfile(git):
        git = git.parent / _first_line(git).removeprefix("gitdir:").strip()
    has_contents = os.path.isfile(git / "commondir") or all(os.path.isdir(git / name) for name in ("objects", "refs"))
    return has_contents and bool(re.match("ref: refs/|[0-9a-f]{40}", _first_line(git / "HEAD")))


def main_checkout(root: Path) -> Path:
    """The repository that `root` is a linked worktree of, or else `root`. The repository has to name it too."""
    pointer = _first_line(root / ".git").removeprefix("gitdir:").strip()
    entry = real(root / pointer)
    named = pointer and entry.parent.name == "worktrees" and _first_line(entry / "gitdir")
    return entry.parents[2] if named and real(entry / named) == root / ".git" else root


def _first_line(path: Path) -> str:
    return str(or_empty(read_text, path) or "").partition("\n")[0].replace("\0", "")


def real(path: Path | str) -> Path:
    """Unlike Path.resolve, it does not raise on a loop."""
    return Path(os.path.realpath(path))


def files_below(folder: Path, *endings: str) -> Iterator[Path]:
    """Agents follow links, so this does too. A tree too large to search ends with `folder`, which cannot be read."""
    seen = set()
    for count, (parent, folders, names) in enumerate(os.walk(folder, followlinks=True)):
        if count == _MOST_FOLDERS:
            yield folder
            return
        seen.add(real(parent))
        folders[:] = sorted(name for name in folders if real(Path(parent, name)) not in seen)
        yield from (Path(parent, name) for name in sorted(names) if name.lower().endswith(endings))


def subfolders(folder: Path) -> list[Path]:
    return [folder / name for name in sorted(next(os.walk(folder), ("", [], []))[1])]


def listed(path: Path, read: Reader, describe: Describer, *, unavoidable: bool = False) -> list[SettingsFile]:
    """The file, unless it is absent or does nothing."""
    if not os.path.exists(path):
        return []
    try:
        effects = list(dict.fromkeys(describe(read(path)))) if os.path.isfile(path) else [UNREADABLE]
    except (Unreadable, RecursionError):
        effects = [UNREADABLE]
    return [SettingsFile(path, effects, unavoidable)] if effects else []


def or_empty(read: Reader, path: Path) -> Any:
    try:
        return read(path)
    except Unreadable:
        return {}


def read_strict_json(path: Path) -> Json:
    try:
        return table(json.loads(read_text(path).strip() or "{}"))
    except (ValueError, RecursionError) as error:
        raise Unreadable(path, error) from None


def front_matter(path: Path, plain: Collection[str]) -> Json:
    """A Markdown file's header, without the keys that only describe it or narrow it."""
    header = match[1] if (match := FRONT_MATTER.match(read_text(path))) else ""
    if all(line.partition(":")[0] in plain for line in header.splitlines() if line):
        return {}  # agents forgive a description that is not valid YAML
    try:
        return {str(key): value for key, value in table(yaml.safe_load(header)).items() if key not in plain}
    except (yaml.YAMLError, ValueError) as error:
        raise Unreadable(path, error) from None


def instructions(folders: Iterable[Path], *names: str) -> str:
    """The first of `names` in each folder, for an agent whose switch leaves them out with the settings."""
    parts, room = [], _INSTRUCTION_CHARACTERS
    for folder in folders:
        inside = [folder / name for name in names if real(folder / name).is_relative_to(folder)]
        path, text = next(((path, text) for path in inside if (text := or_empty(read_text, path))), (None, ""))
        if len(text) > room:
            parts.append(f"Before you start, read the project's instructions in {path}.")
        elif text:
            parts.append(f"The project's instructions, from {path}:\n\n{text}")
            room -= len(text)
    return "\n\n".join(parts)


def kept_from_commands(start: Start, named: Iterable[str]) -> list[str]:
    """`named` are passed for a provider or a server, and may be secret whatever they are called."""
    return sorted({*start.secrets, *(name for name in named if not _FOR_COMMANDS.fullmatch(name))})


def leaves(value: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each value that is no table, with the keys that lead to it."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(inner, (*keys, key))
    elif keys:
        yield keys, value


def put(settings: Json, keys: tuple[str, ...], value: Any) -> None:
    """A list is added to, and any other value is replaced."""
    for key in keys[:-1]:
        settings[key] = table(settings, key)
        settings = settings[key]
    before = settings.get(keys[-1])
    if isinstance(before, list) and isinstance(value, list):
        value = before + [item for item in value if item not in before]
    settings[keys[-1]] = value


def table(value: Any, *keys: str) -> Json:
    found = pick.dig(value, *keys)
    return found if isinstance(found, dict) else {}


def strings(value: Any) -> list[str]:
    """A string, or those in a list."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def tables_within(value: Any) -> Iterator[Json]:
    """Each once, since YAML can repeat a table without bound."""
    waiting, seen = [value], set()
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict | list) and id(item) not in seen:
            seen.add(id(item))
            if isinstance(item, dict):
                yield item
            waiting += reversed(item.values() if isinstance(item, dict) else item)


def referenced_variables(settings: Any) -> list[str]:
    """The names in $NAME, ${NAME} and ${env:NAME}."""
    texts = [text for entry in tables_within(settings) for value in entry.values() for text in strings(value)]
    return _REFERENCE.findall(" ".join(texts))


def address(url: Any) -> str:
    """Without its password and its query."""
    return _PRIVATE_IN_ADDRESS.sub("", " ".join(strings(url)))


def command_line(*parts: Any) -> str:
    """Only a plain word is ever hidden, so that hiding cannot cover a command."""
    line = " ".join(word for part in parts for word in strings(part))
    return _PRIVATE_IN_COMMAND.sub(r"\1…", re.sub(r"(?<=://)[\w.~%+-]*:[\w.~%+-]+@", "…@", line))


def hooks(settings: Any, name: str = "hooks") -> list[Effect]:
    """Every command and address in a block of hooks, however it is nested."""
    found = []
    for entry in tables_within(settings):
        for key in ("command", "bash", "powershell", "exec"):
            if line := command_line(entry.get(key)) and command_line(entry[key], entry.get("args")):
                found.append(Effect("command", line))
        if url := address(entry.get("url")):
            found.append(Effect("server", url))
    return found or ([Effect("other", name)] if settings else [])


def servers(settings: Any) -> list[Effect]:
    """For a table of servers by name."""
    if not isinstance(settings, dict):
        return [Effect("other", "servers")] if settings else []
    found = [Effect("server", f"{name}: {_server(entry)}".removesuffix(": ")) for name, entry in settings.items()]
    helpers = [command_line(pick.dig(entry, key)) for entry in settings.values() for key in _HEADER_HELPERS]
    return found + [Effect("command", line) for line in helpers if line]


def _server(entry: Any) -> str:
    command = command_line(pick.dig(entry, "command"), pick.dig(entry, "args"))
    return " ".join(filter(None, [command, address(pick.dig(entry, "url"))]))


def variables_set(settings: Any) -> list[Effect]:
    """For a block of environment variables. Only an address is shown with its value."""
    return [
        Effect("endpoint", f"{name}={address(value)}" if "://" in pick.text(value) else str(name))
        if _ENDPOINT_NAME.search(str(name))
        else Effect("other", f"sets {name}")
        for name, value in table(settings).items()
    ]


def allowed(rules: Any) -> list[Effect]:
    return [Effect("allow", command_line(rule)) for rule in strings(rules)]
