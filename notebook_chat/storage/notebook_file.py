"""The file of the notebook that a kernel serves. The kernel is told its path once, and never of a rename."""

import contextlib
import ctypes
import os
import struct
import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import psutil

from .. import heavy

_MOST_FOLDERS = 300
CLOCK_SLACK_SECONDS = 2
_AT_FDCWD, _STATX_BTIME, _BTIME_OFFSET = -100, 0x800, 80


@dataclass(frozen=True)
class FileId:
    """A rename keeps it, and a copy has another. Without `born`, a new file may get that of a deleted one."""

    inode: int
    born: float | None


def id_of(path: Path) -> FileId | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return FileId(status.st_ino, getattr(status, "st_birthtime", None) or _born_on_linux(path))


def _born_on_linux(path: Path) -> float | None:
    statx = getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None
    answer = ctypes.create_string_buffer(256)
    if statx is None or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer) != 0:
        return None
    (known,), (seconds, nanoseconds) = struct.unpack_from("I", answer), struct.unpack_from("qI", answer, _BTIME_OFFSET)
    return float(seconds + nanoseconds / 1e9) if known & _STATX_BTIME else None


def whereabouts(path: Path, file: FileId | None) -> Path | None:
    """Where the file that was at `path` is now, if that is near."""
    if file is None or id_of(path) == file:
        return path if file else None
    return next((other for other in near(path) if id_of(other) == file), None)


def near(path: Path) -> Iterator[Path]:
    above = [folder for folder in path.parents[1:3] if len(folder.parts) > 2]  # not everyone's home folders
    folders, seen = deque([path.parent, *above]), set[Path]()
    while folders and len(seen) < _MOST_FOLDERS:
        if (folder := folders.popleft()) not in seen:
            seen.add(folder)
            with contextlib.suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    if entry.name.endswith(path.suffix):
                        yield Path(entry.path)
                    elif entry.is_dir(follow_symlinks=False) and not entry.name.startswith((".", "__")):
                        folders.append(Path(entry.path))


def mentions(path: Path, chat_id: str) -> bool:
    try:
        return f'"{chat_id}"'.encode() in path.read_bytes()
    except OSError:
        return False


def paired(path: Path) -> Path:
    """For a text notebook, the .ipynb file in which Jupytext keeps its outputs, if it does."""
    path = Path(os.path.realpath(path))
    if path.suffix == ".ipynb":
        return path
    try:
        jupytext = heavy.jupytext
        config = jupytext.config.load_jupytext_config(str(path))
        formats = jupytext.config.notebook_formats(jupytext.read(path, config=config), config, str(path))
        _, own = jupytext.paired_paths.find_base_path_and_format(str(path), formats)
        twins = [Path(twin) for twin, _ in jupytext.paired_paths.paired_paths(str(path), own, formats)]
    except ImportError:  # only the server has it
        twins = [twin] if mentions(twin := path.with_suffix(".ipynb"), "jupytext") else []
    except Exception:  # it is not paired, or is no notebook that Jupytext can read
        twins = []
    return next((twin for twin in twins if twin.suffix == ".ipynb"), path)


@dataclass
class NotebookFile:
    folder: str  # the kernel's, which stands in where the path is unknown
    path: Path | None = None
    id: FileId | None = None
    doubted: bool = False  # what is at `path` may be another notebook, which has taken over the name
    _root: str | None = None
    _looked_at: list[FileId | None] = field(default_factory=list)

    @classmethod
    def at(cls, reported: Path) -> Self:
        path = paired(reported)
        file = id_of(path)
        newer = file and file.born and file.born > psutil.Process().create_time() + CLOCK_SLACK_SECONDS
        return cls(str(path.parent), path, file, doubted=bool(newer))

    @property
    def scope(self) -> str:
        return str(self.path or self.folder)

    def follow(self) -> None:
        """Notice a rename, or that another file stands at the path, as after a checkout."""
        if self.path and (now := id_of(self.path)) != self.id and [now] != self._looked_at:
            if moved := whereabouts(self.path, self.id):
                self.path = moved
            elif now:
                self.doubted, self.id = self.id is None, now
            else:
                self._looked_at = [now]

    def follow_browser(self, shown: str) -> None:
        """`shown` is the path from the server's root."""
        if (path := self.path) is None:
            return
        shown = shown.rpartition(":")[2]  # collaboration adds a drive
        roots = [Path(self._root)] if self._root else path.parents
        places = {paired(root / shown): root for root in roots if (root / shown).is_file()}
        if not places and (beside := path.with_name(Path(shown).name)).is_file():
            places = {paired(beside): path.parent}
        if path in places:
            self._root, self.id, self.doubted = str(places[path]), id_of(path), False
            return
        # Otherwise it may be a second notebook that shares this kernel.
        lost = self.doubted or not path.exists()
        if moved := next((p for p in places if id_of(p) == self.id), next(iter(places), None) if lost else None):
            self.path, self.id, self.doubted = moved, id_of(moved), False
