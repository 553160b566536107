"""The per-user folder of what we have installed.

Each install has a folder of its own, and counts only once a small record beside it names that folder. So an install
that is cut short changes nothing, and an update does not pull files from under a running agent.
"""

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..folders import data_folder

_RECORD = "installed.json"


@dataclass(frozen=True)
class Installed:
    program: Path
    version: str
    node: str  # the Node that it was installed with, if any


def folder_of(name: str) -> Path:
    return data_folder() / "agents" / name


def installed(name: str) -> Installed | None:
    return _read(folder_of(name) / _RECORD, folder_of(name))


def held_in(folder: Path) -> Installed | None:
    """The install in a folder that was once committed, whether or not it is the one in use."""
    return _read(folder / "complete", folder.parent)


def _read(file: Path, base: Path) -> Installed | None:
    try:
        record = json.loads(file.read_bytes())
        found = Installed(base / record["program"], record["version"], record["node"])
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return found if found.program.is_file() else None


@contextlib.contextmanager
def draft(name: str) -> Iterator[Path]:
    """A folder to install into. It is removed again unless it is committed."""
    folder_of(name).mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=folder_of(name)))
    try:
        yield folder
    finally:
        if not is_current(name, folder):
            shutil.rmtree(folder, ignore_errors=True)
            with contextlib.suppress(OSError):
                folder_of(name).rmdir()


def commit(name: str, folder: Path, program: Path, version: str, node: str = "") -> Installed:
    record = json.dumps({"program": str(program.relative_to(folder_of(name))), "version": version, "node": node})
    for file in ("complete", _RECORD):
        (folder / file).write_text(record, encoding="utf-8")
    os.replace(folder / _RECORD, folder_of(name) / _RECORD)
    return Installed(program, version, node)


def is_current(name: str, folder: Path) -> bool:
    current = installed(name)
    return current is not None and current.program.is_relative_to(folder)
