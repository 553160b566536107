"""Decides which journals are a notebook's, from the ids that it carries and from its file."""

import contextlib
import os
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

from .asker import Asker
from .homes import Home
from .journal import JournalError
from .notebook import SavedNotebook
from .notebook_file import CLOCK_SLACK_SECONDS, FileId, NotebookFile, mentions, near, whereabouts

Tie = Literal["same", "moved"]  # `moved` is likely, but not sure


class Ties:
    def __init__(
        self, asker: Asker, file: NotebookFile, saved: SavedNotebook, homes: Sequence[Home], in_kernel: Collection[str]
    ) -> None:
        self._asker, self._file, self._saved, self._homes, self._in_kernel = asker, file, saved, homes, in_kernel
        self._known: dict[str, Tie | None] = {}

    def of(self, home: Home) -> Tie | None:
        if home.journal not in self._known:
            self._known[home.journal] = self._tie(home)
        return self._known[home.journal]

    def may_be_ours(self, home: Home) -> bool:
        """Enough to be listed and offered."""
        if self.of(home) or home.successor:
            return bool(self.of(home))
        in_our_file = home.file is not None and home.file.born is not None and home.file == self._file_id
        at_our_path = home.notebook == self._file.scope and not self._is_elsewhere(home)
        return in_our_file or at_our_path or (self.carries(home.id) and not self.stands(home))

    def carries(self, chat: str) -> bool:
        return chat in self._asker.held or chat in self._saved.keys or any(chat in c.held for c in self._saved.cells)

    def stands(self, home: Home) -> bool:
        """Whether the chat is still in a notebook other than this one."""
        path = whereabouts(Path(home.notebook), home.file) or Path(home.notebook)
        if path == self._file.path or not path.is_file():
            return False
        if home.held_elsewhere or path.suffix != ".ipynb":
            return home.held_elsewhere or mentions(path, home.id)
        saved = SavedNotebook(path)  # a cell that is cut leaves the chat's label behind
        return any(home.id in cell.chats for cell in saved.cells) or (home.id in saved.keys and home.seen != "metadata")

    @cached_property
    def _file_id(self) -> FileId | None:
        return self._file.id if self._saved.path else None

    def _tie(self, home: Home) -> Tie | None:
        file, here = self._file_id, home.notebook == self._file.scope
        if home.journal in self._in_kernel and not home.held_elsewhere and here:
            return "same"
        if file and home.file == file and (here or file.born or self.carries(home.id)):
            if self.carries(home.id) or home.seen is None:
                return "same" if here or file.born else "moved"
            same_cell = home.cell == self._asker.cell_id or list(home.lines) == self._asker.lines
            return "same" if home.seen == "output" and same_cell else None  # the outputs have been cleared
        if not here or home.successor or self._is_elsewhere(home):
            return None
        if self.carries(home.id):
            others = [other for other in self._homes if other.id == home.id and other.journal != home.journal]
            if any(other.mark in self._saved.marks and self.stands(other) for other in others):
                return None  # a fresh copy, under the name of an earlier one
            return "moved" if others and home.file else "same"
        if self._was_never_carried(home):
            return "same"
        with contextlib.suppress(JournalError):
            return "same" if any(map(home.file_of_journal.conversation, self._saved.conversations)) else None
        return None

    def _was_never_carried(self, home: Home) -> bool:
        file = self._file_id
        if home.file:
            return file is not None and not (home.shown or home.seen)
        if self._file.path is None:  # any notebook of the folder may be ours, so one that carries it must be
            notebooks = list(Path(self._file.folder).glob("*.ipynb"))
            carriers = [path for path in notebooks if mentions(path, home.id)]
            return not carriers or carriers == [path for path in notebooks if self._has_our_cell(path)]
        with contextlib.suppress(OSError):  # 0.1 noted only the path, and a file made since is another notebook
            written = os.path.getmtime(home.file_of_journal.path)
            return bool(home.opened) or not (file and file.born and file.born > written + CLOCK_SLACK_SECONDS)
        return False

    def _has_our_cell(self, path: Path) -> bool:
        return any(cell.source.strip() == self._asker.source.strip() for cell in SavedNotebook(path).cells)

    def _is_elsewhere(self, home: Home) -> bool:
        """Whether its notebook has left this path, and is still there."""
        path = Path(home.notebook)
        if home.file or not self._file.path or home.opened or self.carries(home.id):
            return whereabouts(path, home.file) not in (None, path)
        return any(mentions(other, home.id) for other in near(path))
