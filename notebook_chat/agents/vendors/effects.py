"""Finds a folder's settings files, and says what they would do without showing a secret that they hold."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from .. import raw
from ..log import SECRET_NAME
from ..raw import Json
from .base import Effect, SettingsFile
from .settings import Unreadable, read_text

Reader = Callable[[Path], Any]
Describer = Callable[[Any], Iterable[Effect]]

UNREADABLE = Effect("other", "cannot be read")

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
    """Agents follow links, so this does too, entering each folder once."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(real(parent))
        folders[:] = sorted(name for name in folders if real(Path(parent, name)) not in seen)
        yield from (Path(parent, name) for name in sorted(names) if name.lower().endswith(endings))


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


def table(value: Any, *keys: str) -> Json:
    found = raw.dig(value, *keys)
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
    return [Effect("server", f"{name}: {_server(entry)}".removesuffix(": ")) for name, entry in settings.items()]


def _server(entry: Any) -> str:
    command = command_line(raw.dig(entry, "command"), raw.dig(entry, "args"))
    return " ".join(filter(None, [command, address(raw.dig(entry, "url"))]))


def variables_set(settings: Any) -> list[Effect]:
    """For a block of environment variables. Only an address is shown with its value."""
    return [
        Effect("endpoint", f"{name}={address(value)}" if "://" in raw.text(value) else str(name))
        if _ENDPOINT_NAME.search(str(name))
        else Effect("other", f"sets {name}")
        for name, value in table(settings).items()
    ]


def allowed(rules: Any) -> list[Effect]:
    return [Effect("allow", command_line(rule)) for rule in strings(rules)]
