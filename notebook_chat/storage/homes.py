"""Where each journal's chat was last seen. These are hints, kept in a small file beside the journal."""

import contextlib
import hashlib
import os
import re
import shutil
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from .. import private_files, processes
from ..errors import Refusal
from ..shape import Frozen, new_id
from .journal import Journal, JournalError, folder
from .notebook_file import FileId

_CELL_KEY = re.compile(r"cell:(.+)#(\d+)")


class Home(Frozen):
    journal: str = Field(default_factory=new_id)  # its file's name. Copies of a notebook share only `id`
    id: str = Field(default_factory=new_id)
    key: str = ""
    notebook: str = ""  # its path, or failing that the kernel's folder
    file: FileId | None = None
    cell: str | None = None
    order: int = 0  # among that cell's chats
    lines: Sequence[str] = ()  # digests, since a cell's code may hold a key
    line: str | None = None  # of those, the one that makes it
    shown: bool = False  # a browser had it, so it may have been saved
    seen: Literal["output", "metadata"] | None = None  # in the saved file
    opened: int = 0  # higher for one that was opened later
    successor: str | None = None  # a copy that another notebook goes on with. This waits, should its own turn up
    holder: tuple[int, float] | None = None  # the kernel that has it open

    @property
    def name(self) -> str | None:
        return name_in(self.key)

    @property
    def file_of_journal(self) -> Journal:
        return Journal(folder() / f"{self.journal}.sqlite")

    @property
    def mark(self) -> str:
        """Tells apart the outputs of notebooks that are copies of each other."""
        return digest(self.journal)

    @property
    def held_elsewhere(self) -> bool:
        return processes.is_another(self.holder)


def name_in(key: str) -> str | None:
    return key.removeprefix("name:") if key.startswith("name:") else None


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def lines_of(source: str) -> list[str]:
    return [digest(line.strip())[:8] for line in source.splitlines() if line.strip()]


def read(journal: str) -> Home | None:
    return private_files.read(folder() / f"{journal}.home", Home)


def write(home: Home) -> None:
    private_files.write(folder() / f"{home.journal}.home", home)


def remove(home: Home) -> None:
    for path in (home.file_of_journal.path, folder() / f"{home.journal}.home"):
        private_files.remove(path)


def hand_on(home: Home, successor: Home) -> None:
    with contextlib.suppress(OSError):  # opening the successor reports it
        shutil.copy(home.file_of_journal.path, successor.file_of_journal.path)
        write(successor)
        write(home.but(successor=successor.journal))


def before(journal: str) -> list[Home]:
    """Those that it was handed on from."""
    known = every()
    earlier = [home for home in known if home.successor == journal]
    for later in earlier:  # which grows
        earlier += [home for home in known if home.successor == later.journal and home not in earlier]
    return earlier


def every() -> list[Home]:
    try:
        names = [name.removesuffix(".sqlite") for name in os.listdir(folder()) if name.endswith(".sqlite")]
    except OSError:
        return []
    return [read(name) or _from_journal(name) for name in sorted(names)]


def _from_journal(name: str) -> Home:
    """For a journal of 0.1, which had no such file. The journal is only read, so an interruption loses nothing."""
    home = Home(journal=name, id=name.rpartition(".")[2])
    with contextlib.suppress(JournalError, Refusal):
        if entry := home.file_of_journal.chat():
            cell = _CELL_KEY.fullmatch(entry.key)
            home = home.but(id=entry.id, key=entry.key, notebook=entry.notebook)
            home = home.but(cell=cell[1], order=int(cell[2])) if cell else home
            write(home)
    return home
