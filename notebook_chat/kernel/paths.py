"""Finds files by their names as one would type them."""

import contextlib
import os
import re
import unicodedata
from collections import deque
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from ..conversation.texts import encodable
from .spelling import as_typed

_SKIPPED_FOLDERS = ("node_modules", "__pycache__", "venv", "site-packages")
_SEARCHED = 5000  # entries below a folder
_READ = 200_000  # entries of the folder that was named


def matching(folder: Path, query: str, most: int) -> list[str]:
    """The files whose path holds `query`: first those in the folder that it spells out, and shallow ones first."""
    head, slash, last = query.rpartition("/")
    searches = [("", _key(query))]
    if slash and (named := _spelled_out(folder, head + slash)):
        searches.insert(0, (named, _key(last)))
    found: dict[str, None] = {}
    for start, wanted in searches:
        names = _files(folder / os.path.expanduser(start), wanted, hidden=last.startswith("."))
        found |= dict.fromkeys(start + name for name in islice(names, most - len(found)))
    return list(found)


def existing(path: Path) -> Path | None:
    """`path`, or the one that looks the same: its accents may be composed otherwise, or its spaces of another kind."""
    if os.path.exists(path):
        return path
    if path.parent == path or not (folder := existing(path.parent)):
        return None
    alike = [entry.name for entry in _entries(folder) if _look(entry.name) == _look(path.name)]
    found = folder / (alike[0] if len(alike) == 1 else path.name)
    return found if os.path.exists(found) else None


def near(given: str, folders: list[Path], cutoff: float = 0.7) -> str | None:
    """The file that a path which names none was likely meant to be: one spelled much like it, or lying elsewhere."""
    path = Path(given)
    for folder in dict.fromkeys(folders):
        beside = [(path.parent / entry.name).as_posix() for entry in _entries(folder / os.path.expanduser(path.parent))]
        for names in (beside, _files(folder, "", hidden=False)):
            # Without the ending, which would make any two tables look alike.
            stems = {_key(Path(name).stem): name for name in sorted(names, key=lambda n: n.endswith(path.suffix))}
            if close := get_close_matches(_key(path.stem), stems, 1, cutoff):
                return stems[close[0]]
    return None


def _files(root: Path, wanted: str, *, hidden: bool) -> Iterator[str]:
    waiting: deque[tuple[str, frozenset[str]]] = deque([("", frozenset())])
    left = _SEARCHED
    while waiting and left > 0:
        prefix, above = waiting.popleft()
        if (real := os.path.realpath(root / prefix)) in above:  # a link back up
            continue
        entries = _entries(root / prefix, left if prefix or not wanted else _READ)
        left -= len(entries) + 1 if prefix else 0
        # A name that starts as typed is not to be crowded out by those that only hold it.
        keyed = [(not _key(entry.name).startswith(wanted), entry.name, entry) for entry in entries]
        for _, name, entry in sorted(keyed, key=lambda each: each[:2]):
            if (name.startswith(".") and not (hidden and not prefix)) or name in _SKIPPED_FOLDERS:
                continue
            with contextlib.suppress(OSError):
                if entry.is_dir():
                    waiting.append((f"{prefix}{name}/", above | {real}))
                elif wanted in _key(prefix + name) and entry.is_file():
                    yield prefix + name


def _spelled_out(folder: Path, typed: str) -> str | None:
    """The folder that `typed` names, in its true spelling. Both end with a slash."""
    spelled = ""
    for part in typed.split("/")[:-1]:
        if not os.path.isdir(folder / os.path.expanduser(f"{spelled}{part}/")):
            names = (entry.name for entry in _entries(folder / os.path.expanduser(spelled)))
            if not (alike := [name for name in names if _key(name) == _key(part)]):
                return None
            part = alike[0]
        spelled += f"{part}/"
    return spelled


def _entries(folder: Path, most: int = _READ) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return list(islice(listing, most))
    except (OSError, ValueError):
        return []


def _key(name: str) -> str:
    """A space would end what follows a #, so it can be left out, or typed as _."""
    return re.sub(r"[\s_]", "", as_typed(name))


def _look(name: str) -> str:
    return re.sub(r"\s", " ", unicodedata.normalize("NFC", encodable(name)))
